//! Installing, publishing and signing lenses.

mod compile;

use crate::cli::Exit;
use crate::error::Result;
use crate::home::Home;
use crate::sandbox::COMPILE_COMMAND;

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(name = COMPILE_COMMAND, hide = true)]
    Compile,
}

pub fn run(_: &Home, command: Command) -> Result<Exit> {
    match command {
        Command::Compile => compile::run(),
    }
}
