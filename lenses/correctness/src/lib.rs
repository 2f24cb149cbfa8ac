//! Code that does not do what its author meant.

mod awaits;
mod branches;
mod conditions;
mod edits;
mod formats;
mod grammar;
mod names;
mod pitfalls;
mod python;
mod source;
mod sql;
mod statements;

use prism_lens::prelude::*;
use source::Source;

lens!(check);

fn check(review: &Review) -> Result {
    for source in review.files().iter().filter_map(|file| Source::open(review, file)) {
        conditions::check(&source)?;
        branches::check(&source)?;
        statements::check(&source)?;
        formats::check(&source)?;
        sql::check(&source)?;
        awaits::check(&source)?;
        pitfalls::check(&source)?;
        python::check(&source)?;
        if let Some(before) = source.before() {
            names::check(&source, &before)?;
            edits::check(&source, &before)?;
        }
    }
    edits::lost_checks(review)
}
