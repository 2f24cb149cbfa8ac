//! Writes in application code that reach more than they should.

use std::collections::BTreeSet;

use prism_lens::prelude::*;

use crate::steps::{Action, Step};
use crate::{names, sql};

pub const UNFILTERED: Rule = Rule {
    id: "unfiltered-write",
    severity: Major,
    title: "This {verb} every row of `{table}`",
    detail: "The statement has no condition, and what it replaces or removes cannot be recovered.",
    fix: "Add a condition for the rows that are meant. If all are, confirm that there is a backup.",
};

const FILTER_REMOVED: Rule = Rule {
    id: "write-filter-removed",
    severity: Major,
    title: "This lost its WHERE clause and now {verb} every row of `{table}`",
    detail: "Before the change the same statement was limited to some rows.",
    fix: "Restore the WHERE clause.",
};

/// Words in the name of a function or file that say that all rows are meant.
const WHOLESALE: &[&str] = &[
    "all", "clear", "clean", "reset", "flush", "purge", "prune", "truncate", "wipe", "empty",
    "seed", "teardown", "rebuild", "refresh", "restore", "sync", "migrat", "cache", "setting",
    "config",
];

pub fn check(review: &Review) -> Result {
    unfiltered_sql(review)?;
    let all_rows = r"\b(?P<table>\w+)(?:\.deleteMany\((?:\{\s*\})?\)|\.objects\.all\(\)\.delete\(\)|\.query\.delete\(\)|::truncate\(\))|\b(?P<model>[A-Z]\w+)\.(?:delete|destroy)_all\b";
    for hit in review.added().kind("code").code().regex(all_rows)? {
        let table = [hit.get("table"), hit.get("model")].concat();
        judge(review, hit.with("table", table).with("verb", "deletes"), true)?;
    }
    let merges = r"(?i)\bset\s+(?P<key>\w+)\s*=\s*(?:\w+\s*\|\||jsonb?_set\(|json_merge\w*\(|array_append\(|coalesce\()";
    let lost = review.removed().kind("code").code().lost(merges)?;
    review.leads(
        "This write kept part of the stored `{key}`. Does it now replace all of it?",
        lost,
    )?;
    let cascade = r"on_delete=(?:models\.)?(?:PROTECT|RESTRICT)|dependent: :restrict\w+|onDelete: Restrict|\bunique=True";
    let lost = review.removed().kind("code").code().lost(cascade)?;
    review.leads("A constraint that protected stored rows is gone. What relied on it?", lost)
}

fn unfiltered_sql(review: &Review) -> Result {
    let search = review.whole(After).kind("code").code();
    let candidates =
        search.regex(r"(?i)\bdelete\s+from\b|\bupdate\s+\S+\s+set\b|\btruncate\s+table\b")?;
    let near_change = |hit: &&Hit| {
        review.file(&hit.at.path).is_some_and(|file| {
            file.status == Status::Unchanged || file.touches(&hit.at.widen(0, 30))
        })
    };
    let paths: BTreeSet<&str> =
        candidates.iter().filter(near_change).map(|hit| hit.at.path.as_str()).collect();
    for file in paths
        .into_iter()
        .filter_map(|path| review.file(path))
        .filter(|file| crate::is_application_code(file))
    {
        let read = |side| {
            review
                .text(&file.path, side)
                .map(|text| sql::read(&file.path, side, text.as_str()))
                .unwrap_or_default()
        };
        let before = read(Before);
        for (step, is_executed) in read(After) {
            let Some((verb, false)) = write(&step) else { continue };
            if !candidates.iter().any(|hit| hit.at.overlaps(&step.at)) {
                continue;
            }
            let place = Span::line(&file.path, Before, file.counterpart(After, step.at.first_line));
            let old = before
                .iter()
                .map(|(old, _)| old)
                .find(|old| old.at.overlaps(&place) && old.table == step.table);
            let hit = step.hit().with("verb", verb);
            match old.filter(|old| write(old) == Some((verb, true)) && file.touches(&old.at)) {
                Some(old)
                    if !may_be_extended(review, &step, is_executed)?
                        && !is_wholesale(review, &hit)? =>
                {
                    review
                        .add(&Finding { cause: Some(old.at.clone()), ..FILTER_REMOVED.at(&hit) })?;
                }
                Some(_) => review
                    .leads("This statement lost its WHERE clause. What limits it now?", [hit])?,
                None if file.touches(&step.at) || file.status == Status::Unchanged => {
                    judge(review, hit, is_executed)?
                }
                None => {}
            }
        }
    }
    Ok(())
}

/// What a write does, and whether it has a condition.
fn write(step: &Step) -> Option<(&'static str, bool)> {
    match step.action {
        Action::Delete { is_filtered } => Some(("deletes", is_filtered)),
        Action::Update { is_filtered, .. } => Some(("overwrites", is_filtered)),
        _ => None,
    }
}

/// A statement kept in a variable can be given its condition later.
fn may_be_extended(review: &Review, step: &Step, is_executed: bool) -> Result<bool> {
    if is_executed {
        return Ok(false);
    }
    let Some(function) = review.enclosing_function(&step.at)? else { return Ok(true) };
    let text = function.text.to_lowercase();
    Ok(["where", "+", "append", "concat", "join", "format", "sprintf", ".=", "<<", "push", "${"]
        .iter()
        .any(|mark| text.contains(mark)))
}

fn is_wholesale(review: &Review, hit: &Hit) -> Result<bool> {
    let function = review.enclosing_function(&hit.at)?;
    let name = function.as_ref().map_or("", |function| function.get("NAME"));
    let file = hit.at.path.rsplit('/').next().unwrap_or_default();
    let said = format!("{name} {file} {}", hit.get("table")).to_lowercase();
    Ok(WHOLESALE.iter().any(|word| said.contains(word)))
}

fn judge(review: &Review, hit: Hit, is_executed: bool) -> Result {
    if is_wholesale(review, &hit)? {
        return Ok(());
    }
    // A function that is told which record to work on does not mean all of them.
    let has_id = review.enclosing_function(&hit.at)?.is_some_and(|function| {
        names(&function.text)
            .any(|name| name == "id" || ["_id", "Id", "ID"].iter().any(|end| name.ends_with(end)))
            && !function.text.to_lowercase().contains("insert")
    });
    if is_executed && has_id {
        review.report(&UNFILTERED, [hit])
    } else {
        review.leads("This {verb} every row of `{table}`. Is that meant?", [hit])
    }
}
