//! Tools for those who write lenses.

mod case;
mod draft;
mod scaffold;
mod sdk;
mod suite;
mod toolchain;
mod trial;

pub use case::{case_paths, subject_of_case};
pub use draft::{Draft, Language};
pub use scaffold::{Made, scaffold};
pub use suite::run_suite;
pub use trial::{Bench, Trial};
