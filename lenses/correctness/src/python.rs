//! Slips that Python accepts without a word: a lost comma, and a function defined twice.

use std::collections::BTreeMap;

use lens_symbols::{Language::Python, Run, Token};
use prism_lens::prelude::*;

use crate::source::Source;

const MISSING_COMMA: Rule = Rule {
    id: "missing-comma",
    severity: Major,
    title: "A comma is missing after {first}",
    detail: "Python joins it with {second}, so the list holds neither of the two.",
    fix: "Add the comma.",
};
const REDEFINED: Rule = Rule {
    id: "redefinition",
    severity: Minor,
    title: "`{name}` is defined twice",
    detail: "This definition replaces the one on line {first}, which never runs.",
    fix: "Rename one of them, or remove the one that is not wanted.",
};

/// Two longer pieces may be one text that was wrapped.
const LONGEST_PAIR: usize = 60;

pub fn check(source: &Source) -> Result {
    if source.language != Python {
        return Ok(());
    }
    for opener in source.tokens().filter(|token| token.is_any(&["[", "(", "{"])) {
        missing_comma(source, opener)?;
    }
    redefinitions(source)
}

fn missing_comma(source: &Source, opener: Token) -> Result {
    let Some(list) = opener.inside().filter(|list| is_name(list.first)) else { return Ok(()) };
    let items = list.items();
    if items.len() < 2 || !items.iter().all(|item| item.len() <= 2 && item.tokens().all(is_name)) {
        return Ok(());
    }
    let is_pair = |item: &&Run| {
        item.len() == 2 && item.first.text().len() + item.last().text().len() <= LONGEST_PAIR
    };
    for pair in items.iter().filter(is_pair) {
        let hit = pair.hit().with("first", pair.first.text()).with("second", pair.last().text());
        source.report(&MISSING_COMMA, hit)?;
    }
    Ok(())
}

/// A plain string that holds one whole name, such as `"shop.orders"`.
fn is_name(token: Token) -> bool {
    token.text().starts_with(['"', '\''])
        && token.string().is_some_and(|text| {
            text.starts_with(char::is_alphabetic)
                && text.ends_with(char::is_alphanumeric)
                && text.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
        })
}

fn redefinitions(source: &Source) -> Result {
    if !source.code.text.is_complete() {
        return Ok(());
    }
    // The functions of each open block that nothing has used yet, by indent.
    let mut unused = BTreeMap::<usize, BTreeMap<&str, Token>>::new();
    let mut is_decorated = false;
    for token in source.tokens() {
        if token.starts_line() && token.parent().is_none() {
            unused.split_off(&(token.indent() + 1));
            is_decorated |= token.is("@");
        }
        if token.is("class") {
            is_decorated = false;
        } else if token.previous().is("def") {
            // Overloads, setters and registered handlers share a name on purpose.
            if std::mem::take(&mut is_decorated) || token.is("_") {
                continue;
            }
            if let Some(first) =
                unused.entry(token.indent()).or_default().insert(token.text(), token)
            {
                let hit =
                    token.hit().with("name", token.text()).with("first", first.line().to_string());
                source.report_against(&REDEFINED, hit, Some(first.hit().at))?;
            }
        } else if token.is_word() && !token.is_member() {
            for block in unused.values_mut() {
                block.remove(token.text());
            }
        }
    }
    Ok(())
}
