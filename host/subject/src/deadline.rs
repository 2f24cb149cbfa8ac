//! Time limits that leave out the building of the index. That is done once, for whoever asks
//! first, and in a large repository it can take longer than any of them is allowed.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use prism_core::locked;

#[derive(Clone)]
pub struct Deadline {
    at: Instant,
    indexing: Arc<Stopwatch>,
    indexed_before: Duration,
}

impl Deadline {
    /// For work that asks no index. [`crate::View::deadline`] gives one for the rest.
    pub fn after(time: Duration) -> Deadline {
        Deadline::besides(time, Arc::default())
    }

    pub(crate) fn besides(time: Duration, indexing: Arc<Stopwatch>) -> Deadline {
        Deadline { at: Instant::now() + time, indexed_before: indexing.total(), indexing }
    }

    pub fn has_passed(&self) -> bool {
        self.has_passed_at(Instant::now())
    }

    fn has_passed_at(&self, now: Instant) -> bool {
        now >= self.at && now + self.indexed_before >= self.at + self.indexing.total()
    }
}

/// Adds up the time in which any thread does a kind of work.
#[derive(Default)]
pub(crate) struct Stopwatch(Mutex<Laps>);

#[derive(Default)]
struct Laps {
    finished: Duration,
    since: Option<Instant>,
    workers: usize,
}

impl Stopwatch {
    fn laps(&self) -> MutexGuard<'_, Laps> {
        locked(&self.0)
    }

    pub fn time<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut laps = self.laps();
        laps.since.get_or_insert_with(Instant::now);
        laps.workers += 1;
        drop(laps);
        let done = work();
        let mut laps = self.laps();
        laps.workers -= 1;
        if laps.workers == 0 {
            let lap = laps.since.take().map(|since| since.elapsed());
            laps.finished += lap.unwrap_or_default();
        }
        done
    }

    pub fn total(&self) -> Duration {
        let laps = self.laps();
        laps.finished + laps.since.map(|since| since.elapsed()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deadline_moves_by_the_indexing_since_it_was_set() {
        let (indexing, hour) = (Arc::<Stopwatch>::default(), Duration::from_secs(3_600));
        indexing.laps().finished = 5 * hour;
        let deadline = Deadline::besides(hour, indexing.clone());
        let passed = || [0, 1, 2].map(|hours| deadline.has_passed_at(deadline.at + hours * hour));
        assert_eq!(passed(), [true; 3]);
        indexing.laps().finished += 2 * hour;
        assert_eq!(passed(), [false, false, true]);
    }

    #[test]
    fn the_watch_runs_until_the_last_worker_is_done() {
        let watch = Stopwatch::default();
        watch.time(|| {
            watch.time(|| ());
            assert!(watch.laps().since.is_some());
        });
        assert!(watch.laps().since.is_none());
    }
}
