//! The table of looked-up names that the model is given.

use std::collections::{BTreeMap, BTreeSet};

use prism_lens::prelude::*;

use crate::claims::{Claim, Kind};
use crate::repository::{Answer, Repository};

const MOST_ROWS: usize = 40;
const MOST_SYMBOLS: usize = 40;
const ACTIVE_DAYS: u32 = 7;
const STALE_DAYS: u32 = 30;

pub fn table(subject: &Subject, repository: &Repository, claims: &[Claim]) -> String {
    let mut seen = BTreeSet::new();
    let claims: Vec<_> =
        claims.iter().filter(|claim| seen.insert((claim.kind, &claim.name))).collect();
    let symbols =
        claims.iter().filter(|claim| claim.kind == Kind::Symbol).map(|claim| claim.name.as_str());
    let symbols = search(subject, symbols.take(MOST_SYMBOLS).collect());
    let answer = |claim: &Claim| match symbols
        .get(claim.name.as_str())
        .filter(|_| claim.kind == Kind::Symbol)
    {
        Some(Some(path)) => Answer::Exists(path),
        Some(None) => Answer::Missing { is_certain: false },
        None => repository.look_up(claim),
    };
    let mut rows: Vec<_> = claims.iter().map(|claim| (claim, answer(claim))).collect();
    rows.sort_by_key(|(_, answer)| match answer {
        Answer::Missing { is_certain } => u8::from(!is_certain),
        Answer::Exists(_) => 2,
        Answer::Unknown => 3,
    });
    let mut table = format!(
        "Looked-up facts (active: changed within {ACTIVE_DAYS} days; stale: within {STALE_DAYS}; else inactive):"
    );
    for (claim, answer) in rows.iter().take(MOST_ROWS) {
        let kind = match claim.kind {
            Kind::Path => "path",
            Kind::Script => "package script",
            Kind::Target => "make target",
            Kind::Symbol => "symbol",
        };
        let state = match answer {
            Answer::Exists(_) if claim.name.ends_with('/') => "exists".into(),
            Answer::Exists(path) => format!("exists, in {path:?}{}", age(subject, path)),
            Answer::Unknown => "not checked".into(),
            Answer::Missing { .. } => match repository.namesake(&claim.name) {
                Some(other) if claim.kind == Kind::Path => {
                    format!("missing, but there is {other:?}")
                }
                _ => "missing".into(),
            },
        };
        table.push_str(&format!(
            "\n- {kind} `{}` ({:?}, line {}): {state}",
            claim.name, claim.at.path, claim.at.first_line
        ));
    }
    if rows.len() > MOST_ROWS {
        table.push_str(&format!("\n- and {} more names, not shown", rows.len() - MOST_ROWS));
    }
    table
}

/// For each name, a file other than a document that has it. Empty if the search fails.
fn search<'a>(subject: &Subject, names: Vec<&'a str>) -> BTreeMap<&'a str, Option<String>> {
    let pattern = format!(r"\b(?:{})\b", names.join("|"));
    let hits = names.first().and_then(|_| subject.repository().regex(&pattern).ok());
    let Some(hits) = hits else { return BTreeMap::new() };
    let mut found: BTreeMap<_, Option<String>> =
        names.into_iter().map(|name| (name, None)).collect();
    for hit in hits {
        let is_document =
            [".md", ".mdx", ".rst", ".adoc", ".txt"].iter().any(|end| hit.at.path.ends_with(end));
        // The text under review cannot vouch for itself.
        let is_claim = is_document
            || subject.file(&hit.at.path).is_some_and(|file| file.is("doc") || file.is("rules"));
        if let Some(place) = found.get_mut(hit.text.as_str()).filter(|_| !is_claim) {
            place.get_or_insert(hit.at.path);
        }
    }
    found
}

fn age(subject: &Subject, path: &str) -> String {
    let Some(days) = subject.age_days(path) else { return String::new() };
    let state = match days {
        ..=ACTIVE_DAYS => "active",
        _ if days <= STALE_DAYS => "stale",
        _ => "inactive",
    };
    format!("; {state} ({days} days)")
}
