//! Lenses written as rules, which one generic component runs.

use std::collections::BTreeMap;

use super::Lens;
use crate::error::Result;
use crate::subject::Steering;

/// The repository's house lenses.
pub(super) fn lenses(_: &Steering) -> Result<Vec<Lens>> {
    Ok(Vec::new())
}

impl Lens {
    /// The settings, as JSON, that come with the lens itself rather than from configuration.
    pub fn own_settings(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}
