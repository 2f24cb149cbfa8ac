//! Tests that stop other tests from running.

use std::collections::BTreeMap;

use prism_lens::prelude::*;

use crate::tests::{Test, is_suite};

const FOCUSED: Rule = Rule {
    id: "focused-test",
    severity: Major,
    title: "`{marker}` turns off the other tests",
    detail: "The runner skips whatever is not focused, and still reports success.",
    fix: "Remove the focus.",
};

const SHADOWED: Rule = Rule {
    id: "shadowed-test",
    severity: Major,
    title: "`{name}` is defined twice, so one of the two never runs",
    detail: "The definition on line {later} replaces the one on line {earlier}.",
    fix: "Rename one of them.",
};

const MARKERS: &[(&[&str], &str)] = &[
    (
        globs::SCRIPT,
        r#"^[ \t]*(?<marker>(?:it|test|describe|context|suite|test\.describe)\.only|fit|fdescribe)(?:\.each\b|\(\s*["'`])"#,
    ),
    (globs::RUBY, r#"^[ \t]*(?<marker>fit|fdescribe|fcontext) ["'A-Z].* do$"#),
    (
        globs::RUBY,
        r"^[ \t]*(?:it|describe|context|RSpec\.describe) .*, (?<marker>:focus|focus: true) do$",
    ),
    (globs::GO, r#"^[ \t]*(?:var _ = )?(?<marker>FIt|FDescribe|FContext)\(""#),
];

pub fn focused(review: &Review) -> Result {
    for (files, marker) in MARKERS {
        let mut hits = review.added().kind("test").globs(files).regex(marker)?;
        // Linters and test runners quote focused tests in their own tests.
        hits.retain(|hit| {
            let above = review.lines(&Span {
                first_line: 1,
                last_line: hit.at.first_line - 1,
                ..hit.at.clone()
            });
            review.file(&hit.at.path).is_some_and(is_suite)
                && above.matches('`').count().is_multiple_of(2)
        });
        for hit in hits {
            let marker = hit.get("marker");
            let plain = marker
                .strip_suffix(".only")
                .or(marker.strip_prefix(['f', 'F']).filter(|_| !marker.contains(':')));
            let replacement = plain.map(|plain| review.lines(&hit.at).replacen(marker, plain, 1));
            review.add(&Finding { replacement, ..FOCUSED.at(&hit) })?;
        }
    }
    Ok(())
}

/// Python and Ruby let a method be defined again without complaint.
pub fn shadowed(review: &Review, file: &File, tests: &[Test]) -> Result {
    let mut seen = BTreeMap::new();
    for test in tests {
        let Some(name) = test.heading.trim_start_matches("async ").strip_prefix("def ") else {
            continue;
        };
        let name = name.split('(').next().unwrap_or(name);
        let Some(earlier) = seen.insert((test.scope, name), test.at.start()) else { continue };
        let lines = [earlier.first_line, test.at.first_line].map(|line| line.to_string());
        let added = [test.at.start(), earlier].into_iter().find(|at| file.touches(at));
        let hit = added.map(|at| {
            Hit::new(at).with("name", name).with("earlier", &lines[0]).with("later", &lines[1])
        });
        review.report(&SHADOWED, hit)?;
    }
    Ok(())
}
