//! `prism mcp`.

use std::path::PathBuf;

use crate::cli::{Exit, running};
use crate::error::Result;
use crate::home::Home;
use crate::subject::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// The repository or folder to serve
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

pub fn run(home: &Home, args: Args) -> Result<Exit> {
    let workspace = Workspace::around(&args.folder)?;
    running::block_on(crate::mcp::serve(home.clone(), workspace)).map(|()| Exit::Passed)
}
