//! Functions that changed under their callers.

use lens_symbols::{
    Changes, Edited, Fallout, Language, Parameter, Placed, Token, is_distinctive, references,
};
use prism_lens::prelude::*;

const OUTDATED_CALL: Rule = Rule {
    id: "outdated-call",
    severity: Major,
    title: "This call no longer fits `{name}`",
    detail: "Its parameters changed in `{file}`, and this call {problem}.",
    fix: "Update the call, or keep the old form working.",
};

/// The functions that some call may have stopped fitting.
pub fn narrowed(changes: &Changes) -> Vec<&Placed> {
    changes.edited.iter().filter(|edit| is_narrowed(edit)).map(|edit| &edit.after).collect()
}

fn lists(edit: &Edited) -> Option<(&[Parameter], &[Parameter])> {
    edit.before.parameters.as_deref().zip(edit.after.definition.parameters.as_deref())
}

fn became_async(edit: &Edited) -> bool {
    !edit.before.is_async && edit.after.definition.is_async
}

fn is_narrowed(edit: &Edited) -> bool {
    let required = |list: &[Parameter]| list.iter().filter(|parameter| !parameter.optional).count();
    let has_keywords = edit.after.path.ends_with(".py");
    became_async(edit)
        || lists(edit).is_some_and(|(old, new)| {
            new.len() < old.len()
                || required(new) > required(old)
                || (has_keywords
                    && old.iter().zip(new).any(|(a, b)| a.name != b.name || a.by_name != b.by_name))
        })
}

pub fn check(review: &Review, changes: &Changes, fallout: &Fallout) -> Result {
    for edit in &changes.edited {
        let Some((old, new)) = lists(edit) else { continue };
        let (home, name) = (&edit.after.path, &edit.after.definition.name);
        let definition =
            Hit::new(Span::line(home, After, edit.after.definition.line)).with("name", name);
        review.leads(
            "`{name}`: {change}. Check the callers that the change leaves alone",
            silent_change(old, new).map(|change| definition.clone().with("change", change)),
        )?;
        if is_narrowed(edit) {
            callers(review, edit, fallout)?;
        }
    }
    Ok(())
}

/// A change that old calls survive, with another meaning.
fn silent_change(old: &[Parameter], new: &[Parameter]) -> Option<String> {
    old.iter().enumerate().find_map(|(position, was)| {
        let (moved_to, now) = new.iter().enumerate().find(|(_, now)| now.name == was.name)?;
        match (&was.default, &now.default) {
            (Some(from), Some(to)) if from != to => {
                Some(format!("the default of `{}` went from {from} to {to}", was.name))
            }
            _ if moved_to != position
                && new.len() >= old.len()
                && !was.by_name
                && !was.rest
                && (old.len() == new.len() || was.optional) =>
            {
                Some(format!("`{}` moved to another position", was.name))
            }
            _ => None,
        }
    })
}

fn callers(review: &Review, edit: &Edited, fallout: &Fallout) -> Result {
    let (Placed { path: home, definition }, Some((old, new))) = (&edit.after, lists(edit)) else {
        return Ok(());
    };
    let header = Span::line(home, After, definition.line);
    let changed = review
        .file(home)
        .and_then(|file| file.changed_on(After).find(|span| span.last_line >= definition.line));
    let cause = changed
        .map(|span| span.first_line.max(definition.line))
        .filter(|line| *line <= definition.line + new.len() as u32 + 1)
        .map_or(header, |line| Span::line(home, After, line));
    let mut lead = None;
    let users = fallout.users(&definition.name, home);
    // A call that cannot be traced is still worth a look if nothing else has the name.
    let definitions = users.iter().flat_map(|code| code.definitions());
    let is_unique = is_distinctive(&definition.name)
        && definitions.filter(|other| other.name == definition.name).count() == 1;
    for code in users {
        let certain = references(review, code, &edit.after);
        let is_call = |token: &Token| {
            token.next().is("(")
                && !token.previous().is_any(&["fn", "def", "function", "func", "fun"])
                && !(code.path == *home && token.line() == definition.line)
        };
        let hit = |call: Token| call.hit().with("name", &definition.name).with("file", home);
        // Plain JavaScript takes any number of arguments, and a decorator may supply some.
        let is_strict = !definition.decorated
            && definition.owner.is_none()
            && (code.language != Language::Script
                || [home, &code.path]
                    .iter()
                    .all(|path| path.ends_with(".ts") || path.ends_with(".tsx")));
        let namesakes = code
            .tokens()
            .filter(|token| is_unique && certain.is_empty() && token.is(&definition.name));
        for call in certain.iter().copied().chain(namesakes).filter(is_call) {
            let is_untouched = review
                .file(&code.path)
                .is_none_or(|file| !file.touches(&call.until(call.next().over()).hit().at));
            match misfit(call, new).filter(|_| misfit(call, old).is_none()) {
                Some(problem) if is_strict && !certain.is_empty() => review.add(&Finding {
                    cause: Some(cause.clone()),
                    ..OUTDATED_CALL.at(&hit(call).with("problem", problem))
                })?,
                Some(problem) if is_untouched => {
                    lead = lead.or(Some(hit(call).with("problem", problem)))
                }
                None if is_untouched
                    && became_async(edit)
                    && !code.text.line(call.line()).contains("await") =>
                {
                    lead = lead.or(Some(
                        hit(call).with("problem", "does not await it, though it is now async"),
                    ));
                }
                _ => {}
            }
        }
    }
    review.leads("`{name}` changed in {file}, and this call {problem}", lead)
}

/// Why the arguments do not fit the parameters, where that can be told.
fn misfit(call: Token, parameters: &[Parameter]) -> Option<String> {
    let (list, language) = (call.next().inside()?, call.code.language);
    let arguments = list.items();
    let is_python = language == Language::Python;
    let is_uncountable =
        list.outer().any(|token| token.is_any(&["...", "<", "|", "lambda", "for"]))
            || (is_python && arguments.iter().any(|argument| argument.first.is_any(&["*", "**"])))
            || (language == Language::Go && arguments.len() == 1 && list.last().is(")"))
            || language == Language::Ruby;
    if is_uncountable {
        return None;
    }
    let keywords: Vec<_> = arguments
        .iter()
        .filter(|argument| is_python && argument.first.next().is("="))
        .map(|argument| argument.first.text())
        .collect();
    let given = arguments.len() - keywords.len();
    let takes_rest =
        |by_name| parameters.iter().any(|parameter| parameter.rest && parameter.by_name == by_name);
    let room = parameters.iter().filter(|parameter| !parameter.by_name).count();
    if given > room && !takes_rest(false) {
        return Some(format!("passes {given} by position where it takes {room}"));
    }
    if let Some(unknown) = keywords.iter().find(|keyword| {
        !takes_rest(true) && !parameters.iter().any(|parameter| parameter.name == **keyword)
    }) {
        return Some(format!("passes `{unknown}`, which it no longer takes"));
    }
    let missing = parameters
        .iter()
        .skip(given.min(room))
        .find(|parameter| !parameter.optional && !keywords.contains(&parameter.name.as_str()))?;
    Some(if is_python {
        format!("does not pass `{}`", missing.name)
    } else {
        format!(
            "passes {given} where it needs {}",
            parameters.iter().filter(|parameter| !parameter.optional).count()
        )
    })
}
