//! Looks for races, deadlocks and leaks.

mod locks;
mod resources;
mod rows;
mod shared;

use prism_lens::prelude::*;

lens!(check);

fn check(review: &Review) -> Result {
    if !review.files().iter().any(|file| file.is("code") && file.is_production()) {
        return Ok(());
    }
    locks::removed(review)?;
    locks::held_at_return(review)?;
    locks::useless(review)?;
    resources::release_removed(review)?;
    resources::never_closed(review)?;
    rows::atomic_write_split(review)?;
    rows::check_then_act(review)?;
    shared::check(review)
}

/// The function around a removed line, before and after the change, if it is still there.
fn both_versions(review: &Review, at: &Span) -> Result<Option<(Hit, Hit)>> {
    let file = review.file(&at.path).filter(|file| file.status != Status::Deleted);
    let Some(file) = file else { return Ok(None) };
    let Some(old) = review.enclosing_function(at)? else { return Ok(None) };
    let place = Span::line(&at.path, After, file.counterpart(Before, old.at.first_line));
    let functions = review.functions(&at.path, After)?;
    let is_same =
        |new: &&Hit| new.get("NAME") == old.get("NAME") && new.at.overlaps(&place.widen(2, 2));
    Ok(functions.iter().find(is_same).map(|new| (old.clone(), new.clone())))
}

fn title(function: &Hit) -> &str {
    Some(function.get("NAME")).filter(|name| !name.is_empty()).unwrap_or("this function")
}

/// The lines that are not comments, trimmed.
fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    let is_comment = |line: &str| ["//", "#", "/*", "* "].iter().any(|mark| line.starts_with(mark));
    text.lines().map(str::trim).filter(move |line| !line.is_empty() && !is_comment(line))
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_name_char(c)).filter(|name| !name.is_empty())
}

/// Whether code, in any letter case, holds one of these lower-case fragments.
fn mentions(text: &str, fragments: &[&str]) -> bool {
    code_lines(text)
        .map(str::to_lowercase)
        .any(|line| fragments.iter().any(|part| line.contains(part)))
}

/// All the lines that the change adds to a file.
fn added_text(review: &Review, path: &str) -> String {
    let spans = review.file(path).into_iter().flat_map(|file| file.changed_on(After));
    spans.map(|at| review.lines(at) + "\n").collect()
}

/// Whether the change comes within `below` lines after `at`, or whole files are under review.
fn is_near_change(review: &Review, at: &Span, below: u32) -> bool {
    review
        .file(&at.path)
        .is_some_and(|file| file.status == Status::Unchanged || file.touches(&at.widen(0, below)))
}
