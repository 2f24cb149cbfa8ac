//! The commands that fix and converge.

mod converge;
mod fix;

use crate::cli::Exit;
use crate::error::Result;
use crate::home::Home;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Patch a finding of a saved review, and every other instance of it
    Fix(fix::Args),
    /// Review and revise a document until it holds together
    Converge(converge::Args),
}

pub fn run(home: &Home, command: Command) -> Result<Exit> {
    match command {
        Command::Fix(args) => fix::run(home, args),
        Command::Converge(args) => converge::run(home, args),
    }
}
