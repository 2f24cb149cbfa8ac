//! What a plan means to remove or rename, and who uses it today.

use std::collections::{BTreeMap, BTreeSet};

use lens_symbols::{REFERRERS, any_word, is_distinctive, is_history, mentions, path};
use prism_lens::prelude::*;

const PLAN_WORDS: &[&str] =
    &["plan", "plans", "design", "proposal", "proposals", "rfc", "rfcs", "adr"];
const TAKES_AWAY: &str = r"^.*\b(?i:remov|renam|delet|drop|replac|retir|deprecat|mov|split|merg)(?:e|es|ed|ing|s|ped|ping)?\b.*$";
const MOST_NAMES: usize = 12;
const MOST_LISTED: usize = 6;

pub fn check(review: &Review) -> Result {
    let mut names = BTreeMap::new();
    for plan in review.files().iter().filter(|file| is_plan(review, file)) {
        for step in review.added().globs(&[&globs::literal(&plan.path)]).regex(TAKES_AWAY)? {
            for name in step.text.split('`').skip(1).step_by(2).filter_map(searchable) {
                if names.len() < MOST_NAMES {
                    names.entry(name.to_owned()).or_insert(step.at.clone());
                }
            }
        }
    }
    if names.is_empty() {
        return Ok(());
    }
    let hits = mentions(review, REFERRERS, &any_word(names.keys().map(String::as_str)))?
        .unwrap_or_default();
    for (name, at) in &names {
        let users: BTreeSet<_> = hits
            .iter()
            .filter(|hit| hit.text == *name && hit.at.path != at.path && !is_history(&hit.at.path))
            .map(|hit| hit.at.path.as_str())
            .collect();
        if !users.is_empty() {
            let listed: Vec<_> = users.iter().take(MOST_LISTED).collect();
            let count = users.len();
            review.lead(at, &format!("files that name `{name}` today: {count}, such as {listed:?}. Does the plan cover each?"))?;
        }
    }
    Ok(())
}

/// A document reviewed whole and by itself is taken for a plan, whatever its name.
fn is_plan(review: &Review, file: &File) -> bool {
    let path = file.path.to_lowercase();
    file.is("doc")
        && ((file.status == Status::Unchanged && review.files().len() == 1)
            || path.split(|c: char| !c.is_alphabetic()).any(|word| PLAN_WORDS.contains(&word)))
}

/// The file name or identifier in a code span, if it would not turn up by chance.
fn searchable(code: &str) -> Option<&str> {
    let name = path::name(code.trim_end_matches("()"));
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let member = name.rsplit('.').next()?;
    let is_file = code.contains('/') && name.contains('.');
    (is_plain && (is_file || is_distinctive(member))).then_some(if is_file { name } else { member })
}
