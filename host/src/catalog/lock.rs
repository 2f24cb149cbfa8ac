//! `prism.lock`: which installed lenses a repository uses, and what each was granted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Powers;
use crate::domain::Digest;
use crate::error::Result;
use crate::files;

pub const LOCK_FILE: &str = "prism.lock";
const FORMAT: i64 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    pub format: i64,
    #[serde(default)]
    pub lenses: BTreeMap<String, Locked>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Locked {
    pub version: String,
    /// Where it was installed from.
    pub source: String,
    pub digest: Digest,
    #[serde(default)]
    pub grants: Powers,
}

impl Lock {
    /// An absent file is an empty lock.
    pub fn parse(text: Option<&str>) -> Result<Lock> {
        let empty = || Ok(Lock { format: FORMAT, lenses: BTreeMap::new() });
        text.map_or_else(empty, |text| files::parse_versioned_toml(LOCK_FILE, text, FORMAT))
    }
}
