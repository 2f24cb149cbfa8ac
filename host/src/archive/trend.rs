//! A topic's whole record, and what became of its findings.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::{Archive, Review};
use crate::domain::{Dismissed, Finding, PriorReview, State, Topic};
use crate::error::{Error, Result};

/// Every review of a topic, and every finding in its last known state.
pub struct Trend {
    pub reviews: Vec<PriorReview>,
    findings: BTreeMap<String, Finding>,
    /// The ids that the last review, with its reruns, reported.
    latest: Vec<String>,
    /// The tier at which each finding was first reported.
    first_tiers: BTreeMap<String, u8>,
}

#[derive(Debug, Default, Serialize)]
pub struct Fate {
    pub open: u32,
    pub fixed: u32,
    pub dismissed: u32,
}

/// How often the findings of each lens and each tier were fixed or dismissed.
#[derive(Debug, Default, Serialize)]
pub struct Fates {
    pub lenses: BTreeMap<String, Fate>,
    pub tiers: BTreeMap<u8, Fate>,
}

impl Archive {
    /// Findings that `dismissals` cover are shown as dismissed, even if no review has run since.
    pub fn trend(
        &self,
        topic: &Topic,
        dismissals: &[Dismissed],
        warnings: &mut Vec<String>,
    ) -> Result<Trend> {
        let folder = self.folder_of(topic)?;
        let mut trend = Trend {
            reviews: self.pruned(&folder),
            findings: BTreeMap::new(),
            latest: Vec::new(),
            first_tiers: BTreeMap::new(),
        };
        let mut subject = String::new();
        for entry in Archive::entries(&folder) {
            let Some(Review { outline, findings, subject: reviewed, .. }) =
                self.read(&folder, &entry, warnings)?
            else {
                continue;
            };
            if !subject.is_empty() && subject == reviewed {
                trend.reviews.pop();
                let again: HashSet<_> = findings.iter().map(|finding| &finding.id).collect();
                trend.latest.retain(|id| !again.contains(id));
            } else {
                trend.latest.clear();
            }
            trend.latest.extend(findings.iter().map(|finding| finding.id.clone()));
            subject = reviewed;
            trend.reviews.push(outline);
            for finding in findings {
                trend.first_tiers.entry(finding.id.clone()).or_insert(finding.tier);
                trend.findings.insert(finding.id.clone(), finding);
            }
        }
        for record in dismissals {
            if let Some(finding) =
                trend.findings.get_mut(&record.id).filter(|finding| finding.state != State::Fixed)
            {
                finding.dismissal = Some(record.dismissal.clone());
                finding.set_state(State::Dismissed);
            }
        }
        Ok(trend)
    }

    /// The latest record of the one finding whose id starts with `prefix`, with its topic.
    pub fn find(&self, prefix: &str, warnings: &mut Vec<String>) -> Result<(Topic, Finding)> {
        let mut found = Vec::new();
        for topic in self.topics() {
            let folder = self.folder_of(&topic)?;
            let mut seen = HashSet::new();
            for entry in Archive::entries(&folder).iter().rev() {
                let Some(review) = self.read(&folder, entry, warnings)? else { continue };
                let matching = review
                    .findings
                    .into_iter()
                    .filter(|f| f.id.starts_with(prefix) && seen.insert(f.id.clone()));
                found.extend(
                    matching.map(|finding| (entry.order().1.to_owned(), topic.clone(), finding)),
                );
                if !seen.is_empty() {
                    break;
                }
            }
        }
        found.sort_by(|a, b| (&a.2.id, &b.0).cmp(&(&b.2.id, &a.0)));
        found.dedup_by(|a, b| a.2.id == b.2.id);
        let (_, topic, finding) =
            only(found, prefix, "saved review has a finding", |(_, _, finding)| &finding.id)?;
        Ok((topic, finding))
    }
}

/// The one thing that an id's `prefix` matched.
pub(super) fn only<T>(
    mut matches: Vec<T>,
    prefix: &str,
    what: &str,
    id: impl Fn(&T) -> &str,
) -> Result<T> {
    match matches.pop() {
        None => Err(Error::input(format!("no {what} `{prefix}`"))
            .help("`prism history TOPIC` lists a topic's findings")),
        Some(found)
            if matches.iter().all(|other| id(other) == id(&found)) && !prefix.is_empty() =>
        {
            Ok(found)
        }
        Some(_) => {
            Err(Error::input(format!("several ids start with `{prefix}`"))
                .help("give more of the id"))
        }
    }
}

impl Trend {
    /// The findings that the last review left open.
    pub fn open(&self) -> impl Iterator<Item = &Finding> {
        self.latest.iter().map(|id| &self.findings[id]).filter(|finding| finding.is_outstanding())
    }
}

impl Fates {
    pub fn add(&mut self, trend: &Trend) {
        for finding in trend
            .findings
            .values()
            .filter(|finding| finding.state != State::Refuted && !finding.authors.is_empty())
        {
            let note = |fate: &mut Fate| match finding.state {
                State::Fixed => fate.fixed += 1,
                State::Dismissed => fate.dismissed += 1,
                _ => fate.open += 1,
            };
            finding
                .lenses
                .iter()
                .for_each(|lens| note(self.lenses.entry(lens.clone()).or_default()));
            note(self.tiers.entry(trend.first_tiers[&finding.id]).or_default());
        }
    }
}
