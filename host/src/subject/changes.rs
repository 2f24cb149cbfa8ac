//! Subjects that git describes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::disk::Disk;
use super::git::{Commit, SHALLOW_HELP};
use super::raw::{Blob, Change, Origin, Raw, check_count};
use super::tree::{Entry, Tree};
use super::{Git, Workspace, own_output};
use crate::domain::RepoPath;
use crate::error::{Error, Result};

/// Renames are paired in process, the same way for every kind of subject.
const RAW: [&str; 5] = ["--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty"];

pub(super) fn uncommitted(workspace: &Workspace) -> Result<Raw> {
    let (git, disk) = (workspace.git()?, Disk::open(&workspace.root)?);
    let head = head_or_nothing(git)?;
    // In a large checkout each of these takes longer than the rest of a review.
    let (tracked, others) = rayon::join(
        || edited(git, &disk, &head),
        || git.text(&["ls-files", "-z", "--others", "--exclude-standard"]),
    );
    let ((tracked, edited), others) = (tracked?, others?);
    let mut changes: BTreeMap<_, _> =
        edited.into_iter().map(|change| (change.path.clone(), change)).collect();
    let untracked = own_output::without_saved_reviews(others.split_terminator('\0').collect());
    check_count(untracked.len())?;
    for name in untracked {
        let Some(path) = RepoPath::new(name) else { continue };
        // Git lists a repository within this one as a folder.
        let after = if name.ends_with('/') { Some(Blob::Submodule) } else { disk.read(&path) };
        // A file that left the index but not the disk is listed twice.
        let new = Change { untracked: true, ..Change::new(path.clone(), None, None) };
        changes.entry(path).or_insert(new).after = after;
    }
    // Git also lists files whose times changed and whose content did not.
    let changes =
        changes.into_values().filter(|c| c.before != c.after || c.after == Some(Blob::Submodule));
    let tree = Some(Tree::of_names(git, disk, tracked + &others));
    let raw = Raw::new(Origin::Uncommitted, "uncommitted work".into(), changes.collect(), tree);
    Ok(Raw { base: head, ..raw })
}

/// The names of the tracked files, and how those on disk differ from `head`.
fn edited(git: &Git, disk: &Disk, head: &str) -> Result<(String, Vec<Change>)> {
    let tracked = git.text(&["ls-files", "-z"])?;
    let left_out = own_output::saved_reviews_pathspecs(&tracked);
    let command = ["--no-literal-pathspecs", "diff-index"];
    let args: Vec<_> =
        [head, "--"].into_iter().chain(left_out.iter().map(String::as_str)).collect();
    Ok((tracked, listed(git, Some(disk), &command, &args)?))
}

pub(super) fn staged(git: &Arc<Git>) -> Result<Raw> {
    let head = head_or_nothing(git)?;
    if !git.run(&["ls-files", "--unmerged"])?.is_empty() {
        return Err(Error::input("the index has unmerged files")
            .help("resolve the conflicts and `git add` them, or review without --staged"));
    }
    let changes = listed(git, None, &["diff-index"], &["--cached", &head])?;
    let raw =
        Raw::new(Origin::Uncommitted, "staged work".into(), changes, Some(Tree::of_index(git)));
    Ok(Raw { base: head, ..raw })
}

pub(super) fn range(git: &Arc<Git>, base: &str, head: &str) -> Result<Raw> {
    let start = git.merge_base(base, head)?;
    commits(git, format!("{base}...{head}"), start, git.commit(head)?, &[])
}

pub(super) fn commit(git: &Arc<Git>, revision: &str) -> Result<Raw> {
    let commit = git.commit(revision)?;
    let parent = match &commit.parent {
        None => git.empty_tree()?,
        Some(parent) if git.find_commit(parent)?.is_some() => parent.clone(),
        Some(_) => {
            return Err(
                Error::input(format!("the parent of `{revision}` is missing")).help(SHALLOW_HELP)
            );
        }
    };
    commits(git, format!("commit {}", &commit.id[..10]), parent, commit, &[])
}

pub(super) fn between(git: &Arc<Git>, base: &str, head: &str, paths: &[String]) -> Result<Raw> {
    commits(git, "a change".into(), git.commit(base)?.id, git.commit(head)?, paths)
}

fn commits(
    git: &Arc<Git>,
    description: String,
    base: String,
    head: Commit,
    paths: &[String],
) -> Result<Raw> {
    let args: Vec<_> =
        ["-r", &base, &head.id, "--"].into_iter().chain(paths.iter().map(String::as_str)).collect();
    let changes = listed(git, None, &["diff-tree"], &args)?;
    let tree = Tree::of_revision(git, if paths.is_empty() { &head.id } else { &base });
    let raw = Raw::new(Origin::Submitted, description, changes, Some(tree));
    Ok(Raw { base, head: head.id, time: Some(head.time), ..raw })
}

fn head_or_nothing(git: &Git) -> Result<String> {
    git.find_commit("HEAD")?.map_or_else(|| git.empty_tree(), |head| Ok(head.id))
}

/// The changes that one of git's raw diff commands lists, with both sides read. Files that git
/// has not hashed yet are read from `disk`.
fn listed(git: &Git, disk: Option<&Disk>, command: &[&str], args: &[&str]) -> Result<Vec<Change>> {
    let records = git.records(&[command, &RAW[..], args].concat())?;
    check_count(records.len() / 2)?;
    let mut changes = Vec::new();
    for pair in records.chunks_exact(2) {
        let fields: Vec<_> = pair[0].trim_start_matches(':').split(' ').collect();
        let (Some(path), [old_mode, new_mode, old_id, new_id, ..]) =
            (RepoPath::new(&pair[1]), &fields[..])
        else {
            return Err(Error::input(format!(
                "git lists a path outside the repository: {}",
                pair[1]
            )));
        };
        let side =
            |mode, id| Entry::of_git(mode, id).map(|entry| entry.read_object(git)).transpose();
        let unhashed = || disk.filter(|_| *new_mode != "000000")?.read(&path);
        let after = side(new_mode, new_id)?.or_else(unhashed);
        changes.push(Change::new(path, side(old_mode, old_id)?, after));
    }
    Ok(changes)
}
