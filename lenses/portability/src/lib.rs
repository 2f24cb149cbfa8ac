//! Does it work anywhere but on the author's machine?

mod assumptions;
mod names;
mod shell;

use prism_lens::prelude::*;

lens!(check);

fn check(review: &Review) -> Result {
    names::check(review)?;
    shell::check(review)?;
    assumptions::check(review)
}
