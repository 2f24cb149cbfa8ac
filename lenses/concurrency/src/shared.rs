//! Memory that several threads or goroutines can reach.

use prism_lens::prelude::*;

use crate::locks::synchronises;
use crate::{mentions, names};

const LATE_ADD: Rule = Rule {
    id: "wait-group-race",
    severity: Major,
    title: "`{group}.Add` runs inside the goroutine that it counts",
    detail: "`Wait` can return before the goroutine has started, and so before its work is done.",
    fix: "Call `{group}.Add` before the `go` statement.",
};

pub fn check(review: &Review) -> Result {
    let go = review.added().globs(globs::GO).code();
    let late = go.regex(
        r"\bgo func\(.*\{\s+(?P<group>[\w.]+)\.Add\(1\)\s+defer (?P<done>[\w.]+)\.Done\(\)",
    )?;
    review.report(&LATE_ADD, late.into_iter().filter(|hit| hit.get("group") == hit.get("done")))?;
    package_maps(review)?;

    let unsafe_static = r"\bstatic (?:final |readonly )?(?P<type>SimpleDateFormat|DateFormat|Calendar|MessageDigest|\w*DbContext) \w+ ?[=;]";
    let hits = review.added().globs(globs::JVM).globs(globs::CSHARP).code().regex(unsafe_static)?;
    review.leads("A static `{type}` is not thread-safe. Do threads share it?", hits)?;

    let safe_type = r"\b(?P<key>Concurrent(?:HashMap|Dictionary|Queue)|CopyOnWriteArrayList|Atomic(?:Integer|Long|Boolean|Reference)|sync\.(?:Map|Once)|atomic\.Add|Interlocked\.)";
    let mut lost = review.removed().kind("code").code().lost(safe_type)?;
    lost.dedup_by(|one, other| one.at.path == other.at.path);
    review.leads("`{key}` is gone. Is what replaces it safe to share?", lost)
}

/// Go ends the process when a map is written during another access.
fn package_maps(review: &Review) -> Result {
    let writes = review
        .added()
        .globs(globs::GO)
        .code()
        .regex(r"^\t+(?:if )?(?P<map>\w+)\[[^\]\n]+\](?:, \w+)? ?(?:[-+]?= |\+\+)")?;
    for write in writes.into_iter().take(200) {
        let Some(text) = review.text(&write.at.path, After) else { continue };
        let map = write.get("map");
        let declaration = format!("\nvar {map} ");
        let grouped = || {
            text.as_str()
                .split("\nvar (")
                .skip(1)
                .filter_map(|rest| rest.split("\n)").next())
                .flat_map(str::lines)
                .any(|line| names(line).next() == Some(map))
        };
        if !text.as_str().contains(&declaration) && !grouped() {
            continue;
        }
        let Some(function) = review.enclosing_function(&write.at)? else { continue };
        let at_start = mentions(function.get("NAME"), &["init", "main", "register"]);
        if !at_start && !synchronises(&function.text) {
            review.leads(
                "Package-level `{map}` is written with no lock. Can two goroutines get here?",
                [write],
            )?;
        }
    }
    Ok(())
}
