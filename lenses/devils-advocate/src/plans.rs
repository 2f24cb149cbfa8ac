//! Recognising a plan, and the questions that it never raises.

use prism_lens::prelude::*;

const PATH_WORDS: &[&str] = &[
    "plan",
    "plans",
    "design",
    "designs",
    "proposal",
    "proposals",
    "rfc",
    "rfcs",
    "adr",
    "adrs",
    "prd",
    "spec",
    "specs",
    "decisions",
];
const HEADINGS: &[&str] = &[
    "proposal",
    "proposed",
    "motivation",
    "non-goals",
    "goals",
    "alternatives",
    "rollout",
    "decision",
    "risks",
    "milestones",
];

/// Words that show a subject is dealt with, and its name.
const SUBJECTS: &[(&[&str], &str)] = &[
    (
        &["alternative", "instead of", "considered", "rejected", "option", "trade-off", "tradeoff"],
        "an alternative",
    ),
    (
        &[
            "rollback",
            "roll back",
            "rolled back",
            "revert",
            "undo",
            "fall back",
            "fallback",
            "feature flag",
        ],
        "a way back",
    ),
    (
        &["metric", "measur", "success", "acceptance", "benchmark", "p95", "p99"],
        "a measure of success",
    ),
];
/// A shorter text is a note, and owes nobody a section on alternatives.
const FEWEST_WORDS: usize = 60;

/// A document reviewed whole and by itself is taken for a plan, whatever its name.
pub fn is_plan(file: &File, text: &Text, files_in_subject: usize) -> bool {
    let path = file.path.to_lowercase();
    let headings =
        text.lines().filter(|(_, line)| line.starts_with('#')).map(|(_, line)| line.to_lowercase());
    (file.status == Status::Unchanged && files_in_subject == 1 && !path.contains("readme"))
        || path.split(|c: char| !c.is_alphabetic()).any(|word| PATH_WORDS.contains(&word))
        || headings.filter(|line| HEADINGS.iter().any(|word| line.contains(word))).count() >= 2
}

pub fn omissions(review: &Review, file: &File, text: &Text) -> Result {
    if !matches!(file.status, Status::Added | Status::Unchanged) {
        return Ok(());
    }
    let content = text.as_str().to_lowercase();
    // The words are English, so their absence says nothing about another language.
    if content.split_whitespace().nth(FEWEST_WORDS).is_none() || !content.contains(" the ") {
        return Ok(());
    }
    let absent =
        SUBJECTS.iter().filter(|(words, _)| !words.iter().any(|word| content.contains(word)));
    let absent: Vec<_> = absent.map(|(_, subject)| *subject).collect();
    if absent.is_empty() {
        return Ok(());
    }
    let note = format!(
        "The plan does not seem to mention {}. Does that matter here?",
        absent.join(" or ")
    );
    review.lead(&Span::line(&file.path, After, 1), &note)
}
