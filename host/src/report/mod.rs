//! A report as text, one file a format.

pub mod inert;
mod markdown;
pub mod terminal;
mod wording;

use std::path::Path;

use crate::domain::{Report, Severity, words};

words!(Format { Terminal = "terminal", Markdown = "markdown", Json = "json" });

impl Format {
    /// The format that a file's name suggests.
    pub fn of_file(path: &Path) -> Option<Format> {
        match path.extension()?.to_str()? {
            "md" => Some(Format::Markdown),
            "json" => Some(Format::Json),
            _ => None,
        }
    }
}

/// The report, without the findings below `least`. The terminal format holds colour codes, which
/// the printer strips unless it is writing to a terminal.
pub fn render(report: &Report, format: Format, least: Severity) -> String {
    let mut shown = report.clone();
    shown.findings.retain(|finding| finding.severity >= least);
    if let hidden @ 1.. = report.findings.len() - shown.findings.len() {
        shown.warnings.push(format!(
            "--min-severity hides {} below {least}.",
            crate::domain::count(hidden, "finding")
        ));
    }
    match format {
        Format::Terminal => terminal::render(&shown),
        Format::Markdown => markdown::render(&shown),
        Format::Json => {
            serde_json::to_string_pretty(&shown).expect("a report is plain data") + "\n"
        }
    }
}
