//! `prism lens pack`.

use std::path::PathBuf;

use crate::catalog::{Manifest, package};
use crate::cli::{Exit, output};
use crate::domain::Digest;
use crate::error::{Error, Result};
use crate::files;

#[derive(clap::Args)]
pub struct Args {
    /// The lens's folder, with lens.toml
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The compiled component or core module
    #[arg(long, value_name = "FILE")]
    component: PathBuf,
    /// [default: NAME.wasm in the lens's folder]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit> {
    let manifest_file = args.folder.join("lens.toml");
    let text = files::read_text(&manifest_file)?;
    let manifest = Manifest::parse(&manifest_file.display().to_string(), &text)?;
    let wasm = std::fs::read(&args.component)
        .map_err(|cause| Error::file("read", &args.component, cause))?;
    let packed = package::pack(&wasm, &text)?;
    let file = args.output.unwrap_or_else(|| args.folder.join(format!("{}.wasm", manifest.name)));
    files::replace(&file, &packed).map_err(|cause| Error::file("write", &file, cause))?;
    output::print(&format!("{}  {}", Digest::of(&packed), file.display()))?;
    Ok(Exit::Passed)
}
