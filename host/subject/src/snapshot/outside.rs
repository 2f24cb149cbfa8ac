//! Files beyond the subject. One that is asked for by name is read and masked at most once a run.
//! Of those that a search reads, only some on disk are kept, which the index cannot rule out.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use prism_core::{RepoPath, Result, decode, is_media, locked};
use prism_syntax::Text;

use super::Snapshot;
use crate::change::Blob;
use crate::masking::masked_text;
use crate::refusal::Refusal;
use crate::tree::{Entry, Tree};
use crate::{generated, vendored};

/// Like media, not worth reading for a search. Other binary files are read once and then known as such.
const UNSEARCHED: [&str; 13] = [
    "svg", "zip", "gz", "wasm", "jar", "dll", "pdb", "exe", "so", "dylib", "class", "pyc", "nupkg",
];

const MAX_KEPT_BYTES: usize = 32 << 20;

pub struct OutsideFile {
    pub blob: Blob,
    text: OnceLock<Option<Arc<Text>>>,
}

impl OutsideFile {
    pub fn new(blob: Blob) -> OutsideFile {
        let is_binary = matches!(blob, Blob::Bytes(_)) && blob.is_binary();
        let blob = if is_binary { Blob::Binary } else { blob };
        OutsideFile { blob, text: OnceLock::new() }
    }

    /// The unmasked text in ASCII lower case, for quick tests of what it lacks.
    pub fn folded(&self) -> Option<String> {
        let Blob::Bytes(bytes) = &self.blob else { return None };
        Some(decode(bytes).to_ascii_lowercase())
    }
}

impl Snapshot {
    /// The rest of the repository with its entries, if it can be listed.
    pub(crate) fn listed_tree(&self) -> Result<(&Tree, &BTreeMap<RepoPath, Entry>), Refusal> {
        self.tree().and_then(|tree| Some((tree, tree.entries().ok()?))).ok_or(Refusal::Unavailable)
    }

    /// Files of the tree, in order; `None` for one that is not there.
    pub(crate) fn load(
        &self,
        paths: &[&RepoPath],
    ) -> Result<Vec<Option<Arc<OutsideFile>>>, Refusal> {
        let (tree, entries) = self.listed_tree()?;
        let mut known = locked(&self.outside);
        let missing = paths.iter().filter(|path| !known.contains_key(**path));
        let missing: Vec<_> = missing.filter_map(|path| entries.get_key_value(*path)).collect();
        let blobs = tree.read(&missing).map_err(|_| Refusal::Unavailable)?;
        for ((path, _), blob) in missing.iter().zip(blobs) {
            known.extend(blob.map(|blob| ((*path).clone(), Arc::new(OutsideFile::new(blob)))));
        }
        Ok(paths.iter().map(|path| known.get(*path).cloned()).collect())
    }

    /// What `make` makes of each file of the tree, in order.
    pub(crate) fn visit<T: Send>(
        &self,
        paths: &[&RepoPath],
        make: impl Fn(&RepoPath, &OutsideFile) -> T + Sync,
    ) -> Result<Vec<Option<T>>, Refusal> {
        let (tree, entries) = self.listed_tree()?;
        let known: Vec<_> = {
            let known = locked(&self.outside);
            paths.iter().map(|path| known.get(*path).cloned()).collect()
        };
        let unread = paths.iter().zip(&known).filter(|(_, known)| known.is_none());
        let unread: Vec<_> = unread.filter_map(|(path, _)| entries.get_key_value(*path)).collect();
        let read = tree.read_each(&unread, |path, blob| {
            let file = Arc::new(OutsideFile::new(blob?));
            let size = if let Blob::Bytes(bytes) = &file.blob { bytes.len() } else { 0 };
            if !matches!(entries[path], Entry::Object { .. })
                && self.searched_bytes.fetch_add(size, Ordering::Relaxed) + size <= MAX_KEPT_BYTES
            {
                let mut known = locked(&self.outside);
                known.entry(path.clone()).or_insert_with(|| file.clone());
            }
            Some(make(path, &file))
        });
        let mut read = read.map_err(|_| Refusal::Unavailable)?.into_iter();
        let made = paths.iter().zip(known).map(|(path, known)| match known {
            Some(file) => Some(make(path, &file)),
            None => entries.get(*path).and_then(|_| read.next()?),
        });
        Ok(made.collect())
    }

    pub(crate) fn masked_text(&self, path: &RepoPath, outside: &OutsideFile) -> Option<Arc<Text>> {
        let text = || masked_text(&outside.blob, path, &self.raw).map(Arc::new);
        outside.text.get_or_init(text).clone()
    }

    /// Whether a search of the repository passes over the file.
    pub(crate) fn is_unsearched(&self, path: &RepoPath) -> bool {
        let extension = path.extension();
        UNSEARCHED.iter().any(|ending| ending.eq_ignore_ascii_case(extension))
            || is_media(path)
            || generated::has_generated_name(path)
            || vendored::is_installed(path, &self.raw.base_files)
            || self.filter.ignore.matches(path.as_str())
    }
}
