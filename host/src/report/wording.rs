//! What every format says in the same words.

use crate::domain::{
    Basis, Finding, LensReport, LensStatus, Report, State, Usage, Verdict, Vote, count,
};

pub fn verdict(verdict: Verdict) -> String {
    verdict.as_str().replace('-', " ").to_uppercase()
}

pub fn basis(report: &Report) -> String {
    let mut models: Vec<_> = report
        .lenses
        .iter()
        .map(|lens| lens.model.as_str())
        .filter(|model| !model.is_empty())
        .collect();
    models.sort_unstable();
    models.dedup();
    match report.basis {
        Basis::DeterministicFallback => {
            "deterministic-fallback: only pre-checks ran, and no model read this".into()
        }
        Basis::Model if models.is_empty() => "pre-checks; no model answered".into(),
        Basis::Model => format!("pre-checks and {}", models.join(", ")),
    }
}

pub fn usage(usage: &Usage) -> Option<String> {
    let cost = usage
        .cost
        .map_or("cost unknown (no price is configured)".into(), |cost| format!("cost {cost:.4}"));
    let (input, cached, output) = (usage.input_tokens, usage.cached_tokens, usage.output_tokens);
    let paid = (usage.calls > 0).then(|| {
        format!(
            "{}, {input} tokens in ({cached} cached), {output} out, {cost}",
            count(usage.calls as usize, "call")
        )
    });
    let reused = (usage.reused_answers > 0)
        .then(|| format!("{} from the cache", count(usage.reused_answers as usize, "answer")));
    paid.into_iter().chain(reused).reduce(|paid, reused| format!("{paid}; {reused}"))
}

/// Who found it: `security/sql-injection, correctness`.
pub fn authors(finding: &Finding) -> String {
    let name = |lens: &String| match finding
        .authors
        .iter()
        .find(|author| author.lens == *lens && !author.rule.is_empty())
    {
        Some(author) => format!("{lens}/{}", author.rule),
        None => lens.clone(),
    };
    if finding.lenses.is_empty() {
        "an earlier review".into()
    } else {
        finding.lenses.iter().map(name).collect::<Vec<_>>().join(", ")
    }
}

/// Its history, and why it does not count if it does not. Empty for a new, counted finding.
pub fn standing(finding: &Finding) -> String {
    let since = finding.first_flagged.map(|date| format!(" since {date}")).unwrap_or_default();
    let is_repeat = matches!(finding.state, State::StillOpen | State::Worsened);
    let remarks = [
        finding.stuck.then(|| "STUCK".into()),
        is_repeat.then(|| {
            format!(
                "{}, flagged {}{since}",
                finding.state.as_str().replace('-', " "),
                count(finding.times_flagged as usize, "time")
            )
        }),
        finding.escalated.then(|| "severity raised".into()),
        (finding.pre_existing && finding.state.is_open())
            .then(|| "pre-existing, not counted".into()),
        (finding.tier == 3 && finding.state.is_open()).then(|| "unverified, not counted".into()),
        finding.dismissal.as_ref().map(|dismissal| {
            let on = dismissal.on.map(|date| format!(" on {date}")).unwrap_or_default();
            let until = dismissal.until.map(|date| format!(" until {date}")).unwrap_or_default();
            format!("dismissed by {}{on}{until}: {}", dismissal.by, dismissal.reason)
        }),
        finding.refutation.as_ref().map(|refutation| {
            format!("refuted by {}: {}", refutation.evidence.at, refutation.reason)
        }),
        (finding.state == State::Fixed).then(|| "fixed".into()),
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

/// The lenses that were more severe than the verdict, or that passed what it stops.
pub fn dissenters(report: &Report) -> Vec<&LensReport> {
    let dissents = |lens: &&LensReport| match report.verdict {
        Verdict::Reject | Verdict::NeedsWork => lens.vote == Some(Vote::Pass),
        _ => lens.vote == Some(Vote::Block),
    };
    report.lenses.iter().filter(dissents).collect()
}

pub fn names<'a>(lenses: impl IntoIterator<Item = &'a LensReport>) -> String {
    lenses.into_iter().map(|lens| lens.name.as_str()).collect::<Vec<_>>().join(", ")
}

/// What became of a lens that took part.
pub fn outcome(lens: &LensReport) -> String {
    match (lens.status, lens.vote) {
        (LensStatus::Answered, Some(vote)) => vote.to_string(),
        (LensStatus::Checked, Some(vote)) => format!("{vote} (pre-checks only)"),
        (LensStatus::Checked | LensStatus::Answered, None) => "pre-checks only".into(),
        (status, Some(vote)) => format!("{vote}, then {status}: {}", lens.reason),
        (status, None) => format!("{status}: {}", lens.reason),
    }
}
