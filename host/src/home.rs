//! Where the user's configuration, cache and state live, and the policy over them.

use std::path::PathBuf;
use std::sync::Arc;

use etcetera::BaseStrategy;

use crate::error::{Error, Result};
use crate::policy::Policy;

#[derive(Debug, Clone)]
pub struct Home {
    pub config: PathBuf,
    /// Safe to delete.
    pub cache: PathBuf,
    pub state: PathBuf,
    pub policy: Arc<Policy>,
}

impl Home {
    /// The platform's usual folders, or three folders under `PRISM_HOME`.
    pub fn locate(policy: Policy) -> Result<Home> {
        let policy = Arc::new(policy);
        if let Some(root) = variable("PRISM_HOME") {
            let root = std::path::absolute(&root).unwrap_or_else(|_| root.into());
            return Ok(Home {
                cache: root.join("cache"),
                state: root.join("state"),
                config: root,
                policy,
            });
        }
        let base = etcetera::choose_base_strategy().map_err(|cause| {
            Error::input(cause).help("set PRISM_HOME to a folder that prism may write to")
        })?;
        Ok(Home {
            config: base.config_dir().join("prism"),
            cache: base.cache_dir().join("prism"),
            state: base.state_dir().unwrap_or_else(|| base.data_dir()).join("prism"),
            policy,
        })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }
}

/// An environment variable; an empty one counts as unset, as CI systems pass missing secrets.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
