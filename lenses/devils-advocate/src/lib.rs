//! The strongest honest case against a change or plan.
//!
//! No pattern proves an assumption wrong, so the pre-checks give only leads.

mod plans;
mod wording;

use prism_lens::prelude::*;

lens!(check);

/// In a folder of plans, general questions would crowd out the specific leads.
const MOST_QUESTIONED: usize = 3;

fn check(review: &Review) -> Result {
    if review.files().iter().any(|file| file.is_production()) {
        wording::in_comments(review)?;
    }
    let mut plans = Vec::new();
    for file in
        review.files().iter().filter(|file| file.is("doc") && file.status != Status::Deleted)
    {
        let Some(text) = review.text(&file.path, After) else { continue };
        if plans::is_plan(file, &text, review.files().len()) {
            if plans.len() < MOST_QUESTIONED {
                plans::omissions(review, file, &text)?;
            }
            plans.push(file);
        }
    }
    if plans.is_empty() { Ok(()) } else { wording::in_plans(review, &plans) }
}
