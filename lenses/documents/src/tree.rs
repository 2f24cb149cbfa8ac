//! The repository's paths, listed once and only when a link needs them.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use prism_lens::prelude::*;

const SITE_FILES: &[&str] = &[
    "mkdocs.y",
    "docusaurus.config.",
    "_config.yml",
    "hugo.toml",
    "hugo.yaml",
    "book.toml",
    "conf.py",
    "astro.config.",
    "mint.json",
    "docs.json",
    "docfx.json",
    "_quarto.yml",
    "_sidebar.md",
    ".gitbook.yaml",
    ".eleventy.js",
    "eleventy.config.",
    "gatsby-config.",
];

pub struct Tree<'a> {
    subject: &'a Subject<'a>,
    listing: OnceCell<Option<Listing>>,
}

pub struct Listing {
    paths: Vec<String>,
    /// Indexes into `paths`, by file name in lower case.
    by_name: OnceCell<BTreeMap<String, Vec<usize>>>,
    submodules: Vec<String>,
    /// Whether some generator builds a site from this repository.
    pub has_site: bool,
}

impl<'a> Tree<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Tree<'a> {
        Tree { subject, listing: OnceCell::new() }
    }

    /// `None` where the host cannot list the repository.
    pub fn listing(&self) -> Option<&Listing> {
        let list = || {
            let paths = self.subject.paths("**").ok()??;
            let has_site = paths.iter().any(|path| {
                let name = name(path);
                SITE_FILES.iter().any(|file| name.starts_with(file))
                    || path.contains(".vitepress/")
                    || path.contains(".vuepress/")
            });
            let modules = self.subject.text(".gitmodules", After);
            let modules = modules.iter().flat_map(|text| text.lines());
            let submodules = modules
                .filter_map(|(_, line)| line.trim().strip_prefix("path = ").map(String::from))
                .collect();
            Some(Listing { paths, by_name: OnceCell::new(), submodules, has_site })
        };
        self.listing.get_or_init(list).as_ref()
    }
}

impl Listing {
    /// Whether `path` is a file or folder, or lies behind a symbolic link or in a submodule.
    pub fn may_hold(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        let next = self.paths.get(self.paths.partition_point(|known| *known < folder));
        let mut prefixes = folder.match_indices('/').map(|(end, _)| &folder[..end]);
        path.is_empty()
            || next.is_some_and(|next| next.starts_with(&folder))
            || prefixes.any(|prefix| {
                self.paths.binary_search_by(|known| known.as_str().cmp(prefix)).is_ok()
                    || self.submodules.iter().any(|module| module == prefix)
            })
    }

    /// The files that have the same name as `path`, in any folder and any letter case.
    pub fn namesakes(&self, path: &str) -> Vec<&str> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = BTreeMap::<_, Vec<_>>::new();
            for (index, path) in self.paths.iter().enumerate() {
                by_name.entry(name(path).to_ascii_lowercase()).or_default().push(index);
            }
            by_name
        });
        let found = by_name.get(&name(path).to_ascii_lowercase()).into_iter().flatten();
        found.map(|index| self.paths[*index].as_str()).collect()
    }
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Where `target` leads from the file `from`; `None` if that is above the root.
pub fn resolve(from: &str, target: &str) -> Option<String> {
    let mut parts: Vec<_> = from.split('/').collect();
    parts.truncate(if target.starts_with('/') { 0 } else { parts.len() - 1 });
    for part in target.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." {
            parts.pop()?;
        } else {
            parts.push(part);
        }
    }
    Some(parts.join("/"))
}

/// The link that leads from the file `from` to `path`.
pub fn relative(from: &str, path: &str) -> String {
    let folders = from.matches('/').count();
    let shared =
        from.split('/').take(folders).zip(path.split('/')).take_while(|(a, b)| a == b).count();
    "../".repeat(folders - shared) + &path.split('/').skip(shared).collect::<Vec<_>>().join("/")
}
