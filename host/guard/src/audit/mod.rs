//! The hash-chained record of what ran, what left the machine and who decided.

mod chain;
mod check;
mod event;
mod file;
mod log;
mod segments;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use prism_core::{Error, Result, locked, patterns};
use prism_storage::variable;

use self::chain::{Entry, Run};
pub use self::event::{Contents, Event, Identity, Purpose, TokenAction, Trust, Way};
pub use self::log::Log;
use crate::policy::Policy;

patterns! {
    ADDRESS = r"(https?://)(?:[^/\s]*@)?([^/?#\s]+)\S*";
}

/// The log, as one run writes to it.
#[derive(Debug)]
pub struct Audit {
    log: Log,
    run: Run,
    /// Why a record was lost, where no policy made that an error.
    lapse: OnceLock<Error>,
    /// A refusal is recorded where it happens and again where it ends a command, but written once.
    refusals: Mutex<HashSet<String>>,
}

impl Audit {
    /// Touches no file.
    pub(crate) fn new(log: Log, policy: &Policy) -> Audit {
        let first_set = |names: &[&str]| names.iter().find_map(|name| variable(name));
        #[cfg(unix)]
        let uid = Some(rustix::process::getuid().as_raw());
        #[cfg(not(unix))]
        let uid = None;
        let run = Run {
            run: run_id(),
            user: first_set(&["USER", "USERNAME", "LOGNAME"]),
            uid,
            actor: first_set(&["GITHUB_ACTOR", "GITLAB_USER_LOGIN"]),
            client: None,
            identity: None,
            policy: policy.digest().cloned(),
        };
        Audit::of(log, run)
    }

    fn of(log: Log, run: Run) -> Audit {
        Audit { log, run, lapse: OnceLock::new(), refusals: Mutex::default() }
    }

    /// The same log, for one more run of a long-lived process.
    pub fn for_client(&self, client: &str) -> Audit {
        self.for_caller(Some(client), None)
    }

    /// [`Audit::for_client`], with as much as a server knows of who called it.
    pub fn for_caller(&self, client: Option<&str>, identity: Option<&Identity>) -> Audit {
        let (client, identity) = (client.map(str::to_owned), identity.cloned());
        let run = Run { run: run_id(), client, identity, ..self.run.clone() };
        Audit::of(self.log.clone(), run)
    }

    pub fn log(&self) -> &Log {
        &self.log
    }

    /// Call it before the action. Under a policy, and with a log in a bucket, an action that
    /// cannot be recorded must not happen.
    pub fn record(&self, event: Event) -> Result<()> {
        let path = match &self.log {
            Log::File(path) => path,
            Log::Bucket(segments) => {
                return segments.append(&self.run, Entry::new(&self.run, &event));
            }
        };
        let Err(cause) = file::append(path, &self.run, &event) else { return Ok(()) };
        let error = Error::file("write the audit log", path, cause);
        if self.run.policy.is_some() {
            return Err(error.help("under a policy, prism does nothing that it cannot record"));
        }
        self.lapse.get_or_init(|| error);
        Ok(())
    }

    /// Records `error` if it is a refusal by policy. What was refused stays so, recorded or not.
    pub fn refused(&self, error: &Error) {
        let mut seen = locked(&self.refusals);
        if error.is_refusal() && seen.insert(error.message.clone()) {
            // The address of a lens can be one that is signed, and so a secret.
            let message = &ADDRESS.replace_all(&error.message, "$1$2");
            let _ = self.record(Event::Refusal { message });
        }
    }

    /// Moves the records of the log at `path` to the file that it returns.
    pub fn rotate(&self, path: &Path) -> Result<PathBuf> {
        file::rotate(path, &self.run).map_err(|cause| Error::file("rotate", path, cause))
    }

    /// Why this run's records are incomplete, if they are.
    pub fn lapse(&self) -> Option<&Error> {
        self.lapse.get()
    }
}

fn run_id() -> String {
    let random = ring::rand::generate::<[u8; 8]>(&ring::rand::SystemRandom::new());
    format!("{:016x}", u64::from_le_bytes(random.expect("the system has randomness").expose()))
}
