//! `--notify`.

use crate::domain::Report;
use crate::error::Result;
use crate::home::Home;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {}

impl Flags {
    /// Tells of the end of a run, well or not. A failed notice only warns.
    pub fn send(&self, _: &Home, _: Result<&Report>) {}
}
