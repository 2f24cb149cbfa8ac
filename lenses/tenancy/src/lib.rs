//! Can one customer reach another's data?

mod checks;
mod filters;
mod queries;
mod routes;
mod words;

use prism_lens::prelude::*;

lens!(check);

fn check(review: &Review) -> Result {
    if !review.files().iter().any(|file| file.is("code") && file.is_production()) {
        return Ok(());
    }
    filters::removed(review)?;
    checks::removed(review)?;
    checks::exchanged(review)?;
    routes::unscoped_lookups(review)?;
    routes::tenant_from_request(review)?;
    routes::scope_bypassed(review)
}

/// The outermost function around `at`, or the lines near it where there is no grammar.
fn surroundings(review: &Review, at: &Span) -> Result<Span> {
    Ok(review.enclosing_function(at)?.map_or_else(|| at.widen(10, 20), |function| function.at))
}
