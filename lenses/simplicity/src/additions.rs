//! Leads that count what the change adds to look after.

use std::collections::BTreeSet;

use lens_symbols::{DependencyChange, dependency_changes};
use prism_lens::prelude::*;

/// Packages that do the same job.
const RIVALS: &[&[&str]] = &[
    &["axios", "got", "ky", "superagent", "node-fetch"],
    &["moment", "dayjs", "date-fns", "luxon"],
    &["lodash", "underscore", "ramda"],
    &["zod", "yup", "joi", "valibot"],
    &["redux", "mobx", "zustand", "jotai"],
    &["winston", "pino", "bunyan"],
    &["requests", "httpx", "aiohttp"],
    &["celery", "dramatiq", "huey"],
    &["reqwest", "ureq"],
    &["chrono", "jiff"],
    &["faraday", "httparty", "rest-client"],
    &["go.uber.org/zap", "github.com/sirupsen/logrus", "github.com/rs/zerolog"],
];
const COMPONENT: &str =
    r#"^(?:kind: (?:Deployment|StatefulSet|CronJob|DaemonSet)\b|resource "\w+"|[ \t]+image: )"#;
const MANY_FILES: usize = 8;

pub fn check(review: &Review) -> Result {
    dependencies(review)?;
    let components = review.added().kind("infra").production().regex(COMPONENT)?;
    let net = components.len().saturating_sub(if components.is_empty() {
        0
    } else {
        review.removed().kind("infra").regex(COMPONENT)?.len()
    });
    review.leads(
        &format!("new components to run: {net}. Could an existing one do the work?"),
        components.into_iter().take(net.min(1)),
    )?;
    let files: Vec<_> = review
        .files()
        .iter()
        .filter(|file| file.status == Status::Added && file.is("code") && file.is_production())
        .collect();
    match files.iter().find_map(|file| file.changed.first()) {
        Some(first) if files.len() >= MANY_FILES => review.lead(
            &first.start(),
            &format!("{} new source files: which does the goal need?", files.len()),
        ),
        _ => Ok(()),
    }
}

fn dependencies(review: &Review) -> Result {
    let mut added = dependency_changes(review);
    let mut seen = BTreeSet::new();
    added.retain(|DependencyChange { dependency, previous, .. }| {
        previous.is_none() && !dependency.development && seen.insert(dependency.name.clone())
    });
    let Some(first) = added.first() else { return Ok(()) };
    let names: Vec<_> =
        added.iter().take(10).map(|change| change.dependency.name.as_str()).collect();
    review.lead(
        &first.hit().at,
        &format!(
            "new dependencies: {} ({}). How much of each is used?",
            added.len(),
            names.join(", ")
        ),
    )?;
    let overlaps =
        added.iter().filter_map(|change| Some(change.hit().with("rival", rival(review, change)?)));
    review.leads("`{name}` does the same job as `{rival}`, which the project already has", overlaps)
}

fn rival(review: &Review, change: &DependencyChange) -> Option<&'static str> {
    let name = change.dependency.name.as_str();
    let group = RIVALS.iter().find(|group| group.contains(&name))?;
    let manifest = review.text(&change.manifest.path, After)?;
    let entries = || manifest.as_str().split(|c: char| !c.is_alphanumeric() && !"-./@".contains(c));
    group.iter().copied().find(|other| *other != name && entries().any(|entry| entry == *other))
}
