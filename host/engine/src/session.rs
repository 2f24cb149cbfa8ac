//! What all passes of one run share: settings, lenses, the sandbox and the models.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use prism_catalog::{Catalog, Lens};
use prism_core::{Digest, Error, Result, Usage, locked};
use prism_guard::audit::{Audit, Purpose};
use prism_guard::net::Egress;
use prism_guard::{Environment, Policy};
use prism_model::{Exchange, Gateway};
use prism_sandbox::{Fault, Loaded, Outcome, Sandbox};
use prism_storage::progress::Progress;
use tokio::sync::Semaphore;

use crate::settings::Config;

/// Time for compiling, and for a host call that the sandbox cannot interrupt.
const GRACE: Duration = Duration::from_secs(150);

/// A lens, once its first call has compiled it.
type Compiled = OnceLock<Result<Loaded, Fault>>;

/// Puts a question to the user, and says whether they agree.
pub type Confirm = fn(&str) -> bool;

/// How a session reaches models.
#[derive(Default)]
pub struct ModelOptions {
    pub progress: Arc<Progress>,
    pub exchange: Option<Exchange>,
    /// The answer cache's folder.
    pub answers: Option<PathBuf>,
    /// Nothing will be sent, so no key is needed.
    pub dry_run: bool,
    pub confirm: Option<Confirm>,
}

impl ModelOptions {
    /// What the policy says to the way in which a review would get its answers.
    pub fn admit(&self, policy: &Policy, config: &Config) -> Result<()> {
        match self.exchange {
            Some(_) => policy.admit_exchange(),
            None => policy.admit_no_model(!config.has_model()),
        }
    }
}

pub struct Session {
    pub config: Config,
    pub catalog: Catalog,
    /// `None` where no model is named.
    pub gateway: Option<Gateway>,
    /// For the sources that a document cites.
    pub egress: Egress,
    pub policy: Arc<Policy>,
    pub audit: Arc<Audit>,
    pub progress: Arc<Progress>,
    /// `None` where there is nobody to ask.
    pub(crate) confirm: Option<Confirm>,
    sandbox: Arc<Sandbox>,
    loaded: Arc<Mutex<HashMap<Digest, Arc<Compiled>>>>,
    cores: Semaphore,
}

impl Session {
    pub fn new(
        env: &Environment,
        mut config: Config,
        catalog: Catalog,
        model_options: ModelOptions,
    ) -> Result<Session> {
        config.check_lenses(&catalog)?;
        if model_options.exchange.is_some() && !config.has_model() {
            config.model = Some(Exchange::default_model());
        }
        let has_model = config.has_model();
        if config.require_model && !has_model {
            return Err(Error::input("a model is required, and none is named")
                .help("pass --model PROVIDER/NAME or set PRISM_MODEL"));
        }
        let [to_models, egress] = [Purpose::Model, Purpose::Source]
            .map(|purpose| Egress::new(env, config.ca_file.clone(), purpose));
        let ModelOptions { progress, exchange, answers, dry_run, confirm } = model_options;
        let settings = config.model_settings();
        let answers = answers.map(|it| env.store(&it).map(|store| (store, it))).transpose()?;
        let connect = || Gateway::new(&settings, to_models, &progress, exchange, answers, !dry_run);
        let gateway = has_model.then(connect).transpose()?;
        let cores = Semaphore::new(std::thread::available_parallelism().map_or(2, usize::from));
        Ok(Session {
            config,
            catalog,
            gateway,
            egress,
            policy: env.policy.clone(),
            audit: env.audit.clone(),
            progress,
            confirm,
            sandbox: Arc::new(Sandbox::new(&env.home)?),
            loaded: Arc::default(),
            cores,
        })
    }

    /// What its models have used so far.
    pub(crate) fn usage(&self) -> Usage {
        self.gateway.as_ref().map(Gateway::usage).unwrap_or_default()
    }

    /// Runs lenses in the sandbox of `other`, so that each is compiled once for both.
    pub fn share_lenses(&mut self, other: &Session) {
        (self.sandbox, self.loaded) = (other.sandbox.clone(), other.loaded.clone());
    }

    /// Makes one call of a lens on a thread of its own, compiling the lens first if need be.
    pub(crate) async fn call<T: Default + Send + 'static>(
        &self,
        lens: &Arc<Lens>,
        deadline: Duration,
        call: impl FnOnce(&Loaded) -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        let slot = {
            let mut loaded = locked(&self.loaded);
            loaded.entry(lens.digest.clone()).or_default().clone()
        };
        let (lens, sandbox) = (lens.clone(), self.sandbox.clone());
        let _core = self.cores.acquire().await;
        let task = tokio::task::spawn_blocking(move || {
            slot.get_or_init(|| lens.load(&sandbox)).as_ref().map(call).map_err(Clone::clone)
        });
        let fault = match tokio::time::timeout(deadline + GRACE, task).await {
            Ok(Ok(Ok(outcome))) => return outcome,
            Ok(Ok(Err(fault))) => fault,
            Ok(Err(_)) => Fault::Stopped("prism failed while running it".into()),
            Err(_) => Fault::TimedOut,
        };
        Outcome { fault: Some(fault), ..Outcome::default() }
    }
}
