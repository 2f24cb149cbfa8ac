//! Finds what stops people who use a keyboard or a screen reader.

mod aria;
mod ids;
mod keyboard;
mod names;

use prism_lens::prelude::*;

lens!(check);

fn check(review: &Review) -> Result {
    if !review.files().iter().any(|file| file.is("ui")) {
        return Ok(());
    }
    lens_markup::report_new_problems(review, |page| {
        let inspections = [names::inspect, ids::inspect, keyboard::inspect, aria::inspect];
        inspections.iter().flat_map(|inspect| inspect(page)).collect()
    })?;
    ids::broken_references(review)?;
    aria::lost_support(review)
}
