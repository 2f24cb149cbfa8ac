//! Which rule files there are, which version of each applies, and to what.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use prism_lens::prelude::*;

use crate::settings;

const NAMES: &[&str] = &[
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    "CONTRIBUTING.md",
    "CONTRIBUTING.rst",
    "CONVENTIONS.md",
    "REVIEW.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    "copilot-instructions.md",
];
const FOLDERS: &[&str] =
    &[".cursor/rules", ".claude/rules", ".windsurf/rules", ".github/instructions"];

pub struct RuleFile {
    pub path: String,
    pub side: Side,
    pub text: Rc<Text>,
    /// The folder that it governs, ending in `/`; empty for the whole repository.
    pub scope: String,
}

impl RuleFile {
    pub fn governs(&self, path: &str) -> bool {
        path.starts_with(&self.scope)
    }
}

pub struct RuleFiles<'a> {
    /// Those of the root first.
    pub in_force: Vec<RuleFile>,
    /// The rule files among the subject's files.
    pub edited: Vec<&'a File>,
}

impl<'a> RuleFiles<'a> {
    /// `None` where the subject has no rule file and none is configured.
    pub fn find(subject: &'a Subject) -> Result<Option<RuleFiles<'a>>> {
        let configured = settings::globs()?;
        let mut scopes = BTreeMap::new();
        for file in subject.files() {
            // Renaming a rule file does not lift its rules from the change that renames it.
            let old_path = file.previous_path.as_deref().unwrap_or(&file.path);
            if file.is("rules")
                || (!file.is("test") && old_path != file.path && is_well_known(old_path))
            {
                scopes.insert(file.path.clone(), scope(old_path));
            }
        }
        if scopes.is_empty() && configured.is_none() {
            return Ok(None);
        }
        for glob in [format!("{{{}}}", NAMES.join(",")), format!("**/{{{}}}/**", FOLDERS.join(","))]
        {
            for path in subject.paths(&glob)?.unwrap_or_default() {
                scopes.entry(path).or_insert_with_key(|path| scope(path));
            }
        }
        for glob in configured.iter().flatten() {
            // A name that may occur in any folder governs that folder; a fixed path governs all.
            let is_fixed = glob.trim_start_matches("**/").contains('/');
            let old = subject.whole(Before).globs(&[glob]).regex(r"(?s)\A.")?;
            let paths = subject.paths(glob)?.into_iter().flatten();
            for path in paths.chain(old.into_iter().map(|hit| hit.at.path)) {
                scopes
                    .entry(path)
                    .or_insert_with_key(|path| if is_fixed { String::new() } else { scope(path) });
            }
        }
        let edited = scopes.keys().filter_map(|path| subject.file(path)).collect();
        let mut in_force: Vec<_> =
            scopes.into_iter().filter_map(|(path, scope)| load(subject, path, scope)).collect();
        in_force.sort_by_key(|rule| rule.scope.len());
        // CLAUDE.md is often a copy of AGENTS.md.
        let mut seen = BTreeSet::new();
        in_force.retain(|rule| seen.insert((rule.scope.clone(), rule.text.as_str().to_owned())));
        Ok(Some(RuleFiles { in_force, edited }))
    }
}

/// A change cannot edit its own review, so a rule file that it adds is not yet in force.
fn load(subject: &Subject, path: String, scope: String) -> Option<RuleFile> {
    let side = match subject.file(&path).map(|file| file.status) {
        Some(Status::Added) => return None,
        Some(Status::Unchanged) | None => After,
        Some(_) => Before,
    };
    subject.files().iter().find(|file| file.path.starts_with(&scope))?;
    let text = subject.text(&path, side).filter(|text| !text.as_str().trim().is_empty())?;
    Some(RuleFile { path, side, text, scope })
}

fn is_well_known(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| NAMES.contains(&name))
        || FOLDERS.iter().any(|folder| path.contains(&format!("{folder}/")))
}

/// A file in a tool's folder, or `docs/CONTRIBUTING.md`, speaks for the folder above.
fn scope(path: &str) -> String {
    if path.starts_with("docs/CONTRIBUTING.") {
        return String::new();
    }
    path.split_inclusive('/')
        .take_while(|part| part.ends_with('/') && !part.starts_with('.'))
        .collect()
}
