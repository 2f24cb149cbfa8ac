//! What every command runs in: the user's folders, the policy over them, and the audit log.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use prism_core::{Result, locked};
use prism_storage::{Home, Store};

use crate::audit::{Audit, Event, Log};
use crate::buckets::Buckets;
use crate::policy::Policy;

#[derive(Debug, Clone)]
pub struct Environment {
    pub home: Home,
    pub policy: Arc<Policy>,
    pub audit: Arc<Audit>,
    buckets: Arc<Buckets>,
    /// The folders in buckets that this process has been let into.
    entered: Arc<Mutex<HashSet<PathBuf>>>,
}

impl Environment {
    /// `policies` tighten the system's.
    pub fn load(policies: &[PathBuf]) -> Result<Environment> {
        let (policy, home) = (Arc::new(Policy::load(policies)?), Home::locate()?);
        let buckets = Arc::new(Buckets::new(policy.clone()));
        let log = policy.audit_log().map_or_else(|| home.state.join("audit.jsonl"), Path::to_owned);
        let audit = Arc::new(Audit::new(Log::at(&buckets.store_of(&log)?, &log), &policy));
        Ok(Environment { home, policy, audit, buckets, entered: Arc::default() })
    }

    /// The store of a folder that the user has named. A bucket must let prism in, and its first
    /// use is recorded.
    pub fn store(&self, folder: &Path) -> Result<Store> {
        let store = self.buckets.store_of(folder)?;
        let entered = || locked(&self.entered);
        if let Some(bucket) = store.bucket()
            && !entered().iter().any(|known| folder.starts_with(known))
        {
            bucket.check_access(folder)?;
            self.audit.record(Event::Store { address: &folder.display().to_string() })?;
            entered().insert(folder.to_owned());
        }
        Ok(store)
    }

    /// An audit log, to read.
    pub fn log_at(&self, place: &Path) -> Result<Log> {
        Ok(Log::at(&self.buckets.store_of(place)?, place))
    }

    /// With the audit log at `place`, unless the policy names its own.
    pub fn logging_to(&self, place: &Path) -> Result<Environment> {
        if self.policy.audit_log().is_some() {
            return Ok(self.clone());
        }
        let audit = Arc::new(Audit::new(self.log_at(place)?, &self.policy));
        Ok(Environment { audit, ..self.clone() })
    }

    /// For one run of a long-lived process: its records get a run id of their own, and name `client`.
    pub fn for_client(&self, client: &str) -> Environment {
        Environment { audit: Arc::new(self.audit.for_client(client)), ..self.clone() }
    }
}
