//! Handlers that drop every error. A comment or a narrow type shows that it is meant.

use prism_lens::prelude::*;

use crate::worth_reporting;

const SWALLOWED: Rule = Rule {
    id: "swallowed-error",
    severity: Minor,
    title: "Every error is dropped here without a word",
    detail: "A real fault, even a typo in the guarded code, will leave no trace.",
    fix: "Catch only the error that is expected, log it, or say in a comment why it does not matter.",
};

const EMPTY_HANDLERS: &[(&[&str], &str)] = &[
    (globs::PYTHON, r"^[ \t]*except(?: (?:Base)?Exception(?: as \w+)?)?:\s*pass$"),
    (globs::SCRIPT, r"\bcatch ?\((?:e|ex|err|error)(?:: \w+)?\) ?\{\s*\}"),
    (
        &["*.{java,kt,cs,php}"],
        r"\bcatch\s*(?:\((?:\\?(?:Exception|Throwable)(?: \$?(?:e|ex|t|exception))?|e: (?:Exception|Throwable))\)\s*)?\{\s*\}",
    ),
    (globs::RUBY, r"^[ \t]*rescue(?: StandardError| Exception)?(?: => e)?\n\s*end$"),
    (globs::GO, r"\bif err != nil \{\s*\}$"),
];

/// Failing to clean up, to log or to probe for something is commonly harmless.
const BEST_EFFORT: &[&str] = &[
    "close",
    "cancel",
    "kill",
    "terminate",
    "dispose",
    "unlink",
    "remove",
    "cleanup",
    "stop",
    "disconnect",
    "detach",
    "log",
    "import ",
    "storage",
    "# ",
    "// ",
];

pub fn swallowed(review: &Review) -> Result {
    for (files, handler) in EMPTY_HANDLERS {
        let mut hits = review.added().code().globs(files).regex(handler)?;
        if hits.is_empty() {
            continue;
        }
        // A handler that was only moved or indented is not this change's doing.
        let moved = review.removed().globs(files).regex(handler)?;
        hits.retain(|hit| {
            let guarded = review.lines(&hit.at.widen(3, 0)).to_ascii_lowercase();
            !BEST_EFFORT.iter().any(|word| guarded.contains(word))
                && moved.binary_search_by(|old| old.at.path.cmp(&hit.at.path)).is_err()
        });
        review.report(&SWALLOWED, worth_reporting(review, hits))?;
    }
    Ok(())
}
