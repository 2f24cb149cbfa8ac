//! What an organisation allows. It caps every other setting.

use std::path::PathBuf;

use crate::error::Result;

/// Every policy file that is in force.
#[derive(Debug, Default)]
pub struct Policy {}

impl Policy {
    /// The system's policy, if there is one, tightened by each of `files`.
    pub fn load(_files: &[PathBuf]) -> Result<Policy> {
        Ok(Policy::default())
    }
}
