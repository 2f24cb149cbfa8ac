//! Rules of the form "never use `x`" or "do not edit `path`", and the lines that seem to break them.

use std::collections::BTreeMap;

use prism_lens::prelude::*;

use crate::rule_files::RuleFile;

const FORBIDS: &[&str] = &["never ", "do not ", "don't ", "must not ", "avoid ", "no `"];
/// After one of these, a sentence has moved on to what is allowed, or to where the ban applies.
const TURNS: &[&str] = &[
    ". ",
    "; ",
    ": ",
    " - ",
    "—",
    "(",
    ", use ",
    " instead",
    " prefer ",
    " unless ",
    " except ",
    " without ",
    " in ",
    " for ",
    " when ",
];
const EDITS: &[&str] = &["edit", "modify", "change", "touch"];
const MOST_BANS: usize = 100;
const MOST_LEADS_EACH: usize = 3;

struct Ban<'a> {
    rule: &'a RuleFile,
    line: u32,
    /// About changing a path, not about writing a word.
    is_path: bool,
}

pub fn check(review: &Review, rules: &[RuleFile]) -> Result {
    let mut bans = BTreeMap::<&str, Vec<Ban>>::new();
    for rule in rules {
        for (line, text) in rule.text.lines() {
            let Some((terms, is_path)) = banned(text) else { continue };
            for term in terms {
                bans.entry(term).or_default().push(Ban { rule, line, is_path });
            }
        }
    }
    for (term, bans) in bans.iter().take(MOST_BANS) {
        for ban in bans.iter().take(MOST_LEADS_EACH) {
            let note = format!("{:?}, line {}, seems to forbid this.", ban.rule.path, ban.line);
            let hits = if ban.is_path { edits(review, term) } else { uses(review, term)? };
            let applies =
                |hit: &Hit| ban.rule.governs(&hit.at.path) && hit.at.path != ban.rule.path;
            review.leads(&note, hits.into_iter().filter(applies).take(MOST_LEADS_EACH))?;
        }
    }
    Ok(())
}

/// The code spans that a line forbids, and whether it forbids editing them.
fn banned(line: &str) -> Option<(Vec<&str>, bool)> {
    let lower = line.to_ascii_lowercase();
    let start = FORBIDS.iter().filter_map(|word| lower.find(word)).min()?;
    let mut pieces = line[start..].split('`');
    let verb = pieces.next()?.to_ascii_lowercase();
    let is_path = EDITS.iter().any(|word| verb.contains(word));
    let turns = |words: &str| {
        TURNS.iter().any(|turn| words.contains(turn) && !(is_path && *turn == " in "))
    };
    let mut terms = Vec::new();
    let mut between = verb.as_str();
    while let (false, Some(term), Some(next)) = (turns(between), pieces.next(), pieces.next()) {
        terms
            .extend(Some(term.trim_end_matches("()")).filter(|term| (3..60).contains(&term.len())));
        between = next;
    }
    Some((terms, is_path))
}

fn edits(review: &Review, term: &str) -> Vec<Hit> {
    let part =
        term.split('*').max_by_key(|part| part.len()).unwrap_or(term).trim_start_matches("./");
    let files = review.files().iter().filter(|file| part.len() > 2 && file.path.contains(part));
    files.filter_map(|file| file.changed.first()).map(|run| Hit::new(run.start())).collect()
}

fn uses(review: &Review, term: &str) -> Result<Vec<Hit>> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let edge = |is_word| if is_word { r"\b" } else { "" };
    let escaped: String = term
        .chars()
        .map(|c| if is_word(c) { c.into() } else { format!(r"\x{{{:x}}}", u32::from(c)) })
        .collect();
    let pattern =
        format!("{}{escaped}{}", edge(term.starts_with(is_word)), edge(term.ends_with(is_word)));
    let mut hits = review.added().uncommented().regex(&pattern)?;
    hits.retain(|hit| {
        review.file(&hit.at.path).is_some_and(|file| !file.is("doc") && !file.is("rules"))
    });
    Ok(hits)
}
