//! Finds tests that would pass although the code is wrong, or fail although it is right.

mod assertions;
mod bodies;
mod running;
mod tests;

use prism_lens::prelude::*;

lens!(check);

fn check(review: &Review) -> Result {
    if !review.files().iter().any(|file| file.is("test")) {
        return Ok(());
    }
    running::focused(review)?;
    assertions::check(review)?;
    for file in review.files().iter().filter(|file| tests::is_suite(file)) {
        let Some(text) = review.text(&file.path, After).filter(|text| text.is_complete()) else {
            continue;
        };
        let tests = tests::find(file, &text);
        bodies::without_assertions(review, file, &text, &tests)?;
        bodies::sleeps(review, file, &text, &tests)?;
        running::shadowed(review, file, &tests)?;
    }
    Ok(())
}
