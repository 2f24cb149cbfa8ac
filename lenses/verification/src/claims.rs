//! The paths, commands and symbols that changed lines name.

use lens_symbols::{is_distinctive, is_listed};
use prism_lens::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Path,
    /// A script of a `package.json`.
    Script,
    /// A target of a Makefile.
    Target,
    Symbol,
}

pub struct Claim {
    pub at: Span,
    pub kind: Kind,
    /// Only letters, digits and the punctuation of paths, so that it is safe in a prompt.
    pub name: String,
    /// The text says that this exists now, rather than proposing it or giving an example.
    pub is_asserted: bool,
}

const EXTENSIONS: &str = "c cfg conf cpp cs css go gradle h html ini java js json jsx kt md mjs \
    php prisma proto ps1 py rb rs rst scss sh sql svelte swift tf toml ts tsx txt vue xml \
    yaml yml";
const INTERPRETERS: &str = "python python3 node bash sh ruby tsx php";
const FOR_CONTRIBUTORS: &str = "readme develop hacking architecture runbook contribut";
/// Parts of the names of documents about the past or the future.
const OTHER_TIMES: &str = "change history news release upgrad migrat plan design proposal rfc adr \
    spec roadmap todo blog post tutorial template archive";
/// Stems of words that make a name an example, an instruction, an output or a memory.
const HEDGES: &str = "creat add new will would could should propos generat writ output sav \
    cop cp mv touch e.g example like such your own if option renam mov remov delet old \
    former previous was no instead put plac suppos say custom overrid";
const STAND_INS: &str = "foo bar baz my your example xxx xyz name some to new file yyyy";

pub fn find(subject: &Subject, files: &[File]) -> Vec<Claim> {
    let mut claims = Vec::new();
    for file in files {
        if file.is("doc") || file.is("rules") {
            subject.text(&file.path, After).inspect(|text| in_document(file, text, &mut claims));
        } else if file.is("config") || file.name() == "package.json" {
            in_configuration(subject, file, &mut claims);
        }
    }
    claims
}

fn in_document(file: &File, text: &Text, claims: &mut Vec<Claim>) {
    let path = file.path.to_lowercase();
    // Only what is written for contributors surely speaks of this repository: a user's guide
    // speaks of the user's project.
    let is_for_contributors =
        file.is("rules") || FOR_CONTRIBUTORS.split(' ').any(|word| path.contains(word));
    let is_current = is_for_contributors && !OTHER_TIMES.split(' ').any(|word| path.contains(word));
    let (mut in_fence, mut introduction) = (false, "");
    for (number, line) in text.lines() {
        if line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~") {
            in_fence = !in_fence;
            continue;
        }
        let at = Span::line(&file.path, After, number);
        let names = if in_fence { commands(line) } else { in_sentence(line) };
        if !names.is_empty() && file.touches(&at) {
            let is_asserted = is_current && !hedges(line) && !hedges(introduction);
            claims.extend(names.into_iter().map(|(kind, name)| Claim {
                at: at.clone(),
                kind,
                name: name.into(),
                is_asserted: is_asserted && !is_stand_in(name),
            }));
        }
        // The items of a list, like the lines of a fence, share the sentence above them.
        if !in_fence && !line.trim().is_empty() && !line.trim_start().starts_with(['-', '*', '|']) {
            introduction = line;
        }
    }
}

/// A path in configuration is often an output or a pattern, so only a script that is run is asserted.
fn in_configuration(subject: &Subject, file: &File, claims: &mut Vec<Claim>) {
    let Some(values) = subject.configuration(&file.path, After) else { return };
    let scripts = values.select("scripts.*").into_iter().filter(|_| file.name() == "package.json");
    let run = scripts.filter(|it| !it.text().contains("cd ")).flat_map(|it| commands(it.text()));
    let run: Vec<_> = run.take(200).collect();
    for value in values.walk().filter(|it| it.text().contains('/') && file.touches(&it.at())) {
        let names = value.text().split([' ', '"', '\'', '=', ',']).filter_map(path);
        claims.extend(names.filter(|name| name.contains('/')).map(|name| {
            let is_asserted = run.contains(&(Kind::Path, name));
            Claim { at: value.at(), kind: Kind::Path, name: name.into(), is_asserted }
        }));
    }
}

/// What its code spans name, and the paths that are written without backticks.
fn in_sentence(line: &str) -> Vec<(Kind, &str)> {
    let spans = line.split('`').skip(1).step_by(2).flat_map(|code| match path(code) {
        _ if code.contains(' ') => commands(code),
        Some(path) => vec![(Kind::Path, path)],
        None => Vec::from_iter(symbol(code).map(|symbol| (Kind::Symbol, symbol))),
    });
    let words = line.split('`').step_by(2).flat_map(str::split_whitespace);
    let words = words.filter(|word| word.contains('/') && !word.ends_with('/'));
    let words =
        words.map(|it| it.trim_start_matches('(').trim_end_matches(['.', ',', ';', ':', ')']));
    spans.chain(words.filter_map(path).map(|path| (Kind::Path, path))).collect()
}

fn commands(line: &str) -> Vec<(Kind, &str)> {
    let is_name = |name: &str| {
        name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_ascii_alphanumeric() || ":_-".contains(c))
    };
    let named = line.split(['&', ';']).filter_map(|command| {
        let words: Vec<_> =
            command.split_whitespace().skip_while(|word| matches!(*word, "$" | "sudo")).collect();
        match words[..] {
            ["npm" | "pnpm", "run", name, ..] if is_name(name) => Some((Kind::Script, name)),
            ["make", name] | ["make", name, "#", ..] if is_name(name) => Some((Kind::Target, name)),
            [program, script, ..] if is_listed(program, INTERPRETERS) => {
                Some((Kind::Path, path(script)?))
            }
            [script, ..] if script.starts_with("./") => Some((Kind::Path, path(script)?)),
            _ => None,
        }
    });
    named.collect()
}

/// A relative path with a known extension or a final slash, without its `:line` or `::symbol`.
fn path(text: &str) -> Option<&str> {
    let text = text.split([':', '#']).next()?;
    let is_plain =
        text.len() < 200 && text.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c));
    let is_file =
        text.rsplit_once('.').is_some_and(|it| !it.0.is_empty() && is_listed(it.1, EXTENSIONS));
    let is_relative = !text.starts_with(['/', '-']) && !text.contains("...");
    (is_plain && is_relative && (is_file || text.ends_with('/'))).then_some(text)
}

/// The last part of a name that could not be an ordinary word.
fn symbol(code: &str) -> Option<&str> {
    let name = code.split('(').next()?.rsplit(['.', ':', '#']).next()?;
    let is_identifier = (5..80).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_identifier && (is_distinctive(name) || code.ends_with("()"))).then_some(name)
}

fn hedges(line: &str) -> bool {
    let prose = line.split('`').step_by(2).collect::<String>().to_lowercase();
    let mut words = prose.split(|c: char| !c.is_alphabetic() && c != '.');
    words.any(|word| {
        HEDGES.split(' ').any(|stem| word.starts_with(stem) && (stem.len() > 2 || word.len() <= 3))
    })
}

fn is_stand_in(name: &str) -> bool {
    let is_blank = |stem: &str| stem.contains('_') && !stem.contains(char::is_lowercase);
    let mut parts = name.split(['/', '.', '_', '-']);
    !name.ends_with(".md") && name.split(['/', '.']).any(is_blank)
        || parts.any(|part| is_listed(part, STAND_INS) || part.to_lowercase().starts_with("my"))
}
