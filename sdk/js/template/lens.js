// Finds HTTP requests that can hang or fail unseen.

import { Rule } from "prism-lens";

const noTimeout = new Rule({
  id: "no-timeout",
  severity: "major",
  title: "`requests.{METHOD}` has no timeout",
  detail: "If the server never answers, this call waits for ever.",
  fix: "Pass `timeout=`, in seconds.",
});

const statusCheckRemoved = new Rule({
  id: "status-check-removed",
  severity: "major",
  title: "The status of `{key}` is no longer checked",
  detail: "An error page will be read as if it were the answer.",
  fix: "Call `{key}.raise_for_status()` again.",
});

const verbs = ["get", "post", "put", "patch", "delete"];

/** @param {import("prism-lens").Review} review */
export function check(review) {
  const added = review.added().globs("*.py").production();

  const unbounded = added
    .syntax("python", "requests.$METHOD($$$)")
    .filter((call) => verbs.includes(call.captures.METHOD))
    .filter((call) => !/timeout|\*\*/.test(review.lines(call.at)));
  review.report(noTimeout, unbounded);

  const code = added.uncommented();
  review.report(statusCheckRemoved, code.lost(/(?<key>\w+)\.raise_for_status\(\)/));

  // A lead points the model at a place. It is never reported on its own.
  const writes = code.regex(/\brequests\.(?<verb>post|patch)\(/);
  review.leads("Is it safe if this {verb} is sent twice?", writes);
}
