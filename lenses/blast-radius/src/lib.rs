//! What else in the repository relied on the things that changed.

mod commands;
mod names;
mod paths;
mod plans;

use lens_symbols::{Changes, Fallout};
use prism_lens::prelude::*;

lens!(check);

const BROKEN: Rule = Rule {
    id: "broken-reference",
    severity: Major,
    title: "`{name}` is gone but still needed here",
    detail: "The change takes it out of `{file}`, so this code fails to build or to run.",
    fix: "Point this code at the replacement, in the same change.",
};
const BROKEN_IMPORT: Rule =
    Rule { detail: "The change deletes or moves `{file}`, so the import fails.", ..BROKEN };

fn check(review: &Review) -> Result {
    let changes = Changes::of(review);
    let code = Fallout::trace(review, &changes, &[])?;
    code.modules.iter().try_for_each(|import| review.add(&import.finding(&BROKEN_IMPORT)))?;
    code.symbols.iter().try_for_each(|usage| review.add(&usage.finding(&BROKEN)))?;
    review.leads(
        "`{name}` was removed from {file} and is still named here",
        code.suspects.into_iter().map(|usage| usage.hit),
    )?;
    paths::check(review, &changes)?;
    names::check(review, &changes)?;
    plans::check(review)?;
    commands::check(review)
}
