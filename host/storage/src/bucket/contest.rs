//! Writers that meet at one file.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::time::{Duration, Instant};

use prism_core::{Error, Result};

/// How long a writer goes on while others keep coming between.
pub const MAX_CONTEST: Duration = Duration::from_secs(60);

/// One writer's attempts at a file that others write too.
pub(super) struct Contest<'a> {
    file: &'a Path,
    started: Instant,
    attempted: Instant,
}

impl Contest<'_> {
    pub fn start(file: &Path) -> Contest<'_> {
        Contest { file, started: Instant::now(), attempted: Instant::now() }
    }

    pub fn lose(&mut self) -> Result<()> {
        if self.started.elapsed() > MAX_CONTEST {
            let file = self.file.display();
            return Err(Error::aborted(format!("cannot write {file}: others keep changing it")));
        }
        give_way(self.attempted.elapsed());
        self.attempted = Instant::now();
        Ok(())
    }
}

/// Pauses for a random part of what a write `took`, so that writers fall out of step.
pub fn give_way(took: Duration) {
    let share = RandomState::new().hash_one(()) as f64 / u64::MAX as f64;
    std::thread::sleep(took.min(Duration::from_millis(500)).mul_f64(share));
}
