//! `prism baseline`.

use std::path::PathBuf;

use super::flags::{LensFlags, ModelFlags};
use super::{Exit, output, running};
use crate::archive::dismissals;
use crate::audit::Event;
use crate::domain::{Severity, count};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::job::{Job, Order};
use crate::subject::{Selection, Workspace};

#[derive(clap::Args)]
#[command(mut_arg("model", |flag| flag.help("Also ask this model, which is sent every file")))]
#[command(mut_arg("require_model", |flag| flag.help("Also ask the configured model, which is sent every file")))]
#[command(mut_arg("no_model", |flag| flag.hide(true)))]
pub struct Args {
    /// Files or folders [default: the whole repository]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The reason to record
    #[arg(long, value_name = "TEXT", default_value = "in the baseline")]
    reason: String,
    #[command(flatten)]
    lenses: LensFlags,
    #[command(flatten)]
    models: ModelFlags,
}

pub fn run(home: &Home, args: Args) -> Result<Exit> {
    home.policy.admit_dismissing()?;
    let workspace = Workspace::holding(&args.paths)?;
    let dismissal = dismissals::decide(&workspace, &args.reason, None)?;
    let mut overrides = args.models.overrides();
    // Sending a whole repository to a model is not something to do by default.
    overrides.no_model = !args.models.names_a_model();
    overrides.set("prism baseline", "archive", Some(false));
    let plan = args.lenses.plan(&mut overrides);
    let selection = Selection::Paths(if args.paths.is_empty() {
        vec![workspace.root.clone()]
    } else {
        args.paths
    });
    let review = async |progress| {
        let (wiring, outputs) =
            (args.models.wiring(home, progress), args.models.exchange.iter().cloned().collect());
        let order = Order {
            workspace: workspace.clone(),
            selection,
            config_from: None,
            overrides,
            plan,
            topic: None,
            wiring,
            state: args.models.state.clone(),
            outputs,
        };
        Job::prepare(home, order)?.pass().run().await
    };
    let report = running::run(home, "baseline", review, |report| report.verdict.to_string())?;
    home.audit.record(Event::verdict(&report))?;
    if let Some(lens) = report.lenses.iter().find(|lens| lens.status.failed()) {
        return Err(Error::aborted(format!(
            "{} did not finish, so no baseline was written: {}",
            lens.name, lens.reason
        )));
    }
    let unreviewed = report.coverage.skipped.iter().filter(|file| file.unreviewed);
    let unreviewed =
        unreviewed.map(|file| format!("{} is not in the baseline: {}", file.path, file.reason));
    output::warn(&unreviewed.collect::<Vec<_>>());
    let counted: Vec<_> = report.findings.iter().filter(|finding| finding.counted).collect();
    if counted.is_empty() {
        return output::print("There is no finding to dismiss.").map(|()| Exit::Passed);
    }
    counted.iter().try_for_each(|found| home.audit.record(Event::dismissal(found, &dismissal)))?;
    let files = dismissals::write(
        &workspace.root,
        "baseline",
        &counted.iter().map(|f| f.dismissed(dismissal.clone())).collect::<Vec<_>>(),
    )?;
    let serious = counted.iter().filter(|finding| finding.severity == Severity::Critical);
    output::warn(
        &serious
            .map(|f| {
                format!("a critical finding is in the baseline: {} at {} ({})", f.title, f.at, f.id)
            })
            .collect::<Vec<_>>(),
    );
    output::print(&format!(
        "Dismissed {} in {}. Each counts again when its code changes.",
        count(counted.len(), "finding"),
        files.join(", ")
    ))?;
    Ok(Exit::Passed)
}
