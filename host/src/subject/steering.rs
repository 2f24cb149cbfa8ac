//! The files that steer a review, from a version that the subject cannot have edited.

use std::collections::BTreeMap;

use super::disk::Disk;
use super::raw::{Blob, Origin};
use super::tree::Tree;
use super::{Raw, Workspace};
use crate::domain::{DEBRIEF_QUEUE, DISMISSALS_FOLDER, RepoPath};
use crate::error::{Error, Result};

const PATHS: [&str; 5] =
    ["prism.toml", "prism.lock", ".prism/lenses", DISMISSALS_FOLDER, DEBRIEF_QUEUE];

/// `prism.toml`, `prism.lock`, house lenses, dismissals and the debrief queue.
#[derive(Default)]
pub struct Steering {
    files: BTreeMap<RepoPath, String>,
    /// What the report must say about where they came from.
    pub notes: Vec<String>,
}

impl Steering {
    pub fn steers(path: &RepoPath) -> bool {
        PATHS.iter().any(|steering| path.is_within(steering))
    }

    /// The working tree's versions.
    pub fn of_workspace(workspace: &Workspace) -> Result<Steering> {
        Steering::from_blobs(on_disk(workspace)?)
    }

    /// The working tree's versions, but the base's for those that submitted work touches.
    pub fn for_subject(workspace: &Workspace, subject: &Raw) -> Result<Steering> {
        let (mut blobs, mut notes) = (on_disk(workspace)?, Vec::new());
        let mut restored = Vec::new();
        for change in subject.changes.iter().filter(|_| subject.origin == Origin::Submitted) {
            let old = change.previous_path.as_ref().unwrap_or(&change.path);
            let Some(touched) = [old, &change.path].into_iter().find(|path| Steering::steers(path))
            else {
                continue;
            };
            notes.push(format!(
                "The change edits {touched}, so the base's version applies to this review."
            ));
            match &change.before {
                // The diff fits neither way, so the version on disk is not of its making.
                Some(Blob::Partial(_)) => continue,
                Some(before) if Steering::steers(old) => {
                    restored.push((old.clone(), before.clone()))
                }
                _ => {}
            }
            blobs.remove(&change.path);
        }
        blobs.extend(restored);
        Ok(Steering { notes, ..Steering::from_blobs(blobs)? })
    }

    /// Every file as one revision has it.
    pub fn of_revision(workspace: &Workspace, revision: &str) -> Result<Steering> {
        let git = workspace.git()?;
        let tree = Tree::of_revision(git, &git.commit(revision)?.id);
        let entries = tree.list(&PATHS)?;
        let blobs = tree.read(&entries.iter().collect::<Vec<_>>())?;
        let blobs = entries.into_keys().zip(blobs).filter_map(|(path, blob)| Some((path, blob?)));
        Steering::from_blobs(blobs.collect())
    }

    fn from_blobs(blobs: BTreeMap<RepoPath, Blob>) -> Result<Steering> {
        let text = |(path, blob): (RepoPath, Blob)| match blob.text() {
            Some(text) => Ok((path, text)),
            None => Err(Error::input(format!("cannot read {path}"))
                .help("it must be a readable plain file of at most 4 MiB, not a link")),
        };
        Ok(Steering {
            files: blobs.into_iter().map(text).collect::<Result<_>>()?,
            notes: Vec::new(),
        })
    }

    pub fn get(&self, path: &str) -> Option<&str> {
        self.files.get(path).map(String::as_str)
    }

    /// The files in `folder` with this extension.
    pub fn within<'a>(
        &'a self,
        folder: &'a str,
        extension: &'a str,
    ) -> impl Iterator<Item = (&'a RepoPath, &'a str)> {
        let wanted =
            move |path: &RepoPath| path.folder() == folder && path.extension() == extension;
        self.files
            .iter()
            .filter(move |(path, _)| wanted(path))
            .map(|(path, text)| (path, text.as_str()))
    }
}

fn on_disk(workspace: &Workspace) -> Result<BTreeMap<RepoPath, Blob>> {
    let disk = Disk::open(&workspace.root)?;
    let inside = PATHS.iter().filter_map(|path| std::fs::read_dir(workspace.root.join(path)).ok());
    let inside = inside
        .flatten()
        .flatten()
        .filter_map(|entry| RepoPath::below(&workspace.root, &entry.path()));
    let paths = PATHS.iter().filter_map(|path| RepoPath::new(path)).chain(inside);
    Ok(paths
        .filter_map(|path| Some((disk.read(&path)?, path)))
        .map(|(blob, path)| (path, blob))
        .collect())
}
