//! `prism schema`.

use crate::cli::{Exit, output};
use crate::config::Config;
use crate::domain::Report;
use crate::error::Result;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Of {
    /// What --format json prints
    Report,
    /// prism.toml and the user's config.toml
    Config,
}

#[derive(clap::Args)]
pub struct Args {
    #[arg(default_value = "report")]
    of: Of,
}

pub fn run(args: Args) -> Result<Exit> {
    let schema = match args.of {
        Of::Report => schemars::schema_for!(Report),
        Of::Config => schemars::schema_for!(Config),
    };
    output::json(&schema).map(|()| Exit::Passed)
}
