//! What a policy asks of a review that has ended.

use super::Policy;
use crate::domain::{Basis, LensStatus, RepoPath, Report, Verdict};
use crate::subject::{Snapshot, is_lock_file};

/// Whether `subject` has a file for models, and none answered about it. Naming a model does not
/// rule that out: flags and settings can leave only lenses that do not ask theirs.
pub fn lacks_an_answer(report: &Report, subject: &Snapshot) -> bool {
    subject.files.iter().any(|file| !file.is_lock_file()) && !has_an_answer(report)
}

/// Whether a report that was made elsewhere had a model, and heard from it wherever it passes.
pub(super) fn is_by_a_model(report: &Report) -> bool {
    let mut paths = report.coverage.reviewed.iter().filter_map(|path| RepoPath::new(path));
    report.basis == Basis::Model
        && (has_an_answer(report) || !report.complete || paths.all(|path| is_lock_file(&path)))
}

fn has_an_answer(report: &Report) -> bool {
    report.lenses.iter().any(|lens| lens.status == LensStatus::Answered)
}

/// Keeps a review that lacks what the policy `needs`, since it is paid for, but not as one that passes.
pub fn leave_incomplete(report: &mut Report, needs: &str, warning: String) {
    report.complete = false;
    report.warnings.push(warning);
    if report.verdict < Verdict::Incomplete {
        (report.verdict, report.confidence) = (Verdict::Incomplete, None);
        report.decided_by = format!("the policy's need for {needs}");
    }
}

impl Policy {
    pub fn conclude(&self, report: &mut Report, subject: &Snapshot) {
        if self.rules().any(|rules| rules.require_model) && lacks_an_answer(report, subject) {
            let warning = "The policy has `require-model`, and no model answered for any lens.";
            leave_incomplete(report, "a model", warning.into());
        }
    }
}
