//! `prism audit`, `prism verify` and `prism review --sign-key`.

mod log;
pub mod sign;
mod verify;

use super::{Exit, output};
use crate::error::Result;
use crate::home::Home;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check that a signed report passes these commits under this policy
    Verify(verify::Args),
    /// Check the log of what ran, what left the machine and who decided
    #[command(subcommand)]
    Audit(log::Command),
}

pub fn run(home: &Home, command: Command) -> Result<Exit> {
    match command {
        Command::Verify(args) => verify::run(home, args),
        Command::Audit(command) => log::run(home, command),
    }
}

/// Records a refusal that ended a command, and warns if any of its records was lost.
pub fn close(home: &Home, ended: &Result<Exit>) {
    if let Err(error) = ended {
        home.audit.refused(error);
    }
    output::warn(home.audit.lapse().map(ToString::to_string).as_slice());
}
