//! File names that mean something else on another file system.

use std::collections::BTreeMap;

use prism_lens::prelude::*;

const COLLISION: Rule = Rule {
    id: "case-collision",
    severity: Major,
    title: "This path differs from `{other}` only by letter case",
    detail: "macOS and Windows keep one file for both, so a checkout there has the wrong content and is never clean.",
    fix: "Rename or remove one of them.",
};
const RESERVED: Rule = Rule {
    id: "reserved-name",
    severity: Minor,
    title: "Windows cannot create `{name}`",
    detail: "Git refuses to check the repository out there.",
    fix: "Avoid device names such as `aux`, the characters `<>:\"|?*\\`, and a final dot or space.",
};
const IMPORT_CASE: Rule = Rule {
    id: "import-case",
    severity: Major,
    title: "`{target}` differs in letter case from `{actual}`",
    detail: "The import resolves on macOS and Windows, and fails on Linux.",
    fix: "Spell it as the file is spelled.",
};

const IMPORT: &str = r#"\b(?:from|import|require)\s*\(?\s*['"](?P<target>\.\.?/[^'"\n]+)['"]"#;
const ENDINGS: &[&str] = &[
    "",
    ".ts",
    ".tsx",
    ".js",
    ".jsx",
    ".mjs",
    ".cjs",
    ".json",
    ".vue",
    ".svelte",
    ".d.ts",
    "/index.ts",
    "/index.tsx",
    "/index.js",
    "/index.jsx",
];

pub fn check(review: &Review) -> Result {
    let is_new = |file: &&File| !matches!(file.status, Status::Modified | Status::Deleted);
    let new: Vec<_> = review.files().iter().filter(is_new).collect();
    let imports = review.added().globs(globs::SCRIPT).uncommented().regex(IMPORT)?;
    if new.is_empty() && imports.is_empty() {
        return Ok(());
    }
    let paths = review.paths("**").ok().flatten();
    let is_complete = paths.is_some();
    let paths = paths.unwrap_or_else(|| new.iter().map(|file| file.path.clone()).collect());
    let mut spellings = BTreeMap::<String, Vec<&str>>::new();
    for path in &paths {
        spellings.entry(path.to_ascii_lowercase()).or_default().push(path);
    }
    let spelled =
        |path: &str| spellings.get(&path.to_ascii_lowercase()).map_or(&[][..], Vec::as_slice);
    for file in &new {
        // Of two new files, the later one is reported.
        let is_first = |other: &str| {
            other < file.path.as_str() || review.file(other).is_none_or(|other| !is_new(&other))
        };
        if let Some(other) =
            spelled(&file.path).iter().find(|other| **other != file.path && is_first(other))
        {
            review.report(
                &COLLISION,
                first_line(review, file).map(|hit| hit.with("other", *other)),
            )?;
        }
        if let Some(name) = file.path.split('/').find(|name| is_reserved(name)) {
            review.report(&RESERVED, first_line(review, file).map(|hit| hit.with("name", name)))?;
        }
    }
    for hit in imports.into_iter().filter(|_| is_complete) {
        let Some(base) = resolve(&hit.at.path, hit.get("target")) else { continue };
        // TypeScript imports name the file that the compiler will write.
        let stem = base.strip_suffix(".js").unwrap_or(&base);
        let candidates: Vec<_> = ENDINGS.iter().map(|ending| format!("{stem}{ending}")).collect();
        if !candidates.iter().any(|path| spelled(path).contains(&path.as_str()))
            && let Some(actual) = candidates.iter().find_map(|path| spelled(path).first())
        {
            review.report(&IMPORT_CASE, [hit.with("actual", *actual)])?;
        }
    }
    Ok(())
}

/// An empty or binary file has no line to cite.
fn first_line(review: &Review, file: &File) -> Option<Hit> {
    let text = review.text(&file.path, After)?;
    (!text.as_str().is_empty() && (text.is_complete() || !text.line(1).is_empty()))
        .then(|| Hit::new(Span::line(&file.path, After, 1)))
}

fn is_reserved(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).to_ascii_lowercase();
    let is_port = matches!(
        stem.as_bytes(),
        [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']
    );
    is_port
        || matches!(stem.as_str(), "con" | "prn" | "aux" | "nul")
        || name.contains(['<', '>', ':', '"', '|', '?', '*', '\\'])
        || name.ends_with(['.', ' '])
}

fn resolve(from: &str, target: &str) -> Option<String> {
    let mut parts: Vec<_> = from.split('/').collect();
    parts.pop();
    for part in target.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." {
            parts.pop()?;
        } else {
            parts.push(part);
        }
    }
    Some(parts.join("/"))
}
