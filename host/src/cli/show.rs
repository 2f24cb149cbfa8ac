//! `prism show`.

use super::history::Listing;
use super::{Exit, output};
use crate::archive::{Archive, dismissals};
use crate::domain::State;
use crate::error::Result;
use crate::report::terminal;
use crate::subject::{Steering, Workspace};

#[derive(clap::Args)]
pub struct Args {
    /// A finding's id, or the start of it
    id: String,
    #[arg(long, default_value = "terminal")]
    format: Listing,
}

pub fn run(args: Args) -> Result<Exit> {
    let (workspace, mut warnings) = (Workspace::current()?, Vec::new());
    let dismissed = dismissals::read(&Steering::of_workspace(&workspace)?, &mut warnings)?;
    let found = Archive::at(&workspace.root).find(&args.id, &mut warnings);
    output::warn(&warnings);
    let (topic, mut finding) = found?;
    if let Some(record) = dismissed
        .into_iter()
        .find(|record| record.id == finding.id && finding.state != State::Fixed)
    {
        finding.dismissal = Some(record.dismissal);
        finding.set_state(State::Dismissed);
    }
    match args.format {
        Listing::Json => output::json(&finding)?,
        Listing::Terminal => output::styled(&format!(
            "{}\n\nAs last seen in the topic {topic}.\n",
            terminal::finding(&finding)
        ))?,
    }
    Ok(Exit::Passed)
}
