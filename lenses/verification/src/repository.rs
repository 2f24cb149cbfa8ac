//! Looking up paths, package scripts and make targets.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use prism_lens::prelude::*;

use crate::claims::{Claim, Kind};

/// With more manifests than this, reading them all costs more than the answer is worth.
const MOST_MANIFESTS: usize = 200;

pub enum Answer<'a> {
    /// The file that is, or defines, the name. A folder is given by its first file.
    Exists(&'a str),
    /// Certain where the place for it exists and nothing suggests that a build makes it.
    Missing {
        is_certain: bool,
    },
    Unknown,
}

pub struct Repository<'a> {
    subject: &'a Subject<'a>,
    paths: Vec<String>,
    /// Indexes into `paths`, by the name of each file and of the folders above it.
    by_name: BTreeMap<String, Vec<usize>>,
    ignored: OnceCell<BTreeSet<String>>,
    scripts: OnceCell<Option<BTreeMap<String, usize>>>,
    targets: OnceCell<Option<BTreeMap<String, usize>>>,
}

impl<'a> Repository<'a> {
    /// `None` where there is nothing to look up, or no repository to look in.
    pub fn open(subject: &'a Subject<'a>, claims: &[Claim]) -> Option<Repository<'a>> {
        claims.first()?;
        let paths = subject.paths("**").ok()??;
        let mut by_name: BTreeMap<_, Vec<_>> = claims
            .iter()
            .map(|claim| last(&claim.name))
            .chain(["package.json", "Makefile", "GNUmakefile", ".gitignore"])
            .map(|name| (name.to_owned(), Vec::new()))
            .collect();
        for (index, path) in paths.iter().enumerate() {
            for name in path.split('/') {
                if let Some(found) = by_name.get_mut(name) {
                    found.push(index);
                }
            }
        }
        let (ignored, scripts, targets) = Default::default();
        Some(Repository { subject, paths, by_name, ignored, scripts, targets })
    }

    pub fn look_up(&self, claim: &Claim) -> Answer<'_> {
        let defined = match claim.kind {
            Kind::Path => return self.path(claim),
            Kind::Symbol => return Answer::Unknown,
            Kind::Script => {
                self.scripts.get_or_init(|| self.definitions(&["package.json"], scripts))
            }
            Kind::Target => {
                self.targets.get_or_init(|| self.definitions(&["Makefile", "GNUmakefile"], targets))
            }
        };
        match defined.as_ref().map(|defined| defined.get(&claim.name)) {
            Some(Some(index)) => Answer::Exists(&self.paths[*index]),
            Some(None) => Answer::Missing { is_certain: true },
            None => Answer::Unknown,
        }
    }

    /// A file of the same name elsewhere, which may be where it moved.
    pub fn namesake(&self, name: &str) -> Option<&str> {
        self.named(last(name)).map(|(_, path)| path).find(|path| last(path) == last(name))
    }

    fn named(&self, name: &str) -> impl Iterator<Item = (usize, &str)> {
        self.by_name
            .get(name)
            .into_iter()
            .flatten()
            .map(|index| (*index, self.paths[*index].as_str()))
    }

    /// Writers give paths from the root, from the document, or from wherever they stood.
    fn path(&self, claim: &Claim) -> Answer<'_> {
        let name =
            claim.name.trim_start_matches("../").trim_start_matches("./").trim_end_matches('/');
        let inner = format!("/{name}/");
        let matches = self
            .named(last(name))
            .map(|(_, path)| path)
            .filter(|path| format!("/{path}/").contains(&inner));
        if let Some(path) = matches.take(1000).min_by_key(|path| path.len()) {
            return Answer::Exists(path);
        }
        if name.is_empty() || self.is_ignored(name) {
            return Answer::Unknown;
        }
        let beside = claim.at.path.strip_suffix(last(&claim.at.path)).unwrap_or_default();
        let has_folder = name.rsplit_once('/').is_some_and(|(folder, _)| {
            ["", beside].iter().any(|base| self.has_folder(&format!("{base}{folder}/")))
        });
        Answer::Missing {
            is_certain: has_folder && !claim.name.starts_with("..") && !claim.name.ends_with('/'),
        }
    }

    fn has_folder(&self, folder: &str) -> bool {
        let next = self.paths.partition_point(|path| path.as_str() < folder);
        self.paths.get(next).is_some_and(|path| path.starts_with(folder))
    }

    /// Errs toward yes: it compares only the last part of each pattern of any `.gitignore`.
    fn is_ignored(&self, path: &str) -> bool {
        let patterns = self.ignored.get_or_init(|| {
            let files = self.named(".gitignore").take(MOST_MANIFESTS);
            let mut patterns = BTreeSet::new();
            for (path, text) in
                files.filter_map(|(_, path)| Some((path, self.subject.text(path, After)?)))
            {
                for (_, line) in text
                    .lines()
                    .filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', '!']))
                {
                    // A lone `*` ignores the folder that the file is in.
                    let folder = path.trim_end_matches(".gitignore");
                    let pattern = Some(line.trim().trim_end_matches(['*', '/']))
                        .filter(|pattern| !pattern.is_empty());
                    patterns.insert(last(pattern.unwrap_or(folder)).to_owned());
                }
            }
            patterns
        });
        path.split('/').any(|part| {
            patterns.contains(part)
                || part
                    .match_indices('.')
                    .any(|(at, _)| patterns.contains(&format!("*{}", &part[at..])))
        })
    }

    /// `None` where there is no such manifest, or one that may define names that cannot be seen.
    fn definitions(
        &self,
        names: &[&str],
        read: fn(&Text) -> Option<Vec<&str>>,
    ) -> Option<BTreeMap<String, usize>> {
        let manifests: Vec<_> = names.iter().flat_map(|name| self.named(name)).collect();
        let mut defined = BTreeMap::new();
        for (index, path) in manifests.iter().take(MOST_MANIFESTS) {
            let text = self.subject.text(path, After)?;
            defined.extend(read(&text)?.into_iter().map(|name| (name.to_owned(), *index)));
        }
        (1..=MOST_MANIFESTS).contains(&manifests.len()).then_some(defined)
    }
}

fn last(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// Every key from `scripts` on; too many only hides a finding.
fn scripts(text: &Text) -> Option<Vec<&str>> {
    let rest = text.as_str().split_once("\"scripts\"").map_or("", |(_, rest)| rest);
    let keys = rest.split("\":").filter_map(|before| before.rsplit('"').next());
    Some(keys.chain(["env", "start"]).collect())
}

fn targets(text: &Text) -> Option<Vec<&str>> {
    let mut targets = Vec::new();
    for (_, line) in text.lines().filter(|(_, line)| !line.starts_with(['\t', '#'])) {
        let rule = line
            .split_once(':')
            .filter(|(names, rest)| !names.contains('=') && !rest.starts_with('='));
        let names = rule.map_or("", |(names, _)| names);
        let is_pattern = names
            .split_whitespace()
            .any(|name| name.contains(['%', '$']) && !name.contains(['.', '/']));
        if is_pattern || line.trim_start_matches('-').starts_with("include ") {
            return None;
        }
        targets.extend(names.split_whitespace());
    }
    Some(targets)
}
