//! `prism review`.

use std::path::PathBuf;

use super::flags::{LensFlags, ModelFlags, SubjectFlags};
use super::{Exit, dry_run, output, running};
use crate::domain::{Report, Severity, Topic, Verdict};
use crate::error::Result;
use crate::home::Home;
use crate::job::{self, Job, Order};
use crate::report::{self, Format};
use crate::review::Wiring;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: SubjectFlags,
    #[command(flatten)]
    lenses: LensFlags,
    #[command(flatten)]
    models: ModelFlags,
    /// Show the lenses, prompts, tokens and cost, and send nothing
    #[arg(long)]
    dry_run: bool,

    /// The name to remember this work by [default: the pull request, branch or path]
    #[arg(long, help_heading = "Memory")]
    topic: Option<String>,
    /// Mark findings that were flagged three times as STUCK
    #[arg(long, help_heading = "Memory")]
    governance: bool,
    /// Neither read nor write the archive
    #[arg(long, help_heading = "Memory")]
    no_archive: bool,

    #[command(flatten)]
    shown: OutputFlags,
    /// Exit 0 on any complete review
    #[arg(long, conflicts_with = "fail_on")]
    advisory: bool,
    /// Also exit 1 on a counted finding of this severity or above
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<Severity>,
    #[command(flatten)]
    notify: super::deliver::notify::Flags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// [default: by the name of --output, else terminal]
    #[arg(long)]
    format: Option<Format>,
    /// Write the report to FILE instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Show only findings of this severity or above; the verdict stays the same
    #[arg(long, value_name = "SEVERITY", default_value = "info")]
    min_severity: Severity,
}

impl OutputFlags {
    fn format(&self) -> Format {
        self.format.or_else(|| Format::of_file(self.output.as_ref()?)).unwrap_or(Format::Terminal)
    }

    pub fn show(&self, report: &Report) -> Result<()> {
        let text = report::render(report, self.format(), self.min_severity);
        let Some(file) = &self.output else { return output::styled(&text) };
        // A report that cannot be written is printed, so that it is not lost.
        output::write(file, &text).or_else(|error| output::styled(&text).and(Err(error)))?;
        output::note(&format!(
            "{} ({}), written to {}",
            report.verdict,
            report.basis,
            file.display()
        ));
        Ok(())
    }
}

pub fn run(home: &Home, args: Args) -> Result<Exit> {
    let (workspace, selection) = args.subject.select()?;
    let title = format!("review in {}", workspace.root.display());
    let mut overrides = args.models.overrides();
    overrides.set("--fail-on", "fail-on", args.fail_on);
    overrides.set("--governance", "governance", args.governance.then_some(true));
    overrides.set("--no-archive", "archive", args.no_archive.then_some(false));
    let plan = args.lenses.plan(&mut overrides);
    let review = async |progress| {
        let order = Order {
            workspace,
            selection,
            config_from: args.subject.config_from(),
            overrides,
            plan,
            topic: args.topic.as_deref().map(Topic::new),
            wiring: Wiring { dry_run: args.dry_run, ..args.models.wiring(home, progress) },
            state: args.models.state.clone(),
            outputs: args.shown.output.iter().chain(&args.models.exchange).cloned().collect(),
        };
        let job = Job::prepare(home, order)?;
        let outcome = match args.dry_run {
            true => Outcome::Rehearsed(dry_run::Rehearsal::of(&job).await?),
            false => Outcome::Reviewed(Box::new(job.pass().run().await?)),
        };
        Ok((job, outcome))
    };
    let in_words = |(_, outcome): &(Job, Outcome)| match outcome {
        Outcome::Rehearsed(_) => "dry run".into(),
        Outcome::Reviewed(report) => report.verdict.to_string(),
    };
    let ended = running::run(home, &title, review, in_words);
    match ended.inspect_err(|error| args.notify.send(home, Err(error.clone())))? {
        (_, Outcome::Rehearsed(rehearsal)) => {
            rehearsal.show(args.shown.format() == Format::Json).map(|()| Exit::Passed)
        }
        (job, Outcome::Reviewed(mut report)) => {
            let saved = job.save(&mut report);
            args.shown.show(&report)?;
            args.notify.send(home, Ok(&report));
            if let Some(path) = saved {
                let first = if report.number == 1 {
                    format!("first review of the topic {}; ", report.topic)
                } else {
                    String::new()
                };
                output::note(&format!("{first}saved as {path}"));
            }
            Ok(exit(&job, &report, args.advisory))
        }
    }
}

enum Outcome {
    Rehearsed(dry_run::Rehearsal),
    Reviewed(Box<Report>),
}

fn exit(job: &Job, report: &Report, advisory: bool) -> Exit {
    match report.verdict {
        _ if advisory && report.complete => Exit::Passed,
        _ if advisory => Exit::Incomplete,
        Verdict::Reject | Verdict::NeedsWork => Exit::Failed,
        Verdict::Incomplete => Exit::Incomplete,
        _ if job::meets_fail_on(&job.session.config, report) => {
            output::note("a counted finding meets --fail-on");
            Exit::Failed
        }
        _ => Exit::Passed,
    }
}
