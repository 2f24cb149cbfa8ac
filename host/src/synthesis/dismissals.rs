//! Sets aside the findings that a person has dismissed, on record or by an inline comment.

use std::collections::HashSet;

use super::relocate::{Places, Trace, relocate};
use super::{Evidence, Occasion};
use crate::domain::{Dismissal, Dismissed, Finding, Severity, Side, Span, State, one_line};

/// What an inline dismissal starts with. A rule, lens or class and a reason follow.
pub const IGNORE_MARK: &str = concat!("prism-ignore", ":");

pub(super) fn apply(
    findings: &mut [Finding],
    dismissals: &[Dismissed],
    evidence: &Evidence,
    now: &Occasion,
) {
    let places = Places::new(findings);
    let mut ids: HashSet<_> = findings.iter().map(|finding| finding.id.clone()).collect();
    // A baseline can hold thousands, of which few concern the files at hand.
    let matters = |record: &&Dismissed| {
        let path = evidence.sources.current_path(&record.cited.at.path);
        !places.in_file(record.class, &path).is_empty() || places.has_quote(&record.cited.quote)
    };
    let in_force = || {
        dismissals
            .iter()
            .filter(|record| record.dismissal.until.is_none_or(|until| now.today <= until))
    };
    let records: Vec<_> = in_force().filter(matters).collect();
    let traces: Vec<_> = records
        .iter()
        .map(|r| Trace {
            class: r.class,
            at: &r.cited.at,
            quote: &r.cited.quote,
            anchor: &r.anchor,
        })
        .collect();
    for (record, at) in records.iter().zip(relocate(evidence, &traces, now.reviewed)) {
        for index in at.iter().flat_map(|at| places.overlapping(record.class, at)) {
            let finding = &mut findings[index];
            if finding.id.is_empty() && ids.insert(record.id.clone()) {
                finding.id = record.id.clone();
            }
            dismiss(finding, record.dismissal.clone());
        }
    }
    for finding in findings {
        // Without a verified place, a finding is known by its id alone.
        let by_id = || {
            in_force().find(|record| record.id == finding.id).map(|record| record.dismissal.clone())
        };
        let dismissal = if finding.tier == 3 { by_id() } else { inline(finding, evidence, now) };
        dismissal.into_iter().for_each(|dismissal| dismiss(finding, dismissal));
    }
}

fn dismiss(finding: &mut Finding, dismissal: Dismissal) {
    if finding.state.is_open() {
        finding.dismissal = Some(dismissal);
        finding.set_state(State::Dismissed);
    }
}

/// A comment on the finding's first line, or alone on the line above.
fn inline(finding: &Finding, evidence: &Evidence, now: &Occasion) -> Option<Dismissal> {
    let at = Some(&finding.at).filter(|at| at.side == Side::After)?;
    let page = evidence.page(&at.path, at.side)?;
    [at.first_line, at.first_line - 1].into_iter().find_map(|number| {
        let (code, comment) = page.line(number).split_once(IGNORE_MARK)?;
        let (name, reason) = comment.trim().split_once(char::is_whitespace)?;
        let reason = reason.trim().trim_end_matches(['-', '>', '*', '/', '#', '}']).trim();
        let is_placed = number == at.first_line || !code.contains(char::is_alphanumeric);
        let is_named = name == finding.class.as_str()
            || finding.authors.iter().any(|a| {
                [&a.rule, &a.lens, &format!("{}/{}", a.lens, a.rule)].iter().any(|n| *n == name)
            });
        // A stranger's change may not wave its own critical finding through.
        let is_self_serving = now.submitted
            && finding.severity == Severity::Critical
            && evidence.sources.is_added(&Span::new(&at.path, at.side, number, number));
        let dismissal = Dismissal {
            reason: one_line(reason, 300),
            by: "prism-ignore".into(),
            on: None,
            until: None,
        };
        (is_placed && is_named && !reason.is_empty() && !is_self_serving).then_some(dismissal)
    })
}
