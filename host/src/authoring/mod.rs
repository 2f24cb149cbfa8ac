//! Tools for those who write lenses.

mod case;
mod suite;

pub use suite::run_suite;
