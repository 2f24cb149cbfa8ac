//! One side of one file, by line.

use crate::Span;

/// A file's text, with `\n` line ends and secrets masked.
pub struct Text {
    content: String,
    starts: Vec<usize>,
    complete: bool,
}

impl Text {
    pub(crate) fn new(content: String, complete: bool) -> Text {
        let breaks = content.match_indices('\n').map(|(at, _)| at + 1);
        let starts = [0].into_iter().chain(breaks).filter(|at| *at < content.len()).collect();
        Text { content, starts, complete }
    }

    /// All of the text.
    pub fn as_str(&self) -> &str {
        &self.content
    }

    /// False for a file of a bare diff, whose lines outside the hunks read as empty.
    /// Conclude nothing from what such a text lacks.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// The number of lines.
    pub fn line_count(&self) -> u32 {
        self.starts.len() as u32
    }

    /// One line, counted from 1; empty past the end.
    pub fn line(&self, number: u32) -> &str {
        self.range(number, number)
    }

    /// Each line with its number.
    pub fn lines(&self) -> impl Iterator<Item = (u32, &str)> {
        (1..).zip(self.content.lines())
    }

    /// The lines of `at`, as far as they exist.
    pub fn slice(&self, at: &Span) -> &str {
        self.range(at.first_line, at.last_line)
    }

    fn range(&self, first: u32, last: u32) -> &str {
        let offset = |line: u32| self.starts.get(line as usize).copied();
        let Some(start) = first.checked_sub(1).and_then(offset) else { return "" };
        let lines = &self.content[start..offset(last).unwrap_or(self.content.len()).max(start)];
        lines.strip_suffix('\n').unwrap_or(lines)
    }
}
