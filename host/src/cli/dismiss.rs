//! `prism dismiss`.

use jiff::civil::Date;

use super::archive::ArchiveFlags;
use super::{Exit, output};
use crate::archive::dismissals;
use crate::error::Result;
use crate::home::Home;
use crate::subject::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// A finding's id, or the start of it
    id: String,
    /// Why it needs no action
    #[arg(long, value_name = "TEXT", required_unless_present = "undo")]
    reason: Option<String>,
    /// The last day on which the dismissal holds
    #[arg(long, value_name = "YYYY-MM-DD")]
    until: Option<Date>,
    /// Take the dismissal back
    #[arg(long, conflicts_with_all = ["reason", "until"])]
    undo: bool,
    #[command(flatten)]
    archive: ArchiveFlags,
}

pub fn run(_home: &Home, args: Args) -> Result<Exit> {
    let workspace = Workspace::current()?;
    let Some(reason) = args.reason else {
        let record = dismissals::undo(&workspace, &args.id)?;
        return output::print(&format!("{} counts again: {}", record.id, record.title))
            .map(|()| Exit::Passed);
    };
    let dismissal = dismissals::decide(&workspace, &reason, args.until)?;
    let mut warnings = Vec::new();
    let found = args.archive.open(&workspace)?.find(&args.id, &mut warnings);
    output::warn(&warnings);
    let (_, finding) = found?;
    let file = dismissals::dismiss(&workspace, &finding, dismissal)?;
    output::print(&format!(
        "Dismissed {}: {}\nThe decision is in {file}, and lapses when that code changes.\n\
         Commit it to the base branch to share it: commits under review cannot dismiss their own findings.",
        finding.id, finding.title
    ))?;
    Ok(Exit::Passed)
}
