//! A bucket of object storage, used as a folder. It has no locks: writers that could collide
//! make conditional writes. Every call blocks its thread.

mod address;
mod contest;

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, mpsc};

use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use object_store::path::Path as Key;
use object_store::{Error as Fault, ObjectStore, ObjectStoreExt, PutMode, UpdateVersion};
use prism_core::{Error, Result, decode, locked, one_line};
use tokio::runtime::Runtime;

use self::address::key;
pub use self::address::{is_address, scheme_and_name};
use self::contest::Contest;
pub use self::contest::{MAX_CONTEST, give_way};
use crate::files;

const READS_AT_ONCE: usize = 16;
const PROBE: &str = ".prism-probe";

/// Its own, since callers may be inside another runtime.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(2).enable_all().build().expect("the system can start threads")
});

#[derive(Debug)]
pub struct Bucket {
    objects: Arc<dyn ObjectStore>,
    /// Threads of one process take turns at a file, rather than spoil each other's writes.
    turns: [Mutex<()>; 32],
    hasher: RandomState,
    honours_conditions: OnceLock<()>,
}

/// A file somewhere below a folder.
#[derive(Debug, Clone, PartialEq)]
pub struct Object {
    /// From that folder, with `/`.
    pub path: String,
    pub modified: Timestamp,
    /// Changes with its content.
    pub tag: Option<String>,
}

impl Bucket {
    pub fn new(objects: Arc<dyn ObjectStore>) -> Bucket {
        let (turns, hasher, honours_conditions) = Default::default();
        Bucket { objects, turns, hasher, honours_conditions }
    }

    fn call<T, Work>(
        &self,
        action: &str,
        path: &Path,
        work: impl FnOnce(Arc<dyn ObjectStore>, Key) -> Work,
    ) -> Result<T>
    where
        T: Send + 'static,
        Work: Future<Output = Result<T, Fault>> + Send + 'static,
    {
        let (work, (sender, receiver)) = (work(self.objects.clone(), key(path)?), mpsc::channel());
        RUNTIME.spawn(async move { drop(sender.send(work.await)) });
        let done = receiver.recv().expect("a request to the store does not panic");
        done.map_err(|fault| explain(action, path, &fault))
    }

    /// Fails unless the bucket is there and lets `folder` be listed.
    pub fn check_access(&self, folder: &Path) -> Result<()> {
        self.call("open", folder, async |objects, key| {
            objects.list(Some(&key.join(PROBE))).try_next().await.map(drop)
        })
    }

    /// Fails for a server that takes conditional writes and ignores their conditions.
    pub fn check_conditions(&self, folder: &Path) -> Result<()> {
        if self.honours_conditions.get().is_some() {
            return Ok(());
        }
        let file = &folder.join(PROBE);
        let stale = UpdateVersion { e_tag: Some("\"0x0\"".into()), version: Some("1".into()) };
        self.put(file, b"", PutMode::Create)?;
        if self.put(file, b"", PutMode::Create)? || self.put(file, b"", PutMode::Update(stale))? {
            return Err(Error::file("use", folder, "its server ignores conditional writes")
                .help("without them writers would overwrite each other; upgrade the server"));
        }
        self.honours_conditions.get_or_init(|| ());
        Ok(())
    }

    /// The names of the files and of the folders in `folder`, each sorted.
    pub fn list(&self, folder: &Path) -> Result<(Vec<String>, Vec<String>)> {
        let found = self.call("list", folder, async |objects, key| {
            objects.list_with_delimiter(Some(&key)).await
        })?;
        let sorted = |keys: Vec<Key>| {
            let mut names = Vec::from_iter(keys.iter().filter_map(Key::filename).map(String::from));
            names.sort();
            names
        };
        let files = found.objects.into_iter().map(|object| object.location).collect();
        Ok((sorted(files), sorted(found.common_prefixes)))
    }

    /// Every file below `folder`.
    pub fn walk(&self, folder: &Path) -> Result<Vec<Object>> {
        self.call("list", folder, async |objects, key| {
            let found: Vec<_> = objects.list(Some(&key)).try_collect().await?;
            let below = found.into_iter().filter_map(|object| {
                let path = Key::from_iter(object.location.prefix_match(&key)?).into();
                let modified = Timestamp::from_millisecond(object.last_modified.timestamp_millis());
                Some(Object { path, modified: modified.unwrap_or_default(), tag: object.e_tag })
            });
            Ok(below.collect())
        })
    }

    pub fn read(&self, file: &Path, max_bytes: u64) -> Result<Option<Vec<u8>>> {
        Ok(self.get(file, max_bytes)?.map(|(bytes, _)| bytes))
    }

    /// These files of `folder`, in their order.
    pub fn read_all(&self, folder: &Path, names: &[String]) -> Result<Vec<Vec<u8>>> {
        let keys = names.iter().map(|name| key(&folder.join(name))).collect::<Result<Vec<_>>>()?;
        self.call("read", folder, async move |objects, _| {
            let reads = keys.into_iter().map(|key| {
                let objects = objects.clone();
                async move { Ok(Vec::from(objects.get(&key).await?.bytes().await?)) }
            });
            futures::stream::iter(reads).buffered(READS_AT_ONCE).try_collect().await
        })
    }

    fn get(&self, file: &Path, max_bytes: u64) -> Result<Option<(Vec<u8>, UpdateVersion)>> {
        let found = self.call("read", file, async move |objects, key| {
            let found = match objects.get(&key).await {
                Err(Fault::NotFound { .. }) => return Ok(None),
                found => found?,
            };
            let meta = found.meta.clone();
            let bytes =
                if meta.size > max_bytes { Vec::new() } else { found.bytes().await?.into() };
            Ok(Some((bytes, meta)))
        })?;
        let Some((bytes, meta)) = found else { return Ok(None) };
        files::check_size(file, meta.size, max_bytes)?;
        Ok(Some((bytes, UpdateVersion { e_tag: meta.e_tag, version: meta.version })))
    }

    pub(crate) fn modified(&self, file: &Path) -> Option<Timestamp> {
        let found = self.call("read", file, async |objects, key| objects.head(&key).await).ok()?;
        Timestamp::from_millisecond(found.last_modified.timestamp_millis()).ok()
    }

    /// Whether the condition held, and so the file was written.
    fn put(&self, file: &Path, bytes: &[u8], condition: PutMode) -> Result<bool> {
        let content = bytes.to_vec().into();
        self.call("write", file, async move |objects, key| {
            match objects.put_opts(&key, content, condition.into()).await {
                Err(Fault::AlreadyExists { .. } | Fault::Precondition { .. }) => Ok(false),
                written => written.map(|_| true),
            }
        })
    }

    /// Writes a new file, or returns the other content that is there. A write whose answer was
    /// lost is sent again and meets itself, so the same content counts as written.
    pub fn create(&self, file: &Path, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
        let mut contest = Contest::start(file);
        while !self.put(file, bytes, PutMode::Create)? {
            match self.read(file, u64::MAX)? {
                Some(there) => return Ok(Some(there).filter(|there| there != bytes)),
                None => contest.lose()?,
            }
        }
        Ok(None)
    }

    pub(crate) fn replace(&self, file: &Path, bytes: &[u8]) -> Result<()> {
        self.put(file, bytes, PutMode::Overwrite).map(drop)
    }

    pub(crate) fn update(
        &self,
        file: &Path,
        mut edit: impl FnMut(Option<String>) -> Result<Option<String>>,
    ) -> Result<()> {
        let turn = &self.turns[self.hasher.hash_one(file) as usize % self.turns.len()];
        let _turn = locked(turn);
        let mut contest = Contest::start(file);
        loop {
            let (old, version) = self.get(file, u64::MAX)?.unzip();
            let Some(new) = edit(old.map(|old| decode(&old).into_owned()))? else { return Ok(()) };
            if self.put(file, new.as_bytes(), version.map_or(PutMode::Create, PutMode::Update))? {
                return Ok(());
            }
            contest.lose()?;
        }
    }

    pub(crate) fn remove(&self, file: &Path) -> Result<()> {
        self.call("remove", file, async |objects, key| match objects.delete(&key).await {
            Err(Fault::NotFound { .. }) => Ok(()),
            removed => removed,
        })
    }
}

fn explain(action: &str, path: &Path, fault: &Fault) -> Error {
    let causes = std::iter::successors(Some(fault as &dyn std::error::Error), |it| it.source());
    let own = causes.clone().find_map(|cause| cause.downcast_ref::<Error>());
    let cause = own.map_or_else(|| causes.last().unwrap_or(fault).to_string(), Error::to_string);
    let message = format!("cannot {action} {}: {}", path.display(), one_line(&cause, 300));
    match own {
        Some(own) if own.is_refusal() => own.clone(),
        Some(own) => Error { message, ..own.clone() },
        None => Error::aborted(message)
            .help("check the bucket's name, and the store's address and key in the environment"),
    }
}
