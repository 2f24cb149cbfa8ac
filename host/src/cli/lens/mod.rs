//! `prism lens`.

mod author;
mod install;
mod list;
mod show;

use super::Exit;
use crate::error::Result;
use crate::home::Home;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the built-in lenses and this repository's own
    List(list::Args),
    /// Show what a lens asks, checks and may do
    Show(show::Args),
    #[command(flatten)]
    Author(author::Command),
    #[command(flatten)]
    Install(install::Command),
}

pub fn run(home: &Home, command: Command) -> Result<Exit> {
    match command {
        Command::List(args) => list::run(home, args),
        Command::Show(args) => show::run(home, args),
        Command::Author(command) => author::run(home, command),
        Command::Install(command) => install::run(home, command),
    }
}
