//! One side of one file: masked, indexed by line, and parsed at most once.

use std::ops::Range;
use std::sync::OnceLock;

use super::definitions::Definition;
use super::sketch::Sketch;
use super::syntax::SyntaxTree;

pub struct Text {
    content: String,
    starts: Vec<usize>,
    pub(super) language: Option<&'static str>,
    /// For a bare diff, the sorted numbers of the lines that it shows; the others are empty.
    known: Option<Vec<u32>>,
    folded: OnceLock<String>,
    sketch: OnceLock<Sketch>,
    pub(super) tree: OnceLock<Option<SyntaxTree>>,
    pub(super) definitions: OnceLock<Vec<Definition>>,
}

impl Text {
    pub(super) fn new(
        content: String,
        language: Option<&'static str>,
        known: Option<Vec<u32>>,
    ) -> Text {
        let breaks = content.match_indices('\n').map(|(at, _)| at + 1);
        let starts = [0].into_iter().chain(breaks).filter(|at| *at < content.len()).collect();
        let (folded, sketch, tree, definitions) = Default::default();
        Text { content, starts, language, known, folded, sketch, tree, definitions }
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    /// The text in ASCII lower case, byte for byte, for quick tests of what it lacks.
    pub(super) fn folded(&self) -> &str {
        self.folded.get_or_init(|| self.content.to_ascii_lowercase())
    }

    /// Of the folded text.
    pub(super) fn sketch(&self) -> &Sketch {
        self.sketch.get_or_init(|| Sketch::of(self.folded()))
    }

    pub fn line_count(&self) -> u32 {
        self.starts.len() as u32
    }

    pub fn is_complete(&self) -> bool {
        self.known.is_none()
    }

    /// Whether the line exists and its text is known.
    pub fn has_line(&self, line: u32) -> bool {
        (1..=self.line_count()).contains(&line)
            && self.known.as_ref().is_none_or(|known| known.binary_search(&line).is_ok())
    }

    /// Lines `first` to `last` as far as they exist, without the last line end.
    pub fn slice(&self, first: u32, last: u32) -> &str {
        let lines = &self.content[self.bytes(first.saturating_sub(1)..last)];
        lines.strip_suffix('\n').unwrap_or(lines)
    }

    pub fn line(&self, line: u32) -> &str {
        self.slice(line, line)
    }

    /// The bytes of these lines, which are counted from 0.
    pub(super) fn bytes(&self, lines: Range<u32>) -> Range<usize> {
        let offset =
            |line: u32| self.starts.get(line as usize).copied().unwrap_or(self.content.len());
        offset(lines.start)..offset(lines.end.max(lines.start))
    }

    /// The first and last line that these bytes lie on.
    pub(super) fn lines_of(&self, bytes: &Range<usize>) -> (u32, u32) {
        let line =
            |offset: usize| self.starts.partition_point(|start| *start <= offset).max(1) as u32;
        (line(bytes.start), line(bytes.end.saturating_sub(1).max(bytes.start)))
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.content
    }
}
