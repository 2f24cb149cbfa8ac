//! Writing a lens.

mod pack;
mod test;

use crate::cli::Exit;
use crate::error::Result;
use crate::home::Home;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a lens on its cases
    Test(test::Args),
    /// Make one file of a compiled lens and its manifest
    Pack(pack::Args),
}

pub fn run(home: &Home, command: Command) -> Result<Exit> {
    match command {
        Command::Test(args) => test::run(home, args),
        Command::Pack(args) => pack::run(args),
    }
}
