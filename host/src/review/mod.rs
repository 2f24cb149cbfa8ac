//! One pass: triage, pre-checks, prompts, the fan-out, the challenge and the report.

mod answer;
mod ask;
mod batch;
mod challenge;
mod checks;
mod context;
mod fence;
mod listing;
mod pass;
mod plain;
mod requests;
mod session;
mod tools;
mod triage;

pub use self::pass::Pass;
pub use self::requests::Planned;
pub use self::session::{Session, Wiring};
pub use self::triage::Plan;
