//! The words or the facts of single files, made when something first asks for them.

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use prism_core::{Digest, RepoPath};
use prism_syntax::{Facts, Text, Words};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Index;
use super::segment::{Key, Layout};
use super::store::{MAX_ROWS, Store};
use crate::change::{Blob, Change};
use crate::masking::masked_text;
use crate::own_output;
use crate::raw::Raw;
use crate::refusal::Refusal;
use crate::tree::Entry;

pub(super) trait Record: Default + Send + Sync {
    const KIND: &str;
    /// So much stays in memory from one question to the next, counted as it is stored.
    const MAX_KEPT_BYTES: usize;
    fn of(text: &Text) -> &Arc<Self>;
    fn encode(&self) -> Vec<u8>;
    fn decode(bytes: Vec<u8>) -> Option<Self>;
}

impl Record for Words {
    const KIND: &str = "words";
    const MAX_KEPT_BYTES: usize = 128 << 20;

    fn of(text: &Text) -> &Arc<Words> {
        text.words()
    }

    fn encode(&self) -> Vec<u8> {
        self.0.clone()
    }

    fn decode(bytes: Vec<u8>) -> Option<Words> {
        Some(Words(bytes))
    }
}

impl Record for Facts {
    const KIND: &str = "facts";
    const MAX_KEPT_BYTES: usize = 24 << 20;

    fn of(text: &Text) -> &Arc<Facts> {
        text.facts()
    }

    fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("facts are plain data")
    }

    fn decode(bytes: Vec<u8>) -> Option<Facts> {
        postcard::from_bytes(&bytes).ok()
    }
}

#[derive(Default)]
pub(super) struct Records<T> {
    store: Option<Store>,
    /// For the files of this run's tree that were first asked about.
    kept: FxHashMap<RepoPath, Arc<T>>,
    /// What all that was asked about takes in the store.
    pub(super) asked_bytes: usize,
}

impl<T: Record> Records<T> {
    pub fn of(
        &mut self,
        index: &Index,
        raw: &Raw,
        paths: &[&RepoPath],
    ) -> Result<Vec<Arc<T>>, Refusal> {
        let tree = raw.tree.as_deref().ok_or(Refusal::Unavailable)?;
        let entries = tree.entries().map_err(|_| Refusal::Unavailable)?;
        let (Records { store, kept, asked_bytes }, folder) = (self, index.folder.as_deref());
        let missing = paths.iter().filter(|path| !kept.contains_key(**path));
        let missing: Vec<_> = missing.filter_map(|path| entries.get_key_value(*path)).collect();
        let mut others = FxHashMap::default();
        let mut take = |path: &RepoPath, (record, bytes): Weighed<T>| {
            *asked_bytes += bytes;
            let all = if *asked_bytes <= T::MAX_KEPT_BYTES { &mut *kept } else { &mut others };
            all.insert(path.clone(), record);
        };
        for batch in missing.chunks(MAX_ROWS) {
            let store = store.get_or_insert_with(|| Store::open(folder, T::KIND, Layout::Rows));
            let stored = |key: &Key| store.record(key).and_then(decoded);
            let found = batch.par_iter().map(|(path, entry)| stored(&object_key(path, entry)?));
            let mut unread = Vec::new();
            for (file, record) in batch.iter().zip(found.collect::<Vec<_>>()) {
                match record {
                    Some(record) => take(file.0, record),
                    None => unread.push(*file),
                }
            }
            let record_of = |path: &RepoPath, blob: Option<Blob>| {
                // A partial clone may have the content next time.
                let key = blob.as_ref().and_then(|blob| match blob {
                    Blob::Unreadable(_) => None,
                    _ => object_key(path, &entries[path]).or_else(|| content_key(path, blob)),
                });
                if let Some(record) = key.as_ref().and_then(stored) {
                    return (record, None);
                }
                // As it is read from the store, a record takes a fraction of the memory.
                let bytes = made::<T>(raw, path, blob).encode();
                (decoded(bytes.clone()).unwrap_or_default(), key.map(|key| (key, bytes)))
            };
            let made = index.building.time(|| tree.read_each(&unread, record_of));
            let (records, rows): (Vec<_>, Vec<_>) =
                made.map_err(|_| Refusal::Unavailable)?.into_iter().unzip();
            unread.iter().zip(records).for_each(|((path, _), record)| take(path, record));
            store.add(rows.into_iter().flatten().collect());
        }
        let record = |path| kept.get(path).or_else(|| others.get(path)).cloned();
        Ok(paths.iter().map(|path| record(*path).unwrap_or_default()).collect())
    }
}

/// A record, and its size in the store.
type Weighed<T> = (Arc<T>, usize);

fn decoded<T: Record>(bytes: Vec<u8>) -> Option<Weighed<T>> {
    let size = bytes.len();
    Some((Arc::new(T::decode(bytes)?), size))
}

/// A saved report counts as empty: it quotes other files, withheld ones included.
fn made<T: Record>(raw: &Raw, path: &RepoPath, blob: Option<Blob>) -> Arc<T> {
    let file = Change { untracked: true, ..Change::new(path.clone(), None, blob) };
    let blob = file.after.as_ref().filter(|_| !own_output::is_own(&file));
    let text = blob.and_then(|blob| text_of(raw, path, blob));
    text.map(|text| T::of(&text).clone()).unwrap_or_default()
}

pub(super) fn text_of(raw: &Raw, path: &RepoPath, blob: &Blob) -> Option<Text> {
    if blob.is_binary() { None } else { masked_text(blob, path, raw) }
}

/// Another build of prism may hash the path otherwise, and then only finds nothing.
fn key(path: &RepoPath, hex: &str) -> Option<Key> {
    let mut hasher = DefaultHasher::new();
    hasher.write(path.as_str().as_bytes());
    let half = |digits: &[u8]| {
        let value = |digit: &u8| u64::from((digit & 15) + (digit >> 6) * 9);
        u128::from(digits.iter().fold(0, |all, digit| all << 4 | value(digit)))
    };
    let (high, low) = hex.as_bytes().get(..32)?.split_at(16);
    Some(Key { path: hasher.finish(), content: half(high) << 64 | half(low) })
}

pub(super) fn object_key(path: &RepoPath, entry: &Entry) -> Option<Key> {
    let Entry::Object { id, link: false } = entry else { return None };
    key(path, id)
}

fn content_key(path: &RepoPath, blob: &Blob) -> Option<Key> {
    let Blob::Bytes(bytes) = blob else { return None };
    key(path, Digest::of(bytes).hex())
}
