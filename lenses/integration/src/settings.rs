//! Environment variables that every existing deployment must now set.

use std::collections::BTreeSet;

use lens_symbols::{path, words};
use prism_lens::prelude::*;

const UNDECLARED: Rule = Rule {
    id: "undeclared-setting",
    severity: Minor,
    title: "`{key}` is now required but is not in `{example}`",
    detail: "This line fails wherever the variable is not set, and nothing tells an operator to set it.",
    fix: "Add `{key}` to `{example}` and to the upgrade notes, or give it a default.",
};

/// Reads that fail when the variable is not set.
const REQUIRED: &str = r#"(?:= *(?:int\()?os\.environ\[|\bENV\.fetch\(|\benv::var\()["'](?P<key>[A-Z][A-Z0-9_]+)["'](?:\]|\)[ \t]*$|\)\.(?:expect|unwrap)\()"#;
const EXAMPLES: &[&str] =
    &[".env.example", ".env.sample", ".env.template", ".env.dist", "example.env"];
const AMBIENT: &[&str] = &["HOME", "PATH", "USER", "PWD", "CI", "OUT_DIR", "TARGET"];

pub fn check(review: &Review) -> Result {
    let mut seen = BTreeSet::new();
    for read in review.added().code().kind("code").regex(REQUIRED)? {
        let (key, file) = (read.get("key"), &read.at.path);
        let count = |side| {
            review
                .text(file, side)
                .map_or(0, |text| words(text.as_str()).filter(|word| *word == key).count())
        };
        let is_ambient =
            AMBIENT.contains(&key) || key.starts_with("GITHUB_") || key.starts_with("CARGO_");
        // A second mention is probably a test for its presence.
        if is_ambient
            || !seen.insert(key.to_owned())
            || seen.len() > 50
            || count(Before) > 0
            || count(After) > 1
        {
            continue;
        }
        let mut candidates = path::ancestors(file)
            .flat_map(|folder| EXAMPLES.iter().filter_map(|name| path::join(folder, name)));
        match candidates.find_map(|example| {
            Some((review.text(&example, After).filter(|text| text.is_complete())?, example))
        }) {
            Some((text, example)) if !words(text.as_str()).any(|word| word == key) => {
                review.report(&UNDECLARED, [read.clone().with("example", example)])?
            }
            _ => review.leads(
                "`{key}` must now be set: do existing deployments have it?",
                [read.clone()],
            )?,
        }
    }
    Ok(())
}
