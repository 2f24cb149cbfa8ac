//! Flags to settings, one file a command. The only code that prints or exits.

mod archive;
mod audit;
mod baseline;
mod config;
mod deliver;
mod dismiss;
mod doctor;
mod dry_run;
mod eval;
mod flags;
mod history;
mod init;
mod lens;
mod output;
mod policy;
mod protocol;
mod review;
mod running;
mod serve;
mod show;
mod status;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::error::{ErrorKind, Result};
use crate::home::Home;
use crate::policy::Policy;

const EXIT_CODES: &str = "\
Exit codes:
  0  approve, approve with conditions, or nothing to review
  1  needs work, reject, or --fail-on met
  2  bad usage, configuration or input
  3  incomplete, aborted, or an internal error
  4  waiting for answers (--exchange)";

/// Reviews a change, a folder or a document through independent, sandboxed lenses.
#[derive(Parser)]
#[command(name = "prism", version, after_help = EXIT_CODES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Tighten the organisation's policy with the one in FILE
    #[arg(long, global = true, value_name = "FILE", display_order = 1000)]
    policy: Vec<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Review uncommitted work, commits, a diff, files or a document
    #[command(after_help = EXIT_CODES)]
    Review(Box<review::Args>),
    #[command(flatten)]
    Protocol(Box<protocol::Command>),
    #[command(flatten)]
    Deliver(Box<deliver::Command>),

    /// List, inspect, write and install lenses
    #[command(subcommand)]
    Lens(lens::Command),

    /// Show how topics and their findings developed
    History(history::Args),
    /// Show one finding
    Show(show::Args),
    /// Set a finding aside, with a reason
    Dismiss(dismiss::Args),
    /// Dismiss all that a codebase has now, so that it starts green
    Baseline(Box<baseline::Args>),
    /// Look after saved reviews
    #[command(subcommand)]
    Archive(archive::Command),

    #[command(flatten)]
    Policy(policy::Command),
    #[command(flatten)]
    Audit(audit::Command),
    #[command(flatten)]
    Serve(Box<serve::Command>),

    /// Write a starting prism.toml
    Init,
    /// Show each setting and where it came from
    Config,
    /// Check git, the configuration, the cache and each named model
    Doctor(doctor::Args),
    /// Show what the latest run, or every active one, is doing
    Status(status::Args),
    /// Measure lenses and models on labelled changes
    Eval(Box<eval::Args>),
}

/// How a command ended, as its exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Passed = 0,
    Failed = 1,
    BadInput = 2,
    Incomplete = 3,
    Waiting = 4,
}

pub fn run() -> ExitCode {
    let cli = Cli::parse();
    // The panic hook has said what happened; the exit code must not look like a verdict.
    let exit = match std::panic::catch_unwind(|| dispatch(cli)) {
        Ok(Ok(exit)) => exit,
        Err(_) => Exit::Incomplete,
        Ok(Err(error)) => {
            output::error(&error);
            match error.kind {
                ErrorKind::Input => Exit::BadInput,
                ErrorKind::Aborted => Exit::Incomplete,
                ErrorKind::Waiting => Exit::Waiting,
            }
        }
    };
    ExitCode::from(exit as u8)
}

fn dispatch(Cli { command, policy }: Cli) -> Result<Exit> {
    let home = &Home::locate(Policy::load(&policy)?)?;
    match command {
        Command::Review(args) => review::run(home, *args),
        Command::Protocol(command) => protocol::run(home, *command),
        Command::Deliver(command) => deliver::run(home, *command),

        Command::Lens(command) => lens::run(home, command),

        Command::History(args) => history::run(args),
        Command::Show(args) => show::run(args),
        Command::Dismiss(args) => dismiss::run(home, args),
        Command::Baseline(args) => baseline::run(home, *args),
        Command::Archive(command) => archive::run(home, command),

        Command::Policy(command) => policy::run(home, command),
        Command::Audit(command) => audit::run(home, command),
        Command::Serve(command) => serve::run(home, *command),

        Command::Init => init::run(home),
        Command::Config => config::run(home),
        Command::Doctor(args) => doctor::run(home, args),
        Command::Status(args) => status::run(home, args),
        Command::Eval(args) => eval::run(home, *args),
    }
}
