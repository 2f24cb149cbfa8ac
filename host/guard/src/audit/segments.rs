//! A log in a bucket, where nothing can be appended to. Each write is a new file, a segment, that
//! is named by the number of its first record. Only one writer can create it, so all writers
//! share one chain.

use std::io::Cursor;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use prism_core::{Error, Result, locked};
use prism_storage::bucket::{self, Bucket, MAX_CONTEST};

use super::chain::{Entry, Run, Tail};

/// After this, or so many lost races, the end is looked up rather than followed.
const TAIL_KEPT: Duration = Duration::from_secs(30);
const STEPS_FOLLOWED: u32 = 3;

#[derive(Debug)]
pub struct Segments {
    bucket: Arc<Bucket>,
    pub(super) folder: PathBuf,
    queue: Mutex<Queue>,
    written: Condvar,
}

/// The threads of a process write together: one takes all the entries that wait.
#[derive(Debug, Default)]
struct Queue {
    entries: Vec<Entry>,
    /// What became of `entries`.
    outcome: Arc<OnceLock<Result<()>>>,
    is_writing: bool,
    tail: Option<(Tail, Instant)>,
}

/// No folder has more than a thousand entries, so the end is found in three listings.
fn name_of(seq: u64) -> String {
    format!("{:06}/{:03}/{:03}.jsonl", seq / 1_000_000, seq / 1_000 % 1_000, seq % 1_000)
}

fn is_numbered(name: &str) -> bool {
    name.trim_end_matches(".jsonl").parse::<u64>().is_ok()
}

impl Segments {
    pub(super) fn new(bucket: Arc<Bucket>, folder: &Path) -> Segments {
        let (queue, written) = Default::default();
        Segments { bucket, folder: folder.to_owned(), queue, written }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        locked(&self.queue)
    }

    /// Returns once the bucket has the record.
    pub(super) fn append(&self, run: &Run, entry: Entry) -> Result<()> {
        let mut queue = self.queue();
        queue.entries.push(entry);
        let outcome = queue.outcome.clone();
        let is_waiting = |queue: &mut Queue| queue.is_writing && outcome.get().is_none();
        queue = self.written.wait_while(queue, is_waiting).unwrap_or_else(PoisonError::into_inner);
        if let Some(outcome) = outcome.get() {
            return outcome.clone();
        }
        let (entries, tail) = (take(&mut queue.entries), queue.tail.take());
        (queue.outcome, queue.is_writing) = (Arc::default(), true);
        drop(queue);

        let tail = tail.filter(|(_, seen)| seen.elapsed() < TAIL_KEPT).map(|(tail, _)| tail);
        let written = self.write(run, &entries, tail);
        let result = outcome.get_or_init(|| written.as_ref().map(drop).map_err(Clone::clone));
        self.written.notify_all();
        // A process that wrote without a pause would always be ahead of the others.
        if let Ok((_, took)) = &written
            && !self.queue().entries.is_empty()
        {
            bucket::give_way(*took * 3);
        }
        let mut queue = self.queue();
        queue.is_writing = false;
        queue.tail = written.ok().map(|(tail, _)| (tail, Instant::now()));
        self.written.notify_all();
        result.clone()
    }

    /// Returns the new end, and how long the last write took.
    fn write(&self, run: &Run, entries: &[Entry], known: Option<Tail>) -> Result<(Tail, Duration)> {
        self.bucket.check_conditions(&self.folder)?;
        let (started, mut tail) = (Instant::now(), known.map_or_else(|| self.tail(), Ok)?);
        for lost in 1.. {
            let (file, attempted) = (self.folder.join(name_of(tail.next_seq())), Instant::now());
            let (text, end) = tail.extended(run, entries);
            tail = match self.bucket.create(&file, text.as_bytes())? {
                None => return Ok((end, attempted.elapsed())),
                Some(_) if started.elapsed() > MAX_CONTEST => break,
                Some(_) if lost % STEPS_FOLLOWED == 0 => self.catch_up(&file)?,
                Some(theirs) => tail_of(&file, &theirs)?,
            };
        }
        let folder = self.folder.display();
        Err(Error::aborted(format!("cannot write to {folder}: other writers keep coming first")))
    }

    /// The end, which most likely lies in the folder of the segment `passed`.
    fn catch_up(&self, passed: &Path) -> Result<Tail> {
        let near = self.last_in(passed.parent().unwrap_or(passed))?;
        self.tail_in(near.as_deref().unwrap_or(passed))
    }

    fn tail(&self) -> Result<Tail> {
        self.last_in(&self.folder)?.map_or_else(|| Ok(Tail::default()), |last| self.tail_in(&last))
    }

    fn tail_in(&self, segment: &Path) -> Result<Tail> {
        tail_of(segment, &self.bucket.read(segment, u64::MAX)?.unwrap_or_default())
    }

    fn last_in(&self, folder: &Path) -> Result<Option<PathBuf>> {
        let (files, folders) = self.bucket.list(folder)?;
        for name in folders.into_iter().rev().filter(|name| is_numbered(name)) {
            if let Some(last) = self.last_in(&folder.join(name))? {
                return Ok(Some(last));
            }
        }
        Ok(files.into_iter().rfind(|name| is_numbered(name)).map(|name| folder.join(name)))
    }

    /// Shows `each` the segments in their order, from the one that holds the record `first` or an
    /// earlier one.
    pub(super) fn read(
        &self,
        first: u64,
        each: &mut dyn FnMut(&Path, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let folders_in = |folder: &Path| -> Result<Vec<PathBuf>> {
            let names = self.bucket.list(folder)?.1.into_iter().filter(|name| is_numbered(name));
            Ok(names.map(|name| folder.join(name)).collect())
        };
        let mut folders = Vec::new();
        for millions in folders_in(&self.folder)? {
            folders.extend(folders_in(&millions)?);
        }
        let wanted = self.folder.join(name_of(first));
        let passed = folders.iter().filter(|it| Some(it.as_path()) < wanted.parent()).count();
        for folder in &folders[passed.saturating_sub(1)..] {
            let mut names = self.bucket.list(folder)?.0;
            names.retain(|name| is_numbered(name));
            let passed = names.iter().filter(|name| folder.join(name) <= wanted).count();
            let names = &names[passed.saturating_sub(1)..];
            for (name, bytes) in names.iter().zip(self.bucket.read_all(folder, names)?) {
                each(&folder.join(name), &bytes)?;
            }
        }
        Ok(())
    }
}

fn tail_of(segment: &Path, bytes: &[u8]) -> Result<Tail> {
    let tail = Tail::of(&mut Cursor::new(bytes)).ok().filter(|tail| tail.last.is_some());
    tail.ok_or_else(|| {
        Error::aborted(format!(
            "cannot continue the audit log: {} has no record",
            segment.display()
        ))
        .help("restore that file, or give the log another address")
    })
}
