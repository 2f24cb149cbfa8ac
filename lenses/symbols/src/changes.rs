//! What a change removed or redefined.

use std::collections::BTreeMap;

use prism_lens::prelude::*;

use crate::Language::{self, Script};
use crate::{Code, Definition, is_history, path};

/// A bound on the work for a sweeping change.
const MOST_NAMES: usize = 150;

/// A definition and its file.
pub struct Placed {
    pub path: String,
    pub definition: Definition,
}

/// A function whose parameters or `async` changed.
pub struct Edited {
    pub before: Definition,
    pub after: Placed,
}

/// The definitions and files that a change took away or altered.
#[derive(Default)]
pub struct Changes {
    pub removed: Vec<Placed>,
    pub edited: Vec<Edited>,
    /// The old path of each deleted or renamed file, and a line to blame if it has any.
    pub gone: Vec<(String, Option<Span>)>,
}

impl Changes {
    pub fn of(subject: &Subject) -> Changes {
        let mut changes = Changes::default();
        for file in subject.files().iter().filter(|file| !is_history(&file.path)) {
            let old_path = if file.status == Status::Deleted {
                Some(&file.path)
            } else {
                file.previous_path.as_ref()
            };
            if let Some(old) = old_path.filter(|old| !is_now_ignored(subject, old)) {
                let has_lines =
                    subject.text(&file.path, Before).is_some_and(|text| text.line_count() > 0);
                let first_line = has_lines.then(|| Span::line(&file.path, Before, 1));
                changes
                    .gone
                    .push((old.clone(), file.changed.first().map(Span::start).or(first_line)));
            }
            if !matches!(file.status, Status::Added | Status::Unchanged) && file.is_production() {
                changes.compare(subject, file);
            }
        }
        changes.removed.truncate(MOST_NAMES);
        changes.edited.truncate(MOST_NAMES);
        changes.gone.truncate(MOST_NAMES);
        changes
    }

    fn compare(&mut self, subject: &Subject, file: &File) {
        let Some(before) = Code::read(subject, &file.path, Before) else { return };
        let after = match Code::read(subject, &file.path, After) {
            Some(code) => code.definitions(),
            None if file.status == Status::Deleted => Vec::new(),
            None => return,
        };
        let (before, mut after) = (by_name(before.definitions()), by_name(after));
        let placed = |definition| Placed { path: file.path.clone(), definition };
        for (key, mut old) in before {
            let mut new = after.remove(&key).unwrap_or_default();
            let overloaded = old.len() > 1 || new.len() > 1;
            match (old.pop(), new.pop()) {
                (Some(old), None) if file.touches(&Span::line(&file.path, Before, old.line)) => {
                    self.removed.push(placed(old))
                }
                (Some(old), Some(new))
                    if old.public
                        && !new.public
                        && Language::of(&file.path) == Some(Script)
                        && old.owner.is_none() =>
                {
                    self.removed.push(placed(old))
                }
                (Some(old), Some(new))
                    if !overloaded
                        && (old.parameters != new.parameters || old.is_async != new.is_async) =>
                {
                    self.edited.push(Edited { before: old, after: placed(new) });
                }
                _ => {}
            }
        }
    }
}

fn by_name(definitions: Vec<Definition>) -> BTreeMap<(Option<String>, String), Vec<Definition>> {
    let mut named = BTreeMap::<_, Vec<_>>::new();
    for definition in definitions {
        named
            .entry((definition.owner.clone(), definition.name.clone()))
            .or_default()
            .push(definition);
    }
    named
}

/// A file that leaves version control for `.gitignore` is generated from now on.
fn is_now_ignored(subject: &Subject, old: &str) -> bool {
    let lists =
        path::ancestors(old).filter_map(|folder| subject.file(&path::join(folder, ".gitignore")?));
    lists.flat_map(|list| list.changed_on(After)).any(|added| {
        subject
            .lines(added)
            .lines()
            .map(|line| line.trim_matches(['/', '*']))
            .any(|entry| !entry.is_empty() && old.contains(entry))
    })
}
