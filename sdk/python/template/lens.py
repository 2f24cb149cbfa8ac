"""Finds HTTP requests that can hang or fail unseen."""

from prism_lens import Review, Rule

NO_TIMEOUT = Rule(
    id="no-timeout",
    severity="major",
    title="`requests.{METHOD}` has no timeout",
    detail="If the server never answers, this call waits for ever.",
    fix="Pass `timeout=`, in seconds.",
)

STATUS_CHECK_REMOVED = Rule(
    id="status-check-removed",
    severity="major",
    title="The status of `{key}` is no longer checked",
    detail="An error page will be read as if it were the answer.",
    fix="Call `{key}.raise_for_status()` again.",
)

VERBS = {"get", "post", "put", "patch", "delete"}


def check(review: Review) -> None:
    added = review.added().globs("*.py").production()

    for call in added.syntax("python", "requests.$METHOD($$$)"):
        lines = review.lines(call.at)
        if call["METHOD"] in VERBS and "timeout" not in lines and "**" not in lines:
            review.report(NO_TIMEOUT, [call])

    code = added.uncommented()
    gone = code.lost(r"(?P<key>\w+)\.raise_for_status\(\)")
    review.report(STATUS_CHECK_REMOVED, gone)

    # A lead points the model at a place. It is never reported on its own.
    writes = code.regex(r"\brequests\.(?P<verb>post|patch)\(")
    review.leads("Is it safe if this {verb} is sent twice?", writes)
