//! Records the requests that were refused, in the audit log and the server's own.
//!
//! Anyone can have a request refused. So the records are written on a thread of their own, and
//! only so many in a period; the rest are counted, and written as sums when the period ends.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use prism_core::locked;
use prism_guard::audit::{Audit, Event};
use serde_json::json;
use tokio::sync::oneshot;

use super::log::{Entry, Log};
use super::problem::{Background, Code};

const PERIOD: Duration = Duration::from_mins(5);
/// How many different refusals a period records in full: of each client, and of all strangers.
const IN_FULL: usize = 30;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Refusal {
    pub error: Code,
    pub background: Background,
    /// A sum over many has none.
    pub source: Option<Source>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Source {
    pub route: &'static str,
    pub peer: IpAddr,
    /// What the peer says, which is worth something only if the peer is a proxy.
    pub forwarded_for: Option<IpAddr>,
}

#[derive(Default)]
struct Tally {
    /// How many of each are yet to be written.
    unwritten: BTreeMap<Refusal, u64>,
    in_full: BTreeMap<Option<String>, usize>,
}

impl Tally {
    /// Returns it if it is to be written now.
    fn count(&mut self, refusal: Refusal) -> Option<Refusal> {
        if let Some(repeats) = self.unwritten.get_mut(&refusal) {
            *repeats += 1;
            return None;
        }
        // A stranger can give a client's name, but must not use up its part.
        let client = refusal.background.client.clone();
        let proven = client.clone().filter(|_| refusal.error != Code::Unauthorized);
        let in_full = self.in_full.entry(proven).or_default();
        if *in_full < IN_FULL {
            *in_full += 1;
            self.unwritten.insert(refusal.clone(), 0);
            return Some(refusal);
        }
        let background =
            Background { cause: refusal.background.cause, client, ..Background::default() };
        *self.unwritten.entry(Refusal { background, source: None, ..refusal }).or_default() += 1;
        None
    }
}

enum Task {
    Write(Box<Refusal>),
    Sum(oneshot::Sender<()>),
}

pub(super) struct Refusals {
    tally: Arc<Mutex<Tally>>,
    tasks: Sender<Task>,
}

impl Refusals {
    pub fn start(audit: Arc<Audit>, log: Log) -> Refusals {
        let (tally, (tasks, waiting)) = (Arc::new(Mutex::new(Tally::default())), mpsc::channel());
        let refusals = Refusals { tally: tally.clone(), tasks };
        std::thread::spawn(move || {
            let mut began = Instant::now();
            loop {
                let done = match waiting.recv_timeout(PERIOD.saturating_sub(began.elapsed())) {
                    Ok(Task::Write(refusal)) => {
                        refusal.write(1, &audit, log);
                        continue;
                    }
                    Ok(Task::Sum(done)) => Some(done),
                    Err(RecvTimeoutError::Timeout) => None,
                    Err(RecvTimeoutError::Disconnected) => return,
                };
                let ended = std::mem::take(&mut *locked(&tally));
                began = Instant::now();
                for (refusal, count) in ended.unwritten.into_iter().filter(|(_, it)| *it > 0) {
                    refusal.write(count, &audit, log);
                }
                let _ = done.map(|done| done.send(()));
            }
        });
        refusals
    }

    pub fn note(&self, refusal: Refusal) {
        let first = locked(&self.tally).count(refusal);
        let _ = first.map(|refusal| self.tasks.send(Task::Write(refusal.into())));
    }

    /// Ends the period, and waits until all of it is written.
    pub async fn flush(&self) {
        let (done, written) = oneshot::channel();
        let _ = self.tasks.send(Task::Sum(done));
        let _ = written.await;
    }
}

impl Refusal {
    fn write(&self, count: u64, audit: &Audit, log: Log) {
        let Background { cause, client, identity, fault } = &self.background;
        let (status, error) = (self.error.status().as_u16(), self.error.as_str());
        let (cause, source) = (cause.map_or(error, |cause| cause.as_str()), self.source.as_ref());
        let (route, peer) = (source.map(|it| it.route), source.map(|it| it.peer));
        let forwarded_for = source.and_then(|it| it.forwarded_for);

        let audit = audit.for_caller(client.as_deref(), identity.as_ref());
        let event =
            Event::RefusedRequest { status, error, cause, route, peer, forwarded_for, count };
        if let Some(lapse) = audit.record(event).err().as_ref().or(audit.lapse()) {
            log(Entry::error("audit-lapse", lapse));
        }

        let requests = prism_core::count(count as usize, "request");
        let parts = [
            Some(format!("refused {requests} with {status} ({cause})")),
            peer.map(|peer| format!(" from {peer}")),
            client.as_ref().map(|client| format!(" as {client}")),
            identity.as_ref().map(|job| format!(" for {}", job.subject)),
            fault.as_ref().map(|fault| format!(": {fault}")),
        ];
        let message: String = parts.into_iter().flatten().collect();
        log(Entry::warning("refused-request", message).with(json!({
            "status": status, "error": error, "cause": cause, "route": route, "peer": peer,
            "forwarded_for": forwarded_for, "count": count, "client": client, "identity": identity,
        })));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(error: Code, peer: u32) -> Refusal {
        let peer = IpAddr::V4(peer.into());
        let background = Background { client: Some("ci".into()), ..Background::default() };
        Refusal {
            error,
            background,
            source: Some(Source { route: "other", peer, forwarded_for: None }),
        }
    }

    #[test]
    fn a_flood_from_many_addresses_is_counted_whole_and_hides_no_client_s_refusal() {
        let mut tally = Tally::default();
        let flood = (0..10_000).map(|n| refusal(Code::Unauthorized, n / 2));
        assert_eq!(flood.filter_map(|refusal| tally.count(refusal)).count(), IN_FULL);
        assert_eq!(tally.unwritten.len(), IN_FULL + 1);
        assert_eq!(tally.unwritten.values().sum::<u64>(), 10_000 - IN_FULL as u64);
        assert!(tally.count(refusal(Code::TooLarge, 1)).is_some());
    }
}
