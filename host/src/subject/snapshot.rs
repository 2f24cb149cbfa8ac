//! The immutable, masked form of a subject.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;

use super::hunks::{self, Hunk};
use super::outside::Outside;
use super::raw::{Blob, Change, Origin};
use super::tree::Tree;
use super::{Raw, Text, kinds, language, own_output, secrets, skips};
use crate::domain::{Digest, Finding, Globs, Kind, RepoPath, Side, Skipped, Span};
use crate::policy::NeverSend;

/// What the configuration says about files.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub ignore: Globs,
    /// Files that match get these kinds instead of the guessed ones.
    pub kinds: BTreeMap<Kind, Globs>,
    pub never_send: NeverSend,
    /// Files and folders that this run writes to.
    pub outputs: Vec<RepoPath>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Added,
    Modified,
    Renamed,
    Deleted,
    /// A whole file, not a change.
    Unchanged,
}

#[derive(Clone)]
pub struct File {
    pub path: RepoPath,
    pub previous_path: Option<RepoPath>,
    pub status: Status,
    pub language: Option<&'static str>,
    pub kinds: Vec<Kind>,
    pub hunks: Vec<Hunk>,
    before: Option<Arc<Text>>,
    after: Option<Arc<Text>>,
}

/// It lacks the files that the policy withholds from models, so that no route can send one by
/// oversight. Only [`Snapshot::whole`] has them.
pub struct Snapshot {
    /// Sorted by path.
    pub files: Vec<File>,
    pub skipped: Vec<Skipped>,
    pub(super) raw: Raw,
    pub(super) filter: Filter,
    /// Paths that the tree may still list, but that are deleted, renamed or prism's output.
    pub(super) gone: BTreeSet<RepoPath>,
    /// Files outside the subject that have been read.
    pub(super) outside: Arc<Mutex<HashMap<RepoPath, Arc<Outside>>>>,
    pub(super) unsearched: OnceLock<HashSet<RepoPath>>,
    /// The archive, the lessons and the report all ask for it, and it reads every file.
    digest: OnceLock<Digest>,
    /// The changes that are withheld, by the name that they have now.
    withheld: BTreeSet<RepoPath>,
    whole: Option<Arc<Snapshot>>,
}

impl Snapshot {
    pub fn new(raw: Raw, filter: &Filter) -> Snapshot {
        if filter.never_send.is_empty() {
            return Snapshot::of_all(raw, filter);
        }
        let unlimited = Filter { never_send: NeverSend::default(), ..filter.clone() };
        let whole = Arc::new(Snapshot::of_all(raw.clone(), &unlimited));
        let is_withheld = |change: &&Change| {
            let mut names =
                change.previous_path.iter().chain(&change.copied_from).chain([&change.path]);
            names.any(|name| filter.never_send.matches(name.as_str()))
        };
        let withheld: BTreeSet<_> =
            raw.changes.iter().filter(is_withheld).map(|change| change.path.clone()).collect();
        let is_sent = |path: &str| !withheld.contains(path);
        Snapshot {
            files: whole.files.iter().filter(|it| is_sent(it.path.as_str())).cloned().collect(),
            skipped: whole.skipped.iter().filter(|it| is_sent(&it.path)).cloned().collect(),
            raw,
            filter: filter.clone(),
            gone: whole.gone.clone(),
            outside: whole.outside.clone(),
            unsearched: OnceLock::new(),
            digest: OnceLock::new(),
            withheld,
            whole: Some(whole),
        }
    }

    fn of_all(raw: Raw, filter: &Filter) -> Snapshot {
        let is_output = |c: &Change| {
            (c.untracked && filter.outputs.iter().any(|output| c.path.is_within(output.as_str())))
                || own_output::is_own(c)
        };
        let (outputs, changes): (Vec<_>, Vec<_>) =
            raw.changes.par_iter().partition(|c| is_output(c));
        let results: Vec<_> =
            changes.par_iter().map(|change| File::new(change, &raw, filter)).collect();
        let (mut files, mut skipped) = (Vec::new(), Vec::new());
        results.into_iter().for_each(|result| {
            result.map(|file| files.push(file)).unwrap_or_else(|skip| skipped.push(skip))
        });
        let removed =
            changes.iter().filter(|c| c.after.is_none()).chain(&outputs).map(|c| c.path.clone());
        let mut gone: BTreeSet<_> =
            removed.chain(changes.iter().filter_map(|c| c.previous_path.clone())).collect();
        for present in changes.iter().filter(|c| c.after.is_some()) {
            gone.remove(&present.path);
        }
        Snapshot {
            digest: OnceLock::new(),
            files,
            skipped,
            gone,
            raw,
            filter: filter.clone(),
            outside: Arc::default(),
            unsearched: OnceLock::new(),
            withheld: BTreeSet::new(),
            whole: None,
        }
    }

    /// With the withheld files. Nothing that is made from it may reach a model.
    pub fn whole(self: &Arc<Snapshot>) -> &Arc<Snapshot> {
        self.whole.as_ref().unwrap_or(self)
    }

    /// Whether the policy withholds any file, in the subject or beyond it.
    pub fn has_withheld(&self) -> bool {
        self.whole.is_some()
    }

    pub fn withholds(&self, path: &str) -> bool {
        self.withheld.contains(path) || self.filter.never_send.matches(path)
    }

    /// Whether a model may be shown `finding`.
    pub fn may_send(&self, finding: &Finding) -> bool {
        let mut places = finding.cause.iter().map(|cause| &cause.at).chain([&finding.at]);
        self.filter.never_send.clears(finding) && !places.any(|at| self.withholds(&at.path))
    }

    /// A file of the subject by its current name.
    pub fn file(&self, path: &str) -> Option<&File> {
        self.files
            .binary_search_by(|file| file.path.as_str().cmp(path))
            .ok()
            .map(|i| &self.files[i])
    }

    /// A file of the subject by its current name, or else by the one it had before.
    pub fn file_once_named(&self, path: &str) -> Option<&File> {
        let renamed =
            |file: &&File| file.previous_path.as_ref().is_some_and(|old| old.as_str() == path);
        self.file(path)
            .or_else(|| self.gone.contains(path).then(|| self.files.iter().find(renamed))?)
    }

    /// Whether this is a change, rather than whole files.
    pub fn is_change(&self) -> bool {
        self.raw.origin != Origin::Whole
    }

    /// Whether this is commits or a diff, which may be a stranger's work.
    pub fn is_submitted(&self) -> bool {
        self.raw.origin == Origin::Submitted
    }

    /// Whether anything beyond the subject can be read.
    pub fn has_repository(&self) -> bool {
        self.raw.tree.is_some()
    }

    pub fn description(&self) -> &str {
        &self.raw.description
    }

    /// The commits compared; empty where a side is not a commit.
    pub fn revisions(&self) -> (&str, &str) {
        (&self.raw.base, &self.raw.head)
    }

    pub(super) fn tree(&self) -> Option<&Tree> {
        self.raw.tree.as_deref()
    }

    /// Added and removed lines, those of lock files aside.
    pub fn changed_lines(&self) -> usize {
        let hunks =
            self.files.iter().filter(|file| !file.is_lock_file()).flat_map(|file| &file.hunks);
        hunks.map(|hunk| hunk.before.len() + hunk.after.len()).sum()
    }

    fn texts(&self) -> impl Iterator<Item = (&File, &str)> {
        let sides = self.files.iter().flat_map(|file| [(file, &file.before), (file, &file.after)]);
        sides.flat_map(|(file, side)| side.iter().map(move |t| (file, t.as_str())))
    }

    /// The size of both sides of every file.
    pub fn bytes(&self) -> u64 {
        self.texts().map(|(_, text)| text.len() as u64).sum()
    }

    /// Equal for two snapshots of the same change, whatever is withheld.
    pub fn digest(&self) -> Digest {
        if let Some(whole) = &self.whole {
            return whole.digest();
        }
        self.digest
            .get_or_init(|| {
                Digest::of_parts(self.texts().flat_map(|(file, text)| [file.path.as_str(), text]))
            })
            .clone()
    }
}

impl File {
    fn new(change: &Change, raw: &Raw, filter: &Filter) -> Result<File, Skipped> {
        let is_change = raw.origin != Origin::Whole;
        if let Some(skipped) = skips::reason(change, is_change, &filter.ignore) {
            return Err(skipped);
        }
        let (before, after) = (change.before.as_ref().map(plain), change.after.as_ref().map(plain));
        // Before masking, so that a secret replaced by another is a changed line.
        let hunks =
            hunks::between(change, before.as_deref().unwrap_or(""), after.as_deref().unwrap_or(""));
        let status = match (&before, &after) {
            _ if !is_change => Status::Unchanged,
            _ if change.previous_path.is_some() => Status::Renamed,
            (None, _) => Status::Added,
            (_, None) => Status::Deleted,
            _ => Status::Modified,
        };
        let skip = |reason: &str| Skipped {
            path: change.path.to_string(),
            reason: reason.into(),
            unreviewed: false,
        };
        let latest = after.as_ref().or(before.as_ref()).map_or("", String::as_str);
        match status {
            Status::Modified if hunks.is_empty() => {
                return Err(skip("only its mode, encoding or line ends changed"));
            }
            Status::Unchanged if latest.trim().is_empty() => return Err(skip("empty")),
            _ => {}
        }
        let language = language::of(&change.path, latest);
        let mapped = filter.kinds.iter().filter(|(_, globs)| globs.matches(change.path.as_str()));
        let mut kinds: Vec<_> = mapped.map(|(kind, _)| *kind).collect();
        if kinds.is_empty() {
            kinds = kinds::classify(&change.path, language, latest);
        }
        let text = |plain: Option<String>, blob: &Option<Blob>| {
            let known = match blob {
                Some(Blob::Partial(lines)) => Some(lines.keys().copied().collect()),
                _ => None,
            };
            plain.map(|plain| Arc::new(Text::new(masked(&plain, raw), language, known)))
        };
        let (before, after) = (text(before, &change.before), text(after, &change.after));
        let (path, previous_path) = (change.path.clone(), change.previous_path.clone());
        Ok(File { path, previous_path, status, language, kinds, hunks, before, after })
    }

    pub fn text(&self, side: Side) -> Option<&Arc<Text>> {
        if side == Side::Before { self.before.as_ref() } else { self.after.as_ref() }
    }

    /// Lock files get pre-checks, but are not worth a model's tokens.
    pub fn is_lock_file(&self) -> bool {
        kinds::is_lock_file(&self.path)
    }

    /// Whether `at` overlaps or adjoins a changed line. A rename is a change to the first line.
    pub fn is_touched_at(&self, at: &Span) -> bool {
        let next = self.hunks.partition_point(|hunk| hunk.on(at.side).end + 1 < at.first_line);
        self.hunks.get(next).is_some_and(|hunk| hunk.on(at.side).start <= at.last_line)
            || (self.status != Status::Modified && at.first_line == 1)
    }

    /// Where a line from before the change stands now, or where it was if it was removed.
    pub fn line_after(&self, line: u32) -> u32 {
        match self.hunks.iter().take_while(|hunk| hunk.before.start < line).last() {
            Some(hunk) if line <= hunk.before.end => hunk.after.start + 1,
            Some(hunk) => line - hunk.before.end + hunk.after.end,
            None => line,
        }
    }
}

/// The text of one side; the lines that a bare diff lacks are empty.
pub(super) fn plain(blob: &Blob) -> String {
    let Blob::Partial(lines) = blob else { return blob.text().unwrap_or_default() };
    let last = lines.keys().next_back().copied().unwrap_or(0);
    (1..=last).flat_map(|line| [lines.get(&line).map_or("", String::as_str), "\n"]).collect()
}

pub(super) fn masked(plain: &str, raw: &Raw) -> String {
    let plain = plain.replace('\0', "␀");
    let plain = if raw.placeholders_are_secrets { plain } else { secrets::disarm(&plain) };
    secrets::mask(&plain).into_owned()
}
