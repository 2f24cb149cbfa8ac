//! Patterns, each read once and compiled only when some text may match it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use prism_core::{RepoPath, locked, one_line};
use prism_syntax::{Found, Needs, SyntaxPattern, SyntaxSource, Text, ascii_classes};
use regex::{Regex, RegexBuilder};

use super::query::Query;
use crate::refusal::Refusal;

/// Limit: A lens's pattern, or a converted rule. It is refused.
const MAX_PATTERN_BYTES: usize = 64 << 10;

/// A language, or none for a regular expression, and a pattern.
pub(super) type Key = (Option<String>, String);

/// The patterns that have been read. Its clones share them.
#[derive(Clone)]
pub struct Patterns {
    known: Arc<Mutex<HashMap<Key, Arc<Prepared>>>>,
    most: usize,
}

impl Patterns {
    pub fn keeping(most: usize) -> Patterns {
        Patterns { known: Arc::default(), most }
    }

    pub(super) fn get(&self, key: &Key, query: &Query) -> Result<Arc<Prepared>, Refusal> {
        let known = || locked(&self.known);
        if let Some(prepared) = known().get(key) {
            return Ok(prepared.clone());
        }
        let (prepared, mut known) = (Arc::new(Prepared::new(query)?), known());
        if known.len() >= self.most {
            known.clear();
        }
        known.insert(key.clone(), prepared.clone());
        Ok(prepared)
    }
}

pub(super) enum Compiled {
    Regex(Regex),
    Syntax(Box<SyntaxPattern>),
}

pub(super) struct Prepared {
    pub needs: Needs,
    syntax: Option<SyntaxSource>,
    compiled: OnceLock<Result<Compiled, Refusal>>,
}

impl Prepared {
    fn new(query: &Query) -> Result<Prepared, Refusal> {
        if query.pattern.len() > MAX_PATTERN_BYTES {
            let why = format!("a pattern is longer than {MAX_PATTERN_BYTES} bytes");
            return Err(Refusal::Invalid(why));
        }
        let syntax =
            query.language.as_deref().map(|language| SyntaxSource::new(language, &query.pattern));
        let syntax = syntax.transpose().map_err(|why| invalid(query, &why))?;
        let needs = match &syntax {
            Some(source) => source.needs(),
            None => Needs::of_regex(&query.pattern).map_err(|why| invalid(query, &why))?,
        };
        Ok(Prepared { needs, syntax, compiled: OnceLock::new() })
    }

    pub fn compiled(&self, query: &Query) -> Result<&Compiled, Refusal> {
        let compile = || match &self.syntax {
            Some(source) => source.compile().map(|pattern| Compiled::Syntax(Box::new(pattern))),
            None => {
                let mut builder = RegexBuilder::new(&ascii_classes(&query.pattern));
                let regex = builder.multi_line(true).size_limit(4 << 20).build();
                regex.map(Compiled::Regex).map_err(|cause| cause.to_string())
            }
        };
        let compiled = self.compiled.get_or_init(|| compile().map_err(|why| invalid(query, &why)));
        compiled.as_ref().map_err(Clone::clone)
    }
}

impl Compiled {
    /// Calls `tried` for each match in `ranges`, and now and then without one.
    pub fn find(
        &self,
        path: &RepoPath,
        text: &Text,
        ranges: &[Range<usize>],
        mut tried: impl FnMut(Option<Found>) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        match self {
            Compiled::Regex(regex) => {
                let mut all = ranges.iter().flat_map(|range| matches(regex, text, range));
                all.try_for_each(|found| tried(Some(found)))
            }
            Compiled::Syntax(pattern) => pattern.find(path, text, ranges, tried),
        }
    }
}

fn invalid(query: &Query, why: &str) -> Refusal {
    let why = why.lines().last().unwrap_or_default().trim_start_matches("error: ");
    Refusal::Invalid(format!("invalid pattern `{}`: {why}", one_line(&query.pattern, 200)))
}

fn matches<'a>(
    regex: &'a Regex,
    text: &'a Text,
    range: &Range<usize>,
) -> impl Iterator<Item = Found> + 'a {
    let (lines, start) = (&text.as_str()[range.clone()], range.start);
    let shift = move |found: regex::Match| start + found.start()..start + found.end();
    regex.captures_iter(lines.strip_suffix('\n').unwrap_or(lines)).map(move |captures| {
        let group = |name: &str| Some((name.to_owned(), shift(captures.name(name)?)));
        let mut named: Vec<_> = regex.capture_names().flatten().filter_map(group).collect();
        named.sort_by(|a, b| a.0.cmp(&b.0));
        Found { bytes: shift(captures.get_match()), captures: named }
    })
}
