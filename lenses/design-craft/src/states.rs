//! Leads on loading, empty and error states. A parent may handle them, so none is a finding.

use prism_lens::prelude::*;

/// Each state, with the ways in which views commonly show it.
const STATES: &[(&str, &str)] = &[
    (
        "loading",
        r"<(?:Spinner|Skeleton|Loading|Loader|Suspense)\w*|\bis(?:Loading|Pending|Submitting)\b",
    ),
    ("error", r"<Error\w*|\bisError\b|\{:catch\b"),
    ("empty", r"<(?:Empty|NoResults|NoData)\w*|\{% empty %\}|@empty\b"),
];

pub fn check(review: &Review) -> Result {
    let added = review.added().code().kind("ui");
    for (state, shown) in STATES {
        let mut removed = review.removed().code().kind("ui").regex(shown)?;
        removed.dedup_by(|a, b| a.at.path == b.at.path);
        if removed.is_empty() || !added.regex(shown)?.is_empty() {
            continue;
        }
        let remaining = review.whole(After).kind("ui").regex(shown)?;
        removed.retain(|hit| {
            review.file(&hit.at.path).is_some_and(lens_markup::is_authored)
                && !remaining.iter().any(|kept| kept.at.path == hit.at.path)
        });
        review.leads(
            &format!("The view's {state} state was removed. What shows instead?"),
            removed,
        )?;
    }
    let data_only = r"const \{ data(?:: \w+)? \} = (?<hook>useQuery|useSWR|useFetch)\b";
    let note = "Only `data` is taken from `{hook}`. What shows while it loads, and if it fails?";
    review.leads(note, added.regex(data_only)?)
}
