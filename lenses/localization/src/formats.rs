//! Tolerant readers for catalogue formats. They keep line numbers and repeated keys, which a
//! real parser would drop.

use prism_lens::Text;

/// A message's text, and the line of its key.
pub struct Message {
    pub text: String,
    pub line: u32,
}

type Entries = Vec<(String, Message)>;

const DEEPEST: usize = 16;

pub fn parse(path: &str, text: &Text) -> Entries {
    match path.rsplit('.').next() {
        Some("json" | "arb" | "php") => bracketed(text.as_str()),
        Some("yml" | "yaml") => yaml(text),
        Some("properties") => properties(text),
        Some("po") => gettext(text),
        _ => xml(text),
    }
}

fn entry(key: impl Into<String>, text: impl Into<String>, line: u32) -> (String, Message) {
    (key.into(), Message { text: text.into(), line })
}

/// JSON objects and PHP arrays. Items of a list are numbered.
fn bracketed(source: &str) -> Entries {
    let mut entries = Vec::new();
    // For each open bracket, the prefix of its keys and the number of commas seen.
    let mut levels: Vec<(String, usize)> = Vec::new();
    let (mut key, mut line, mut rest) = (None, 1, source);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        let mut path = || match (levels.last(), key.take()) {
            (Some((prefix, _)), Some(key)) => format!("{prefix}{key}"),
            (Some((prefix, index)), None) => format!("{prefix}{index}"),
            (None, _) => String::new(),
        };
        match first {
            '\n' => line += 1,
            '"' | '\'' => {
                let value = quoted(rest);
                length = value.len() + 2;
                line += value.matches('\n').count() as u32;
                let next = rest.get(length..).unwrap_or_default().trim_start();
                if next.starts_with(':') || next.starts_with("=>") {
                    key = Some(value);
                } else if !next.starts_with('.') {
                    entries.push(entry(path(), value, line));
                }
            }
            '/' if rest.starts_with("//") || rest.starts_with("/*") => {
                let comment = rest
                    .split(if rest.starts_with("//") { "\n" } else { "*/" })
                    .next()
                    .unwrap_or(rest);
                length = comment.len().max(1);
                line += comment.matches('\n').count() as u32;
            }
            '{' | '[' | '(' if levels.len() >= DEEPEST => break,
            '{' | '[' | '(' => {
                let path = path();
                levels.push((if path.is_empty() { path } else { path + "." }, 0));
            }
            '}' | ']' | ')' => drop(levels.pop()),
            ',' => {
                key = None;
                levels.last_mut().into_iter().for_each(|level| level.1 += 1);
            }
            _ => {}
        }
        rest = rest.get(length..).unwrap_or_default();
    }
    entries
}

/// What stands between the quote that starts `text` and its partner.
fn quoted(text: &str) -> &str {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    text.get(1..at).unwrap_or_default()
}

fn yaml(text: &Text) -> Entries {
    let mut entries: Entries = Vec::new();
    let mut parents: Vec<(usize, &str)> = Vec::new();
    // Lines indented further than this continue a value or a list.
    let mut value_indent = usize::MAX;
    for (number, line) in text.lines() {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        if indent > value_indent {
            entries
                .last_mut()
                .into_iter()
                .for_each(|(_, message)| message.text.extend([" ", content]));
            continue;
        }
        let pair =
            content.split_once(": ").or_else(|| content.strip_suffix(':').map(|key| (key, "")));
        let (key, value) =
            if content.starts_with("- ") { ("", content) } else { pair.unwrap_or(("", content)) };
        let (key, value) = (key.trim_matches(['"', '\'']), value.trim());
        parents.retain(|(outer, _)| *outer < indent || (key.is_empty() && *outer == indent));
        let nests = value.is_empty()
            || value.starts_with('#')
            || (value.starts_with('&') && !value.contains(' '));
        value_indent = if nests { usize::MAX } else { indent };
        if nests && parents.len() < DEEPEST {
            parents.push((indent, key));
        } else {
            let path: Vec<_> = parents.iter().map(|(_, key)| *key).chain([key]).collect();
            entries.push(entry(path.join("."), value, number));
        }
    }
    // List items and merges have no key of their own.
    entries
        .iter_mut()
        .filter(|(key, _)| key.ends_with(['.', '<']))
        .for_each(|(key, item)| key.push_str(&item.line.to_string()));
    entries
}

fn properties(text: &Text) -> Entries {
    let (mut entries, mut continued): (Entries, _) = (Vec::new(), false);
    for (number, line) in text.lines() {
        match (entries.last_mut(), line.split_once('=')) {
            (Some((_, message)), _) if continued => message.text.push_str(line),
            (_, Some((key, value))) if !key.starts_with(['#', '!']) => {
                entries.push(entry(key.trim(), value.trim(), number))
            }
            _ => {}
        }
        continued = line.ends_with('\\');
    }
    entries
}

/// The key is the source text. Fuzzy entries are not compiled, and plural ones may vary freely.
fn gettext(text: &Text) -> Entries {
    let mut entries = Vec::new();
    let (mut key, mut value, mut start, mut skipped) = (String::new(), String::new(), 0, false);
    for (number, line) in text.lines().chain([(0, "")]) {
        skipped |=
            line.starts_with("msgid_plural") || (line.starts_with("#,") && line.contains("fuzzy"));
        if line.is_empty() {
            if !skipped && !key.is_empty() {
                entries.push(entry(key.as_str(), value.as_str(), start));
            }
            (key, value, start, skipped) = (String::new(), String::new(), 0, false);
        } else if let Some(at) = line.find('"').filter(|_| !line.starts_with('#')) {
            start = if line.starts_with("msgstr") { number } else { start };
            let target = if start == 0 { &mut key } else { &mut value };
            target.push_str(quoted(&line[at..]));
            if line.starts_with("msgctxt") {
                target.push('|');
            }
        }
    }
    entries
}

/// Android's `<string name>` and .NET's `<data name>`.
fn xml(text: &Text) -> Entries {
    let mut entries = Vec::new();
    let mut commented = false;
    for (number, line) in text.lines() {
        commented = (commented || line.contains("<!--")) && !line.contains("-->");
        let line = line.trim_start();
        let named = line.strip_prefix("<string name=").or_else(|| line.strip_prefix("<data name="));
        let Some(named) = named.filter(|_| !commented && !line.contains("product=")) else {
            continue;
        };
        let value = if line.starts_with("<data") && !line.contains("<value>") {
            text.line(number + 1)
        } else {
            line
        };
        let whole = value.contains("</string>") || value.contains("</value>");
        entries.push(entry(quoted(named), if whole { value } else { "" }, number));
    }
    entries
}
