//! Installing, publishing and signing lenses.

use crate::cli::Exit;
use crate::error::Result;
use crate::home::Home;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(_: &Home, command: Command) -> Result<Exit> {
    match command {}
}
