//! One `match` table.

use std::collections::BTreeSet;

use prism_lens::Search;
use prism_lens::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Triggers {
    kinds: Vec<String>,
    globs: Vec<String>,
}

#[derive(Deserialize)]
pub struct Pattern {
    regex: Option<String>,
    syntax: Option<String>,
    languages: Vec<String>,
    lines: Lines,
    globs: Vec<String>,
    unless: Option<String>,
    production: bool,
    uncommented: bool,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Lines {
    Added,
    Removed,
    Lost,
}

impl Pattern {
    pub fn find(&self, subject: &Subject, triggers: &Triggers) -> Result<Vec<Hit>> {
        let mut search =
            if self.lines == Lines::Added { subject.added() } else { subject.removed() };
        if self.production {
            search = search.production();
        }
        if self.uncommented {
            search = search.uncommented();
        }
        let mut hits = Vec::<Hit>::new();
        for search in self.narrow(search, triggers) {
            let regex = self.regex.as_deref().unwrap_or_default();
            let found = match &self.syntax {
                Some(syntax) => search.syntax(&borrowed(&self.languages), syntax)?,
                None if self.lines == Lines::Lost => search.lost(regex)?,
                None => search.regex(regex)?,
            };
            // A file of two kinds is found by two searches.
            let seen: BTreeSet<_> = hits.iter().map(|hit| hit.at.path.clone()).collect();
            hits.extend(found.into_iter().filter(|hit| !seen.contains(&hit.at.path)));
        }
        self.drop_excused(subject, hits)
    }

    /// Searches that together cover the pattern's files: its own globs, or else the triggers.
    fn narrow<'a>(&self, search: Search<'a>, triggers: &'a Triggers) -> Vec<Search<'a>> {
        if !self.globs.is_empty() || triggers.kinds.is_empty() {
            let globs = if self.globs.is_empty() { &triggers.globs } else { &self.globs };
            return vec![search.globs(&borrowed(globs))];
        }
        let by_glob = Some(&triggers.globs).filter(|globs| !globs.is_empty());
        let by_glob = by_glob.map(|globs| search.clone().globs(&borrowed(globs)));
        triggers.kinds.iter().map(|kind| search.clone().kind(kind)).chain(by_glob).collect()
    }

    fn drop_excused(&self, subject: &Subject, hits: Vec<Hit>) -> Result<Vec<Hit>> {
        let Some(unless) = &self.unless else { return Ok(hits) };
        let mut kept = Vec::new();
        for of_file in hits.chunk_by(|a, b| a.at.path == b.at.path) {
            let at = &of_file[0].at;
            let excuses =
                subject.whole(at.side).globs(&[&globs::literal(&at.path)]).regex(unless)?;
            let is_excused = |hit: &Hit| {
                let next =
                    excuses.partition_point(|excuse| excuse.at.last_line < hit.at.first_line);
                excuses.get(next).is_some_and(|excuse| excuse.at.overlaps(&hit.at))
            };
            kept.extend(of_file.iter().filter(|hit| !is_excused(hit)).cloned());
        }
        Ok(kept)
    }
}

fn borrowed(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}
