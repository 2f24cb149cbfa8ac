//! Routes that are gone while links and requests still name them.

use std::collections::BTreeSet;

use lens_symbols::{Changes, Language, REFERRERS, any_of, is_history, mentions, path};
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
/// Flask, FastAPI, Express, Rails, Spring, Laravel, ASP.NET, and the routers of Go and Rust.
const ADDRESS: &str = r#"(?:^[ \t]*(?:get|post|put|patch|delete) |(?:@\w+\.(?:route|get|post|put|patch|delete)|\b(?:app|router|server|routes|fastify)\.(?:get|post|put|patch|delete)|\.(?:GET|POST|PUT|PATCH|DELETE|HandleFunc|Handle|route|Map(?:Get|Post|Put|Delete))|\b(?:r|router|app)\.(?:Get|Post|Put|Delete)|@(?:Get|Post|Put|Patch|Delete)Mapping|Route::\w+)\(\s*)["'](?:[A-Z]+ )?(?P<key>/[^"'\s]{2,})["']"#;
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

/// Lines that may serve routes without spelling them out.
const WHOLESALE: &str = r#"\binclude\(|\.register\(|::(?:apiResource|resource|routes)\w*\(|\bresources? :|name\(["'][\w.]+\.["']|\.(?:use|nest|mount|include_router|register_blueprint|MapGroup|Group)\(|@RequestMapping|["'](?:[A-Z]+ )?/[\w/-]*(?:[:<*]|\{\w)"#;

const MOST_ROUTES: usize = 50;
/// Each lead says the same, and the model sees the other routes beside it.
const MOST_LEADS: usize = 3;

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
        REFERRERS,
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
    let is_wholesale = !review.added().code().kind("code").regex(WHOLESALE)?.is_empty();
    let mut unsure = Vec::new();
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
        if uses.is_empty() || may_remain || is_wholesale || is_now_a_file(review, key) {
            unsure.push(route.clone());
            continue;
        }
        for usage in uses.into_iter().take(5) {
            review.add(&Finding { cause: Some(route.at.clone()), ..rule.at(usage) })?;
        }
    }
    review.leads(
        "the route `{key}` was removed or renamed: do clients or links still use it?",
        unsure.into_iter().take(MOST_LEADS),
    )
}

/// A static file, or a page of a framework that routes by path, may serve the address now.
fn is_now_a_file(review: &Review, address: &str) -> bool {
    let mut new =
        review.files().iter().filter(|file| matches!(file.status, Status::Added | Status::Renamed));
    address.starts_with('/') && new.any(|file| file.path.contains(address))
}

/// Next, Nuxt and SvelteKit route by path, so a file that goes takes its address with it.
pub fn files(review: &Review, changes: &Changes) -> Result {
    let current: BTreeSet<_> = review
        .files()
        .iter()
        .filter(|file| file.status != Status::Deleted)
        .filter_map(|file| address_of(&file.path))
        .collect();
    let gone = changes.gone.iter().filter_map(|(old, cause)| {
        let address = address_of(old).filter(|address| !current.contains(address))?;
        Some(Hit::new(cause.clone()?).with("key", address))
    });
    review.leads(
        "the file that served `{key}` is gone: do clients or links still use the address?",
        gone.take(MOST_LEADS),
    )
}

fn address_of(file: &str) -> Option<String> {
    Language::of(file).filter(|language| *language == Language::Script)?;
    let stem = format!("/{}", path::stem(file));
    let below = |folder| stem.split_once(folder).map(|(_, rest)| rest);
    let route = match path::name(&stem) {
        "route" | "page" => path::folder(below("/app/")?).to_owned(),
        "+server" | "+page" => path::folder(below("/routes/")?).to_owned(),
        _ => format!("api/{}", below("/pages/api/").or(below("/server/api/"))?),
    };
    // A folder in parentheses groups routes and is no part of the address.
    let parts = route.split('/').filter(|part| !part.starts_with('(') && *part != "index");
    Some(parts.map(|part| format!("/{part}")).collect())
}
