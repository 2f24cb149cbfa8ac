//! `prism show`.

use super::archive::ArchiveFlags;
use super::history::Listing;
use super::{Exit, output};
use crate::archive::dismissals;
use crate::domain::{Dismissed, one_line};
use crate::error::Result;
use crate::report::terminal;
use crate::subject::{Steering, Workspace};

#[derive(clap::Args)]
pub struct Args {
    /// A finding's id, or the start of it
    id: String,
    #[arg(long, default_value = "terminal")]
    format: Listing,
    #[command(flatten)]
    archive: ArchiveFlags,
}

pub fn run(args: Args) -> Result<Exit> {
    let (workspace, mut warnings) = (Workspace::current()?, Vec::new());
    let records = dismissals::read(&Steering::of_workspace(&workspace)?, &mut warnings)?;
    let found = args.archive.open(&workspace)?.find(&args.id, &mut warnings);
    output::warn(&warnings);
    // A baseline's findings are in no saved review.
    let (topic, mut finding) = match (found, records.iter().find(|record| record.id == args.id)) {
        (Err(_), Some(record)) => return show_record(record, args.format).map(|()| Exit::Passed),
        (found, _) => found?,
    };
    dismissals::restate(&mut finding, &records);
    match args.format {
        Listing::Json => output::json(&finding)?,
        Listing::Terminal if finding.authors.is_empty() => output::print(&format!(
            "{}: {}\nIt is {}, from a Markdown-only review of the topic {topic}, and never counts.",
            finding.id,
            finding.title,
            finding.state.as_str().replace('-', " ")
        ))?,
        Listing::Terminal => output::styled(&format!(
            "{}\n\nAs last seen in the topic {topic}.\n",
            terminal::finding(&finding)
        ))?,
    }
    Ok(Exit::Passed)
}

fn show_record(record: &Dismissed, format: Listing) -> Result<()> {
    let Dismissed { id, title, dismissal, cited, .. } = record;
    let on = dismissal.on.map(|date| format!(" on {date}")).unwrap_or_default();
    match format {
        Listing::Json => output::json(record),
        Listing::Terminal => output::print(&format!(
            "{id}: {}\n  {}: {}\n  dismissed by {}{on}: {}",
            one_line(title, 200),
            cited.at,
            one_line(&cited.quote, 200),
            dismissal.by,
            dismissal.reason
        )),
    }
}
