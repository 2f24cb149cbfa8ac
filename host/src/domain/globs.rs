//! Path patterns, read as `.gitignore` reads them.

use serde::{Deserialize, Serialize};

/// A set of globs. One without a `/` matches in any folder, and one that matches a folder
/// matches everything in it. The empty set matches nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
#[schemars(with = "Vec<String>")]
pub struct Globs {
    written: Vec<String>,
    expanded: Vec<String>,
}

impl Globs {
    pub fn new<T: AsRef<str>>(globs: impl IntoIterator<Item = T>) -> Result<Globs, String> {
        let mut set = Globs::default();
        for glob in globs {
            let glob = glob.as_ref();
            if glob.starts_with('!') {
                return Err(format!("the glob `{glob}` is negated, which is not supported"));
            }
            fast_glob::validate(glob)
                .map_err(|cause| format!("the glob `{glob}` is invalid: {cause}"))?;
            let bare = glob.strip_suffix('/').unwrap_or(glob);
            let anchored = match bare.strip_prefix("./").or(bare.strip_prefix('/')) {
                Some(rest) if rest.starts_with('!') => format!("\\{rest}"),
                Some(rest) => rest.to_owned(),
                None if bare.contains('/') || bare == "**" => bare.to_owned(),
                None => format!("**/{bare}"),
            };
            set.expanded.extend([format!("{anchored}/**"), anchored]);
            set.written.push(glob.to_owned());
        }
        Ok(set)
    }

    /// Globs that are written in prism's own source.
    pub fn fixed(globs: &[&str]) -> Globs {
        Globs::new(globs).expect("prism's own globs are valid")
    }

    pub fn matches(&self, path: &str) -> bool {
        self.expanded.iter().any(|glob| fast_glob::glob_match(glob, path))
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    pub fn written(&self) -> &[String] {
        &self.written
    }

    /// The set that matches what either matches.
    pub fn union(&self, other: &Globs) -> Globs {
        Globs {
            written: [&self.written[..], &other.written].concat(),
            expanded: [&self.expanded[..], &other.expanded].concat(),
        }
    }

    /// What every matching path starts with, which narrows a look-up in a sorted list.
    pub fn prefix(&self) -> &str {
        match &self.expanded[..] {
            [_, only] => {
                only.split(['*', '?', '[', '{', '\\']).next().unwrap_or("").trim_end_matches('/')
            }
            _ => "",
        }
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = String;

    fn try_from(globs: Vec<String>) -> Result<Globs, String> {
        Globs::new(globs)
    }
}

impl From<Globs> for Vec<String> {
    fn from(globs: Globs) -> Vec<String> {
        globs.written
    }
}
