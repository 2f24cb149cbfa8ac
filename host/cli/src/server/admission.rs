//! Who gets a place, and when their turn comes. A request holds a place from before its body is
//! read until its review ends, so the places bound the server's memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use prism_core::locked;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Limits;
use super::problem::{Code, Problem};

/// When a client that found the queue full should come back.
const RETRY_SECONDS: u64 = 1;

pub(super) struct Admission {
    limits: Limits,
    places: Arc<Semaphore>,
    workers: Arc<Semaphore>,
    shares: Mutex<HashMap<String, Share>>,
}

/// The part of one token, or of one repository of a token for CI jobs. It is half of the places and
/// half of the workers, so that the others always find some.
struct Share {
    places: Arc<Semaphore>,
    workers: Arc<Semaphore>,
    /// How many requests it may make at once; it grows back at the rate.
    credit: f64,
    updated: Instant,
}

pub(super) struct Place {
    workers: [Arc<Semaphore>; 2],
    held: Vec<OwnedSemaphorePermit>,
}

fn permits(count: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(count))
}

impl Limits {
    fn places(&self) -> usize {
        self.workers + self.queue
    }
}

impl Admission {
    pub fn new(limits: Limits) -> Admission {
        let (places, workers) = (permits(limits.places()), permits(limits.workers));
        Admission { limits, places, workers, shares: Mutex::default() }
    }

    pub fn enter(&self, tenant: &str) -> Result<Place, Problem> {
        let mut shares = locked(&self.shares);
        let (now, rate) = (Instant::now(), f64::from(self.limits.rate));
        if !shares.contains_key(tenant) {
            // Repositories come and go, and a share that has rested is as good as a new one.
            shares.retain(|_, share| {
                now - share.updated < Duration::from_mins(1) || Arc::strong_count(&share.places) > 1
            });
        }
        let share = shares.entry(tenant.to_owned()).or_insert_with(|| Share {
            places: permits((self.limits.places() / 2).max(1)),
            workers: permits((self.limits.workers / 2).max(1)),
            credit: rate,
            updated: now,
        });
        let earned = now.duration_since(share.updated).as_secs_f64() * rate / 60.0;
        (share.credit, share.updated) = ((share.credit + earned).min(rate), now);
        if share.credit < 1.0 {
            let message = format!("this token may make {rate} requests a minute");
            let seconds = ((1.0 - share.credit) * 60.0 / rate).ceil() as u64;
            return Err(Problem::new(Code::RateLimited, message).retry_after(seconds));
        }
        let take = |places: &Arc<Semaphore>, message: &str| {
            let place = places.clone().try_acquire_owned();
            place.map_err(|_| Problem::new(Code::QueueFull, message).retry_after(RETRY_SECONDS))
        };
        let held = vec![
            take(&share.places, "this token's part of the queue is full")?,
            take(&self.places, "the queue is full")?,
        ];
        share.credit -= 1.0;
        Ok(Place { workers: [share.workers.clone(), self.workers.clone()], held })
    }

    pub fn running(&self) -> usize {
        self.limits.workers - self.workers.available_permits()
    }

    pub fn waiting(&self) -> usize {
        (self.limits.places() - self.places.available_permits()).saturating_sub(self.running())
    }

    /// Waits until no review is left, not even one whose client has gone.
    pub async fn drained(&self) {
        let _all = self.places.acquire_many(self.limits.places() as u32).await;
    }
}

impl Place {
    /// Waits behind the token's own requests first, so that they do not line up before others'.
    pub async fn wait_for_turn(&mut self) {
        for workers in &self.workers {
            self.held.extend(workers.clone().acquire_owned().await);
        }
    }
}
