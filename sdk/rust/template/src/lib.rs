//! Finds HTTP requests that can hang or fail unseen.

use prism_lens::prelude::*;

lens!(check);

const NO_TIMEOUT: Rule = Rule {
    id: "no-timeout",
    severity: Major,
    title: "`requests.{METHOD}` has no timeout",
    detail: "If the server never answers, this call waits for ever.",
    fix: "Pass `timeout=`, in seconds.",
};

const STATUS_CHECK_REMOVED: Rule = Rule {
    id: "status-check-removed",
    severity: Major,
    title: "The status of `{key}` is no longer checked",
    detail: "An error page will be read as if it were the answer.",
    fix: "Call `{key}.raise_for_status()` again.",
};

const VERBS: [&str; 5] = ["get", "post", "put", "patch", "delete"];

fn check(review: &Review) -> Result {
    let added = review.added().globs(&["*.py"]).production();

    for call in added.syntax(&["python"], "requests.$METHOD($$$)")? {
        let lines = review.lines(&call.at);
        let may_have_one = lines.contains("timeout") || lines.contains("**");
        if VERBS.contains(&call.get("METHOD")) && !may_have_one {
            review.report(&NO_TIMEOUT, [call])?;
        }
    }

    let code = added.uncommented();
    review.report(&STATUS_CHECK_REMOVED, code.lost(r"(?P<key>\w+)\.raise_for_status\(\)")?)?;

    // A lead points the model at a place. It is never reported on its own.
    let writes = code.regex(r"\brequests\.(?P<verb>post|patch)\(")?;
    review.leads("Is it safe if this {verb} is sent twice?", writes)
}
