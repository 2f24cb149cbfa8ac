//! The standard shape of a prompt. Every SDK builds the same text.

use crate::{Assignment, Finding, Result, Severity, Side, Span, Subject};

const MOST_LISTED: usize = 20;

/// Always asks, with [`compose`].
pub fn standard_prompt(_: &Subject, assignment: &Assignment, role: &str) -> Result<Option<String>> {
    Ok(Some(compose(role, assignment)))
}

/// Asks only where the pre-checks gave a finding or a lead.
pub fn only_on_leads(_: &Subject, assignment: &Assignment, role: &str) -> Result<Option<String>> {
    let quiet = assignment.findings().is_empty() && assignment.leads().is_empty();
    Ok((!quiet).then(|| compose(role, assignment)))
}

/// `role`, then the intent, questions, red lines, findings and leads that there are.
pub fn compose(role: &str, assignment: &Assignment) -> String {
    let findings = assignment.findings().into_iter().map(reported);
    let leads = assignment.leads().into_iter().map(|lead| note(&lead.at, &lead.note));
    let sections: [(&str, Vec<String>); 5] = [
        ("The author's stated intent", assignment.intent().into_iter().collect()),
        ("Questions", assignment.questions()),
        ("Red lines", assignment.red_lines()),
        ("Already reported by pre-checks", findings.take(MOST_LISTED).collect()),
        ("Leads to confirm or drop", leads.take(MOST_LISTED).collect()),
    ];
    let mut prompt = role.trim().to_owned();
    for (heading, items) in sections.iter().filter(|(_, items)| !items.is_empty()) {
        prompt.push_str(&format!("\n\n{heading}:"));
        items.iter().for_each(|item| prompt.push_str(&format!("\n- {item}")));
    }
    prompt
}

fn reported(finding: Finding) -> String {
    let severity = match finding.severity {
        Severity::Info => "info",
        Severity::Minor => "minor",
        Severity::Major => "major",
        Severity::Critical => "critical",
    };
    note(&finding.at, &format!("{severity}: {}", finding.title))
}

fn note(at: &Span, text: &str) -> String {
    let side = if at.side == Side::Before { " (before)" } else { "" };
    format!("{}:{}{side}: {text}", at.path, at.first_line)
}
