//! Files and definitions that are gone while other code still uses them.

use lens_symbols::Fallout;
use prism_lens::prelude::*;

const MODULE: Rule = Rule {
    id: "removed-module",
    severity: Major,
    title: "This imports `{file}`, which is gone",
    detail: "The change deletes or moves that file, so the import fails.",
    fix: "Import from the new place, or keep the file until nothing needs it.",
};
const SYMBOL: Rule = Rule {
    id: "removed-symbol",
    severity: Major,
    title: "`{name}` was removed but is still used here",
    detail: "`{file}` no longer provides it, so this code fails to build or to run.",
    fix: "Move this use to the replacement, or keep `{name}`.",
};

pub fn check(review: &Review, fallout: &Fallout) -> Result {
    for import in &fallout.modules {
        review.add(&import.finding(&MODULE))?;
    }
    for usage in &fallout.symbols {
        review.add(&usage.finding(&SYMBOL))?;
    }
    let suspects = fallout.suspects.iter().map(|usage| usage.hit.clone());
    review.leads("`{name}` was removed from {file}: does this use still resolve?", suspects)
}
