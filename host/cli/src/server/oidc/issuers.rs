//! Fetches and remembers the keys of the issuers that the operator named.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jsonwebtoken::jwk::Jwk;
use prism_core::{Error, Result, locked, one_line};
use prism_engine::settings::Layers;
use prism_guard::audit::Purpose;
use prism_guard::net::{self, Egress};
use prism_guard::{Environment, address};
use prism_subject::RepoConfigFiles;
use reqwest::{Method, Request, Url};
use serde::Deserialize;
use serde_json::json;
use tokio::runtime::Handle;

use super::keys::Keys;
use super::rule::same_address;
use crate::server::log::{Entry, Log};

/// For the discovery document and the keys together.
const FETCH_TIME: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: usize = 256 << 10;
/// How long a withdrawn key goes on working.
pub(super) const FRESH_TIME: Duration = Duration::from_mins(5);
/// The same, while the issuer cannot be reached.
pub(super) const STALE_TIME: Duration = Duration::from_hours(1);
/// Anyone can make up a key's id, so a fetch that did not bring the key is not soon repeated.
pub(super) const PAUSE_AFTER_MISS: Duration = Duration::from_secs(30);
pub(super) const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(10);

pub struct Issuers {
    egress: Egress,
    known: Mutex<HashMap<String, Arc<Issuer>>>,
}

#[derive(Default)]
pub(super) struct Issuer {
    state: Mutex<State>,
    /// Held during a fetch, which those who have their key do not wait for.
    fetching: Mutex<()>,
}

#[derive(Default)]
struct State {
    keys: Keys,
    fetched: Option<Instant>,
    paused_until: Option<Instant>,
    /// Of the last fetch.
    fault: Option<Error>,
}

impl Issuers {
    pub fn new(env: &Environment) -> Result<Issuers> {
        let config = Layers::read(env, &RepoConfigFiles::default())?.config()?;
        let egress = Egress::new(env, config.ca_file, Purpose::Issuer);
        Ok(Issuers { egress, known: Mutex::default() })
    }

    /// The keys of `issuer` that fit `id`. Blocks its thread.
    pub(super) fn keys(&self, issuer: &str, id: Option<&str>, log: Log) -> Result<Vec<Jwk>> {
        let known = locked(&self.known).entry(issuer.to_owned()).or_default().clone();
        known.keys(id, Instant::now, || {
            Handle::current().block_on(self.fetch(issuer)).inspect_err(|error| {
                log(Entry::error("issuer-unavailable", error).with(json!({"issuer": issuer})));
            })
        })
    }

    /// The keys that `issuer` publishes now.
    pub async fn fetch(&self, issuer: &str) -> Result<Keys> {
        let keys = tokio::time::timeout(FETCH_TIME, self.discover(issuer)).await;
        let late = |_| Err(Error::aborted(format!("no answer in {} s", FETCH_TIME.as_secs())));
        keys.unwrap_or_else(late).map_err(|error| Error {
            message: format!("cannot get the keys of {issuer}: {error}"),
            ..error
        })
    }

    async fn discover(&self, issuer: &str) -> Result<Keys> {
        #[derive(Deserialize)]
        struct Discovery {
            issuer: String,
            jwks_uri: String,
        }
        let parse = |url: &str| Url::parse(url).map_err(|_| Error::input("it names no address"));
        let base = issuer.trim_end_matches('/');
        let start = parse(&format!("{base}/.well-known/openid-configuration"))?;
        let is_local = address::is_loopback(&start);
        let found: Discovery = serde_json::from_slice(&self.get(start, is_local).await?)
            .map_err(|_| Error::input("it has no OpenID discovery document"))?;
        if !same_address(&found.issuer, issuer) {
            return Err(Error::input(format!("it calls itself {}", one_line(&found.issuer, 200))));
        }
        let keys = self.get(parse(&found.jwks_uri)?, is_local).await?;
        Keys::parse(&keys).map_err(|_| Error::input("its `jwks_uri` has no JSON Web Key Set"))
    }

    /// Only an issuer on this machine may lead to this machine.
    async fn get(&self, url: Url, is_local: bool) -> Result<Vec<u8>> {
        let admit = |url: &Url| match (address::is_loopback(url), url.scheme()) {
            (true, _) if is_local => Ok(()),
            (false, "https") => Ok(()),
            _ => Err(Error::input(format!("{} is no remote HTTPS address", address::origin(url)))),
        };
        let response = self.egress.follow(Request::new(Method::GET, url), admit).await?;
        if !response.status().is_success() {
            let (place, status) = (address::origin(response.url()), response.status().as_u16());
            return Err(Error::aborted(format!("{place} answered {status}")));
        }
        net::body(response, MAX_ANSWER_BYTES).await
    }
}

impl Issuer {
    pub(super) fn keys(
        &self,
        id: Option<&str>,
        now: impl Fn() -> Instant,
        fetch: impl FnOnce() -> Result<Keys>,
    ) -> Result<Vec<Jwk>> {
        let wants_fetch = || locked(&self.state).wants_fetch(id, now());
        if wants_fetch() {
            let _turn = locked(&self.fetching);
            if wants_fetch() {
                let fetched = fetch();
                locked(&self.state).take(fetched, id, now());
            }
        }
        let state = locked(&self.state);
        let keys = state.keys_within(STALE_TIME, id, now());
        state.fault.clone().filter(|_| keys.is_empty()).map_or(Ok(keys), Err)
    }
}

impl State {
    fn keys_within(&self, age: Duration, id: Option<&str>, now: Instant) -> Vec<Jwk> {
        let is_young = self.fetched.is_some_and(|fetched| now < fetched + age);
        if is_young { self.keys.named(id) } else { Vec::new() }
    }

    fn wants_fetch(&self, id: Option<&str>, now: Instant) -> bool {
        self.keys_within(FRESH_TIME, id, now).is_empty()
            && self.paused_until.is_none_or(|until| now >= until)
    }

    fn take(&mut self, fetched: Result<Keys>, id: Option<&str>, now: Instant) {
        match fetched {
            Ok(keys) => {
                let paused_until = keys.named(id).is_empty().then(|| now + PAUSE_AFTER_MISS);
                *self = State { keys, fetched: Some(now), paused_until, fault: None };
            }
            Err(fault) => {
                (self.fault, self.paused_until) = (Some(fault), Some(now + PAUSE_AFTER_FAULT));
            }
        }
    }
}
