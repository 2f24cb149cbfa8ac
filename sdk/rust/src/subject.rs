//! The read-only view of what is under review.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::bindings::prism::lens::host;
use crate::bindings::prism::lens::types::Bodies;
use crate::{Configuration, Failure, File, Node, Result, Scope, Search, Side, Span, Text, globs};

pub(crate) type PerText<T> = RefCell<BTreeMap<(String, Side), T>>;

/// The files under review, and as much of the repository as the lens was granted.
pub struct Subject<'a> {
    pub(crate) host: &'a host::Subject,
    files: OnceCell<Vec<File>>,
    texts: PerText<Option<Rc<Text>>>,
    pub(crate) trees: RefCell<BTreeMap<(String, Side, Bodies), Option<Node>>>,
    pub(crate) configurations: PerText<Option<Configuration>>,
}

impl<'a> Subject<'a> {
    #[doc(hidden)]
    pub fn new(host: &'a host::Subject) -> Self {
        Subject {
            host,
            files: OnceCell::new(),
            texts: Default::default(),
            trees: Default::default(),
            configurations: Default::default(),
        }
    }

    /// The subject's files, sorted by path.
    pub fn files(&self) -> &[File] {
        self.files.get_or_init(|| self.host.files())
    }

    /// The same with no `changed` lines. A prompt is built for each batch, so in a large change it
    /// should ask for these, or for [`Assignment::files`](crate::Assignment::files).
    pub fn files_without_lines(&self) -> Vec<File> {
        self.host.files_without_lines()
    }

    /// One file of the subject, by its current path.
    pub fn file(&self, path: &str) -> Option<&File> {
        let index = self.files().binary_search_by(|file| file.path.as_str().cmp(path));
        index.ok().map(|index| &self.files()[index])
    }

    /// Searches added lines. Where whole files are reviewed, every line counts as added.
    pub fn added(&self) -> Search<'_> {
        Search::new(self, Scope::AddedLines)
    }

    /// Searches removed lines.
    pub fn removed(&self) -> Search<'_> {
        Search::new(self, Scope::RemovedLines)
    }

    /// Searches the whole text of the subject's files on one side.
    pub fn whole(&self, side: Side) -> Search<'_> {
        Search::new(self, if side == Side::After { Scope::FilesAfter } else { Scope::FilesBefore })
    }

    /// Searches what starts within these lines of a file of the subject.
    pub fn within(&self, at: &Span) -> Search<'_> {
        self.whole(at.side).limited_to(at)
    }

    /// Searches every granted file as it is after the change. This reads the whole repository:
    /// search once, for all names together, and only when there is something to look for.
    pub fn repository(&self) -> Search<'_> {
        Search::new(self, Scope::Repository)
    }

    /// A file's text, or `None` if it is absent, binary, too large or not granted.
    /// Asking for `.git`, the archive or a path outside the repository fails the lens.
    pub fn text(&self, path: &str, side: Side) -> Option<Rc<Text>> {
        let key = (path.to_owned(), side);
        if let Some(known) = self.texts.borrow().get(&key) {
            return known.clone();
        }
        let text = match self.host.read(path, side) {
            Ok(content) => Some(Text::new(content, true)),
            Err(Failure::Unavailable) if self.file(path).is_some() => self.hunk_lines(path, side),
            Err(_) => None,
        };
        self.texts.borrow_mut().entry(key).or_insert(text.map(Rc::new)).clone()
    }

    /// The whole lines of `at`; empty where they cannot be read.
    pub fn lines(&self, at: &Span) -> String {
        self.text(&at.path, at.side).map(|text| text.slice(at).to_owned()).unwrap_or_default()
    }

    /// The granted paths that match a glob, or `None` where there is no repository to ask.
    pub fn paths(&self, glob: &str) -> Result<Option<Vec<String>>> {
        match self.host.paths(glob) {
            Err(Failure::Unavailable) => Ok(None),
            paths => paths.map(Some),
        }
    }

    /// Whether a file or folder exists after the change, or `None` where the host cannot know.
    pub fn exists(&self, path: &str) -> Result<Option<bool>> {
        Ok(self.paths(&globs::literal(path))?.map(|paths| !paths.is_empty()))
    }

    /// Days from a file's last change to the subject's own date, where git knows.
    pub fn age_days(&self, path: &str) -> Option<u32> {
        self.host.age_days(path).ok()
    }

    fn hunk_lines(&self, path: &str, side: Side) -> Option<Text> {
        let glob = globs::literal(path);
        let (mut content, mut line) = (String::new(), 1);
        for hit in self.whole(side).globs(&[&glob]).regex("^.+$").ok()? {
            content.extend((line..hit.at.first_line).map(|_| '\n'));
            content.push_str(&hit.text);
            line = hit.at.first_line;
        }
        Some(Text::new(content, false))
    }
}
