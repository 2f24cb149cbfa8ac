//! Code that is switched off, and comments that the code has left behind.

use prism_lens::prelude::*;

use crate::worth_reporting;

const COMMENTED_OUT: Rule = Rule {
    id: "disabled-code",
    severity: Minor,
    title: "A block of code is commented out",
    detail: "It will go stale, and readers cannot tell whether it is meant to come back.",
    fix: "Delete it; version control keeps it.",
};

const NEVER: Rule = Rule { title: "A constant `false` switches this branch off", ..COMMENTED_OUT };

const STALE: Rule = Rule {
    id: "stale-parameter-doc",
    severity: Minor,
    title: "The documentation still describes the parameter `{name}`",
    detail: "This change removes it from the signature.",
    fix: "Rename or remove the entry.",
};

const LONGEST_COMMENT: u32 = 40;

pub fn disabled_code(review: &Review) -> Result {
    let added = review.added().production().kind("code");
    let mut blocks = added.regex(r"^(?:[ \t]*(?://|#)(?:[ \t].*)?\n){3,}[ \t]*(?://|#)[ \t].*$")?;
    blocks.retain(|block| is_code(&block.text) && !continues_comment(review, &block.at));
    review.report(&COMMENTED_OUT, worth_reporting(review, blocks))?;
    let never = added
        .regex(r"^[ \t]*(?:\} else |el)?if (?:\(false(?:\)| &&)|false (?:\{|&&)|False and )")?;
    review.report(&NEVER, worth_reporting(review, never))
}

fn continues_comment(review: &Review, at: &Span) -> bool {
    let above = review.lines(&Span::line(&at.path, After, at.first_line - 1));
    above.trim_start().starts_with(['/', '#'])
}

/// Examples in documentation come with prose, so one line of it clears the block.
fn is_code(comment: &str) -> bool {
    let lines: Vec<_> = comment
        .lines()
        .map(|line| line.trim().trim_start_matches(['/', '#']).trim())
        .filter(|line| !line.is_empty())
        .collect();
    let is_statement = |line: &str| {
        line.ends_with([';', '{', '}', '('])
            || line.contains(" = ")
            || line.contains(" := ")
            || (line.ends_with(')') && !line.contains(" ("))
    };
    let is_prose = |line: &str| line.starts_with(char::is_uppercase) && !is_statement(line);
    lines.len() >= 4
        && !lines.iter().any(|line| is_prose(line))
        && lines.iter().filter(|line| is_statement(line)).count() * 3 >= lines.len() * 2
}

pub fn stale_parameters(review: &Review) -> Result {
    let edited = |file: &&File| file.is("code") && file.changed_on(Before).next().is_some();
    if !review.files().iter().any(|file| edited(&file)) {
        return Ok(());
    }
    let tagged = r#"(?:@param (?:\{[^}\n]*\} |\S+ \$|\[[^\]\n]*\] )?|:param (?:\w+ )?|<param name=")(?<name>\w+)"#;
    let google = r"^[ \t]+(?<name>[a-z_]\w*)(?: \([^)\n]*\))?: [A-Z]\w* \w";
    let sources = review.whole(After).production().kind("code");
    let mut stale = Vec::new();
    for hit in sources.regex(tagged)?.into_iter().chain(sources.globs(globs::PYTHON).regex(google)?)
    {
        let Some(file) =
            review.file(&hit.at.path).filter(edited).filter(|file| !file.touches(&hit.at))
        else {
            continue;
        };
        if !file
            .changed
            .iter()
            .any(|run| run.first_line.abs_diff(hit.at.first_line) < 4 * LONGEST_COMMENT)
        {
            continue;
        }
        let old_line = file.counterpart(After, hit.at.first_line);
        let (Some(new), Some(old)) = (
            signature(review, file, After, hit.at.first_line),
            signature(review, file, Before, old_line),
        ) else {
            continue;
        };
        let names = |at: &Span| {
            review
                .lines(at)
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| word == hit.get("name"))
        };
        if names(&old) && !names(&new) && !review.lines(&new).contains("**") {
            let cause = file.changed_on(Before).find(|run| run.overlaps(&old)).cloned();
            stale.extend(cause.map(|cause| Finding { cause: Some(cause), ..STALE.at(&hit) }));
        }
    }
    stale.iter().try_for_each(|finding| review.add(finding))
}

/// The signature that the comment on `line` documents: above it in Python, below it elsewhere.
fn signature(review: &Review, file: &File, side: Side, line: u32) -> Option<Span> {
    let text = review.text(&file.path, side).filter(|text| text.is_complete())?;
    let code = |number: u32| text.line(number).trim();
    let first_line = if file.path.ends_with(".py") {
        let opens = |number: &u32| {
            ["def ", "async def ", "class "].iter().any(|word| code(*number).starts_with(word))
        };
        (line.saturating_sub(LONGEST_COMMENT)..line)
            .rfind(opens)
            .filter(|number| !code(*number).starts_with("class "))?
    } else {
        (line..line + LONGEST_COMMENT)
            .find(|number| !code(*number).starts_with(['*', '/', '#', '@', '[']))?
    };
    let mut depth = 0;
    let last_line = (first_line..first_line + LONGEST_COMMENT).find(|number| {
        depth +=
            code(*number).matches('(').count() as i32 - code(*number).matches(')').count() as i32;
        depth <= 0
    })?;
    code(first_line).contains('(').then(|| Span {
        path: file.path.clone(),
        side,
        first_line,
        last_line,
    })
}
