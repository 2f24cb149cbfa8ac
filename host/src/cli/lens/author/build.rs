//! `prism lens build`.

use std::path::PathBuf;
use std::sync::Arc;

use crate::authoring::{Bench, Draft, Language};
use crate::catalog::Lens;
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
    let lens = checked(home, &Draft::open(&args.lens)?, true)?;
    let size = lens.component.len().div_ceil(1024);
    output::print(&format!("{}: built, {size} KiB", lens.name()))?;
    Ok(Exit::Passed)
}

pub(super) fn lens(draft: &Draft, force: bool) -> Result<Arc<Lens>> {
    let name = &draft.manifest.name;
    let packed = draft.build(force, || output::note(&format!("building {name}")))?;
    Ok(Arc::new(Lens::unreleased(name, packed)?))
}

/// Like [`lens`]. No compiler has looked at the patterns of a rules lens, so they are tried.
pub(super) fn checked(home: &Home, draft: &Draft, force: bool) -> Result<Arc<Lens>> {
    let lens = lens(draft, force)?;
    if draft.language == Language::Rules {
        Bench::new(home, lens.clone())?.check_patterns()?;
    }
    Ok(lens)
}
