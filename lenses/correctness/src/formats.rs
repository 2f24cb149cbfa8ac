//! Format strings and the values given to them.

use lens_symbols::{Kind, Language::*, Run, Token};
use prism_lens::prelude::*;

use crate::grammar::arguments;
use crate::source::Source;

const FAILS: Rule = Rule {
    id: "format-arguments",
    severity: Major,
    title: "The format string takes {wanted} and is given {given}",
    detail: "The call fails as soon as this line runs.",
    fix: "Pass one value for each placeholder.",
};
const GARBLES: Rule = Rule {
    severity: Minor,
    detail: "The text comes out garbled, or with a value missing.",
    ..FAILS
};

pub const LOG_LEVELS: &[&str] =
    &["trace", "debug", "info", "warn", "warning", "error", "exception", "critical"];

pub fn check(source: &Source) -> Result {
    for literal in source.tokens().filter(|token| token.kind() == Kind::Text) {
        let Some(text) = literal.string() else { continue };
        let counts = match (source.language, literal.next().text()) {
            (Python, _)
                if literal.previous().kind() == Kind::Text
                    || literal.previous().is("\\")
                    || literal.text().starts_with(['f', 'F']) =>
            {
                None
            }
            (Python, "%") => percent_operator(literal, text),
            (Python, ".") => format_method(literal, text),
            (_, "," | ")") => call(literal, text),
            _ => None,
        };
        if let Some((rule, wanted, given)) = counts.filter(|(_, wanted, given)| wanted != given) {
            let wanted = format!("{wanted} value{}", if wanted == 1 { "" } else { "s" });
            source.report(
                rule,
                literal.hit().with("wanted", wanted).with("given", given.to_string()),
            )?;
        } else if is_uninterpolated(literal, text) {
            source.lead(
                "this string has a placeholder but is not an interpolated string",
                literal.hit(),
            )?;
        }
    }
    Ok(())
}

/// The rule to apply, the values wanted and the values given.
type Counts = Option<(&'static Rule<'static>, usize, usize)>;

fn percent_operator(literal: Token, text: &str) -> Counts {
    let opener = literal.step(2);
    let is_tuple = opener.is("(")
        && opener.inside()?.outer().any(|token| token.is(","))
        && !opener.over().is_any(&["+", "*", "["]);
    is_tuple.then_some((&FAILS, percents(text)?, arguments(opener)?.len()))
}

fn format_method(literal: Token, text: &str) -> Counts {
    let given = positional(arguments(literal.step(3)).filter(|_| literal.step(2).is("format"))?);
    let plain = text.replace("{{", "");
    let wanted = ["{}", "{:", "{!"].iter().map(|field| plain.matches(field).count()).sum();
    (wanted > given).then_some((&FAILS, wanted, given))
}

fn call(literal: Token, text: &str) -> Counts {
    let opener = literal
        .parent()
        .filter(|opener| opener.is("(") && literal.previous().is_any(&["(", ","]))?;
    // Only a format among the first arguments counts, which also keeps long lists cheap.
    let position = opener
        .next()
        .onwards()
        .take(24)
        .take_while(|token| token.index < literal.index)
        .filter(|token| token.is(","))
        .count();
    if position > 2 {
        return None;
    }
    let (method, receiver) = (
        opener.previous(),
        if opener.previous().is_member() { opener.step(-3).text() } else { "" },
    );
    let is_logger = matches!(
        receiver.trim_start_matches('_').to_lowercase().as_str(),
        "log" | "logger" | "logging"
    );
    let values = || arguments(opener).and_then(|all| all.get(position + 1..).map(<[Run]>::to_vec));
    let by_percents = |fails: bool| {
        let (wanted, values) = (percents(text)?, values()?);
        let may_spread = wanted > values.len() && may_spread(&values);
        (!may_spread).then_some((
            if fails && wanted > values.len() { &FAILS } else { &GARBLES },
            wanted,
            values.len(),
        ))
    };
    match (literal.code.language, receiver, method.text(), position) {
        (Go, "fmt" | "log", "Sprintf" | "Printf" | "Errorf" | "Fatalf" | "Panicf", 0)
        | (Go, "fmt", "Fprintf", 1) => by_percents(false),
        (Go, _, "Debugf" | "Infof" | "Warnf" | "Errorf" | "Fatalf" | "Logf", 0) => {
            by_percents(false)
        }
        (Java | Kotlin, "String", "format", 0) | (Java, "out" | "err", "printf", 0) => {
            by_percents(true)
        }
        (Php | Ruby, "", "sprintf" | "printf", 0) if !text.contains(['$', '{']) => {
            by_percents(true)
        }
        (C, "", "printf", 0) | (C, "", "fprintf" | "sprintf", 1) | (C, "", "snprintf", 2) => {
            by_percents(true)
        }
        (Python, _, level, 0)
            if is_logger && LOG_LEVELS.contains(&level) && !text.contains('{') =>
        {
            let given = positional(values()?);
            (given > 0).then_some((&GARBLES, percents(text)?, given))
        }
        (Java | Kotlin, _, level, 0) if is_logger && LOG_LEVELS.contains(&level) => {
            let (wanted, values) = (text.matches("{}").count(), values()?);
            (wanted > values.len()
                && !values.iter().any(|value| value.first.is("new"))
                && !text.contains('\\'))
            .then_some((&GARBLES, wanted, values.len()))
        }
        (CSharp, "string" | "String", "Format", 0) => {
            let plain = text.replace("{{", "");
            let indexes = plain
                .split('{')
                .skip(1)
                .filter_map(|field| field.split(['}', ':', ',']).next()?.parse::<u8>().ok());
            let (wanted, given) = (usize::from(indexes.max()?) + 1, values()?.len());
            (wanted > given && given != 1 && !literal.text().contains('$'))
                .then_some((&FAILS, wanted, given))
        }
        _ => None,
    }
}

/// Whether one argument may stand for several: an array, a call with many results, or a macro.
fn may_spread(values: &[Run]) -> bool {
    let is_macro =
        |value: &Run| value.first.is_word() && !value.first.text().contains(char::is_lowercase);
    match values {
        [first, ..] if first.first.code.language == C => values.iter().any(is_macro),
        [only] if only.first.code.language == Go => only.last().is(")"),
        [only] if only.first.code.language == Java => {
            let text = only.source();
            only.last().is_any(&[")", "}"])
                || text.ends_with('s')
                || ["data", "row", "array"].iter().any(|word| text.to_lowercase().ends_with(word))
        }
        _ => false,
    }
}

fn positional(values: Vec<Run>) -> usize {
    values.iter().filter(|value| !value.first.next().is("=")).count()
}

/// The values that a `printf` format takes, unless it picks them by number or name.
fn percents(format: &str) -> Option<usize> {
    let (mut count, mut characters) = (0, format.chars());
    while characters.any(|c| c == '%') {
        match characters.find(|c| !c.is_ascii_digit() && !"+-#., ".contains(*c))? {
            '%' | 'n' | 'm' => {}
            verb if verb.is_ascii_alphabetic() => count += 1,
            _ => return None,
        }
    }
    Some(count)
}

/// A message such as `"no user {name}"` that lacks its `f` or its backticks.
fn is_uninterpolated(literal: Token, text: &str) -> bool {
    let opening = match literal.code.language {
        Python => "{",
        Script => "${",
        _ => return false,
    };
    let callee = literal.step(-2);
    let is_message = literal.previous().is("(")
        && literal.next().is(")")
        && (callee.is_any(LOG_LEVELS)
            || callee.is_any(&["print", "log"])
            || callee.text().ends_with("Error"));
    let names_value = |field: &str| {
        field.split_once('}').is_some_and(|(name, _)| {
            !name.is_empty() && name.chars().all(|c| c.is_alphabetic() || "._".contains(c))
        })
    };
    is_message
        && literal.text().starts_with(['"', '\''])
        && text.split(opening).skip(1).any(names_value)
}
