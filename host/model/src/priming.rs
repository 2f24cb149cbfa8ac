//! Lets one request write a shared prefix to the provider's cache before the others are sent.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use prism_core::{Digest, ModelId, locked};
use tokio::sync::{OwnedMutexGuard, watch};

use crate::request::Request;

/// About 1,024 tokens: providers cache no shorter prefix.
const MIN_CACHED_BYTES: usize = 3_000;
/// Some models send nothing until they have finished thinking, long after reading the prefix.
const MAX_HOLD: Duration = Duration::from_secs(20);

/// For each prefix, whether a request has gone ahead with it.
#[derive(Default)]
pub(crate) struct Priming(Mutex<HashMap<Digest, Arc<tokio::sync::Mutex<bool>>>>);

/// Holds back the other requests with a prefix. However the first one ends, they then go together:
/// one at a time, they would only meet the same fault in turn.
pub(crate) struct Hold(OwnedMutexGuard<bool>);

impl Priming {
    /// The first request with a prefix gets a hold; the others wait here until it is given up.
    pub async fn enter(&self, model: &ModelId, request: &Request) -> Option<Hold> {
        if request.shared_bytes() < MIN_CACHED_BYTES {
            return None;
        }
        let prefix =
            Digest::of_parts([model.to_string().as_str(), request.system, request.shared.first()?]);
        let gate = locked(&self.0).entry(prefix).or_default().clone();
        let mut entered = gate.lock_owned().await;
        (!std::mem::replace(&mut *entered, true)).then_some(Hold(entered))
    }
}

impl Hold {
    /// For when the request is sent. Sending on the result or dropping it gives up the hold, as
    /// does a long silence.
    pub fn until_released(self) -> watch::Sender<()> {
        let (release, mut released) = watch::channel(());
        tokio::spawn(async move {
            let _ = tokio::time::timeout(MAX_HOLD, released.changed()).await;
            drop(self.0);
        });
        release
    }
}
