//! The dependencies that a change adds to a manifest, or moves to another version.

use std::collections::BTreeMap;

use prism_lens::prelude::*;

use crate::is_history;

pub struct Dependency {
    pub name: String,
    /// The requirement as written; empty where there is none.
    pub version: String,
    pub line: u32,
    /// Needed only to build or test.
    pub development: bool,
}

pub struct DependencyChange<'a> {
    pub manifest: &'a File,
    pub dependency: Dependency,
    /// The earlier requirement; `None` for a new dependency.
    pub previous: Option<String>,
}

impl DependencyChange<'_> {
    /// The manifest's line, with the captures `name` and `version`.
    pub fn hit(&self) -> Hit {
        let Dependency { name, version, line, .. } = &self.dependency;
        Hit::new(Span::line(&self.manifest.path, After, *line))
            .with("name", name)
            .with("version", version)
    }
}

/// In a review of whole files, every dependency is new.
pub fn dependency_changes<'a>(subject: &'a Subject) -> Vec<DependencyChange<'a>> {
    let mut changes = Vec::new();
    for manifest in subject
        .files()
        .iter()
        .filter(|file| file.is("dependencies") && file.is_production() && !is_history(&file.path))
    {
        let read = |side| {
            let parse = parser(manifest.name())?;
            let text = subject.text(&manifest.path, side)?;
            let mut section = String::new();
            let entries = text.lines().filter_map(|(line, content)| {
                let (name, version) = parse(content.trim(), &mut section)?;
                let development =
                    ["dev", "test", "build", "group"].iter().any(|word| section.contains(word))
                        || manifest.name().contains("dev");
                (!name.is_empty()).then(|| Dependency {
                    name: name.into(),
                    version: version.into(),
                    line,
                    development,
                })
            });
            Some(entries.collect::<Vec<_>>())
        };
        let before: BTreeMap<_, _> =
            read(Before).into_iter().flatten().map(|old| (old.name, old.version)).collect();
        for dependency in read(After).into_iter().flatten() {
            let previous = before.get(&dependency.name).cloned();
            if previous.as_ref() != Some(&dependency.version)
                && manifest.touches(&Span::line(&manifest.path, After, dependency.line))
            {
                changes.push(DependencyChange { manifest, dependency, previous });
            }
        }
    }
    changes
}

/// Reads a name and a version from one line, keeping track of the section that it is in.
type Parser = for<'a> fn(&'a str, &mut String) -> Option<(&'a str, &'a str)>;

fn parser(file_name: &str) -> Option<Parser> {
    Some(match file_name {
        "package.json" | "composer.json" => json,
        "Cargo.toml" | "pyproject.toml" => toml,
        "go.mod" => go,
        "Gemfile" => gem,
        "pom.xml" => maven,
        "build.gradle" | "build.gradle.kts" => gradle,
        name if name.ends_with(".csproj") || name == "Directory.Packages.props" => nuget,
        name if name.starts_with("requirements") && name.ends_with(".txt") => {
            |line, _| requirement(line)
        }
        _ => return None,
    })
}

fn quoted(line: &str, index: usize) -> Option<&str> {
    line.split(['"', '\'']).nth(2 * index + 1)
}

fn json<'a>(line: &'a str, section: &mut String) -> Option<(&'a str, &'a str)> {
    if line.ends_with('{') || line.starts_with('}') {
        *section = quoted(line, 0).unwrap_or("").into();
    }
    let listed =
        matches!(section.as_str(), "dependencies" | "devDependencies" | "require" | "require-dev");
    let name = quoted(line, 0)
        .filter(|name| listed && (!section.starts_with("require") || name.contains('/')))?;
    Some((name, quoted(line, 1)?))
}

fn toml<'a>(line: &'a str, section: &mut String) -> Option<(&'a str, &'a str)> {
    if line.starts_with('[') {
        *section = line.trim_matches(['[', ']']).into();
        return None;
    }
    // PEP 621 lists requirements in an array, which is taken for a section of its own.
    match (section.as_str(), line) {
        ("project", "dependencies = [") => *section = "project[]".into(),
        ("project[]", _) if line.starts_with(']') => *section = "project".into(),
        ("project[]", _) if line.starts_with(['"', '\'']) => return requirement(quoted(line, 0)?),
        _ => {}
    }
    // An entry of the workspace's table is not a dependency until a member uses it.
    let listed = section.ends_with("dependencies")
        && !section.starts_with("workspace")
        && !section.contains("optional-")
        && !section.contains("metadata")
        && (!section.starts_with("tool.") || section.starts_with("tool.poetry"));
    let (key, value) =
        line.split_once('=').filter(|_| listed && line.starts_with(char::is_alphabetic))?;
    let field = |name| value.split_once(name).and_then(|(_, rest)| quoted(rest, 0));
    let name =
        field("package =").or(key.trim().split('.').next()).filter(|name| *name != "python")?;
    Some((
        name,
        if value.contains('{') { field("version") } else { quoted(value, 0) }.unwrap_or(""),
    ))
}

fn requirement(line: &str) -> Option<(&str, &str)> {
    let line = line
        .split([';', '#'])
        .next()
        .filter(|line| line.starts_with(char::is_alphanumeric) && !line.contains("://"))?;
    let (name, version) = line.split_at(
        line.find(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).unwrap_or(line.len()),
    );
    Some((name, version.trim()))
}

fn go<'a>(line: &'a str, section: &mut String) -> Option<(&'a str, &'a str)> {
    if line.ends_with(['(', ')']) {
        *section = line.into();
    }
    let entry = line.strip_prefix("require ").or((section == "require (").then_some(line))?;
    let mut parts = entry.split_whitespace().filter(|_| !line.contains("// indirect"));
    parts.next().zip(parts.next()).filter(|(name, _)| name.contains('.'))
}

fn gem<'a>(line: &'a str, section: &mut String) -> Option<(&'a str, &'a str)> {
    if line.starts_with("group") || line.starts_with("if ") || line == "end" {
        *section = line.into();
    }
    let version = quoted(line, 1).filter(|version| version.contains(|c: char| c.is_ascii_digit()));
    Some((
        quoted(
            line.strip_prefix("gem ")
                .filter(|_| !section.starts_with("if ") && !line.contains(" if "))?,
            0,
        )?,
        version.unwrap_or(""),
    ))
}

/// The version is on a line of its own, or in a parent, and is not read.
fn maven<'a>(line: &'a str, section: &mut String) -> Option<(&'a str, &'a str)> {
    if matches!(line, "<dependency>" | "</dependency>" | "<exclusion>") {
        *section = line.into();
    }
    let name = line.strip_prefix("<artifactId>")?.strip_suffix("</artifactId>")?;
    (section == "<dependency>").then_some((name, ""))
}

fn gradle<'a>(line: &'a str, section: &mut String) -> Option<(&'a str, &'a str)> {
    *section = line.split([' ', '(']).next()?.into();
    let listed =
        matches!(section.as_str(), "implementation" | "api" | "runtimeOnly" | "testImplementation");
    let (_group, rest) =
        quoted(line, 0).filter(|_| listed && !line.contains("project("))?.split_once(':')?;
    Some(rest.split_once(':').unwrap_or((rest, "")))
}

fn nuget<'a>(line: &'a str, _: &mut String) -> Option<(&'a str, &'a str)> {
    let attribute = |name| line.split_once(name).and_then(|(_, rest)| quoted(rest, 0));
    let listed = line.starts_with("<PackageReference ") || line.starts_with("<PackageVersion ");
    Some((attribute(" Include=").filter(|_| listed)?, attribute(" Version=").unwrap_or("")))
}
