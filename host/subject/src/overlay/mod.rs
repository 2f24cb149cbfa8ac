//! Proposed edits, held in memory on top of a snapshot.
//!
//! An edit is written against the masked text, which is all that a model or lens has seen, and is
//! applied to the real bytes. Lines that it leaves alone keep theirs.

mod bytes;
mod edit;
mod guards;
#[cfg(test)]
mod properties;
mod suggestion;
mod unified;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use prism_core::{RepoPath, Result, Side, locked};

pub use self::edit::Edit;
pub use self::suggestion::{relocate, suggest};
pub use self::unified::marked_lines;
use crate::change::{Blob, Change};
use crate::masking::masked;
use crate::own_output::PATCH_MARK;
use crate::refusal::Refusal;
use crate::snapshot::{OutsideFile, Snapshot, skips};
use crate::view::View;

#[derive(Clone)]
struct Patched {
    /// `None` for a new file.
    original: Option<Arc<[u8]>>,
    bytes: Arc<[u8]>,
}

#[derive(Clone)]
pub struct Overlay {
    base: Arc<Snapshot>,
    files: BTreeMap<RepoPath, Patched>,
    /// The user named the one file to revise, so it may be a rule file.
    is_document: bool,
}

/// The text of a file, with `\n` line ends.
fn plain(bytes: &[u8]) -> String {
    Blob::Bytes(bytes.into()).text().unwrap_or_default()
}

impl Overlay {
    pub fn new(base: &Arc<Snapshot>) -> Overlay {
        Overlay { base: base.clone(), files: BTreeMap::new(), is_document: false }
    }

    /// An overlay that takes edits only to the files of the subject.
    pub fn of_document(base: &Arc<Snapshot>) -> Overlay {
        Overlay { is_document: true, ..Overlay::new(base) }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn paths(&self) -> Vec<String> {
        self.files.keys().map(RepoPath::to_string).collect()
    }

    /// A file's real bytes with all edits, for a file that the user gets.
    pub fn content(&self, path: &RepoPath) -> Option<Arc<[u8]>> {
        self.current(path).ok()?
    }

    /// Takes each proposal whole or not at all, and says for each why it was refused. All of them
    /// are written against this overlay's text, of which `view` is what their author may read.
    pub fn accept(&self, view: &View, proposals: &[Vec<Edit>]) -> (Overlay, Vec<Option<String>>) {
        let (mut result, mut taken, mut refusals) = (self.clone(), Vec::new(), Vec::new());
        for proposal in proposals {
            let mut edits: Vec<&Edit> = taken.clone();
            for edit in proposal {
                if !edits.contains(&edit) {
                    edits.push(edit);
                }
            }
            let attempt = self.with_edits(view, &edits).map(|next| (result, taken) = (next, edits));
            refusals.push(attempt.err());
        }
        (result, refusals)
    }

    fn with_edits(&self, view: &View, edits: &[&Edit]) -> Result<Overlay, String> {
        let mut by_file: BTreeMap<RepoPath, Vec<&Edit>> = BTreeMap::new();
        for edit in edits {
            by_file.entry(RepoPath::try_from(edit.path.clone())?).or_default().push(edit);
        }
        let mut next = self.clone();
        for (path, edits) in by_file {
            let patched =
                self.edited(view, &path, &edits).map_err(|why| format!("{path}: {why}"))?;
            match patched.original.as_ref() == Some(&patched.bytes) {
                true => next.files.remove(&path),
                false => next.files.insert(path, patched),
            };
        }
        Ok(next)
    }

    fn edited(&self, view: &View, path: &RepoPath, edits: &[&Edit]) -> Result<Patched, String> {
        if !self.is_document {
            guards::check_path(path)?;
        } else if self.base.file(path.as_str()).is_none() {
            return Err("only the document may be edited".into());
        }
        match view.text(path.as_str(), Side::After) {
            Ok(_) | Err(Refusal::NotFound) => {}
            Err(refusal) => return Err(refusal.to_string()),
        }
        let current = self.current(path)?;
        if current.is_none() {
            self.check_folders(path)?;
        }
        let bytes = current.as_deref().unwrap_or_default();
        let before = masked(&plain(bytes), path, &self.base.raw);
        let after = edit::replaced(&before, edits)?;
        if after.trim().is_empty() && (self.is_document || current.is_none()) {
            return Err("nothing would be left of it".into());
        }
        guards::check_text(&before, &after)?;
        let rewritten = bytes::rewrite(bytes, &before, &after)?;
        if masked(&plain(&rewritten), path, &self.base.raw) != after {
            return Err("the edit would add a secret, or uncover part of one".into());
        }
        guards::check_syntax(path, &plain(bytes), &plain(&rewritten))?;

        let original = self.files.get(path).map_or(current.clone(), |file| file.original.clone());
        let patched = Patched { original, bytes: rewritten.into() };
        let change = self.change(path, &patched);
        match skips::reason(&change, &self.base.raw, &self.base.filter) {
            Some(skip) => Err(format!("no review would check the edit ({})", skip.reason)),
            None => Ok(patched),
        }
    }

    /// `None` where there is no such file.
    fn current(&self, path: &RepoPath) -> Result<Option<Arc<[u8]>>, String> {
        if let Some(patched) = self.files.get(path) {
            return Ok(Some(patched.bytes.clone()));
        }
        match self.blob(path)? {
            None => Ok(None),
            Some(Blob::Bytes(bytes)) => Ok(Some(bytes)),
            Some(Blob::Partial(_)) => Err(Refusal::Unavailable.to_string()),
            Some(_) => Err("it is not a plain text file".into()),
        }
    }

    fn blob(&self, path: &RepoPath) -> Result<Option<Blob>, String> {
        if let Some(change) = self.base.raw.changes.iter().find(|change| change.path == *path) {
            return Ok(change.after.clone());
        }
        match self.base.tree() {
            Some(tree) if !self.base.gone.contains(path) => {
                tree.read_one(path.as_str()).map_err(|error| error.message)
            }
            _ => Ok(None),
        }
    }

    /// A new file may not lie below a link or a submodule, which lead elsewhere.
    fn check_folders(&self, path: &RepoPath) -> Result<(), String> {
        let name = path.as_str();
        for folder in name.match_indices('/').filter_map(|(end, _)| RepoPath::new(&name[..end])) {
            if self.blob(&folder)?.is_some() {
                return Err(format!("{folder} is not a plain folder"));
            }
        }
        Ok(())
    }

    /// The subject's change to a file, as if its author had made the edits too.
    fn change(&self, path: &RepoPath, patched: &Patched) -> Change {
        let after = Some(Blob::Bytes(patched.bytes.clone()));
        match self.base.raw.changes.iter().find(|change| change.path == *path) {
            Some(change) => Change { after, ..change.clone() },
            None => {
                let before = if self.base.is_change() { patched.original.clone() } else { None };
                Change::new(path.clone(), before.map(Blob::Bytes), after)
            }
        }
    }

    /// The subject with all edits made. Every edited file is part of it.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        if self.is_empty() {
            return self.base.clone();
        }
        let mut raw = self.base.raw.clone();
        raw.changes.retain(|change| !self.files.contains_key(&change.path));
        raw.changes.extend(self.files.iter().map(|(path, patched)| self.change(path, patched)));
        raw.changes.sort_by(|a, b| a.path.cmp(&b.path));
        let snapshot = Snapshot::new(raw, &self.base.filter);
        // A file whose change an edit takes back leaves the subject, but the tree still has the change.
        let contents = self.files.iter().map(|(path, patched)| {
            let blob = Blob::Bytes(patched.bytes.clone());
            (path.clone(), Arc::new(OutsideFile::new(blob)))
        });
        locked(&snapshot.outside).extend(contents);
        Arc::new(snapshot)
    }

    /// The edits for `git apply`, in real bytes: a secret near an edit is in it.
    pub fn patch(&self) -> Vec<u8> {
        let mut patch = format!("{PATCH_MARK}\n").into_bytes();
        for (path, patched) in &self.files {
            patch.extend(unified::diff(path, patched.original.as_deref(), &patched.bytes));
        }
        patch
    }

    /// The edits to the files that `view` may know of, for a model or a report: secrets are masked.
    pub fn diff(&self, view: &View) -> String {
        let files = self.files.iter().filter(|(path, _)| view.may_mention(path.as_str()));
        let diffs = files.map(|(path, patched)| {
            let text = |bytes: &[u8]| masked(&plain(bytes), path, &self.base.raw).into_bytes();
            let before = patched.original.as_deref().map(text);
            unified::diff(path, before.as_deref(), &text(&patched.bytes))
        });
        String::from_utf8_lossy(&diffs.collect::<Vec<_>>().concat()).into_owned()
    }
}
