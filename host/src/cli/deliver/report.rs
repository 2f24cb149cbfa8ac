//! `prism report`.

use std::path::{Path, PathBuf};

use crate::cli::review::OutputFlags;
use crate::cli::{Exit, flags};
use crate::domain::Report;
use crate::error::Result;
use crate::report::saved;

#[derive(clap::Args)]
pub struct Args {
    /// A JSON report, from --output or the archive; `-` reads standard input
    #[arg(value_name = "FILE")]
    report: PathBuf,
    #[command(flatten)]
    shown: OutputFlags,
}

pub fn run(args: Args) -> Result<Exit> {
    args.shown.show(&read(&args.report)?).map(|()| Exit::Passed)
}

pub(super) fn read(path: &Path) -> Result<Report> {
    let name = if path == "-" { "standard input".into() } else { path.to_string_lossy() };
    // A review names its Markdown file when it is saved.
    let twin = path.with_extension("json");
    saved::parse(&name, &flags::read_input(path)?).map_err(|error| {
        match path.extension().is_some_and(|ending| ending == "md") && twin.is_file() {
            true => error.help(format!("did you mean {}?", twin.display())),
            false => error,
        }
    })
}
