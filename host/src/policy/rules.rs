//! The keys of one policy file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::addresses::{Endpoint, Registry};
use crate::catalog::Signature;
use crate::config::{ModelId, Price};
use crate::domain::Globs;
use crate::error::{Error, Result};
use crate::files;

const FORMAT: i64 = 1;

/// A list that is left out allows everything, and an empty one nothing.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Rules {
    #[serde(rename = "format")]
    _format: i64,

    pub endpoints: Option<Vec<Endpoint>>,
    /// `PROVIDER/NAME`, where `*` stands for any text.
    pub models: Option<Vec<String>>,
    #[serde(default)]
    pub require_model: bool,
    pub allow_commands: Option<bool>,
    #[serde(default)]
    pub never_send: Globs,

    /// Lines of an `allowed_signers` file, inline so that the digest covers them.
    pub signers: Option<Vec<String>>,
    pub registries: Option<Vec<Registry>>,
    #[serde(default)]
    pub required_lenses: BTreeMap<String, Required>,

    pub max_cost: Option<f64>,
    #[serde(default)]
    pub prices: BTreeMap<ModelId, Price>,
    pub max_tokens: Option<u64>,
    pub max_concurrency: Option<u64>,
    pub max_timeout: Option<u64>,
    pub max_lens_memory_mib: Option<usize>,
    pub max_lens_fuel: Option<u64>,

    #[serde(default = "allowed")]
    pub allow_dismissals: bool,
    #[serde(default = "allowed")]
    pub allow_pruning: bool,
    pub audit_log: Option<PathBuf>,
}

fn allowed() -> bool {
    true
}

/// What a required lens must at least be.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Required {
    pub veto: bool,
    pub min_weight: Option<f64>,
}

impl Rules {
    pub fn parse(path: &Path, text: &str) -> Result<Rules> {
        let origin = path.display().to_string();
        let rules: Rules = files::parse_versioned_toml(&origin, text, FORMAT)?;
        if rules.audit_log.as_ref().is_some_and(|log| !log.is_absolute()) {
            return Err(Error::input(format!("{origin}: `audit-log` must be an absolute path")));
        }
        Ok(rules)
    }

    pub fn trusts(&self, signature: Option<&Signature>) -> bool {
        let Some(lines) = &self.signers else { return true };
        let key = signature.map(|signature| ssh_key::PublicKey::from(signature.key().clone()));
        let key = key.and_then(|key| key.to_openssh().ok());
        key.is_some_and(|key| lines.iter().any(|line| line.contains(key.trim())))
    }
}
