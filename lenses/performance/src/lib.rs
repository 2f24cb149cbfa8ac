//! Finds work that grows faster than it needs to.

mod blocking;
mod blocks;
mod eager;
mod loops;
mod volume;

use prism_lens::prelude::*;

lens!(check);

fn check(review: &Review) -> Result {
    if !review.files().iter().any(|file| file.is("code") && file.is_production()) {
        return Ok(());
    }
    loops::check(review)?;
    eager::removed(review)?;
    blocking::check(review)?;
    volume::check(review)
}

/// Matches in new code that users wait for, which leaves out scripts and one-off commands.
fn added_in_service(review: &Review, files: &[&str], pattern: &str) -> Result<Vec<Hit>> {
    const OFFLINE: &str =
        "script scripts seed seeds seeders commands tools rake migrations populate vendor min";
    let mut hits = review.added().kind("code").globs(files).code().regex(pattern)?;
    hits.retain(|hit| {
        !hit.at.path.split(['/', '.', '_']).any(|part| among(OFFLINE, &part.to_lowercase()))
    });
    hits.truncate(2000);
    // Lines this long are generated.
    hits.retain(|hit| {
        review.text(&hit.at.path, After).is_some_and(|text| text.slice(&hit.at).len() < 1000)
    });
    Ok(hits)
}

/// Whether `word` is in a list separated by spaces.
fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

/// Whether a text, in any letter case, holds one of these lower-case fragments.
fn mentions(text: &str, fragments: &[&str]) -> bool {
    let text = text.to_lowercase();
    fragments.iter().any(|fragment| text.contains(fragment))
}
