//! `prism lens show`, which reads the manifest and runs no lens code.

use super::list;
use crate::catalog::{Lens, Powers};
use crate::cli::history::Listing;
use crate::cli::{Exit, output};
use crate::domain::one_line;
use crate::error::Result;
use crate::home::Home;

#[derive(clap::Args)]
pub struct Args {
    name: String,
    #[arg(long, default_value = "terminal")]
    format: Listing,
}

pub fn run(home: &Home, args: Args) -> Result<Exit> {
    let catalog = list::catalog(home)?;
    let lens = catalog.get(&args.name)?;
    match args.format {
        Listing::Json => output::json(&list::as_json(lens))?,
        Listing::Terminal => output::print(&describe(lens))?,
    }
    Ok(Exit::Passed)
}

/// Powers in plain words.
pub(super) fn powers(powers: &Powers) -> Vec<String> {
    let reads = match powers.read.written() {
        [] => "reads only the files under review".into(),
        [all] if all == "**" => {
            "reads the whole repository, but not .git, the archive or ignored files".into()
        }
        globs => format!("reads the files under review, and {}", globs.join(", ")),
    };
    let decides = match (powers.veto, powers.gate) {
        (true, _) => "has a veto: a critical finding rejects",
        (_, true) => "its findings may block",
        _ => "its findings lead at most to conditions",
    };
    vec![reads, decides.into(), format!("votes with weight {}", powers.weight)]
}

pub(super) fn describe(lens: &Lens) -> String {
    let manifest = &lens.manifest;
    let phases: Vec<_> = manifest.triggers.phases.iter().map(|phase| phase.as_str()).collect();
    let facts = [
        ("Publisher", manifest.publisher.clone()),
        ("Licence", manifest.license.clone()),
        ("Digest", lens.digest.to_string()),
        ("Triggers", manifest.triggers.describe()),
        ("Phases", if phases.is_empty() { "all".into() } else { phases.join(", ") }),
        (
            "Tier",
            format!(
                "{}{}",
                manifest.tier,
                if manifest.blind { "; blind to earlier reviews" } else { "" }
            ),
        ),
    ];
    let rules = manifest.rules.iter().map(|r| {
        format!(
            "{} ({}{}): {}",
            r.id,
            r.class,
            if r.red_line { ", red line" } else { "" },
            r.description
        )
    });
    let lists = [
        ("Powers", powers(&lens.grants)),
        ("Questions", manifest.questions.clone()),
        ("Red lines", manifest.red_lines.clone()),
        ("Rules", rules.collect()),
    ];
    let mut text = format!(
        "{} {}: {}\n\n",
        manifest.name,
        one_line(&manifest.version, 40),
        one_line(&manifest.description, 300)
    );
    for (name, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
        text.push_str(&format!("{name:<10} {}\n", one_line(value, 600)));
    }
    for (heading, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
        text.push_str(&format!("\n{heading}\n"));
        items.iter().for_each(|item| text.push_str(&format!("  - {}\n", one_line(item, 2_000))));
    }
    text
}
