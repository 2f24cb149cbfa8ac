//! Checks that a change serves its stated intent, and says what users will notice.

mod money;
mod product;

use prism_lens::prelude::*;

lens!(check, prompt);

fn check(review: &Review) -> Result {
    if !review.files().iter().any(|file| file.is_production()) {
        return Ok(());
    }
    money::stored_as_float(review)?;
    money::float_fields(review)?;
    money::truncated_cents(review)?;
    money::inexact_decimals(review)?;
    product::changed_terms(review)?;
    product::lost_signals(review)
}

/// A migration alone shows too little of the product to be worth a model.
fn prompt(subject: &Subject, assignment: &Assignment, role: &str) -> Result<Option<String>> {
    let is_migration = |path: &String| subject.file(path).is_some_and(|file| file.is("migration"));
    if assignment.paths().iter().all(is_migration) {
        prism_lens::only_on_leads(subject, assignment, role)
    } else {
        prism_lens::standard_prompt(subject, assignment, role)
    }
}

/// The words of a name in any casing, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// Whether a name has one of these words, separated by spaces.
fn has_word(name: &str, among: &str) -> bool {
    words(name).iter().any(|word| among.split(' ').any(|known| known == word))
}
