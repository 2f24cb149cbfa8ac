//! `prism lens build`.

use std::path::PathBuf;

use crate::authoring::{Bench, Draft, Language};
use crate::cli::{Exit, output};
use crate::error::Result;
use crate::home::Home;

#[derive(clap::Args)]
pub struct Args {
    /// The lens's folder, or a file of rules
    #[arg(default_value = ".")]
    lens: PathBuf,
}

pub fn run(home: &Home, args: Args) -> Result<Exit> {
    let draft = Draft::open(&args.lens)?;
    let size = packed(home, &draft, true)?.len().div_ceil(1024);
    output::print(&format!("{}: built, {size} KiB", draft.manifest.name))?;
    Ok(Exit::Passed)
}

pub(super) fn packed(home: &Home, draft: &Draft, force: bool) -> Result<Vec<u8>> {
    // No compiler looks at the patterns of a rules lens, so they are tried.
    if draft.language == Language::Rules {
        Bench::new(home, super::current(draft)?)?.check_patterns()?;
    }
    draft.build(force, || announce(draft))
}

pub(super) fn announce(draft: &Draft) {
    output::note(&format!("building {}", draft.manifest.name));
}
