//! What a run is doing, as events in its own folder of the user's state directory.

mod runs;

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use prism_core::{Topic, locked};
use serde::{Deserialize, Serialize};

pub use self::runs::Run;
use crate::home::Home;

const EVENTS: &str = "progress.jsonl";
const HEARTBEAT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    RunStart {
        title: String,
    },
    RunEnd {
        outcome: String,
    },
    /// A leg is one reviewer's, or other role's, conversation with a model.
    LegStart {
        leg: String,
        model: String,
    },
    LegEnd {
        leg: String,
        outcome: String,
    },
    Heartbeat {
        legs: Vec<LegStatus>,
    },
    /// What became of the findings of one leg of `prism converge`.
    Reconcile {
        round: u32,
        leg: String,
        fixed: usize,
        rejected: usize,
        escalated: usize,
    },
    /// A round of fixes or of `prism converge`, or a cycle of Citadel.
    RoundEnd {
        round: u32,
        outcome: String,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LegStatus {
    pub leg: String,
    pub model: String,
    pub elapsed_seconds: u64,
    /// Since the model last sent anything.
    pub idle_seconds: u64,
}

/// One line of a run's files.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stamped<T> {
    pub at: Timestamp,
    #[serde(flatten)]
    pub what: T,
}

/// One step of a leg.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    pub leg: String,
    pub step: String,
}

pub type Observer = Box<dyn Fn(&Event) + Send + Sync>;

struct Active {
    model: String,
    started: Instant,
    heard: Instant,
}

/// Nothing that goes wrong here stops a run.
#[derive(Default)]
pub struct Progress {
    folder: Option<PathBuf>,
    observer: Option<Observer>,
    active: Mutex<BTreeMap<String, Active>>,
}

impl Progress {
    pub fn start(home: &Home, title: &str, observer: Option<Observer>) -> Arc<Progress> {
        let name =
            format!("{}-{}", Timestamp::now().strftime("%Y%m%d-%H%M%S-%3f"), std::process::id());
        let folder = runs::folder(home).join(name);
        let _ = fs::create_dir_all(&folder);
        runs::forget_old(home);
        let progress =
            Arc::new(Progress { folder: Some(folder), observer, active: Mutex::default() });
        progress.emit(Event::RunStart { title: title.to_owned() });
        let weak = Arc::downgrade(&progress);
        std::thread::spawn(move || send_heartbeats(&weak));
        progress
    }

    pub fn emit(&self, event: Event) {
        match &event {
            Event::LegStart { leg, model } => {
                let (model, now) = (model.clone(), Instant::now());
                self.active().insert(leg.clone(), Active { model, started: now, heard: now });
            }
            Event::LegEnd { leg, .. } => self.active().retain(|active, _| active != leg),
            _ => {}
        }
        self.observer.iter().for_each(|observe| observe(&event));
        self.append(EVENTS, event);
    }

    /// Notes that a leg's model has just sent something.
    pub fn heard(&self, leg: &str) {
        self.active().get_mut(leg).into_iter().for_each(|active| active.heard = Instant::now());
    }

    /// Adds a step to a leg's trace. Steps name files and counts, never their text.
    pub fn trace(&self, leg: &str, step: String) {
        let file = format!("trace-{}.jsonl", Topic::new(leg));
        self.append(&file, Step { leg: leg.to_owned(), step });
    }

    fn active(&self) -> MutexGuard<'_, BTreeMap<String, Active>> {
        locked(&self.active)
    }

    fn append(&self, file: &str, what: impl Serialize) {
        let Some(folder) = &self.folder else { return };
        let stamped = Stamped { at: Timestamp::now(), what };
        let line = serde_json::to_string(&stamped).unwrap_or_default() + "\n";
        let file = OpenOptions::new().create(true).append(true).open(folder.join(file));
        let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
    }
}

fn send_heartbeats(progress: &Weak<Progress>) {
    loop {
        std::thread::sleep(HEARTBEAT);
        let Some(progress) = progress.upgrade() else { return };
        let status = |(leg, active): (&String, &Active)| LegStatus {
            leg: leg.clone(),
            model: active.model.clone(),
            elapsed_seconds: active.started.elapsed().as_secs(),
            idle_seconds: active.heard.elapsed().as_secs(),
        };
        let legs = progress.active().iter().map(status).collect();
        progress.emit(Event::Heartbeat { legs });
    }
}
