//! Keeps fetched credentials in memory, and decides when to fetch them again.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use prism_core::{Result, locked};

use super::shown::Shown;

/// How long before its end a credential is renewed. EC2 offers the next one from then on.
const HEADSTART: Duration = Duration::from_secs(300);

/// Its times are the wall clock's, which goes on while a laptop sleeps.
#[derive(Clone)]
pub(super) struct Lease<T> {
    pub value: T,
    renew_at: SystemTime,
    ends_at: SystemTime,
    is_retired: Arc<AtomicBool>,
}

impl<T> Lease<T> {
    /// For a credential whose end is unknown.
    pub fn lasting(value: T, lifetime: Duration) -> Lease<T> {
        let ends_at = SystemTime::now() + lifetime;
        Lease { value, renew_at: ends_at, ends_at, is_retired: Arc::default() }
    }

    pub fn until(value: T, ends_at: SystemTime) -> Lease<T> {
        let left = ends_at.duration_since(SystemTime::now()).unwrap_or_default();
        let renew_at = ends_at - HEADSTART.min(left / 2);
        Lease { value, renew_at, ends_at, is_retired: Arc::default() }
    }

    pub fn shown(&self, secrets: Vec<String>) -> Shown {
        Shown { secrets, is_retired: Some(self.is_retired.clone()) }
    }

    fn holds_before(&self, time: SystemTime) -> bool {
        SystemTime::now() < time && !self.is_retired.load(Ordering::Relaxed)
    }
}

/// When the latest fetch ended, and how.
type Latest<T> = tokio::sync::Mutex<Option<(Instant, Result<Lease<T>>)>>;

/// By where they come from. Kept for the whole process, so that a server's reviews share them.
pub(super) struct Leases<K, T>(Mutex<BTreeMap<K, Arc<Latest<T>>>>);

impl<K: Ord, T: Clone> Leases<K, T> {
    pub const fn new() -> Leases<K, T> {
        Leases(Mutex::new(BTreeMap::new()))
    }

    /// Awaits `fetch` only if no lease holds. All who wait for one fetch share its outcome.
    pub async fn get(
        &self,
        source: K,
        fetch: impl Future<Output = Result<Lease<T>>>,
    ) -> Result<Lease<T>> {
        let asked_at = Instant::now();
        let latest = locked(&self.0).entry(source).or_default().clone();
        let mut latest = latest.lock().await;
        let old = match latest.clone() {
            Some((ended_at, outcome)) if ended_at > asked_at => return outcome,
            Some((_, Ok(lease))) if lease.holds_before(lease.renew_at) => return Ok(lease),
            old => old.and_then(|(_, outcome)| outcome.ok()),
        };
        let outcome = fetch.await.or_else(|error| match old {
            Some(old) if old.holds_before(old.ends_at) => Ok(Lease::until(old.value, old.ends_at)),
            _ => Err(error),
        });
        *latest = Some((Instant::now(), outcome.clone()));
        outcome
    }
}

#[cfg(test)]
mod tests {
    use prism_core::Error;

    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    /// What a request gets, if a fetch would come to `fetched`.
    async fn check(leases: &Leases<(), u8>, fetched: Option<Lease<u8>>) -> Option<u8> {
        let fetch = async {
            tokio::time::sleep(Duration::from_millis(1)).await;
            fetched.ok_or_else(|| Error::input("no"))
        };
        leases.get((), fetch).await.ok().map(|lease| lease.value)
    }

    #[tokio::test]
    async fn those_who_wait_share_a_failure_and_the_next_one_tries_again() {
        let (leases, good) = (Leases::new(), |value| Some(Lease::lasting(value, HOUR)));
        assert_eq!(tokio::join!(check(&leases, None), check(&leases, good(1))), (None, None));
        assert_eq!(check(&leases, good(2)).await, Some(2));
        assert_eq!(check(&leases, good(3)).await, Some(2));
    }

    #[tokio::test]
    async fn a_credential_outlasts_a_failed_renewal_unless_it_was_rejected() {
        let leases = Leases::new();
        let due = Lease { renew_at: SystemTime::UNIX_EPOCH, ..Lease::lasting(1, HOUR) };
        check(&leases, Some(due)).await;
        assert_eq!(check(&leases, None).await, Some(1));
        let lease = leases.get((), std::future::pending()).await.unwrap();
        assert_eq!(lease.ends_at.duration_since(lease.renew_at).unwrap(), HEADSTART);
        assert!(lease.shown(Vec::new()).retire());
        assert_eq!(check(&leases, None).await, None);
    }
}
