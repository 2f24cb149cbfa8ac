//! `prism archive`.

use super::{Exit, output};
use crate::archive::Archive;
use crate::domain::{count, today};
use crate::error::Result;
use crate::subject::Workspace;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pack reviews older than a year, and reduce those older than two to an index line
    Prune {
        /// Say what would happen, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
}

pub fn run(Command::Prune { dry_run }: Command) -> Result<Exit> {
    let (archive, mut warnings, mut pruned) =
        (Archive::at(&Workspace::current()?.root), Vec::new(), 0);
    for topic in archive.topics() {
        let actions = archive.prune(&topic, today(), dry_run, &mut warnings)?;
        actions.iter().try_for_each(|action| output::print(action))?;
        pruned += actions.len();
    }
    output::warn(&warnings);
    output::print(&format!(
        "{} {}.",
        if dry_run { "Would prune" } else { "Pruned" },
        count(pruned, "review")
    ))?;
    Ok(Exit::Passed)
}
