//! Tools for those who write lenses.

mod case;
mod suite;

pub use suite::{Suite, run_suite};
