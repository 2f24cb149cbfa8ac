//! Path patterns, read as `.gitignore` reads them.

use serde::{Deserialize, Serialize};

/// A set of globs. One without a `/` matches in any folder, and one that matches a folder
/// matches everything in it. The empty set matches nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
#[schemars(with = "Vec<String>")]
pub struct Globs {
    written: Vec<String>,
    /// What globs such as `*.{js,ts}` let a name end in after a dot, sorted. Most globs are of
    /// this form, and a review can match them against every path of a large repository.
    extensions: Vec<String>,
    /// The globs that name one path from the root, sorted. There may be thousands.
    paths: Vec<String>,
    others: Vec<Pattern>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Pattern {
    /// The glob from the root, for a path itself and for what lies in it.
    forms: [String; 2],
    /// Every match holds one of these, which is far quicker to rule out.
    hints: Vec<String>,
}

const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

/// `glob` once for each choice of its first braces, if those hold no others.
fn choices(glob: &str) -> Vec<String> {
    let split = || {
        let (before, rest) = glob.split_once('{')?;
        let (inside, after) = rest.split_once('}')?;
        let is_plain = !before.contains(['[', '\\']) && !inside.contains(['{', '[', '\\']);
        is_plain.then(|| inside.split(',').map(|choice| [before, choice, after].concat()).collect())
    };
    split().unwrap_or_else(|| vec![glob.to_owned()])
}

fn longest_literal(glob: &str) -> String {
    let plain = glob.split(['[', '{', '\\']).next().unwrap_or_default();
    plain.split(['*', '?', '/']).max_by_key(|part| part.len()).unwrap_or_default().to_owned()
}

fn anchored(glob: &str) -> String {
    match glob.strip_prefix("./").or(glob.strip_prefix('/')) {
        Some(rest) if rest.starts_with('!') => format!("\\{rest}"),
        Some(rest) => rest.to_owned(),
        None if glob.contains('/') || glob == "**" => glob.to_owned(),
        None => format!("**/{glob}"),
    }
}

impl Pattern {
    fn matches(&self, path: &str) -> bool {
        self.forms[1] == "**"
            || (self.hints.iter().any(|hint| path.contains(hint.as_str()))
                && self.forms.iter().any(|glob| fast_glob::glob_match(glob, path)))
    }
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
            set.written.push(glob.to_owned());
            let listed = bare.strip_prefix("*.").map(choices).unwrap_or_default();
            if !listed.is_empty()
                && !listed.iter().any(|it| it.contains(SPECIAL) || it.contains('/'))
            {
                set.extensions.extend(listed);
                continue;
            }
            let anchored = anchored(bare);
            if !anchored.contains(SPECIAL) {
                set.paths.push(anchored);
                continue;
            }
            let hints = choices(&anchored).iter().map(|choice| longest_literal(choice)).collect();
            set.others.push(Pattern { forms: [format!("{anchored}/**"), anchored], hints });
        }
        set.extensions.sort_unstable();
        set.paths.sort_unstable();
        Ok(set)
    }

    /// Globs that are written in prism's own source.
    pub fn fixed(globs: &[&str]) -> Globs {
        Globs::new(globs).expect("prism's own globs are valid")
    }

    /// The glob that names `path` and no other.
    pub fn literal(path: &str) -> String {
        let escaped = |c: char| if "\\*?[]{}!,".contains(c) { format!("\\{c}") } else { c.into() };
        format!("/{}", path.chars().map(escaped).collect::<String>())
    }

    pub fn matches(&self, path: &str) -> bool {
        let has_extension = |(dot, _): (usize, _)| {
            let rest = &path[dot + 1..];
            let ending = rest.split_once('/').map_or(rest, |(ending, _)| ending);
            self.extensions.binary_search_by(|known| known.as_str().cmp(ending)).is_ok()
        };
        let is_named = |path: &str| self.paths.binary_search_by(|it| it.as_str().cmp(path)).is_ok();
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        (!self.extensions.is_empty() && path.match_indices('.').any(has_extension))
            || (!self.paths.is_empty() && (is_named(path) || folders.any(is_named)))
            || self.others.iter().any(|pattern| pattern.matches(path))
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    pub fn written(&self) -> &[String] {
        &self.written
    }

    /// The set that matches what either matches.
    pub fn union(&self, other: &Globs) -> Globs {
        Globs::new(self.written.iter().chain(&other.written)).expect("each was valid before")
    }

    /// What every matching path starts with, which narrows a look-up in a sorted list.
    pub fn prefix(&self) -> &str {
        match (&self.extensions[..], &self.paths[..], &self.others[..]) {
            ([], [only], []) => only,
            ([], [], [only]) => {
                only.forms[1].split(SPECIAL).next().unwrap_or("").trim_end_matches('/')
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 5_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_short_cuts_change_no_match(
            glob in r"(\*\.|/|\*\*/)?(a|b|\.|\*|\?|/a|/\*\*/b|\[ab\]|\{a,b\.a\}|\{,a/b,\*b\}){1,3}",
            path in r"[ab.]{1,4}(/[ab.]{1,4}){0,2}",
        ) {
            let forms = [format!("{}/**", anchored(&glob)), anchored(&glob)];
            let expected = forms.iter().any(|form| fast_glob::glob_match(form, &path));
            prop_assert_eq!(Globs::fixed(&[&glob]).matches(&path), expected);
        }
    }
}
