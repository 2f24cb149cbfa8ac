//! Reading more than is needed.

use prism_lens::prelude::*;

use crate::{added_in_service, mentions};

const COUNT: Rule = Rule {
    id: "count-by-loading",
    severity: Minor,
    title: "Every row is loaded only to be counted",
    detail: "Time and memory grow with the table, though the database can return the number alone.",
    fix: "Use a count query.",
};

const COUNTS: &[&str] = &[
    r"\blen\(\w+\.(?:objects\.(?:all|filter)|query\.all)\([^()\n]*\)\)",
    r"\b[A-Z]\w+\.(?:all|where\([^()\n]*\))\.(?:length|to_a\.(?:size|count|length))\b",
    r"[rR]epo\w*\.findAll\(\)\.size\(\)|::all\(\)->count\(\)|\.ToListAsync\(\)\)\.Count\b",
    r"\(await [\w.]+\.findMany\([^()\n]*\)\)\.length\b",
];

pub fn check(review: &Review) -> Result {
    review.report(&COUNT, added_in_service(review, &[], &COUNTS.join("|"))?)?;

    let whole_body = r"\bReadAll\((?:r|req|request|c\.Request)\.Body\)";
    let mut bodies = added_in_service(review, globs::GO, whole_body)?;
    bodies
        .retain(|hit| !mentions(&review.lines(&hit.at.widen(15, 0)), &["maxbytes", "limitreader"]));
    review.leads("The whole request body is read into memory. What limits its size?", bodies)?;

    let whole_table = r"\.findMany\(\)|[rR]epository\.findAll\(\)|\b[A-Z]\w+::all\(\)|\.query\.all\(\)|\blist\(\w+\.objects\.all\(\)\)";
    review.leads(
        "This loads a whole table. How large can it get?",
        added_in_service(review, &[], whole_table)?,
    )?;

    let removed = review.removed().kind("code").code();
    let bounds = r"\b(?P<key>LIMIT [\d$?:%]|LimitReader|MaxBytesReader|find_each|db_index=True|lru_cache)|[.>](?:limit|paginate|iterator|Take)\(";
    let mut lost = removed.lost(bounds)?;
    lost.retain(|hit| is_kept(review, &hit.at));
    review.leads(
        "A limit, index or cache is gone. What bounds the cost now?",
        lost.into_iter().take(10),
    )
}

/// Whether these removed lines were edited, as opposed to deleted with all that was around them.
fn is_kept(review: &Review, at: &Span) -> bool {
    let mut runs = review.file(&at.path).into_iter().flat_map(|file| file.changed_on(Before));
    runs.any(|run| run.contains(at) && run.last_line - run.first_line < 6)
}
