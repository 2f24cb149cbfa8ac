//! `prism lens list`.

use serde_json::json;

use crate::catalog::{Catalog, Lens, Origin};
use crate::cli::history::Listing;
use crate::cli::{Exit, output};
use crate::error::Result;
use crate::home::Home;
use crate::subject::{Steering, Workspace};

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value = "terminal")]
    format: Listing,
}

pub(super) fn catalog(home: &Home) -> Result<Catalog> {
    Catalog::open(home, &Steering::of_workspace(&Workspace::current()?)?)
}

pub(super) fn as_json(lens: &Lens) -> serde_json::Value {
    let mut described = json!(lens.manifest);
    (described["digest"], described["grants"]) = (json!(lens.digest), json!(lens.grants));
    described["built-in"] = json!(lens.origin == Origin::BuiltIn);
    described
}

pub fn run(home: &Home, args: Args) -> Result<Exit> {
    let catalog = catalog(home)?;
    let row = |lens: &Lens| {
        let marks = [
            (lens.grants.veto, "veto"),
            (lens.manifest.blind, "blind"),
            (lens.origin == Origin::Installed, "installed"),
            (lens.origin == Origin::House, "house"),
        ];
        let marks: Vec<_> =
            marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
        [
            lens.name().to_owned(),
            marks.join(", "),
            lens.manifest.rules.len().to_string(),
            lens.manifest.description.clone(),
        ]
    };
    match args.format {
        Listing::Json => {
            output::json(&catalog.lenses().map(|lens| as_json(lens)).collect::<Vec<_>>())?
        }
        Listing::Terminal => output::table(
            ["Lens", "", "Rules", "Description"],
            catalog.lenses().map(|lens| row(lens)),
        )?,
    }
    Ok(Exit::Passed)
}
