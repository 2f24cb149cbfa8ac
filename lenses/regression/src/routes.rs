//! Routes that are gone while links and requests still name them.

use std::collections::BTreeSet;

use lens_symbols::{any_of, is_history, mentions};
use prism_lens::prelude::*;

const NAMED: Rule = Rule {
    id: "removed-route",
    severity: Major,
    title: "The route named `{key}` is gone but still used here",
    detail: "Building its address fails, and takes the page or request with it.",
    fix: "Use the route's new name, or keep the old one.",
};
const ADDRESSED: Rule = Rule {
    title: "The route `{key}` is gone but still requested here",
    detail: "Nothing serves this address any more.",
    fix: "Use the new address, or keep the old one as a redirect.",
    ..NAMED
};

/// Django and Laravel.
const NAME: &str = r#"(?:\b(?:re_)?path\(.*\bname=|\)\s*->name\()["'](?P<key>[\w.-]+)["']"#;
const NAME_USES: &[&str] = &["url", "reverse(", "reverse_lazy(", "redirect(", "route("];
/// Flask, FastAPI, Express, Spring, Laravel, ASP.NET, and the routers of Go and Rust.
const ADDRESS: &str = r#"(?:@\w+\.(?:route|get|post|put|patch|delete)|\b(?:app|router|server|routes|fastify)\.(?:get|post|put|patch|delete)|\.(?:GET|POST|PUT|PATCH|DELETE|HandleFunc|Handle|route|Map(?:Get|Post|Put|Delete))|\b(?:r|router|app)\.(?:Get|Post|Put|Delete)|@(?:Get|Post|Put|Patch|Delete)Mapping|Route::\w+)\(\s*["'](?:[A-Z]+ )?(?P<key>/[^"'\s]{2,})["']"#;
const ADDRESS_USES: &[&str] = &[
    "fetch(",
    "href=",
    "action=",
    "axios.get(",
    "axios.post(",
    "axios.put(",
    "axios.delete(",
    "redirect(",
    "hx-get=",
    "hx-post=",
];

const MOST_ROUTES: usize = 50;

pub fn check(review: &Review) -> Result {
    let removed = review.removed().code().kind("code");
    let (names, addresses) = (removed.lost(NAME)?, removed.lost(ADDRESS)?);
    let routes: Vec<_> = names
        .iter()
        .map(|hit| (hit, &NAMED, NAME_USES))
        .chain(addresses.iter().map(|hit| (hit, &ADDRESSED, ADDRESS_USES)))
        .take(MOST_ROUTES)
        .collect();
    if routes.is_empty() {
        return Ok(());
    }
    let keys = any_of(routes.iter().map(|(route, ..)| route.get("key")));
    let mut quoted = mentions(
        review,
        &[],
        &format!(r#"(?P<before>[\w.:=({{%-]* ?)["'`](?:[A-Z]+ )?(?P<key>{keys})["'`?]"#),
    )?
    .unwrap_or_default();
    quoted.retain(|hit| !is_history(&hit.at.path) && !hit.at.path.ends_with(".md"));
    // A route may have moved under a prefix, which an added one would show.
    let added: BTreeSet<_> = review
        .added()
        .regex(r#"["'](?:[A-Z]+ )?(?P<key>/[^"'\s]+)["']"#)?
        .iter()
        .map(|hit| hit.get("key").to_owned())
        .collect();
    for (route, rule, markers) in routes {
        let key = route.get("key");
        let is_use = |hit: &&Hit| {
            markers.iter().any(|marker| hit.get("before").trim_end().ends_with(marker))
        };
        let (uses, others): (Vec<_>, Vec<_>) =
            quoted.iter().filter(|hit| hit.get("key") == key).partition(is_use);
        let may_remain = others.iter().any(|hit| {
            !hit.at.path.contains("test")
                && (key.starts_with('/') || hit.get("before").contains("name"))
        }) || added.iter().any(|part| {
            part != key && (key.ends_with(part.as_str()) || key.starts_with(part.as_str()))
        });
        if uses.is_empty() || may_remain {
            review.leads(
                "the route `{key}` was removed or renamed: do clients or links still use it?",
                [route.clone()],
            )?;
            continue;
        }
        for usage in uses.into_iter().take(5) {
            review.add(&Finding { cause: Some(route.at.clone()), ..rule.at(usage) })?;
        }
    }
    Ok(())
}
