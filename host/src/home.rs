//! Where the user's configuration, cache and state live, the policy over them, and the audit log.

use std::path::PathBuf;
use std::sync::Arc;

use etcetera::BaseStrategy;

use crate::audit::Audit;
use crate::error::{Error, Result};
use crate::policy::Policy;

#[derive(Debug, Clone)]
pub struct Home {
    pub config: PathBuf,
    /// Safe to delete.
    pub cache: PathBuf,
    pub state: PathBuf,
    pub policy: Arc<Policy>,
    pub audit: Arc<Audit>,
}

impl Home {
    /// The platform's usual folders, or three folders under `PRISM_HOME`.
    pub fn locate(policy: Policy) -> Result<Home> {
        let (config, cache, state) = match variable("PRISM_HOME") {
            Some(root) => {
                let root = std::path::absolute(&root).unwrap_or_else(|_| root.into());
                (root.clone(), root.join("cache"), root.join("state"))
            }
            None => {
                let base = etcetera::choose_base_strategy().map_err(|cause| {
                    Error::input(cause).help("set PRISM_HOME to a folder that prism may write to")
                })?;
                let state = base.state_dir().unwrap_or_else(|| base.data_dir());
                (
                    base.config_dir().join("prism"),
                    base.cache_dir().join("prism"),
                    state.join("prism"),
                )
            }
        };
        let audit = Arc::new(Audit::new(&state, &policy));
        Ok(Home { config, cache, state, policy: Arc::new(policy), audit })
    }

    /// For one run of a long-lived process: its records get a run id of their own, and name `client`.
    pub fn for_client(&self, client: &str) -> Home {
        Home { audit: Arc::new(self.audit.for_client(client)), ..self.clone() }
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }
}

/// An environment variable; an empty one counts as unset, as CI systems pass missing secrets.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
