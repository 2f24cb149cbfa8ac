//! Finds interface changes that stray from the design system or leave a state unhandled.

mod rendering;
mod states;
mod tokens;

use prism_lens::prelude::*;

lens!(check);

fn check(review: &Review) -> Result {
    if !review.files().iter().any(|file| file.is("ui")) {
        return Ok(());
    }
    tokens::raw_values(review)?;
    tokens::removed(review)?;
    rendering::check(review)?;
    states::check(review)
}
