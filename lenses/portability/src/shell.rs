//! Scripts that need one shell, or one vendor's tools.

use std::collections::BTreeSet;

use prism_lens::prelude::*;

const BASHISM: Rule = Rule {
    id: "bashism",
    severity: Major,
    title: "{what} needs bash, but `sh` runs this",
    detail: "On Debian and Ubuntu `sh` is dash, which does not understand it.",
    fix: "{instead}, or run it with bash.",
};
const BSD_SED: Rule = Rule {
    id: "bsd-sed",
    severity: Minor,
    title: "`sed -i ''` works only with BSD sed",
    detail: "GNU sed takes the empty string for the script, and the script for a file name.",
    fix: "Use `sed -i.bak` and remove the backup.",
};

/// Pattern, name, replacement and severity. BusyBox accepts the minor ones, so a script that
/// runs only on Alpine works as it is.
const BASHISMS: &[(&str, &str, &str, Severity)] = &[
    (r"^[ \t]*(?:local\s+)?\w+\+?=\(", "An array", "Use `set --` and \"$@\"", Major),
    (r"<<<", "A here-string", "Pipe from `printf`", Major),
    (
        r"^[ \t]*(?:declare|typeset|shopt|mapfile|readarray|pushd|popd) ",
        "This built-in",
        "Use plain variables and `cd`",
        Major,
    ),
    (r"for\s*\(\(", "A C-style loop", "Use `while`", Major),
    (
        r"\$\{(?:BASH_SOURCE|\w+(?:\^\^|,,|\[))",
        "This expansion",
        "Use `$0`, `tr` or separate variables",
        Major,
    ),
    (r"\[\[ ", "`[[`", "Use `[` or `case`", Minor),
    (r"(?:^|&&|;)[ \t@]*source +[^=\s]", "`source`", "Use `.`", Minor),
    (r"^[ \t]*function +\w+", "`function`", "Write `name() {`", Minor),
    (r"\[ [^\]\n]* == [^\]\n]* \](?:[ ;]|$)", "`==` in a test", "Use `=`", Minor),
    (r"&>", "`&>`", "Write `>file 2>&1`", Minor),
    (r" <\(", "Process substitution", "Use a pipe or a temporary file", Minor),
    (r"\$\{\w+(?:/|:\d)", "This expansion", "Use `sed` or `cut`", Minor),
];
const GNU_FLAGS: &str = r"\b(?P<command>sed -i |grep -\w*P|date (?:-d|--date)|stat (?:-c|--format)|base64 -w|find .*-printf)";

pub fn check(review: &Review) -> Result {
    let mut scripts = Vec::new();
    for file in
        review.files().iter().filter(|file| file.is_production() && file.status != Status::Deleted)
    {
        let is_make = matches!(file.name(), "Makefile" | "GNUmakefile");
        if !is_make && file.language.as_deref() != Some("shell") {
            continue;
        }
        let Some(text) = review.text(&file.path, After).filter(|text| text.is_complete()) else {
            continue;
        };
        let mentions = |words: &[&str]| words.iter().any(|word| text.as_str().contains(word));
        let shebang: Vec<_> =
            text.line(1).strip_prefix("#!").unwrap_or_default().split([' ', '/']).collect();
        let is_sh =
            if is_make { !mentions(&["SHELL", "include "]) } else { shebang.contains(&"sh") };
        let script = globs::literal(&file.path);
        if is_sh && !mentions(&["BASH_VERSION", "exec bash", "exec /bin/bash"]) {
            bashisms(review, &script, &text, is_make)?;
        }
        if !mentions(&["uname", "OSTYPE", "arwin"]) && !file.path.to_lowercase().contains("mac") {
            scripts.push(script);
        }
    }
    if !scripts.is_empty() {
        let lines = review
            .added()
            .globs(&scripts.iter().map(String::as_str).collect::<Vec<_>>())
            .uncommented();
        let bsd = lines.regex(r#"\bsed (?:-\w )*-i (?:''|"")\s"#)?;
        let mut seen = BTreeSet::new();
        let gnu = lines
            .regex(GNU_FLAGS)?
            .into_iter()
            .filter(|hit| bsd.iter().all(|other| other.at != hit.at));
        review.leads(
            "`{command}` is GNU only. Does this script run on macOS?",
            gnu.filter(|hit| seen.insert(hit.get("command").to_owned())).take(5),
        )?;
        review.report(&BSD_SED, bsd)?;
    }
    Ok(())
}

/// Reports each construct once in a script: the fix is usually one new first line.
fn bashisms(review: &Review, script: &str, text: &Text, is_make: bool) -> Result {
    let foreign = foreign_lines(text, is_make);
    let mut reported = BTreeSet::new();
    for (pattern, what, instead, severity) in BASHISMS {
        let mut hits = review.added().globs(&[script]).uncommented().regex(pattern)?.into_iter();
        let is_shell = |hit: &Hit| {
            let line = text.line(hit.at.first_line);
            let before = line.split(hit.text.trim()).next().unwrap_or_default();
            let is_inside = |quote| before.matches(quote).count() % 2 == 1;
            let is_text = is_inside('\'')
                || (is_inside('"') && !hit.text.starts_with('$'))
                || before.contains(" #");
            // Make expands `${…}` itself.
            !(is_text
                || foreign.contains(&hit.at.first_line)
                || (is_make && hit.text.starts_with('$')))
        };
        if let Some(hit) = hits.find(is_shell).filter(|hit| reported.insert(hit.at.first_line)) {
            let hit = hit.with("what", *what).with("instead", *instead);
            review.report(&Rule { severity: *severity, ..BASHISM }, [hit])?;
        }
    }
    Ok(())
}

/// Lines that the shell does not read as commands: here-documents, the inside of long strings,
/// and all of a Makefile but its recipes.
fn foreign_lines(text: &Text, is_make: bool) -> BTreeSet<u32> {
    let mut foreign = BTreeSet::new();
    let (mut quote, mut delimiter) = (None, None);
    for (number, line) in text.lines() {
        if quote.is_some() || delimiter.is_some() || (is_make && !line.starts_with('\t')) {
            foreign.insert(number);
        }
        if let Some(end) = delimiter {
            delimiter = (line.trim() != end).then_some(end);
            continue;
        }
        let mut chars = line.char_indices();
        while let Some((at, c)) = chars.next() {
            match (quote, c) {
                (None | Some('"'), '\\') => _ = chars.next(),
                (None, '\'' | '"') => quote = Some(c),
                (Some(open), _) if open == c => quote = None,
                (None, '#') if at == 0 || line[..at].ends_with([' ', '\t']) => break,
                (None, '<') if line[at..].starts_with("<<") && !line[..at].ends_with('<') => {
                    let rest = line[at + 2..].trim_start_matches(['-', ' ', '\'', '"', '\\']);
                    let word = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next();
                    delimiter = word.filter(|word| word.starts_with(char::is_alphabetic));
                }
                _ => {}
            }
        }
    }
    foreign
}
