//! `prism serve`.

use super::Exit;
use crate::error::Result;
use crate::home::Home;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(_home: &Home, command: Command) -> Result<Exit> {
    match command {}
}
