//! Gives findings their ids and their history: still open, worsened or fixed.

use std::collections::{BTreeMap, HashSet};

use jiff::civil::Date;

use super::page::{NEIGHBOURS, squeeze};
use super::relocate::{Places, likeness, relocate};
use super::{Evidence, dismissals};
use crate::domain::{
    Digest, Dismissed, Finding, LensReport, LensStatus, Severity, Side, Source, Span, State,
};

const ESCALATED_FROM: u32 = 2;
const STUCK_FROM: u32 = 3;

/// What is known from before this review.
#[derive(Debug, Clone, Default)]
pub struct Memory {
    /// The findings of the topic's last review, fixed ones aside.
    pub findings: Vec<Finding>,
    /// The commit that it compared against.
    pub base: String,
    /// The findings are other topics'. Those that do not bear on this subject are theirs to follow up.
    pub is_borrowed: bool,
    pub dismissals: Vec<Dismissed>,
}

/// The review under way.
pub struct Occasion<'a> {
    pub today: Date,
    pub base: &'a str,
    /// The subject may be a stranger's work.
    pub submitted: bool,
    pub governance: bool,
    /// The subject's files, sorted.
    pub reviewed: &'a [String],
    pub lenses: &'a [LensReport],
    /// The worst that any model said of each prior finding, by id.
    pub marks: &'a BTreeMap<String, State>,
}

/// This review's findings with their ids and states, and the earlier ones that it did not repeat.
pub fn reconcile(
    mut findings: Vec<Finding>,
    memory: &Memory,
    evidence: &Evidence,
    now: &Occasion,
) -> Vec<Finding> {
    for finding in findings.iter_mut().filter(|finding| finding.tier < 3) {
        (finding.excerpt, finding.anchor) =
            (evidence.excerpt(&finding.at), evidence.anchor(&finding.at, &finding.quote));
    }
    let traces: Vec<_> = memory.findings.iter().map(Finding::trace).collect();
    let (relocated, places) = (relocate(evidence, &traces, now.reviewed), Places::new(&findings));
    let mut priors: Vec<_> = memory.findings.iter().zip(relocated).collect();
    // A finding whose very lines are still there has the first claim to an heir.
    priors.sort_by_key(|(prior, at)| (at.is_none(), !prior.state.is_open()));
    let mut carried = Vec::new();
    for (prior, at) in priors {
        let heirs: Vec<_> = match &at {
            Some(at) => places.overlapping(prior.class, at).collect(),
            None => {
                let in_file =
                    places.in_file(prior.class, &evidence.sources.current_path(&prior.at.path));
                in_file
                    .iter()
                    .map(|(_, index)| *index)
                    .filter(|index| stands_in_place_of(&findings[*index], prior))
                    .collect()
            }
        };
        let unclaimed = heirs.iter().filter(|index| findings[**index].id.is_empty());
        match unclaimed.min_by_key(|index| {
            (!findings[**index].state.is_open(), findings[**index].title != prior.title)
        }) {
            Some(heir) => inherit(&mut findings[*heir], prior, now),
            // It has merged into a finding that has an id already.
            None if at.is_some() && !heirs.is_empty() => {}
            None if prior.is_outstanding() => carried.push(carry(prior, at, memory, evidence, now)),
            None => {}
        }
    }
    findings.extend(carried.into_iter().filter(|finding| finding.counted || !memory.is_borrowed));
    dismissals::apply(&mut findings, &memory.dismissals, evidence, now);
    mint_ids(&mut findings);
    findings.iter_mut().for_each(|finding| age(finding, now));
    findings
}

/// Whether `finding` is on an edited version of the lines of `prior`.
fn stands_in_place_of(finding: &Finding, prior: &Finding) -> bool {
    let likeness = likeness(&finding.anchor.neighbours, &prior.anchor.neighbours);
    let same_line = finding.at.first_line == prior.at.first_line;
    finding.at.side == prior.at.side
        && (likeness > NEIGHBOURS
            || (likeness > 0 && same_line)
            || prior.quote.is_empty() && same_line)
}

fn inherit(finding: &mut Finding, prior: &Finding, now: &Occasion) {
    finding.id = prior.id.clone();
    if !prior.is_outstanding() {
        return;
    }
    finding.first_flagged = prior.first_flagged;
    finding.times_flagged = prior.times_flagged.saturating_add(finding.counted.into());
    if finding.state.is_open() {
        let worse =
            finding.severity > prior.severity || now.marks.get(&prior.id) == Some(&State::Worsened);
        finding.set_state(if worse { State::Worsened } else { State::StillOpen });
    }
}

/// An earlier finding that nobody reported this time. `at` is where its quote stands now.
fn carry(
    prior: &Finding,
    at: Option<Span>,
    memory: &Memory,
    evidence: &Evidence,
    now: &Occasion,
) -> Finding {
    let mut finding =
        Finding { replacement: None, cause: None, escalated: false, stuck: false, ..prior.clone() };
    finding.severity =
        prior.authors.iter().map(|author| author.severity).max().unwrap_or(prior.severity);
    let sources = evidence.sources;
    match &at {
        Some(at) => {
            let blamed = prior.cause.as_ref().and_then(|cause| evidence.locate(&cause.into()));
            finding.pre_existing = !sources.in_change(at)
                && !blamed.as_ref().is_some_and(|c| sources.in_change(&c.at));
            (finding.at, finding.cause, finding.tier) = (at.clone(), blamed, prior.tier.min(2));
            (finding.excerpt, finding.anchor) =
                (evidence.excerpt(at), evidence.anchor(at, &prior.quote));
        }
        None => finding.tier = 3,
    }
    let mark = now.marks.get(&prior.id).copied();
    let state = match mark {
        _ if is_fixed(prior, &finding, memory, evidence, now) => State::Fixed,
        Some(State::Worsened) => State::Worsened,
        _ => State::StillOpen,
    };
    finding.set_state(state);
    if state == State::Fixed {
        finding.tier = prior.tier;
    }
    let is_seated = |name: &String| {
        now.lenses.iter().any(|lens| lens.name == *name && lens.status != LensStatus::Skipped)
    };
    finding.counted &= finding.lenses.iter().any(is_seated);
    let flagged_again = finding.counted && mark.is_some_and(State::is_open);
    finding.times_flagged = finding.times_flagged.saturating_add(flagged_again.into());
    finding
}

/// A finding whose file or lens was not covered is not fixed, and no model can clear a pre-check.
fn is_fixed(
    prior: &Finding,
    current: &Finding,
    memory: &Memory,
    evidence: &Evidence,
    now: &Occasion,
) -> bool {
    let path = evidence.sources.current_path(&current.at.path);
    let in_subject = |path: &String| now.reviewed.binary_search(path).is_ok();
    let is_there = current.tier < 3;
    let mark = now.marks.get(&prior.id).copied();
    if prior.quote.is_empty() && prior.authors.is_empty() {
        return mark == Some(State::Fixed);
    }
    let mended = match current.at.side {
        Side::After => !is_there,
        // The finding is about removed lines, so it is mended once they are back.
        Side::Before if is_there => evidence.sources.surviving(&current.at).is_some(),
        Side::Before => evidence
            .page(&path, Side::After)
            .is_some_and(|page| !page.find_lines(&prior.quote).is_empty()),
    };
    let blamed = prior.cause.iter().map(|cause| evidence.sources.current_path(&cause.at.path));
    if ![path].into_iter().chain(blamed).any(|path| in_subject(&path)) {
        // Against the same base, a file leaves the subject when its change is taken back.
        let can_tell = evidence.sources.knows(&current.at.path);
        return can_tell && !now.base.is_empty() && now.base == memory.base && mended;
    }
    let status =
        |name: &String| now.lenses.iter().find(|lens| lens.name == *name).map(|lens| lens.status);
    let covered = prior.authors.iter().all(|author| match author.source {
        Source::Check => status(&author.lens).is_some_and(LensStatus::finished),
        Source::Model => {
            prior.source == Source::Check
                || prior.lenses.iter().any(|lens| status(lens) == Some(LensStatus::Answered))
        }
    });
    let looked_at_again =
        is_there && (!current.pre_existing || (prior.cause.is_some() && now.base == memory.base));
    covered
        && match (prior.source, mark) {
            (Source::Check, _) => mended || looked_at_again,
            (Source::Model, Some(mark)) => mark == State::Fixed,
            (Source::Model, None) => mended,
        }
}

/// Ids depend on nothing but the finding, so that two machines mint the same.
fn mint_ids(findings: &mut [Finding]) {
    let mut taken: HashSet<_> = findings.iter().map(|finding| finding.id.clone()).collect();
    for refuted in [false, true] {
        for finding in
            findings.iter_mut().filter(|f| f.id.is_empty() && f.refutation.is_some() == refuted)
        {
            let quote = squeeze(&finding.quote);
            let mut ids = (finding.anchor.occurrence..).map(|occurrence| {
                let parts = [
                    finding.class.as_str(),
                    &finding.at.path,
                    finding.at.side.as_str(),
                    &quote,
                    &occurrence.to_string(),
                ];
                Digest::of_parts(parts).short().to_owned()
            });
            finding.id = ids.find(|id| taken.insert(id.clone())).expect("the sequence has no end");
        }
    }
}

fn age(finding: &mut Finding, now: &Occasion) {
    if finding.counted {
        finding.first_flagged.get_or_insert(now.today);
    }
    if finding.state.is_open() && !finding.authors.is_empty() {
        finding.escalated =
            finding.times_flagged >= ESCALATED_FROM && finding.severity < Severity::Major;
        finding.severity = finding.aged(finding.severity);
    }
    finding.stuck =
        now.governance && finding.state.is_open() && finding.times_flagged >= STUCK_FROM;
}
