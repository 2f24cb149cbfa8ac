//! Measures lenses and models on labelled changes.

mod case;
mod score;

use std::path::Path;
use std::sync::Arc;

pub use self::case::Case;
pub use self::score::{Outcome, Scores, Summary};
use crate::archive::History;
use crate::domain::{Topic, Verdict, Vote};
use crate::error::{Error, Result};
use crate::review::{Pass, Plan, Session};
use crate::subject::{Git, Raw, Snapshot};

/// Reviews one case, with no memory and without its commit messages, which give answers away.
pub async fn review(
    session: &Session,
    plan: &Plan,
    repositories: &Path,
    case: &Case,
    plain: bool,
) -> Result<Outcome> {
    let in_case = |error: Error| Error { message: format!("case {}: {error}", case.id), ..error };
    let git = Arc::new(Git::at(&case.repository(repositories).map_err(in_case)?));
    let raw = Raw::between(&git, &case.base, &case.head, &case.paths).map_err(in_case)?;
    let snapshot = Arc::new(Snapshot::new(raw, &session.config.filter()));
    let pass = Pass {
        session,
        snapshot: &snapshot,
        plan,
        topic: &Topic::new("eval"),
        history: &History::default(),
    };
    if plain {
        let (vote, findings, usage) = pass.plain().await?;
        let verdict = match vote {
            Vote::Pass => Verdict::Approve,
            Vote::Warn => Verdict::ApproveWithConditions,
            Vote::Block => Verdict::NeedsWork,
        };
        return Ok(Outcome::score(case, &snapshot, verdict, findings, &[], usage));
    }
    let report = pass.run().await?;
    let leads = if case.is_labelled() { pass.leads().await? } else { Vec::new() };
    let failed = report
        .lenses
        .iter()
        .filter(|lens| lens.status.failed())
        .map(|lens| format!("{}: {}", lens.name, lens.reason));
    let usages = report
        .lenses
        .iter()
        .filter(|lens| lens.usage.calls > 0)
        .map(|lens| (lens.name.clone(), lens.usage));
    Ok(Outcome {
        failures: failed.collect(),
        usage_by_lens: usages.collect(),
        ..Outcome::score(
            case,
            snapshot.whole(),
            report.verdict,
            report.findings,
            &leads,
            report.usage,
        )
    })
}
