//! A query that lost its owner condition.

use std::collections::BTreeSet;

use prism_lens::prelude::*;

use crate::queries::{self, Query};
use crate::surroundings;
use crate::words::{is_guard, is_guarded, is_owner, names};

const FILTER_REMOVED: Rule = Rule {
    id: "owner-filter-removed",
    severity: Major,
    title: "This query is no longer limited by `{owner}`",
    detail: "The condition was removed and nothing here takes its place, so the query now matches \
        rows that belong to other customers.",
    fix: "Restore the `{owner}` condition, or check who owns each row before it is used.",
};

pub fn removed(review: &Review) -> Result {
    for file in review.files().iter().filter(|file| lost_owner_name(review, file)) {
        let whole = |side| Span::line(&file.path, side, 1).widen(0, u32::MAX);
        let (before, after) =
            (queries::read(review, &whole(Before)), queries::read(review, &whole(After)));
        let edited = before.iter().filter(|old| !old.owners.is_empty() && file.touches(&old.at));
        for old in edited.take(100) {
            if is_deleted_step(review, file, old) {
                let place =
                    Span::line(&file.path, After, file.counterpart(Before, old.at.first_line));
                let hit = Hit::new(old.at.clone()).with("owner", &old.owners[old.owners.len() - 1]);
                if !is_made_up_for(review, file, old, &place)? {
                    review.report(&FILTER_REMOVED, [hit])?;
                    continue;
                }
            }
            let Some(new) = unscoped_successor(file, old, &before, &after) else { continue };
            let hit = Hit::new(new.at.clone()).with("owner", &old.owners[0]);
            if new.words.is_subset(&old.words) && !is_made_up_for(review, file, old, &new.at)? {
                review.add(&Finding { cause: Some(old.at.clone()), ..FILTER_REMOVED.at(&hit) })?;
            } else {
                review.leads("This query was limited by `{owner}`. What limits it now?", [hit])?;
            }
        }
    }
    Ok(())
}

fn lost_owner_name(review: &Review, file: &File) -> bool {
    file.is("code")
        && file.is_production()
        && file.status != Status::Deleted
        && file
            .changed_on(Before)
            .any(|at| names(&review.lines(at)).any(|(_, name)| is_owner(name)))
}

/// Whether a step such as `rows = rows.filter(owner=user)` was deleted alone, and `rows` lives on
/// with no owner.
fn is_deleted_step(review: &Review, file: &File, old: &Query) -> bool {
    let place = Span::line(&file.path, After, file.counterpart(Before, old.at.first_line));
    let is_builder_call =
        review.lines(&old.at).trim_start().starts_with(&format!("${}->where", old.root));
    let nearby = || queries::read(review, &place.widen(10, 5));
    !old.root.is_empty()
        && (old.assigned == old.root || is_builder_call)
        && file.changed_on(Before).any(|run| *run == old.at)
        && !file.touches(&place)
        && names(&review.lines(&place.widen(0, 10))).any(|(_, name)| name == old.root)
        && nearby().iter().all(|query| {
            query.owners.is_empty() || query.assigned != old.root && query.root != old.root
        })
}

/// The query with no owner that now stands where `old` stood.
fn unscoped_successor<'a>(
    file: &File,
    old: &Query,
    before: &[Query],
    after: &'a [Query],
) -> Option<&'a Query> {
    let line = file.counterpart(Before, old.at.first_line);
    let place = Span::line(&file.path, After, line).widen(3, 3);
    let hunk = file.changed_on(After).find(|at| at.overlaps(&place)).unwrap_or(&place);
    let shared = |new: &Query| new.words.intersection(&old.words).count();
    let copies = |all: &[Query], new: &Query| all.iter().filter(|q| q.words == new.words).count();
    after
        .iter()
        .filter(|new| new.at.overlaps(&place) || new.at.overlaps(hunk))
        .max_by_key(|new| (shared(new), std::cmp::Reverse(new.at.first_line.abs_diff(line))))
        .filter(|new| new.owners.is_empty() && shared(new) * 2 > new.words.len())
        .filter(|new| copies(after, new) > copies(before, new))
}

/// Whether the scope may have moved, been redundant, or left the schema.
fn is_made_up_for(review: &Review, file: &File, old: &Query, new: &Span) -> Result<bool> {
    let function = surroundings(review, new)?.widen(3, 0);
    let relevant = |side, query: &Span, within: &Span| -> BTreeSet<String> {
        let lines = file.changed_on(side).flat_map(|at| at.first_line..=at.last_line);
        let lines = lines.map(|line| Span::line(&file.path, side, line));
        let lines = lines.filter(|line| within.contains(line) && !query.contains(line));
        let text: String = lines.map(|line| review.lines(&line) + "\n").collect();
        let all = names(&text).map(|(_, name)| name);
        all.filter(|name| is_owner(name) || is_guard(name)).map(String::from).collect()
    };
    let gained = relevant(After, new, &function);
    let had = relevant(Before, &old.at, &old.at.widen(100, 100));
    let from_query_on = Span { first_line: new.last_line + 1, ..function };
    let column_dropped = review.files().iter().filter(|file| file.is("migration")).any(|file| {
        file.changed_on(After).map(|at| review.lines(at)).any(|text| {
            let lower = text.to_lowercase();
            text.contains(&old.owners[0]) && (lower.contains("drop") || lower.contains("remove"))
        })
    });
    Ok(!gained.is_subset(&had) || is_guarded(&review.lines(&from_query_on)) || column_dropped)
}
