//! Leads on what customers or the business will notice. Such changes are usually meant.

use std::collections::BTreeMap;

use prism_lens::prelude::*;

use crate::has_word;

const TERMS: &str =
    "price fee discount trial quota seats credits commission vat tax retention grace allowance";
const TIERS: &str = "free plan tier pro premium";

pub fn changed_terms(review: &Review) -> Result {
    // The words are in the pattern too, so that the host skips it for most changes.
    let words = format!("{TERMS} {TIERS} unit_amount").replace(' ', "|");
    let setting = &format!(
        r#"\b(?<name>\w*(?i:{words})\w*)["']?(?:: \w+)? ?(?::=|=>|[:=]) ?(?:Decimal\(["'])?(?<value>\d[\d_.]*)(?:["']\)|[mMfL]|days)?(?:[,;]|$| +(?:[}}#]|//))"#
    );
    let mut removed = review.removed().code().regex(setting)?;
    removed.retain(|hit| {
        let name = hit.get("name");
        has_word(name, TERMS)
            || name == "unit_amount"
            || (has_word(name, TIERS) && has_word(name, "limit max"))
    });
    if removed.is_empty() {
        return Ok(());
    }
    let mut old: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for hit in &removed {
        old.entry((hit.at.path.as_str(), hit.get("name"))).or_default().push(hit.get("value"));
    }
    let added = review.added().code().regex(setting)?;
    let changed = added.iter().filter_map(|hit| {
        let values = old.get(&(hit.at.path.as_str(), hit.get("name")))?;
        (!values.contains(&hit.get("value"))).then(|| hit.clone().with("old", values[0]))
    });
    review.leads("`{name}` goes from {old} to {value}. What happens to existing customers, and does the copy agree?", changed)
}

pub fn lost_signals(review: &Review) -> Result {
    let removed = review.removed().code().kind("code");
    let event = r#"\b(?:(?i:analytics|mixpanel|posthog|amplitude|segment|ahoy|umami)\.(?i:track|capture|logEvent)|trackEvent|track_event|logEvent|plausible|gtag)[( ]\s*(?:["']event["'], |[\w.]+, )?["'](?<key>[^"'\n]+)["']"#;
    review.leads(
        "The analytics event `{key}` is no longer sent. Is the feature gone, or only its measure?",
        removed.lost(event)?,
    )?;
    let notice = r"(?:^|await|return|=)[ \t]*(?:[\w.]+\.)?(?<key>send_?\w*(?:[eE]mail|[mM]ail|[rR]eceipt|[iI]nvoice)|\w+Mailer\.\w+)\(";
    let mut gone = removed.lost(notice)?;
    if !gone.is_empty() {
        // Another way of sending in the same file is most likely its replacement.
        let sent = review.added().code().kind("code").regex(notice)?;
        gone.retain(|hit| !sent.iter().any(|new| new.at.path == hit.at.path));
    }
    review.leads("A call of `{key}` was removed. Are users still told?", gone)
}
