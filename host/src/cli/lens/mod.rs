//! `prism lens`.

mod list;
mod pack;
mod show;
mod test;

use super::Exit;
use crate::error::Result;
use crate::home::Home;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the built-in lenses and this repository's own
    List(list::Args),
    /// Show what a lens asks, checks and may do
    Show(show::Args),

    /// Run a lens on its cases
    Test(test::Args),
    /// Make one file of a compiled lens and its manifest
    Pack(pack::Args),
}

pub fn run(home: &Home, command: Command) -> Result<Exit> {
    match command {
        Command::List(args) => list::run(home, args),
        Command::Show(args) => show::run(home, args),

        Command::Test(args) => test::run(home, args),
        Command::Pack(args) => pack::run(args),
    }
}
