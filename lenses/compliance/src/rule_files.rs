//! Which rule files there are, which version of each applies, and to what.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use prism_lens::prelude::*;
use prism_lens::{Failure, setting};

const NAMES: &str = "AGENTS.md,CLAUDE.md,GEMINI.md,CONVENTIONS.md,\
    REVIEW.md,.cursorrules,.windsurfrules,.clinerules,copilot-instructions.md";
const FOLDERS: &str = ".cursor/rules,.claude/rules,.windsurf/rules,.github/instructions";

/// The globs of the `rule-files` setting.
pub fn configured(subject: &Subject) -> Result<Option<Vec<String>>> {
    const INVALID: &str = "`rule-files` must be a list of globs, such as [\"docs/style.md\"]";
    let read = |json: String| strings(subject, &json).ok_or(Failure::Invalid(INVALID.into()));
    setting("rule-files").map(read).transpose()
}

fn strings(subject: &Subject, json: &str) -> Option<Vec<String>> {
    let list = subject.parse("json", json).ok()?.find(Role::List).find(|it| it.text() == json)?;
    list.children().map(|it| Some(it.string()?.replace(r"\\", r"\"))).collect()
}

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

    /// Whether it governs one of these paths, also by the globs of its front matter.
    pub fn applies_to(&self, subject: &Subject, paths: &[String]) -> bool {
        let matching = self.globs().and_then(|globs| subject.paths(&globs).ok()?);
        let is_matched = |path| matching.as_ref().is_none_or(|all| all.binary_search(path).is_ok());
        paths.iter().any(|path| self.governs(path) && (is_matched(path) || *path == self.path))
    }

    /// Cursor's front matter is not valid YAML, so it is read by line.
    fn globs(&self) -> Option<String> {
        let (head, _) = self.text.as_str().strip_prefix("---")?.split_once("\n---")?;
        let (_, rest) =
            ["\nglobs:", "\napplyTo:", "\npaths:"].iter().find_map(|key| head.split_once(key))?;
        let words = rest.lines().take_while(|line| !line.starts_with(char::is_alphabetic));
        let words =
            words.flat_map(str::split_whitespace).map(|it| it.replace(['"', '\'', '[', ']'], ""));
        let globs = words.map(|it| it.trim_matches([',', '-', '/']).to_owned());
        let globs = Vec::from_iter(globs.filter(|it| !it.is_empty())).join(",");
        (!globs.is_empty() && !head.contains("alwaysApply: true"))
            .then(|| format!("**/{{{globs}}}"))
    }
}

/// The path of each rule file, and the folder that it governs.
pub fn find(
    subject: &Subject,
    files: &[File],
    configured: &[String],
) -> Result<BTreeMap<String, String>> {
    // A guide for contributors is mostly about process, so it counts only where it is configured.
    let is_guide = |file: &File| file.name().to_uppercase().starts_with("CONTRIBUTING");
    let touched = files.iter().filter(|file| is_rule_file(file) && !is_guide(file));
    let mut scopes = BTreeMap::from_iter(
        touched.map(|it| (it.path.clone(), scope(it.previous_path.as_ref().unwrap_or(&it.path)))),
    );
    for glob in [format!("{{{NAMES}}}"), format!("**/{{{FOLDERS}}}/**")] {
        for path in subject.paths(&glob)?.unwrap_or_default() {
            scopes.entry(path).or_insert_with_key(|path| scope(path));
        }
    }
    for glob in configured {
        // A name that may occur in any folder governs that folder; a fixed path governs all.
        let is_fixed = glob.trim_start_matches("**/").contains('/');
        let old = subject.whole(Before).globs(&[glob]).regex(r"(?s)\A.")?;
        for path in
            subject.paths(glob)?.into_iter().flatten().chain(old.into_iter().map(|it| it.at.path))
        {
            let folder = if is_fixed { String::new() } else { scope(&path) };
            scopes.entry(path).or_insert(folder);
        }
    }
    Ok(scopes)
}

/// The nearest first, and in one folder its own files before those of tools.
pub fn in_force(
    subject: &Subject,
    files: &[File],
    found: BTreeMap<String, String>,
) -> Vec<RuleFile> {
    let mut rules = Vec::from_iter(
        found.into_iter().filter_map(|(path, scope)| load(subject, files, path, scope)),
    );
    rules.sort_by_key(|it| {
        (
            Reverse(it.scope.matches('/').count()),
            it.path.matches('/').count(),
            it.path.starts_with('.'),
        )
    });
    // CLAUDE.md is often a copy of AGENTS.md.
    let mut seen = BTreeSet::new();
    rules.retain(|it| seen.insert((it.scope.clone(), it.text.as_str().to_owned())));
    rules
}

/// A change cannot edit its own review, so a rule file that it adds is not yet in force.
fn load(subject: &Subject, files: &[File], path: String, scope: String) -> Option<RuleFile> {
    let side = match files.iter().find(|file| file.path == path).map(|file| file.status) {
        Some(Status::Added) => return None,
        Some(Status::Unchanged) | None => After,
        Some(_) => Before,
    };
    files.iter().find(|file| file.path.starts_with(&scope))?;
    let text = subject.text(&path, side).filter(|text| !text.as_str().trim().is_empty())?;
    Some(RuleFile { path, side, text, scope })
}

/// Renaming a rule file does not lift its rules from the change that renames it.
pub fn is_rule_file(file: &File) -> bool {
    let is_well_known = |path: &String| {
        NAMES.split(',').any(|name| path.rsplit('/').next() == Some(name))
            || FOLDERS.split(',').any(|folder| path.contains(&format!("{folder}/")))
    };
    file.is("rules") || (!file.is("test") && file.previous_path.as_ref().is_some_and(is_well_known))
}

/// A file in a tool's folder, or `docs/CONTRIBUTING.md`, speaks for the folder above.
fn scope(path: &str) -> String {
    let parts = path.split_inclusive('/').filter(|_| !path.starts_with("docs/CONTRIBUTING."));
    parts.take_while(|part| part.ends_with('/') && !part.starts_with('.')).collect()
}
