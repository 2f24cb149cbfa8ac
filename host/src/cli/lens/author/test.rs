//! `prism lens test`.

use std::path::PathBuf;

use crate::authoring::run_suite;
use crate::catalog::{Catalog, Lens, Manifest};
use crate::cli::{Exit, output};
use crate::domain::count;
use crate::error::Result;
use crate::files;
use crate::home::Home;
use crate::sandbox::Sandbox;

#[derive(clap::Args)]
pub struct Args {
    /// The lens's folder, with lens.toml and cases/
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The packed lens to run [default: the built-in lens of that name]
    #[arg(long, value_name = "FILE")]
    component: Option<PathBuf>,
}

pub fn run(home: &Home, args: Args) -> Result<Exit> {
    let manifest_file = args.folder.join("lens.toml");
    let manifest =
        Manifest::parse(&manifest_file.display().to_string(), &files::read_text(&manifest_file)?)?;
    let lens = match &args.component {
        Some(file) => Lens::on_trial(file)?.into(),
        None => Catalog::built_in()?.get(&manifest.name)?.clone(),
    };
    let suite = run_suite(&Sandbox::new(home)?, &lens, &args.folder.join("cases"))?;
    let failed: Vec<_> = suite.cases.iter().filter(|(_, problems)| !problems.is_empty()).collect();
    for (name, problems) in &failed {
        output::print(&format!("FAILED {name}\n  {}", problems.join("\n  ")))?;
    }
    suite.gaps.iter().try_for_each(|gap| output::print(&format!("MISSING {gap}")))?;
    output::print(&format!(
        "{}: {} of {} passed",
        lens.name(),
        suite.cases.len() - failed.len(),
        count(suite.cases.len(), "case")
    ))?;
    Ok(if failed.is_empty() && suite.gaps.is_empty() { Exit::Passed } else { Exit::Failed })
}
