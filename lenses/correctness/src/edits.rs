//! Leads on edits that are easy to read past: one token changed, or a check taken away.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use lens_symbols::{Code, Kind};
use prism_lens::prelude::*;

use crate::formats::LOG_LEVELS;
use crate::source::Source;

/// Past this the edits are a sweep, and no single one stands out.
const MOST_PER_FILE: usize = 4;

const OPERATORS: &[&str] = &[
    "<", "<=", ">", ">=", "==", "!=", "===", "!==", "&&", "||", "and", "or", "??", "+", "-", "*",
    "/", "+=", "-=", "true", "false", "True", "False", "break", "continue",
];
const ABSENCE_CHECK: &str =
    r"\bif\b[ (]*(?P<key>[\w.$]+) *(?:[!=]==? *(?:nil|null|undefined|NULL)\b|is (?:not )?None\b)";

pub fn check(source: &Source, before: &Code) -> Result {
    let (old_lines, new_lines) = (by_line(before), by_line(&source.code));
    // A name that only edited lines hold is being renamed, not mixed up with another.
    let untouched = OnceCell::new();
    let is_established = |name: &str| {
        let names: &BTreeSet<&str> = untouched.get_or_init(|| {
            let kept = new_lines
                .iter()
                .filter(|(line, _)| !source.file.touches(&source.code.span(**line)));
            kept.flat_map(|(_, words)| words).copied().collect()
        });
        names.contains(name)
    };
    let mut leads = Vec::new();
    let removed = source
        .file
        .changed_on(Before)
        .filter(|span| span.last_line - span.first_line < 3)
        .take(200);
    for span in removed {
        let start = source.file.counterpart(Before, span.first_line);
        for (old, new) in (span.first_line..=span.last_line).zip(start..) {
            let (Some(old), Some(words)) = (old_lines.get(&old), new_lines.get(&new)) else {
                continue;
            };
            if words.len() < 3 || matches!(words[0], "import" | "from" | "use") {
                continue;
            }
            let note = match difference(old, words) {
                (["=="], ["==="]) | (["!="], ["!=="]) => continue,
                ([from], [to]) if OPERATORS.contains(from) && OPERATORS.contains(to) => {
                    format!("`{from}` became `{to}`: check the boundary and the opposite case")
                }
                // After a name, `!` asserts or marks a method, and negates nothing.
                (["!"], []) if !negates(old) => continue,
                ([], ["!"]) if !negates(words) => continue,
                ([word @ ("!" | "not" | "await")], []) => {
                    format!("only `{word}` was taken from this line: is that meant?")
                }
                ([], [word @ ("!" | "not")]) => format!(
                    "only `{word}` was added to this line: is the test still the right way round?"
                ),
                ([a, ",", b], [c, ",", d]) if (a, b) == (d, c) => {
                    format!("`{a}` and `{b}` changed places: does the other end agree?")
                }
                ([from], [to])
                    if are_confusable(from, to) && is_established(from) && is_established(to) =>
                {
                    format!("`{from}` became `{to}`, and both exist here: is it the right one?")
                }
                _ => continue,
            };
            leads.push((note, Hit::new(source.code.span(new))));
        }
    }
    if leads.len() > MOST_PER_FILE {
        return Ok(());
    }
    // The same edit made twice is meant.
    let notes: Vec<_> = leads.iter().map(|(note, _)| note.clone()).collect();
    leads.retain(|(note, _)| notes.iter().filter(|other| *other == note).count() == 1);
    leads.into_iter().try_for_each(|(note, hit)| source.lead(&note, hit))
}

pub fn lost_checks(review: &Review) -> Result {
    let mut lost = review.removed().code().kind("code").lost(ABSENCE_CHECK)?;
    lost.retain(|hit| {
        let Some(file) = review.file(&hit.at.path) else { return false };
        let below =
            Span::line(&file.path, After, file.counterpart(Before, hit.at.first_line)).widen(0, 5);
        let code = review.lines(&below);
        code.contains(&format!("{}.", hit.get("key"))) && !code.contains("if ")
    });
    review.leads("the check that `{key}` is present is gone, and `{key}` is still used", lost)
}

fn by_line(code: &Code) -> BTreeMap<u32, Vec<&str>> {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for token in code.tokens() {
        // A changed message should not hide a changed operator beside it.
        lines.entry(token.line()).or_default().push(if token.kind() == Kind::Text {
            "\""
        } else {
            token.text()
        });
    }
    lines
}

/// What is left of two lines without their common start and end.
fn difference<'a, 'b>(old: &'b [&'a str], new: &'b [&'a str]) -> (&'b [&'a str], &'b [&'a str]) {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    (&old[..old.len() - end], &new[..new.len() - end])
}

fn negates(line: &[&str]) -> bool {
    let ends_value = |text: &str| {
        text.ends_with(|c: char| c.is_alphanumeric() || "_)]".contains(c))
            && !matches!(text, "if" | "elsif" | "unless" | "while" | "return")
    };
    line.first() == Some(&"!") || line.windows(2).any(|pair| pair[1] == "!" && !ends_value(pair[0]))
}

/// Two names of which one could be written for the other by mistake.
fn are_confusable(a: &str, b: &str) -> bool {
    let is_level = |name: &str| LOG_LEVELS.contains(&name.to_lowercase().as_str());
    is_name(a)
        && is_name(b)
        && a.trim_start_matches('_') != b.trim_start_matches('_')
        && !(is_level(a) && is_level(b))
}

fn is_name(text: &str) -> bool {
    // A compiler checks the choice of a type.
    let is_type = matches!(text, "str" | "string" | "String" | "void" | "Any" | "Self")
        || text.trim_start_matches(['i', 'u', 'f']).parse::<u8>().is_ok();
    !is_type
        && text.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$')
        && !matches!(text, "let" | "const" | "var" | "if" | "elif" | "public" | "private")
}
