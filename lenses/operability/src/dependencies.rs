//! Dependencies that resolve differently, or not at all, on another machine.

use std::collections::BTreeSet;

use prism_lens::prelude::*;

use crate::Source;

pub const PIN_REMOVED: Rule = Rule {
    id: "pin-removed",
    severity: Minor,
    title: "`{name}` is no longer pinned",
    detail: "What gets installed can now change without a commit here.",
    fix: "Pin the version that you tested.",
};
const LOCAL: Rule = Rule {
    id: "local-dependency",
    severity: Major,
    title: "This dependency comes from `{path}`, outside the repository",
    detail: "A fresh checkout has no such folder, so the build fails in CI and for everyone else.",
    fix: "Depend on a published version or a commit, and keep the local override out of version control.",
};

pub fn is_manifest(name: &str) -> bool {
    ["package.json", "go.mod", "Cargo.toml", "pyproject.toml", "Gemfile", "Pipfile"].contains(&name)
        || is_requirements(name)
}

fn is_requirements(name: &str) -> bool {
    name.starts_with("requirements") && name.ends_with(".txt")
}

pub fn check(source: &Source) -> Result {
    let name = source.file.name();
    let removed = source.removed();
    let old = removed.iter().filter_map(|(_, line)| requirement(name, line.trim()));
    let were_pinned: BTreeSet<_> =
        old.filter(|(_, pinned)| *pinned).map(|(name, _)| name).collect();
    let mut section = "";
    for (number, line) in source.text.lines().map(|(number, line)| (number, line.trim())) {
        if line.ends_with('{') || line.starts_with('[') {
            section = line;
        }
        if line.starts_with(['#', '/']) || section.contains("peerDependencies") {
            continue;
        }
        // Where whole files are reviewed, the root may be a folder within the repository.
        let depth = (source.file.status != Status::Unchanged)
            .then(|| source.file.path.matches('/').count());
        if let Some(path) = local_path(name, section, line).filter(|path| is_outside(path, depth)) {
            if is_own_module(source, line) {
                source.lead(number, "This leaves the repository and comes back by its folder's name. Does every checkout have that name?")?;
            } else {
                source.report(&LOCAL, source.hit(number).with("path", path))?;
            }
        } else if let Some((package, false)) = requirement(name, line)
            && were_pinned.contains(package)
            // In a workspace `*` means the sibling package.
            && !(line.contains('*') && source.file.path.contains('/'))
        {
            source.report(&PIN_REMOVED, source.hit(number).with("name", package))?;
        }
    }
    Ok(())
}

/// A package's name, and whether its version is constrained at all.
fn requirement<'a>(file: &str, line: &'a str) -> Option<(&'a str, bool)> {
    if is_requirements(file) {
        let line = line.split([';', '#']).next()?;
        let name = line.split(['=', '<', '>', '~', '!', '@', ' ']).next()?;
        return Some((name, line.trim_end() != name)).filter(|_| !name.is_empty());
    }
    let mut strings = line.split('"').skip(1).step_by(2);
    let (name, version) = (strings.next()?, strings.next()?);
    (file == "package.json").then_some((name, !matches!(version, "*" | "latest")))
}

fn local_path<'a>(file: &str, section: &str, line: &'a str) -> Option<&'a str> {
    let marks: &[&str] = match file {
        "go.mod" => &["=> "],
        "package.json" => &["\"file:", "\"link:"],
        "Gemfile" => &["path: ", ":path => "],
        _ if is_requirements(file) => &["-e ", "@ file://"],
        _ if ["dependencies", "patch", "sources", "packages"]
            .iter()
            .any(|word| section.contains(word)) =>
        {
            &["path = "]
        }
        _ => &[],
    };
    // A Gemfile often switches to a local copy only when asked to.
    let (_, rest) =
        marks.iter().find_map(|mark| line.split_once(mark)).filter(|_| !line.contains(" if "))?;
    rest.trim_start_matches(['"', '\'']).split(['"', '\'', ' ']).next()
}

/// Whether a `replace` of a `go.mod` names the module at the root of this repository.
fn is_own_module(source: &Source, line: &str) -> bool {
    let replaced = line.trim_start_matches("replace ").split(' ').next();
    let root = source.review.text("go.mod", After);
    root.is_some_and(|root| {
        root.lines().any(|(_, line)| replaced.is_some() && line.strip_prefix("module ") == replaced)
    })
}

fn is_outside(path: &str, depth: Option<usize>) -> bool {
    let climbs = path.split('/').take_while(|part| *part == "..").count();
    ["/Users/", "/home/", "~/", "C:"].iter().any(|root| path.starts_with(root))
        || depth.is_some_and(|depth| climbs > depth)
}
