//! Tests that check nothing, or that wait by the clock.

use std::collections::BTreeSet;

use prism_lens::prelude::*;

use crate::tests::{Test, indent};

const NO_ASSERTION: Rule = Rule {
    id: "no-assertion",
    severity: Minor,
    title: "This test asserts nothing",
    detail: "It passes whatever the code returns, as long as nothing throws.",
    fix: "Assert on the result, or say in its name that it only checks for errors.",
};

const SLEEP: Rule = Rule {
    id: "fixed-sleep",
    severity: Minor,
    title: "The test waits a fixed {milliseconds} ms",
    detail: "That is wasted on a fast machine, and can be too short on a busy one.",
    fix: "Wait for the condition itself, with a deadline, or use a fake clock.",
};

/// Parts of the names of whatever can fail a test, in lower case.
const CHECKS: &[&str] = &[
    "assert",
    "expect",
    "should",
    "must",
    "verif",
    "check",
    "ensure",
    "require",
    "validat",
    "compare",
    "raise",
    "throw",
    "fail",
    "panic",
    "unwrap",
    "?;",
    "refute",
    "snapshot",
    "skip",
    "pending",
    "getby",
    "findby",
    "waitfor",
    "wait_for",
    "received",
    "have_",
    "cy.",
    "done",
    "benchmark",
    "(t,",
    "(t)",
    ", t)",
    ", t,",
    " t,",
    "t.error",
    "t.fatal",
    "t.run",
    "t.is",
    "equal",
    "match",
];
const SMOKE: &[&str] = &[
    "smoke",
    "crash",
    "raise",
    "throw",
    "panic",
    "error",
    "exception",
    "fail",
    "render",
    "load",
    "import",
    "compile",
    "noop",
    "no_op",
    "safe",
    "works",
    "succe",
    "accept",
    "allow",
    "valid",
    "close",
    "race",
    "concurren",
    "nil",
    "ignore",
    "handles",
    "idempotent",
    "twice",
];
const ABOUT_TIME: &[&str] =
    &["time", "expir", "ttl", "delay", "interval", "debounce", "throttle", "limit", "idle", "slow"];

/// Calls that sleep, with the milliseconds in one unit of their argument.
const SLEEPS: &[(&str, f32)] = &[
    ("time.sleep(", 1000.0),
    ("asyncio.sleep(", 1000.0),
    ("sleep ", 1000.0),
    ("time.Sleep(", 1.0),
    ("Thread.sleep(", 1.0),
    ("Thread.Sleep(", 1.0),
    ("Task.Delay(", 1.0),
    ("page.waitForTimeout(", 1.0),
    ("page.wait_for_timeout(", 1.0),
    ("cy.wait(", 1.0),
    ("thread::sleep(Duration::from_secs(", 1000.0),
    ("thread::sleep(Duration::from_millis(", 1.0),
    ("sleep(Duration::from_secs(", 1000.0),
    ("sleep(Duration::from_millis(", 1.0),
];
const SHORTEST_SLEEP: f32 = 500.0;
const MOST_CALLEES: usize = 40;
const MOST_PER_FILE: usize = 3;

fn mentions(text: &str, words: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    words.iter().any(|word| text.contains(word))
}

fn checks(test: &Test) -> bool {
    let mut code = test.body.lines().filter(|line| !line.trim_start().starts_with(['#', '/']));
    code.any(|line| mentions(line, CHECKS))
}

pub fn without_assertions(review: &Review, file: &File, text: &Text, tests: &[Test]) -> Result {
    let is_new = |test: &&Test| {
        file.changed_on(After)
            .any(|run| run.contains(&test.at.start()) && run.last_line > test.at.first_line)
    };
    let mut silent: Vec<_> = tests.iter().filter(is_new).filter(|test| !checks(test)).collect();
    silent.retain(|test| {
        !test.decorated
            && !test.body.is_empty()
            && !mentions(test.heading, SMOKE)
            && !mentions(test.body, &["should not", "n't "])
    });
    if silent.is_empty() {
        return Ok(());
    }
    let helpers = helpers(text);
    // Where most tests have no assertion, the suite checks in some way that is not known here.
    let usually_asserts = tests.iter().filter(|test| checks(test)).count() * 2 > tests.len();
    for test in silent.into_iter().take(MOST_PER_FILE) {
        let mut words = test.body.split(|c: char| !c.is_alphanumeric() && c != '_');
        if words.any(|word| helpers.contains(word)) || calls_shared_helper(review, test)? {
            continue;
        }
        if usually_asserts {
            review.report(&NO_ASSERTION, [Hit::new(test.at.start())])?;
        } else {
            review.lead(&test.at.start(), "No assertion is visible in this test. Can it fail?")?;
        }
    }
    Ok(())
}

/// Whether the test calls a function that the suite's other files define, which may assert.
fn calls_shared_helper(review: &Review, test: &Test) -> Result<bool> {
    let callees = test.body.split('(').filter_map(|before| {
        before
            .rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next()
            .filter(|name| name.len() > 2)
    });
    let names = Vec::from_iter(callees.take(MOST_CALLEES)).join("|");
    let definition = format!(r"\b(?:def|func|fn|function|void) (?:{names})\(");
    let suites = review.repository().globs(&["{test,tests,spec,__tests__,testutil}"]);
    Ok(!names.is_empty()
        && suites.regex(&definition)?.iter().any(|hit| hit.at.path != test.at.path))
}

/// The functions that the file defines, any of which may assert.
fn helpers(text: &Text) -> BTreeSet<&str> {
    let names = text.lines().filter_map(|(_, line)| {
        let definition = ["def ", "func ", "fn ", "function ", "void ", "Task "]
            .iter()
            .find_map(|word| line.split_once(word));
        let arrow = || line.split_once("const ").filter(|_| line.contains("=>"));
        let (_, rest) = definition.or_else(arrow)?;
        rest.split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
            .filter(|name| !name.is_empty())
    });
    names.collect()
}

/// Only in the test's own flow: a nested sleep usually polls, or plays a slow server.
pub fn sleeps(review: &Review, file: &File, text: &Text, tests: &[Test]) -> Result {
    // Under a fake clock, sleeping takes no time.
    if ["start_paused", "time::pause", "synctest", "useFakeTimers"]
        .iter()
        .any(|mark| text.as_str().contains(mark))
    {
        return Ok(());
    }
    let touched =
        tests.iter().filter(|test| file.touches(&test.at) && !mentions(test.heading, ABOUT_TIME));
    let hits = touched.filter_map(|test| {
        let depth = test.body.lines().find(|line| !matches!(line.trim(), "" | "{")).map(indent)?;
        (test.at.first_line..=test.at.last_line).find_map(|number| {
            let line = Some(text.line(number)).filter(|line| indent(line) == depth)?;
            let milliseconds = duration(line.trim().trim_start_matches("await "))
                .filter(|ms| *ms >= SHORTEST_SLEEP)?;
            let at = Some(Span::line(&file.path, After, number)).filter(|at| file.touches(at))?;
            Some(Hit::new(at).with("milliseconds", (milliseconds as u32).to_string()))
        })
    });
    review.report(&SLEEP, hits.take(1))
}

fn duration(statement: &str) -> Option<f32> {
    let statement = statement.trim_start_matches("std::").trim_start_matches("tokio::time::");
    let timer = || {
        let (_, arguments) = statement.strip_prefix("new Promise(")?.split_once("setTimeout(")?;
        Some((arguments.split_once(", ")?.1, &1.0))
    };
    let call = SLEEPS.iter().find_map(|(call, unit)| Some((statement.strip_prefix(call)?, unit)));
    let (argument, unit) = call.or_else(timer)?;
    let unit = if argument.contains("time.Second") { 1000.0 } else { *unit };
    let number: f32 = argument.split([' ', ')', '*']).next()?.parse().ok()?;
    Some(number * unit)
}
