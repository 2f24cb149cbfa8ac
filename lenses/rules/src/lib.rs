//! Runs any lens that is written as rules. The host has checked the manifest, and hands it over
//! as a setting.

mod pattern;

use prism_lens::prelude::*;
use prism_lens::{Failure, compose, setting};
use serde::Deserialize;

use self::pattern::{Pattern, Triggers};

lens!(check, prompt);

#[derive(Deserialize)]
struct Manifest {
    triggers: Triggers,
    rules: Vec<PatternRule>,
    #[serde(default)]
    leads: Vec<LeadRule>,
    prompt: Option<String>,
}

#[derive(Deserialize)]
struct PatternRule {
    id: String,
    description: String,
    #[serde(rename = "match")]
    pattern: Pattern,
    severity: String,
    title: Option<String>,
    #[serde(default)]
    detail: String,
    #[serde(default)]
    fix: String,
    replace: Option<String>,
}

#[derive(Deserialize)]
struct LeadRule {
    note: String,
    #[serde(rename = "match")]
    pattern: Pattern,
}

fn manifest() -> Result<Manifest> {
    serde_json::from_str(&setting("prism:manifest").unwrap_or_default())
        .map_err(|cause| Failure::Invalid(format!("its rules cannot be read: {cause}")))
}

fn check(review: &Review) -> Result {
    let manifest = manifest()?;
    for written in &manifest.rules {
        let rule = written.as_rule();
        let hits = written.pattern.find(review, &manifest.triggers);
        for hit in hits.map_err(|failure| within(&format!("the rule `{}`", rule.id), failure))? {
            let replacement = written.replace.as_ref().and_then(|new| replaced(review, &hit, new));
            review.add(&Finding { replacement, ..rule.at(&hit) })?;
        }
    }
    for (number, lead) in (1..).zip(&manifest.leads) {
        let hits = lead.pattern.find(review, &manifest.triggers);
        review.leads(
            &lead.note,
            hits.map_err(|failure| within(&format!("lead {number}"), failure))?,
        )?;
    }
    Ok(())
}

/// A lens of patterns alone has nothing to ask, so it costs no request.
fn prompt(_: &Subject, assignment: &Assignment, default_role: &str) -> Result<Option<String>> {
    let role = manifest()?.prompt;
    let asks = role.is_some()
        || !assignment.questions().is_empty()
        || !assignment.red_lines().is_empty()
        || !assignment.leads().is_empty();
    Ok(asks.then(|| compose(role.as_deref().unwrap_or(default_role), assignment)))
}

impl PatternRule {
    fn as_rule(&self) -> Rule<'_> {
        let severity = match self.severity.as_str() {
            "critical" => Critical,
            "major" => Major,
            "minor" => Minor,
            _ => Info,
        };
        let title = self.title.as_ref().unwrap_or(&self.description);
        Rule { id: &self.id, severity, title, detail: &self.detail, fix: &self.fix }
    }
}

fn within(place: &str, failure: Failure) -> Failure {
    Failure::Invalid(format!("{place}: {}", prism_lens::describe(failure)))
}

/// The host stops a lens whose finding passes 16 KiB, as one on a minified line would.
const LONGEST_REPLACEMENT: usize = 4 << 10;

/// The hit's lines with `template` in place of its text, unless it is unclear which text is meant.
fn replaced(review: &Review, hit: &Hit, template: &str) -> Option<String> {
    let lines = review.lines(&hit.at);
    let (head, tail) = lines.split_once(&hit.text).filter(|(_, tail)| !tail.contains(&hit.text))?;
    // `Hit::fill` shortens captures for a title, which would damage code.
    let mut pieces = template.split('{');
    let mut new = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}') {
            Some((name, rest)) if hit.captures.iter().any(|capture| capture.name == name) => {
                new.extend([hit.get(name), rest]);
            }
            _ => new.extend(["{", piece]),
        }
    }
    Some([head, &new, tail].concat()).filter(|text| text.len() <= LONGEST_REPLACEMENT)
}
