//! Lets one request write a shared prefix to the provider's cache before the others are sent.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OwnedMutexGuard, oneshot};

use super::{Request, estimate_tokens};
use crate::config::ModelId;
use crate::domain::Digest;

/// Providers cache no shorter prefix.
const SHORTEST_CACHED_PREFIX: u64 = 1_024;
/// Some models send nothing until they have finished thinking, long after reading the prefix.
const LONGEST_HOLD: Duration = Duration::from_secs(20);

/// For each prefix, whether a request has gone ahead with it.
#[derive(Default)]
pub(super) struct Priming(Mutex<HashMap<Digest, Arc<tokio::sync::Mutex<bool>>>>);

/// Holds back the other requests with a prefix. However the first one ends, they then go together:
/// one at a time, they would only meet the same fault in turn.
pub(super) struct Hold(OwnedMutexGuard<bool>);

impl Priming {
    /// The first request with a prefix gets a hold; the others wait here until it is given up.
    pub async fn enter(&self, model: &ModelId, request: &Request) -> Option<Hold> {
        if estimate_tokens(request.shared_bytes()) < SHORTEST_CACHED_PREFIX {
            return None;
        }
        let prefix =
            Digest::of_parts([model.to_string().as_str(), request.system, request.shared.first()?]);
        let gate = {
            let mut gates = self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            gates.entry(prefix).or_default().clone()
        };
        let mut entered = gate.lock_owned().await;
        (!std::mem::replace(&mut *entered, true)).then_some(Hold(entered))
    }
}

impl Hold {
    /// For when the request is sent. Dropping the result gives up the hold, as does a long silence.
    pub fn until_heard(self) -> oneshot::Sender<()> {
        let (release, released) = oneshot::channel();
        tokio::spawn(async move {
            let _ = tokio::time::timeout(LONGEST_HOLD, released).await;
            drop(self.0);
        });
        release
    }
}
