//! Code beyond a batch that helps to judge it: what the changed lines call, and who calls them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;

use super::batch::Batch;
use super::listing;
use crate::domain::{Globs, Kind, Side, Span};
use crate::subject::{File, Hit, Query, Scope, Searcher, Status, View};

const MOST_NAMES: usize = 80;
const CALLERS_A_NAME: usize = 3;
/// A name that is called from more places is too common to tell which function is meant.
const COMMON_NAME: usize = 40;
const LONGEST_DEFINITION: u32 = 40;
const CALLER_MARGIN: u32 = 4;

static CALLED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"([A-Za-z_][A-Za-z0-9_]{3,60})\(|<([A-Z][A-Za-z0-9]{3,60})")
        .expect("a valid pattern")
});

/// Listings of other code, and where they are from.
#[derive(Default)]
pub struct Context {
    pub text: String,
    pub spans: Vec<Span>,
}

impl Context {
    /// Adds the lines of `at` if `view` may read them and they fit in `most` bytes in all.
    pub fn add(&mut self, view: &View, at: &Span, label: &str, most: usize) -> bool {
        let Ok(text) = view.text(&at.path, at.side) else { return false };
        let rows: String = listing::plain_rows(&text, at.first_line, at.last_line).collect();
        let fits = self.text.len() + rows.len() <= most && !rows.is_empty();
        if fits {
            self.text.push_str(&format!("=== {} ({label})\n{rows}", listing::shown_path(&at.path)));
            self.spans.push(Span { last_line: at.last_line.min(text.line_count()), ..at.clone() });
        }
        fits
    }
}

/// As much as fits in `most` bytes, callers and definitions in turn.
pub fn gather(view: &View, batch: &Batch, most: usize) -> Context {
    let is_code = |file: &&File| file.kinds.contains(&Kind::Code) && view.shows(file);
    let files: Vec<_> = batch.files().filter(is_code).collect();
    let mut context = Context::default();
    if files.is_empty() || !view.snapshot.has_repository() {
        return context;
    }
    let shown: BTreeMap<_, _> =
        batch.files().map(|file| (file.path.as_str(), listing::windows(file))).collect();
    let is_shown = |at: &Span| {
        shown
            .get(at.path.as_str())
            .is_some_and(|w| w.iter().any(|(a, b)| (*a..=*b).contains(&at.first_line)))
    };
    let search = Lookup { view, globs: same_languages(&files) };
    let (mut callers, mut definitions) = (
        search.callers(&changed_names(&files), &is_shown).into_iter(),
        search.definitions(&called_names(&files)).into_iter(),
    );
    let in_turn = std::iter::from_fn(|| {
        Some([callers.next(), definitions.next()]).filter(|pair| pair.iter().any(Option::is_some))
    });
    for (at, label) in in_turn.flatten().flatten() {
        if !is_shown(&at) && !context.spans.iter().any(|other| other.overlaps(&at)) {
            context.add(view, &at, &label, most);
        }
    }
    context
}

fn same_languages(files: &[&File]) -> Globs {
    const SCRIPTS: [&str; 7] = ["js", "jsx", "ts", "tsx", "mjs", "vue", "svelte"];
    let related = files.iter().flat_map(|file| match file.path.extension() {
        extension if SCRIPTS.contains(&extension) => SCRIPTS.to_vec(),
        extension => vec![extension],
    });
    let plain = related.filter(|extension| extension.bytes().all(|b| b.is_ascii_alphanumeric()));
    Globs::new(plain.map(|extension| format!("*.{extension}")).collect::<BTreeSet<_>>())
        .unwrap_or_default()
}

fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let is_word = |name: &String| {
        name.len() >= 4 && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
    };
    names.filter(is_word).filter(|name| seen.insert(name.clone())).take(MOST_NAMES).collect()
}

/// The innermost named definition around each hunk of a file that existed before.
fn changed_names(files: &[&File]) -> Vec<String> {
    let edited =
        files.iter().filter(|file| !matches!(file.status, Status::Added | Status::Unchanged));
    distinct(edited.flat_map(|file| {
        file.hunks.iter().filter_map(|hunk| {
            let side = if hunk.before.is_empty() { Side::After } else { Side::Before };
            let line = hunk.on(side).start + 1;
            file.text(side)?
                .definitions_at(line, line)
                .into_iter()
                .map(|d| d.name)
                .rfind(|name| !name.is_empty())
        })
    }))
}

fn called_names(files: &[&File]) -> Vec<String> {
    let sides = [Side::After, Side::Before]
        .into_iter()
        .flat_map(|side| files.iter().map(move |file| (file, side)));
    let changed = sides.flat_map(|(file, side)| {
        file.hunks.iter().filter_map(move |hunk| {
            Some(file.text(side)?.slice(hunk.on(side).start + 1, hunk.on(side).end))
        })
    });
    distinct(
        changed
            .flat_map(|lines| CALLED.captures_iter(lines))
            .filter_map(|name| Some(name.get(1).or(name.get(2))?.as_str().to_owned())),
    )
}

struct Lookup<'a> {
    view: &'a View,
    globs: Globs,
}

impl Lookup<'_> {
    /// The hits of `pattern` for each of `names`, which stand in it as `NAME`.
    fn search<'n>(&self, pattern: &str, names: &'n [String]) -> Vec<(&'n String, Vec<Span>)> {
        if names.is_empty() {
            return Vec::new();
        }
        let pattern = pattern.replace("NAME", &format!("(?<name>{})", names.join("|")));
        let query =
            Query { pattern, language: None, scope: Scope::Repository, globs: self.globs.clone() };
        let hits = Searcher::new(Instant::now() + Duration::from_secs(30), false)
            .search(self.view, &query)
            .unwrap_or_default();
        let places = |name: &String| {
            hits.iter()
                .filter(|hit| hit.captures[0].1 == *name)
                .map(|hit: &Hit| hit.at.clone())
                .collect()
        };
        names.iter().map(|name| (name, places(name))).collect()
    }

    fn defined_at(&self, name: &str, at: &Span) -> Option<Span> {
        let text = self.view.text(&at.path, Side::After).ok()?;
        let mut around = text.definitions_at(at.first_line, at.first_line).into_iter();
        let definition = around.rfind(|d| d.name == name && at.first_line <= d.first_line + 5)?;
        let last = definition.last_line.min(definition.first_line + LONGEST_DEFINITION);
        Some(Span::new(&at.path, Side::After, definition.first_line, last))
    }

    fn callers(&self, names: &[String], is_shown: &dyn Fn(&Span) -> bool) -> Vec<(Span, String)> {
        let mut callers = Vec::new();
        for (name, mut places) in self.search(r"\bNAME(?:\(| +[a-z]+=|\s*/>)", names) {
            if places.len() > COMMON_NAME {
                continue;
            }
            places.sort_by_key(|at| {
                at.path.to_lowercase().contains("test") || at.path.contains("spec")
            });
            let calls =
                places.iter().filter(|at| !is_shown(at) && self.defined_at(name, at).is_none());
            callers.extend(calls.take(CALLERS_A_NAME).enumerate().map(|(rank, at)| {
                let lines = Span::new(
                    &at.path,
                    Side::After,
                    at.first_line.saturating_sub(CALLER_MARGIN).max(1),
                    at.last_line + CALLER_MARGIN,
                );
                (rank, lines, format!("calls {name}"))
            }));
        }
        callers.sort_by_key(|(rank, _, _)| *rank);
        callers.into_iter().map(|(_, at, label)| (at, label)).collect()
    }

    /// Names with more than two definitions are left out: the wrong one would mislead.
    fn definitions(&self, names: &[String]) -> Vec<(Span, String)> {
        let pattern = r"\b(?:def|fn|func|function|class|const|public|private|protected|internal|static|async)\b[^=;\n]{0,80}?[ .*]NAME(?:[(<:]| =|$)";
        let found = self
            .search(pattern, names)
            .into_iter()
            .filter(|(_, places)| places.len() <= 10)
            .flat_map(|(name, places)| {
                let definitions: Vec<_> = places
                    .iter()
                    .filter_map(|at| Some((self.defined_at(name, at)?, format!("defines {name}"))))
                    .collect();
                if definitions.len() <= 2 { definitions } else { Vec::new() }
            });
        found.collect()
    }
}
