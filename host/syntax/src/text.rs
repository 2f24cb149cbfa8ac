//! One side of one file: masked, indexed by line, and parsed at most once.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use prism_core::language::is_program;

use crate::facts::Facts;
use crate::imports::imports;
use crate::languages::Grammar;
use crate::outline::{Definition, Outline};
use crate::parse::{Parsed, parse};
use crate::roles::Role;
use crate::sketch::Sketch;
use crate::terms::{Term, terms};
use crate::tree::Tree;
use crate::uses::{keys, uses};
use crate::values::Values;
use crate::words::Words;

pub struct Text {
    content: String,
    starts: Vec<usize>,
    pub language: Option<&'static str>,
    /// For a bare diff, the sorted numbers of the lines that it shows; the others are empty.
    known: Option<Vec<u32>>,
    folded: OnceLock<String>,
    sketch: OnceLock<Sketch>,
    parsed: OnceLock<Option<Vec<Parsed>>>,
    tree: OnceLock<Option<Tree>>,
    /// Whether some thread has set about making the tree.
    is_taken: AtomicBool,
    terms: OnceLock<Option<Term>>,
    outline: OnceLock<Outline>,
    facts: OnceLock<Arc<Facts>>,
    values: OnceLock<Option<Values>>,
    words: OnceLock<Arc<Words>>,
}

impl Text {
    pub fn new(content: String, language: Option<&'static str>, known: Option<Vec<u32>>) -> Text {
        let breaks = memchr::memchr_iter(b'\n', content.as_bytes()).map(|at| at + 1);
        let starts = [0].into_iter().chain(breaks).filter(|at| *at < content.len()).collect();
        let (folded, sketch, parsed, tree, terms, outline, facts, values, words) =
            Default::default();
        Text {
            content,
            starts,
            language,
            known,
            folded,
            sketch,
            parsed,
            tree,
            is_taken: AtomicBool::new(false),
            terms,
            outline,
            facts,
            values,
            words,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    /// The text in ASCII lower case, byte for byte, for quick tests of what it lacks.
    pub fn folded(&self) -> &str {
        self.folded.get_or_init(|| self.content.to_ascii_lowercase())
    }

    /// Of the folded text.
    pub fn sketch(&self) -> &Sketch {
        self.sketch.get_or_init(|| Sketch::of(self.folded()))
    }

    pub fn words(&self) -> &Arc<Words> {
        self.words.get_or_init(|| Arc::new(Words::of(&self.content)))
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
    pub fn bytes(&self, lines: Range<u32>) -> Range<usize> {
        let offset =
            |line: u32| self.starts.get(line as usize).copied().unwrap_or(self.content.len());
        offset(lines.start)..offset(lines.end.max(lines.start))
    }

    /// The first and last line that these bytes lie on.
    pub fn lines_of(&self, bytes: &Range<usize>) -> (u32, u32) {
        let line =
            |offset: usize| self.starts.partition_point(|start| *start <= offset).max(1) as u32;
        (line(bytes.start), line(bytes.end.saturating_sub(1).max(bytes.start)))
    }

    /// The line of an offset, and its column in bytes, both from 1.
    pub fn position(&self, offset: usize) -> (u32, u32) {
        let line = self.starts.partition_point(|start| *start <= offset).max(1);
        (line as u32, (offset - self.starts.get(line - 1).unwrap_or(&0)) as u32 + 1)
    }

    /// Like [`Text::position`], and quicker where the offset lies on the line `likely`.
    pub fn position_near(&self, offset: usize, likely: u32) -> (u32, u32) {
        match self.starts.get(likely as usize - 1..) {
            Some([start, next, ..]) if (*start..*next).contains(&offset) => {
                (likely, (offset - start) as u32 + 1)
            }
            _ => self.position(offset),
        }
    }

    pub(crate) fn parsed(&self) -> Option<&[Parsed]> {
        self.parsed.get_or_init(|| parse(Grammar::named(self.language?)?, &self.content)).as_deref()
    }

    /// `None` for a language without a grammar, and for a text that is too deep or slow to parse.
    pub fn tree(&self) -> Option<&Tree> {
        let make = || {
            self.is_taken.store(true, Ordering::Relaxed);
            Some(Tree::of(self.parsed()?, &self.content))
        };
        self.tree.get_or_init(make).as_ref()
    }

    /// While another thread is making its tree, makes those of `others` rather than wait.
    pub fn parse_meanwhile<'a>(&self, mut others: impl Iterator<Item = &'a Text>) {
        while self.is_taken.load(Ordering::Relaxed)
            && self.tree.get().is_none()
            && let Some(other) = others.next()
        {
            if !other.is_taken.swap(true, Ordering::Relaxed) {
                other.tree();
            }
        }
    }

    pub(crate) fn terms(&self) -> Option<&Term> {
        self.terms.get_or_init(|| terms(self.tree()?, self.as_str(), self.language?)).as_ref()
    }

    /// In how many places the grammar misses something, or cannot place what it finds.
    pub fn syntax_errors(&self) -> usize {
        let parts = self.parsed().unwrap_or_default().iter().filter(|part| !part.is_expression());
        let roots = parts.map(|part| part.searchable(&self.content).root());
        roots.map(|root| root.dfs().filter(|it| it.is_error() || it.is_missing()).count()).sum()
    }

    /// `None` unless it is YAML, JSON, TOML or HCL.
    pub fn values(&self) -> Option<&Values> {
        self.values
            .get_or_init(|| Values::of(self.language?, &self.content, || self.tree()))
            .as_ref()
    }

    /// The tree of a text that can define and import names.
    fn code(&self) -> Option<&Tree> {
        self.language.is_some_and(is_program).then(|| self.tree())?
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            let outline = |tree| Outline::of(tree, &self.content, |bytes| self.lines_of(bytes));
            self.code().map(outline).unwrap_or_default()
        })
    }

    /// The functions and types that overlap these lines, outermost first.
    pub fn definitions_at(&self, first: u32, last: u32) -> Vec<&Definition> {
        self.outline().scopes_at(first, last)
    }

    /// In a text that is not code, or that has no grammar, every word counts as a key.
    pub fn facts(&self) -> &Arc<Facts> {
        self.facts.get_or_init(|| {
            let (text, line) = (self.as_str(), |offset| self.position(offset).0);
            let words = || keys(text).collect();
            // Grammars of SQL miss much of each dialect.
            let tree = self.code().filter(|_| self.language != Some("sql"));
            let used = tree.map_or_else(words, |tree| uses(tree, text)).into_iter();
            let imports = tree.map(|tree| imports(tree, text, line)).unwrap_or_default();
            let used = used.map(|(at, name, usage)| (name, line(at), usage));
            Arc::new(Facts::new(self.outline().clone(), imports, used))
        })
    }

    /// Whether `words`, which are quoted from these lines, hold nothing but comments or docstrings.
    pub fn is_commentary(&self, first: u32, last: u32, words: &str) -> bool {
        // A template's own comments are text to the grammar of HTML.
        let tree = self.tree().filter(|_| !matches!(self.language, Some("template" | "markdown")));
        let comments: Vec<&str> = if let Some(tree) = tree {
            let lines = self.bytes(first - 1..last);
            let is_remark = |index: &usize| match tree.nodes[*index].role {
                Role::String => {
                    self.language == Some("python") && tree.parent(*index).role == Role::Block
                }
                role => role == Role::Comment,
            };
            let remarks = (0..tree.nodes.len()).filter(is_remark).map(|it| tree.nodes[it].bytes());
            let here = remarks.filter(|bytes| bytes.start < lines.end && lines.start < bytes.end);
            here.map(|bytes| &self.content[bytes]).collect()
        } else {
            self.slice(first, last).lines().filter_map(likely_comment).collect()
        };
        let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).collect::<String>();
        let said = letters(&comments.concat());
        words.lines().all(|line| said.contains(&letters(line)))
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.content
    }
}

/// For a language without a grammar.
fn likely_comment(line: &str) -> Option<&str> {
    let marks = ["#", "//", "--", "/*", " * ", "<!--", "{#"];
    Some(&line[marks.iter().filter_map(|mark| line.find(mark)).min()?..])
}
