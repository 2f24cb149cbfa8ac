//! The anchors that a document offers, and the links that a change to them breaks.

use std::collections::{BTreeMap, BTreeSet};

use prism_lens::prelude::*;

use crate::markdown::Markdown;
use crate::{Document, links, tree};

pub const BROKEN_ANCHOR: Rule = Rule {
    id: "broken-anchor",
    severity: Minor,
    title: "`{path}` has no heading for `#{anchor}`",
    detail: "The link opens the top of the page instead of the section.",
    fix: "Use the anchor of the heading as it now reads.",
};

pub struct Anchors<'a> {
    review: &'a Review<'a>,
    /// `None` for a file whose anchors cannot be known.
    offered: BTreeMap<String, Option<BTreeSet<String>>>,
    /// The removed heading, by path and anchor.
    lost: BTreeMap<(String, String), Span>,
}

impl<'a> Anchors<'a> {
    pub fn new(review: &'a Review<'a>) -> Anchors<'a> {
        Anchors { review, offered: BTreeMap::new(), lost: BTreeMap::new() }
    }

    /// Whether the file certainly has no such anchor.
    pub fn lacks(&mut self, path: &str, anchor: &str) -> bool {
        let anchor =
            anchor.trim_start_matches("user-content-").trim_start_matches("markdown-header-");
        let is_line = anchor
            .strip_prefix('L')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let key = fold(anchor);
        // Text after `#/` or with `=` is a route of a single-page site.
        if is_line || anchor.contains(['/', '=']) || matches!(key.as_str(), "" | "top" | "readme") {
            return false;
        }
        let offered = self.offered.entry(path.into()).or_insert_with(|| {
            // Reading a path that the host does not list may fail the lens.
            let is_listed =
                self.review.file(path).is_some() || self.review.exists(path) == Ok(Some(true));
            let text = is_listed.then(|| self.review.text(path, After))??;
            let markdown = Markdown::parse(&text);
            let is_known =
                text.is_complete() && !markdown.has_includes() && !markdown.headings.is_empty();
            is_known.then(|| offered(&markdown))
        });
        offered.as_ref().is_some_and(|offered| !offered.contains(&key))
    }

    /// Remembers the headings that the change removed from a document or reworded.
    pub fn note_lost(&mut self, document: &Document) {
        let path = &document.file.path;
        if !document.file.changed_on(Before).any(|run| self.review.lines(run).contains('#')) {
            return;
        }
        let Some(before) = self.review.text(path, Before) else { return };
        for heading in Markdown::parse(&before).headings {
            let (at, anchor) =
                (Span::line(path, Before, heading.line), fold(&visible(heading.text)));
            if self.lacks(path, &anchor) && document.file.touches(&at) {
                self.lost.insert((path.clone(), anchor), at);
            }
        }
    }

    /// Reports the untouched links, anywhere in the repository, that led to those headings.
    pub fn report_lost(&self) -> Result {
        if self.lost.is_empty() {
            return Ok(());
        }
        let pages = self.review.repository().globs(&["*.{md,mdx,markdown}"]);
        // Too many results are no reason to lose the other findings.
        let hits = pages.regex(r"\]\((?:[^():\s]*\.mdx?)?#").unwrap_or_default();
        let mut candidates = BTreeSet::new();
        for hit in &hits {
            let target = hit.text.trim_start_matches([']', '(']).trim_end_matches('#');
            if target_of(&hit.at.path, target).is_some_and(|path| self.lost_any(path)) {
                candidates.insert(&hit.at.path);
            }
        }
        for from in candidates {
            let Some(text) = self.review.text(from, After) else { continue };
            for line in Markdown::parse(&text).lines {
                for link in links::find(&line.prose) {
                    let Some(path) = target_of(from, &link.file) else { continue };
                    let Some(cause) = self.lost.get(&(path.clone(), fold(&link.anchor))) else {
                        continue;
                    };
                    let hit = Hit::new(Span::line(from, After, line.number))
                        .with("path", path)
                        .with("anchor", link.anchor);
                    if !self.review.file(from).is_some_and(|file| file.touches(&hit.at)) {
                        self.review.add(&Finding {
                            cause: Some(cause.clone()),
                            ..BROKEN_ANCHOR.at(&hit)
                        })?;
                    }
                }
            }
        }
        Ok(())
    }

    fn lost_any(&self, path: String) -> bool {
        let start = (path, String::new());
        self.lost.range(&start..).next().is_some_and(|((next, _), _)| *next == start.0)
    }
}

fn target_of(from: &str, target: &str) -> Option<String> {
    if target.is_empty() { Some(from.into()) } else { tree::resolve(from, target) }
}

/// Renderers disagree about punctuation, so anchors are compared by letters and digits alone.
fn fold(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn offered(markdown: &Markdown) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    let mut seen = BTreeMap::<String, u32>::new();
    let source = markdown.text.as_str();
    let in_html =
        source.split("<h").skip(1).filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let in_html = in_html.filter_map(|rest| rest.split_once('>')?.1.split("</h").next());
    for text in markdown.headings.iter().map(|heading| heading.text).chain(in_html) {
        let key = fold(&visible(text));
        let repeats = seen.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        if *repeats > 0 {
            all.insert(format!("{key}{repeats}"));
        }
        // Pandoc and kramdown drop leading numbers, and some generators all that is not ASCII.
        all.insert(key.trim_start_matches(|c: char| c.is_ascii_digit()).into());
        all.insert(key.chars().filter(char::is_ascii).collect());
        all.extend([key, fold(text)]);
    }
    for mark in ["id=", "name=", "{#", "{ #", "{: #", "\n("] {
        for rest in source.split(mark).skip(1) {
            let ends: &[char] = if rest.starts_with(['"', '\'']) {
                &['"', '\'']
            } else {
                &[' ', '>', '}', ')', '\n']
            };
            all.extend(rest.trim_start_matches(['"', '\'']).split(ends).next().map(fold));
        }
    }
    all
}

/// A heading without its link targets, images, tags, entities and attributes.
fn visible(heading: &str) -> String {
    const MARKUP: &[(&str, char)] = &[
        ("![", ')'),
        ("](", ')'),
        ("][", ']'),
        ("<", '>'),
        ("{#", '}'),
        ("&amp", ';'),
        ("&nbsp", ';'),
        ("&lt", ';'),
        ("&gt", ';'),
    ];
    let mut text = String::new();
    let (mut in_code, mut until) = (false, None);
    for (at, c) in heading.char_indices() {
        if until.is_some() {
            until = until.filter(|end| *end != c);
        } else if let Some((_, end)) =
            MARKUP.iter().find(|(start, _)| !in_code && heading[at..].starts_with(start))
        {
            until = Some(*end);
        } else {
            in_code ^= c == '`';
            text.push(c);
        }
    }
    text
}
