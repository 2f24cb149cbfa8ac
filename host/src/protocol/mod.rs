//! What is built from the one pass: escalation, fixing and convergence.
//!
//! Each protocol is a function of its answers alone, so running it again resumes it from the
//! answer cache or the exchange folder. Its state lives with the caller and is whole at every
//! `await`, so an interrupt leaves a record. Nothing here touches the working tree before the end.

mod adaptive;
mod bench;
pub mod converge;
mod course;
mod fixing;
mod patrol;
mod probe;
mod roles;

use std::time::Instant;

use self::bench::Bench;
pub use self::course::{Course, Delivery};
pub use self::patrol::patrol;
use crate::domain::{Mode, Role};
use crate::error::Result;
use crate::job::Job;

#[derive(Debug, Clone, Copy, Default)]
pub struct Fixing {
    pub on: bool,
    /// The most cycles of Citadel.
    pub cycles: Option<u32>,
}

/// Reviews `job` as its mode says. `slot` is filled as soon as there is a verdict.
pub async fn review(job: &Job, fixing: Fixing, slot: &mut Option<Course>) -> Result<()> {
    let (started, mode) = (Instant::now(), job.plan.course());
    let role = if mode == Mode::Citadel { Role::Prosecutor } else { Role::Sentry };
    let (report, dispatches) = job.pass().run_as(role).await?;
    let mut bench = Bench::new(job, slot.insert(Course::new(job, report, started)));
    match mode {
        Mode::Adaptive => bench.escalate(dispatches, fixing.on).await,
        Mode::Citadel => bench.citadel(dispatches, fixing).await,
        _ if fixing.on => bench.fix().await,
        _ => Ok(()),
    }
}
