//! What can go: code that nothing uses, and parts that the goal may not need.

mod additions;
mod unused;

use prism_lens::prelude::*;

lens!(check);

fn check(review: &Review) -> Result {
    unused::check(review)?;
    additions::check(review)
}
