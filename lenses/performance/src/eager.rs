//! Eager loading that a change took away.

use prism_lens::prelude::*;

use crate::{among, mentions, names};

const REMOVED: Rule = Rule {
    id: "eager-load-removed",
    severity: Major,
    title: "`{relation}` is no longer loaded with the list",
    detail: "The change removes no use of it. Each row that needs `{relation}` now fetches it alone, \
        so N rows cost N more queries.",
    fix: "Restore the eager load.",
};

/// Only where relations load lazily: elsewhere a missing one is an error, not a cost.
const EAGER_LOADS: &[(&[&str], &str)] = &[
    (
        globs::PYTHON,
        r#"\b(?:select_related|prefetch_related|Prefetch|joinedload|selectinload|subqueryload)\(\s*(?:["']|\w+\.)(?P<key>\w+)"#,
    ),
    (globs::RUBY, r"\b(?:includes|preload|eager_load)\(\s*:?(?P<key>\w+)"),
    (globs::PHP, r#"(?:::|->)(?:with|load)\(\[?\s*["'](?P<key>\w+)[\w.]*["'](?:\]?\)|, ["'])"#),
    (globs::JVM, r#"(?i:join fetch) \w+\.(?P<key>\w+)"#),
];

pub fn removed(review: &Review) -> Result {
    for (files, pattern) in EAGER_LOADS {
        for hit in review.removed().globs(files).code().lost(pattern)?.into_iter().take(50) {
            let Some(file) = review.file(&hit.at.path) else { continue };
            let relation = hit.get("key").split("__").next().unwrap_or_default().to_owned();
            if is_mentioned_elsewhere(review, &hit, &relation) {
                continue;
            }
            let hit = hit.with("relation", &relation);
            let Some(old) = review.enclosing_function(&hit.at)? else {
                review.leads(
                    "`{relation}` is no longer loaded eagerly. Is it still read for each row?",
                    [hit],
                )?;
                continue;
            };
            let place = Span::line(&file.path, After, file.counterpart(Before, old.at.first_line));
            let Some(new) =
                review.enclosing_function(&place)?.filter(|new| new.get("NAME") == old.get("NAME"))
            else {
                continue;
            };
            let query = review.lines(&hit.at);
            if mentions(&query, &[".get(", ".find(", ">find", ".first", ">first", "find_by"]) {
                continue;
            }
            let iterates =
                names(&new.text).any(|name| among("for foreach each map find_each", name));
            let is_read =
                [".", "->"].iter().any(|link| new.text.contains(&format!("{link}{relation}")));
            if iterates {
                // Where the use is out of sight, in a method or a template, it may be conditional.
                review.report(
                    &Rule { severity: if is_read { Major } else { Minor }, ..REMOVED },
                    [hit],
                )?;
            } else {
                review.leads(
                    "`{relation}` is no longer loaded eagerly. Is it still read for each row?",
                    [hit],
                )?;
            }
        }
    }
    Ok(())
}

/// Whether the change also removes a use of the relation, or loads it in another way.
fn is_mentioned_elsewhere(review: &Review, load: &Hit, relation: &str) -> bool {
    let lines = |side| -> Vec<String> {
        let spans = review
            .files()
            .iter()
            .filter(|file| file.is_production())
            .flat_map(|file| file.changed_on(side));
        let texts = spans.map(|at| review.lines(at)).collect::<Vec<_>>();
        let lines = texts.iter().flat_map(|text| text.lines());
        lines.filter(|line| names(line).any(|name| name == relation)).map(String::from).collect()
    };
    let is_load = |line: &String| {
        mentions(
            line,
            &["related", "prefetch", "load", "includes", "with(", "fetch", "entitygraph"],
        )
    };
    let uses = |lines: &[String]| {
        lines.iter().filter(|line| !is_load(line) && !line.contains(&load.text)).count()
    };
    let (removed, added) = (lines(Before), lines(After));
    added.iter().any(is_load) || uses(&removed) > uses(&added)
}
