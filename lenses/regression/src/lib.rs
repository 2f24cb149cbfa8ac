//! What worked before the change and no longer does.

mod removals;
mod routes;
mod signatures;
mod tests;

use lens_symbols::{Changes, Fallout};
use prism_lens::prelude::*;

lens!(check);

fn check(review: &Review) -> Result {
    let changes = Changes::of(review);
    let fallout = Fallout::trace(review, &changes, &signatures::narrowed(&changes))?;
    removals::check(review, &fallout)?;
    signatures::check(review, &changes, &fallout)?;
    routes::check(review)?;
    routes::files(review, &changes)?;
    tests::check(review)
}
