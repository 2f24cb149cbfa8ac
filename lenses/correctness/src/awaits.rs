//! Promises and coroutines used as if they were their results.

use std::collections::{BTreeMap, BTreeSet};

use lens_symbols::{Language::*, Token};
use prism_lens::prelude::*;

use crate::grammar::statement;
use crate::source::Source;

const ALWAYS_TRUE: Rule = Rule {
    id: "missing-await",
    severity: Major,
    title: "`{name}` is tested without `await`",
    detail: "It is async, so the test sees a pending result, which always counts as true.",
    fix: "Await the call.",
};
const NEVER_RUNS: Rule = Rule {
    title: "`{name}` is called without `await`",
    detail: "Calling a coroutine function only creates the coroutine. Its body never runs.",
    ..ALWAYS_TRUE
};
const ASYNC_PREDICATE: Rule = Rule {
    title: "`{name}` is given an async test",
    detail: "An array's `{name}` does not wait: it sees a promise for each item, and every promise counts as true.",
    fix: "Await the results with `Promise.all` first, then test them.",
    ..ALWAYS_TRUE
};

pub fn check(source: &Source) -> Result {
    if !matches!(source.language, Python | Script) || !source.code.text.as_str().contains("async") {
        return Ok(());
    }
    let definitions = source.code.definitions();
    let mut is_async = BTreeMap::new();
    for definition in &definitions {
        *is_async.entry((definition.name.as_str(), definition.owner.is_some())).or_insert(true) &=
            definition.is_async && !definition.decorated;
    }
    let awaited: BTreeSet<_> = source
        .tokens()
        .filter(|token| token.is("await") && token.step(2).is("("))
        .map(|token| token.next().text())
        .collect();
    for name in source.tokens().filter(|token| token.is_word() && token.next().is("(")) {
        let hit = || name.hit().with("name", name.text());
        let is_own_method = name.is_member() && name.step(-2).is_any(&["self", "this"]);
        let is_sleep = name.step(-2).begins(&["asyncio", ".", "sleep"]);
        if name.is_member() && !is_own_method && !is_sleep {
            match (name.step(2).is("async"), name.text()) {
                // Streams and query builders have such methods too, and those do wait.
                (true, "filter" | "some" | "every" | "find" | "findIndex") if !is_awaited(source, name) => source.report(&ASYNC_PREDICATE, hit())?,
                (true, "forEach") => source.lead("`forEach` does not wait for its async callback: does later code rely on the work being done?", hit())?,
                _ => {}
            }
            continue;
        }
        let call = if name.is_member() { name.step(-2) } else { name }.until(name.next().over());
        let is_known = is_sleep || is_async.get(&(name.text(), is_own_method)) == Some(&true);
        if is_known && is_tested(call.first, call.end) {
            source.report(&ALWAYS_TRUE, hit())?;
        } else if is_known && source.language == Python && statement(call.first) == Some(call) {
            source.report(&NEVER_RUNS, hit())?;
        } else if awaited.contains(name.text()) && is_tested(call.first, call.end) {
            source.lead(
                "`{name}` is awaited elsewhere in this file, but tested here without `await`",
                hit(),
            )?;
        }
    }
    Ok(())
}

fn is_awaited(source: &Source, method: Token) -> bool {
    source.code.text.line(method.line()).to_lowercase().contains("stream")
        || (1..8).any(|back| {
            method.step(-back).is("await") && method.step(-back).line() == method.line()
        })
}

fn is_tested(first: Token, end: Token) -> bool {
    let before = first.previous();
    let opens_test = before.is_any(&["if", "elif", "while"])
        || (before.is("(") && before.previous().is_any(&["if", "while"]));
    (opens_test || before.is_any(&["!", "not"])) && end.is_any(&[")", ":", "&&", "||", "and", "or"])
}
