//! `prism fix`: Probe and Bastion on a defect that a saved review knows.

use std::time::Instant;

use super::Course;
use super::bench::Bench;
use crate::domain::{
    Finding, PatchStatus, ProtocolName, Severity, Side, Source, State, Verdict, one_line,
};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::review::{Pass, Plan, Recheck};
use crate::subject::View;
use crate::synthesis::{Evidence, Quoted};

/// `job` has the finding's file as its subject.
pub async fn patrol(job: &Job, finding: Finding, slot: &mut Option<Course>) -> Result<()> {
    let started = Instant::now();
    if !job.snapshot.may_send(&finding) {
        let refusal =
            job.session.config.policy.refuse_sending(format!("the finding {}", finding.id));
        return Err(refusal.help("mend it by hand; if it is older than the policy, review again"));
    }
    let mut finding = relocated(job, finding)?;
    let recheck = Recheck { lenses: finding.lenses.clone(), paths: Vec::new() };
    let plan = Plan { recheck: Some(recheck), ..job.plan.clone() };
    let mut report = Pass { plan: &plan, ..job.pass() }.prechecks().await?;
    let known = std::mem::take(&mut report.findings);
    // The saved replacement was for the lines as they were then.
    let twin = known.iter().find(|other| other.rule == finding.rule && other.at == finding.at);
    let twin = twin.filter(|twin| job.snapshot.may_send(twin));
    finding.replacement = twin.and_then(|twin| twin.replacement.clone());
    if job.session.gateway.is_none() && finding.replacement.is_none() {
        return Err(Error::input(format!(
            "{} has no mechanical fix, and no model is named",
            finding.id
        ))
        .help("pass --model PROVIDER/NAME or --exchange DIR"));
    }
    let is_vetoed =
        finding.severity == Severity::Critical && report.lenses.iter().any(|lens| lens.veto);
    report.verdict = if is_vetoed { Verdict::Reject } else { Verdict::NeedsWork };
    report.decided_by = "the finding is open until a patch is applied".into();
    report.conditions = vec![format!("{}: {}", finding.at, one_line(&finding.fix, 300))];
    report.lenses.iter_mut().for_each(|lens| lens.vote = None);
    (report.findings, report.confidence) = (vec![finding.clone()], None);

    let mut bench = Bench::new(job, slot.insert(Course::new(job, report, started)));
    bench.begin(ProtocolName::Patrol, format!("the finding {}", finding.id));
    bench.aim(vec![finding.clone()], 1);
    if !bench.mend(&known).await? {
        return Ok(());
    }
    match bench.gateway() {
        Some(_) => bench.defend_patch("").await?,
        None => bench.rule(PatchStatus::Passed, "the pre-check no longer finds it"),
    }
    // No model can clear a pre-check, and Bastion may overlook what one sees in the patch.
    let after =
        Pass { snapshot: &bench.view.snapshot, plan: &plan, ..job.pass() }.prechecks().await?;
    let alike = |findings: &[Finding], rule: &str| {
        findings
            .iter()
            .filter(|f| f.counted && f.rule == rule && f.at.path == finding.at.path)
            .count()
    };
    let remains =
        after.findings.iter().filter(|f| f.counted && f.at.path == finding.at.path).find(|f| {
            let (was, is) = (alike(&known, &f.rule), alike(&after.findings, &f.rule));
            match finding.source == Source::Check && f.rule == finding.rule {
                true => is >= was,
                false => is > was && f.severity >= Severity::Major,
            }
        });
    if let Some(left) = remains {
        bench.rule(
            PatchStatus::Blocked,
            &format!("a pre-check finds at {}: {}", left.at, left.title),
        );
    } else if let Some(lens) = after.lenses.iter().find(|lens| lens.status.failed()) {
        bench.rule(
            PatchStatus::Unchecked,
            &format!("{} did not finish: {}", lens.name, lens.reason),
        );
    }
    Ok(())
}

/// The finding where its lines stand now. One about removed lines has none to look for.
fn relocated(job: &Job, mut finding: Finding) -> Result<Finding> {
    let view = View::widest(&job.snapshot);
    if finding.at.side == Side::After {
        let quoted = Quoted::from(&finding.cited());
        let place = Evidence::new(&view).locate(&quoted).ok_or_else(|| {
            Error::input(format!(
                "the lines of {} are no longer in {}",
                finding.id, finding.at.path
            ))
            .help("it may be fixed already; `prism review` tells")
        })?;
        if place.at != finding.at {
            (finding.at, finding.excerpt) = (place.at, Default::default());
        }
    }
    (finding.tier, finding.pre_existing) = (finding.tier.min(2), false);
    finding.set_state(State::StillOpen);
    Ok(finding)
}
