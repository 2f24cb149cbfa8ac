//! Dockerfiles: base images, instructions that fail, and the user that the image runs as.

use std::collections::BTreeSet;

use prism_lens::prelude::*;

use crate::Source;
use crate::image::Image;
use crate::safeguards::REMOVED;

const SINGLE_QUOTES: Rule = Rule {
    id: "broken-dockerfile",
    severity: Major,
    title: "`{verb}` has a list in single quotes",
    detail: "That is not JSON, so Docker hands the brackets to a shell and the command is not found.",
    fix: "Use double quotes.",
};
const NO_SHELL: Rule = Rule {
    title: "`{word}` in the list form of `{verb}` reaches the program as it is",
    detail: "No shell runs here, so variables are not expanded and operators are plain arguments.",
    fix: "Run it as `[\"sh\", \"-c\", \"exec …\"]`.",
    ..SINGLE_QUOTES
};
const PROMPTS: Rule = Rule {
    title: "`apt-get install` has no `-y`",
    detail: "As soon as a package needs another, apt asks for confirmation and the build aborts.",
    fix: "Add `-y`.",
    ..SINGLE_QUOTES
};

/// An instruction with its continuation lines joined.
struct Instruction {
    at: Span,
    verb: String,
    arguments: String,
}

pub fn check(source: &Source) -> Result {
    let all = parse(&source.file.path, After, source.text);
    let is_complete = source.text.is_complete();
    let has_entrypoint = all.iter().any(|instruction| instruction.verb == "ENTRYPOINT");
    let assumes_yes = ["Assume-Yes", "assume-yes \"", "assumeyes"]
        .iter()
        .any(|word| source.text.as_str().contains(word));
    let mut stages = BTreeSet::new();
    for Instruction { at, verb, arguments } in &all {
        let hit = Hit::new(at.clone()).with("verb", verb);
        match verb.as_str() {
            "FROM" => {
                let mut words = arguments.split_whitespace().filter(|word| !word.starts_with("--"));
                let name = words.next().unwrap_or_default();
                // A bare name may be a stage that a bare diff hides, or an image built locally.
                let is_image = name.contains([':', '/'])
                    || (is_complete && stages.is_empty() && !name.contains(['_', '-']));
                if let Some(image) = Image::parse(name).filter(|_| is_image) {
                    image.report_if_floating(source, at.first_line)?;
                }
                stages.extend(words.nth(1));
            }
            "CMD" | "ENTRYPOINT" if arguments.starts_with("['") => {
                source.report(&SINGLE_QUOTES, hit)?
            }
            // An entry point, perhaps the base image's, may pass `CMD` to a shell.
            "CMD" | "ENTRYPOINT" if verb == "ENTRYPOINT" || (is_complete && !has_entrypoint) => {
                if let Some(word) = needs_shell(arguments) {
                    source.report(&NO_SHELL, hit.with("word", word))?;
                }
            }
            "RUN" if is_complete && !assumes_yes && prompts(arguments) => {
                source.report(&PROMPTS, hit)?
            }
            _ => {}
        }
    }
    if source.file.changed_on(Before).next().is_some() && is_complete && !source.is_local() {
        lost(source, &all)?;
    }
    Ok(())
}

fn parse(path: &str, side: Side, text: &Text) -> Vec<Instruction> {
    let mut all: Vec<Instruction> = Vec::new();
    let mut continued = false;
    for (number, line) in text.lines().map(|(number, line)| (number, line.trim())) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let content = line.trim_end_matches('\\');
        if let Some(last) = all.last_mut().filter(|_| continued) {
            last.at.last_line = number;
            last.arguments.extend([" ", content]);
        } else if let Some((verb, arguments)) = content.split_once(' ') {
            let at = Span::line(path, side, number);
            all.push(Instruction { at, verb: verb.into(), arguments: arguments.trim().into() });
        }
        continued = line.ends_with('\\');
    }
    all
}

fn needs_shell(arguments: &str) -> Option<&str> {
    let words: Vec<_> = arguments.strip_prefix('[')?.split('"').skip(1).step_by(2).collect();
    if words.iter().any(|word| word.ends_with("sh") || matches!(*word, "-c" | "cmd" | "powershell"))
    {
        return None;
    }
    words.into_iter().find(|word| *word == "&&" || (word.starts_with('$') && !word.contains(' ')))
}

fn prompts(script: &str) -> bool {
    script.split(['&', ';']).any(|command| {
        let words: Vec<_> = command.split_whitespace().collect();
        let agrees = |word: &&str| match word.strip_prefix("--") {
            Some(flag) => flag.contains("yes"),
            None => word.starts_with('$') || (word.starts_with('-') && word.contains(['y', 'q'])),
        };
        words.first() == Some(&"apt-get") && words.contains(&"install") && !words.iter().any(agrees)
    })
}

/// Reports a `USER` or `HEALTHCHECK` that the image had and no longer has.
fn lost(source: &Source, after: &[Instruction]) -> Result {
    let Some(text) = source.review.text(&source.file.path, Before) else { return Ok(()) };
    let before = parse(&source.file.path, Before, &text);
    let bases = |all: &[Instruction]| -> Vec<String> {
        let from = all.iter().filter(|instruction| instruction.verb == "FROM");
        from.map(|from| from.arguments.split([':', '@']).next().unwrap_or_default().into())
            .collect()
    };
    // Another base image or an entry point that drops privileges may do the same job.
    let replaced = ["gosu", "su-exec", "setpriv", "nonroot"]
        .iter()
        .any(|word| source.text.as_str().contains(word));
    if replaced || bases(&before) != bases(after) {
        return Ok(());
    }
    for (verb, what, harm, severity) in [
        (
            "USER",
            "The non-root user",
            "The process now runs as root, and so does whoever breaks into it.",
            Major,
        ),
        ("HEALTHCHECK", "The health check", "A hung container now counts as running.", Minor),
    ] {
        let is_set = |old: &&Instruction| !["root", "0", "NONE"].contains(&old.arguments.as_str());
        let old = before.iter().rfind(|old| old.verb == verb).filter(is_set);
        let new = after.iter().rfind(|new| new.verb == verb).filter(is_set);
        if let (Some(old), None) = (old, new) {
            let hit = Hit::new(old.at.clone()).with("what", what).with("harm", harm);
            source.report(&Rule { severity, ..REMOVED }, hit)?;
        }
    }
    Ok(())
}
