//! A subject's bytes as they were read: unmasked, so nothing outside this module sees them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use super::disk::{self, Disk};
use super::tree::Tree;
use super::{Git, LARGEST_FILE, MOST_FILES, Workspace, changes, patch, renames};
use crate::domain::{RepoPath, count};
use crate::error::{Error, Result};
use crate::files;

/// What the user asked to have reviewed.
pub enum Selection {
    /// Uncommitted work against HEAD, untracked files included.
    Uncommitted,
    Staged,
    /// The commits from the merge base to `head`.
    Range {
        base: String,
        head: String,
    },
    Commit(String),
    /// A unified diff.
    Diff(Vec<u8>),
    /// Whole files and folders.
    Paths(Vec<PathBuf>),
    /// Text from standard input.
    Document(Vec<u8>),
}

/// One side of one file.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Blob {
    Bytes(Arc<[u8]>),
    /// The lines that a bare diff shows, by number.
    Partial(BTreeMap<u32, String>),
    /// Its bytes are not kept, or a diff leaves them out.
    Binary,
    TooLarge {
        binary: bool,
    },
    /// A symbolic link, with its target.
    Link(String),
    Submodule,
    Unreadable(String),
}

impl Blob {
    /// How much of an oversized file is read, to tell text from binary.
    pub const SNIFFED: u64 = 8192;

    pub fn read(source: impl Read, size: u64) -> io::Result<Blob> {
        let wanted = if size > LARGEST_FILE { Blob::SNIFFED } else { size };
        let mut bytes = Vec::with_capacity(wanted as usize);
        source.take(wanted).read_to_end(&mut bytes)?;
        Ok(match size > LARGEST_FILE {
            true => Blob::TooLarge { binary: files::decode(&bytes).contains('\0') },
            false => Blob::Bytes(bytes.into()),
        })
    }

    pub fn is_binary(&self) -> bool {
        match self {
            // UTF-16 is full of zero bytes, and is told by its byte-order mark.
            Blob::Bytes(bytes)
                if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") =>
            {
                files::decode(bytes).contains('\0')
            }
            Blob::Bytes(bytes) => bytes.contains(&0),
            Blob::TooLarge { binary } => *binary,
            Blob::Binary => true,
            _ => false,
        }
    }

    /// The whole text, with `\n` line ends.
    pub fn text(&self) -> Option<String> {
        match self {
            Blob::Bytes(bytes) => Some(files::decode(bytes).replace("\r\n", "\n")),
            _ => None,
        }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Change {
    pub path: RepoPath,
    pub previous_path: Option<RepoPath>,
    /// The file whose text a diff copies into this one.
    pub copied_from: Option<RepoPath>,
    pub before: Option<Blob>,
    pub after: Option<Blob>,
    /// Git does not track it, so it is the user's own and may be prism's output.
    pub untracked: bool,
}

impl Change {
    pub fn new(path: RepoPath, before: Option<Blob>, after: Option<Blob>) -> Change {
        Change { path, previous_path: None, copied_from: None, before, after, untracked: false }
    }
}

/// Whose work a subject is, which decides whether it may steer its own review.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// Commits or a diff, which may be a stranger's.
    Submitted,
    /// The user's own uncommitted change.
    Uncommitted,
    /// Whole files: there is no change.
    Whole,
}

/// A subject before configuration applies to it.
#[derive(Clone)]
pub struct Raw {
    pub(super) changes: Vec<Change>,
    pub(super) origin: Origin,
    /// The rest of the repository.
    pub(super) tree: Option<Arc<Tree>>,
    pub(super) description: String,
    pub(super) base: String,
    pub(super) head: String,
    /// The subject's own date in seconds since 1970; `None` is today.
    pub(super) time: Option<i64>,
    /// A lens case writes secrets as their placeholders.
    pub(super) placeholders_are_secrets: bool,
}

impl Raw {
    pub(super) fn new(
        origin: Origin,
        description: String,
        changes: Vec<Change>,
        tree: Option<Tree>,
    ) -> Raw {
        let (base, head, tree) = (String::new(), String::new(), tree.map(Arc::new));
        let mut changes = renames::pair(changes);
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Raw {
            changes,
            origin,
            tree,
            description,
            base,
            head,
            time: None,
            placeholders_are_secrets: false,
        }
    }

    pub fn read(workspace: &Workspace, selection: &Selection) -> Result<Raw> {
        match selection {
            Selection::Uncommitted => changes::uncommitted(workspace),
            Selection::Staged => changes::staged(workspace.git()?),
            Selection::Range { base, head } => changes::range(workspace.git()?, base, head),
            Selection::Commit(revision) => changes::commit(workspace.git()?, revision),
            Selection::Diff(bytes) => patch::read(Some(workspace), bytes),
            Selection::Paths(paths) => whole_paths(workspace, paths),
            Selection::Document(bytes) => {
                let path = RepoPath::new("stdin.md").expect("a valid path");
                let blob = Blob::read(&bytes[..], bytes.len() as u64).map_err(Error::input)?;
                let changes = vec![Change::new(path, None, Some(blob))];
                Ok(Raw::new(Origin::Whole, "standard input".into(), changes, None))
            }
        }
    }

    /// `base` with `paths` taken from `head`, or all of `head` if there are none.
    pub fn between(git: &Arc<Git>, base: &str, head: &str, paths: &[String]) -> Result<Raw> {
        changes::between(git, base, head, paths)
    }

    /// The change between two sets of files, for a lens case.
    pub fn of_case(before: BTreeMap<RepoPath, Vec<u8>>, after: BTreeMap<RepoPath, Vec<u8>>) -> Raw {
        let blob = |bytes: &Vec<u8>| Blob::Bytes(bytes[..].into());
        let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let changes = paths.into_iter().filter(|path| before.get(*path) != after.get(*path));
        let changes = changes
            .map(|p| Change::new(p.clone(), before.get(p).map(blob), after.get(p).map(blob)));
        let tree = Tree::in_memory(after.iter().map(|(path, bytes)| (path.clone(), blob(bytes))));
        let raw = Raw::new(Origin::Submitted, "a case".into(), changes.collect(), Some(tree));
        Raw { placeholders_are_secrets: true, ..raw }
    }
}

pub(super) fn check_count(files: usize) -> Result<()> {
    if files > MOST_FILES {
        return Err(Error::input(format!("the subject has more than {MOST_FILES} files"))
            .help("review it folder by folder, or add build output to .gitignore"));
    }
    Ok(())
}

fn whole_paths(workspace: &Workspace, paths: &[PathBuf]) -> Result<Raw> {
    let disk = Disk::open(&workspace.root)?;
    let mut found = BTreeSet::new();
    for given in paths {
        let start = disk::absolute(given)?;
        if !start.starts_with(&workspace.root) {
            return Err(Error::input(format!(
                "{} is outside {}",
                given.display(),
                crate::files::shown(&workspace.root)
            ))
            .help("review one repository or folder at a time"));
        }
        match RepoPath::below(&workspace.root, &start) {
            Some(file) if !start.is_dir() => found.extend([file]),
            _ => {
                for path in disk.walk(&start, true) {
                    found.insert(path?);
                    check_count(found.len())?;
                }
            }
        }
    }
    let changes = found.into_iter().filter(|path| !path.is_git_internal()).filter_map(|path| {
        let after = Some(disk.read(&path)?);
        Some(Change { untracked: true, ..Change::new(path, None, after) })
    });
    let changes: Vec<_> = changes.collect();
    let description = match &changes[..] {
        [only] => only.path.to_string(),
        all => count(all.len(), "whole file"),
    };
    Ok(Raw::new(Origin::Whole, description, changes, Tree::of_workspace(workspace, true)?))
}
