//! What a client sends of a subject: both sides of its files, masked, less what must stay here.

use std::collections::{BTreeSet, HashSet};

use super::{ChangedFile, Content, Omission, Sent, SentChange};
use crate::domain::{Globs, RepoPath};
use crate::policy::NeverSend;
use crate::subject::raw::{Blob, Change, Origin};
use crate::subject::secrets::{self, PLACEHOLDER};
use crate::subject::snapshot::plain;
use crate::subject::{Raw, hunks, own_output, skips};

impl Sent {
    /// `raw` for a server. Files that match `never_send` are only named, so that the review knows
    /// what it has missed. `output` is the file that the report goes to.
    pub fn of(raw: &Raw, never_send: &NeverSend, output: Option<&RepoPath>) -> Sent {
        let is_own = |change: &Change| {
            (change.untracked && output == Some(&change.path)) || own_output::is_own(change)
        };
        let is_change = raw.origin != Origin::Whole;
        let changes = raw.changes.iter().filter(|change| !is_own(change));
        let files = changes.map(|change| ChangedFile::of(change, is_change, never_send));
        if !is_change {
            return Sent::Files(files.filter_map(|file| Some((file.path, file.after?))).collect());
        }
        Sent::Change(SentChange {
            files: files.collect(),
            base: raw.base.clone(),
            head: raw.head.clone(),
            description: Some(raw.description.clone()),
        })
    }

    /// The files of which any text is sent.
    pub fn paths(&self) -> BTreeSet<String> {
        let has_text = |content: &Content| !matches!(content, Content::Omitted(_));
        match self {
            Sent::Diff(_) => BTreeSet::new(),
            Sent::Change(change) => (change.files.iter())
                .filter(|file| file.before.iter().chain(&file.after).any(has_text))
                .map(|file| file.path.to_string())
                .collect(),
            Sent::Files(files) => (files.iter())
                .filter(|(_, content)| has_text(content))
                .map(|(path, _)| path.to_string())
                .collect(),
        }
    }

    /// Free text that goes with a subject, without its secrets.
    pub fn masked(text: &str) -> String {
        secrets::mask(&secrets::disarm(text)).into_owned()
    }
}

impl ChangedFile {
    fn of(change: &Change, is_change: bool, never_send: &NeverSend) -> ChangedFile {
        let names = || change.previous_path.iter().chain([&change.path]);
        let is_skipped = skips::reason(change, is_change, &Globs::default()).is_some();
        // The server skips vendored files by their names, so their text need not travel.
        let is_withheld =
            names().chain(&change.copied_from).any(|name| never_send.matches(name.as_str()))
                || (is_skipped && names().all(skips::is_foreign));
        let omission = |blob: &Blob| match blob {
            _ if is_withheld => Some(Omission::Withheld),
            _ if is_skipped && blob.is_binary() => Some(Omission::Binary),
            Blob::Bytes(_) | Blob::Partial(_) => None,
            Blob::Binary => Some(Omission::Binary),
            Blob::TooLarge { .. } => Some(Omission::TooLarge),
            Blob::Link(_) => Some(Omission::Link),
            Blob::Submodule => Some(Omission::Submodule),
            Blob::Unreadable(_) => Some(Omission::Unreadable),
        };
        let [before, after] = [&change.before, &change.after].map(|side| {
            side.as_ref().filter(|blob| omission(blob).is_none()).map(plain).unwrap_or_default()
        });
        let masked_after = Sent::masked(&after);
        let masked_before = told_apart(change, [&before, &after], &masked_after);
        let content = |blob: &Blob, masked: String| match (omission(blob), blob) {
            (Some(why), _) => Content::Omitted(why),
            (None, Blob::Partial(known)) => {
                let lines = (1..).zip(masked.split('\n'));
                let lines = lines.filter(|(number, _)| known.contains_key(number));
                Content::Lines(lines.map(|(number, line)| (number, line.into())).collect())
            }
            (None, _) => Content::Text(masked),
        };
        ChangedFile {
            path: change.path.clone(),
            previous_path: change.previous_path.clone(),
            before: change.before.as_ref().map(|blob| content(blob, masked_before)),
            after: change.after.as_ref().map(|blob| content(blob, masked_after)),
        }
    }
}

/// The masked text from before the change. One secret replaced by another looks like no change
/// once both are masked, and so do two bytes that are not UTF-8: such a line is altered here.
fn told_apart(change: &Change, [before, after]: [&str; 2], masked_after: &str) -> String {
    let masked = Sent::masked(before);
    if !masked.contains(PLACEHOLDER) && !masked.contains('\u{fffd}') {
        return masked;
    }
    let mut lines: Vec<_> = masked.split('\n').map(str::to_owned).collect();
    let lines_after: Vec<_> = masked_after.split('\n').collect();
    for hunk in hunks::between(change, before, after) {
        let added = lines_after.iter().skip(hunk.after.start as usize).take(hunk.after.len());
        let added: HashSet<_> = added.copied().collect();
        let removed = lines.iter_mut().skip(hunk.before.start as usize).take(hunk.before.len());
        for line in removed.filter(|line| added.contains(line.as_str())) {
            *line = line.replace(PLACEHOLDER, "⟦former-secret:").replace('\u{fffd}', "␦");
        }
    }
    lines.join("\n")
}
