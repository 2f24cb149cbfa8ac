//! What every command that asks models runs inside: progress on a terminal, and Ctrl-C.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use prism_core::{Error, Result, locked};
use prism_guard::Environment;
use prism_storage::progress::{Event, Observer, Progress};

use super::{Exit, output};
use crate::formats::inert;

/// Lenses run on these threads, and syntax-tree matching recurses.
const STACK_BYTES: usize = 16 << 20;
/// How long an interrupted run has to end by itself.
const GRACE_PERIOD: Duration = Duration::from_secs(3);

fn runtime() -> Result<tokio::runtime::Runtime> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(STACK_BYTES)
        .build();
    runtime.map_err(|cause| Error::aborted(format!("cannot start: {cause}")))
}

/// For work that is not shown as a run.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = runtime()?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

/// Runs `work` as a run that `prism status` can show, until it ends or the user interrupts it.
/// `outcome` puts its result in a few words.
pub fn run<T>(
    env: &Environment,
    title: &str,
    work: impl AsyncFnOnce(Arc<Progress>) -> Result<T>,
    outcome: impl Fn(&T) -> String,
) -> Result<T> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    super::heap::grow_in_large_steps();
    let runtime = runtime()?;
    let progress =
        Progress::start(&env.home, title, std::io::stderr().is_terminal().then(spinners));
    // Reading a large subject does not yield, so `work` may be slow to notice.
    runtime.spawn(async {
        interrupt().await;
        tokio::time::sleep(GRACE_PERIOD).await;
        output::error(&interrupted());
        std::process::exit(Exit::Incomplete as i32);
    });
    let result = runtime.block_on(async {
        tokio::select! {
            biased;
            () = interrupt() => Err(interrupted()),
            result = work(progress.clone()) => result,
        }
    });
    let first_line = |error: &Error| {
        error.message.lines().next().unwrap_or_default().trim_end_matches(':').to_owned()
    };
    progress.emit(Event::RunEnd { outcome: result.as_ref().map_or_else(first_line, outcome) });
    // A lens that is still running is not waited for.
    runtime.shutdown_background();
    result
}

fn interrupted() -> Error {
    Error::aborted("interrupted").help("the same command goes on from the answers so far")
}

pub async fn interrupt() {
    #[cfg(unix)]
    if let Ok(mut terminate) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        return tokio::select! { Ok(()) = tokio::signal::ctrl_c() => (), _ = terminate.recv() => () };
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

/// One line for each conversation with a model, gone when the run ends.
fn spinners() -> Observer {
    let (lines, bars) = (MultiProgress::new(), Mutex::new(HashMap::<String, ProgressBar>::new()));
    let style = ProgressStyle::with_template("{spinner} {prefix:24} {elapsed:>4} {wide_msg}")
        .expect("a valid template");
    Box::new(move |event| {
        let mut bars = locked(&bars);
        match event {
            Event::LegStart { leg, model } => {
                let bar = ProgressBar::new_spinner().with_style(style.clone());
                let bar = lines.add(bar.with_prefix(leg.clone()).with_message(inert::line(model)));
                bar.enable_steady_tick(Duration::from_millis(120));
                bars.insert(leg.clone(), bar).iter().for_each(ProgressBar::finish_and_clear);
            }
            Event::LegEnd { leg, outcome } if let Some(bar) = bars.get(leg) => {
                bar.finish_with_message(inert::line(outcome))
            }
            Event::RunEnd { .. } => bars.values().for_each(ProgressBar::finish_and_clear),
            _ => {}
        }
    })
}
