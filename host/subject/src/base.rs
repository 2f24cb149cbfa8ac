//! What the repository said of its files before the change, so that no change excuses itself.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use prism_core::{RepoPath, locked};

use crate::change::{Blob, Change};
use crate::diff::names;
use crate::disk::Disk;
use crate::git::Git;

const ATTRIBUTES: &str = ".gitattributes";

/// `None` for a file that did not exist.
type Texts = HashMap<String, Option<Arc<str>>>;

/// The default has no files, as for a diff without its repository.
#[derive(Default)]
pub(crate) struct BaseFiles {
    revision: Option<(Arc<Git>, String)>,
    disk: Option<Disk>,
    known: Mutex<Texts>,
}

impl BaseFiles {
    pub fn of_revision(git: &Arc<Git>, revision: &str) -> BaseFiles {
        BaseFiles { revision: Some((git.clone(), revision.to_owned())), ..BaseFiles::default() }
    }

    /// The files on disk, with `changes` taken back.
    pub fn of_disk(disk: Disk, changes: &[Change]) -> BaseFiles {
        let before = |change: &Change| {
            let text = |blob: &Blob| match change.path.name() {
                ATTRIBUTES => blob.text().unwrap_or_default().into(),
                _ => Arc::from(""),
            };
            let before = if change.previous_path.is_none() { change.before.as_ref() } else { None };
            (change.path.to_string(), before.map(text))
        };
        let known = Mutex::new(changes.iter().map(before).collect());
        BaseFiles { revision: None, disk: Some(disk), known }
    }

    /// For the user's own work, in which what a package manager has just installed counts too.
    pub fn and_disk(self, disk: Disk) -> BaseFiles {
        BaseFiles { disk: Some(disk), ..self }
    }

    pub fn has(&self, path: &str) -> bool {
        self.text(path).is_some()
    }

    fn text(&self, path: &str) -> Option<Arc<str>> {
        let mut known = locked(&self.known);
        known.entry(path.to_owned()).or_insert_with(|| self.read(path)).clone()
    }

    fn read(&self, path: &str) -> Option<Arc<str>> {
        let path = RepoPath::new(path).filter(|path| !path.as_str().contains(['\n', '\r']))?;
        let on_disk = || self.disk.as_ref()?.read(&path);
        let blob = match &self.revision {
            None => on_disk(),
            Some((git, revision)) => {
                match git.objects(&[&format!("{revision}:{path}")]).ok()?.pop().map(|it| it.1) {
                    Some(Blob::Unreadable(_)) if path.name() == ATTRIBUTES => None,
                    Some(Blob::Unreadable(_)) => on_disk(),
                    committed => committed,
                }
            }
        };
        Some(blob?.text().unwrap_or_default().into())
    }

    /// Whether `.gitattributes` sets or unsets `attribute` for `path`. `git check-attr` reads
    /// those of a revision only from git 2.40 on.
    pub fn attribute(&self, path: &RepoPath, attribute: &str) -> Option<bool> {
        let name = path.as_str();
        let starts = name.rmatch_indices('/').map(|(end, _)| end + 1).chain([0]);
        starts.into_iter().find_map(|start| {
            let text = self.text(&format!("{}{ATTRIBUTES}", &name[..start]))?;
            let mut lines = text.lines().rev().filter(|line| line.contains(attribute));
            lines.find_map(|line| setting(line.trim(), &name[start..], attribute))
        })?
    }
}

/// What one line says of `attribute` for `path`, if anything: `Some(None)` makes it unspecified.
fn setting(line: &str, path: &str, attribute: &str) -> Option<Option<bool>> {
    let end = match line.strip_prefix('"') {
        Some(rest) => rest.find('"')? + 2,
        None => line.find(char::is_whitespace)?,
    };
    let pattern = names::unquote(&line[..end]).replace('{', "\\{");
    let is_match = match pattern.contains('/') {
        _ if pattern.starts_with(['#', '!']) => false,
        true => fast_glob::glob_match(pattern.trim_start_matches('/'), path),
        false => fast_glob::glob_match(&pattern, path.rsplit('/').next()?),
    };
    let value = |word: &str| match word.split_once('=') {
        Some((name, value)) => (name == attribute).then_some(Some(value != "false")),
        None => match word.strip_suffix(attribute)? {
            "" => Some(Some(true)),
            "-" => Some(Some(false)),
            "!" => Some(None),
            _ => None,
        },
    };
    if is_match { line[end..].split_whitespace().rev().find_map(value) } else { None }
}

impl BaseFiles {
    /// The files that were asked for so far and exist.
    pub fn found(&self) -> Vec<(String, Arc<str>)> {
        let known = locked(&self.known);
        known.iter().filter_map(|(path, text)| Some((path.clone(), text.clone()?))).collect()
    }

    pub fn of_texts(files: &[(&str, &str)]) -> BaseFiles {
        let texts = files.iter().map(|(path, text)| ((*path).to_owned(), Some((*text).into())));
        BaseFiles { known: Mutex::new(texts.collect()), ..BaseFiles::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_file_and_its_last_line_decide() {
        let top = "# gen/** made\r\n*.pb made\r\ngen/** made=true\r\ngen/own/** -made\r\n\
                   \"a b/*\" made\r\ndist made\r\nkeep.pb !made\r\nx.py remade\r\n";
        let base = BaseFiles::of_texts(&[
            (".gitattributes", top),
            ("gen/z/.gitattributes", "* made=false"),
        ]);
        for (path, expected) in [
            ("deep/a.pb", Some(true)),
            ("gen/a/b.py", Some(true)),
            ("gen/own/b.py", Some(false)),
            ("gen/z/b.py", Some(false)),
            ("src/gen/b.py", None),
            ("a b/c.py", Some(true)),
            ("dist/app.js", None),
            ("keep.pb", None),
            ("x.py", None),
        ] {
            assert_eq!(base.attribute(&RepoPath::new(path).unwrap(), "made"), expected, "{path}");
        }
    }
}
