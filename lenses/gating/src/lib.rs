use prism_lens::prelude::*;
lens!(check);
fn check(review: &Review) -> Result { review.leads("x", review.added().code().regex("a")?) }
