//! Masks secrets. Everything downstream sees only the masked text.
//!
//! What is recognised as a credential becomes `⟦secret:KIND⟧`, which lenses report. What merely
//! may be one becomes `⟦hidden⟧`, which they do not.

mod commands;
mod files;
mod keywords;
mod named;
mod names;
mod passwords;
mod private_keys;
mod random;
mod shapes;
mod source;
mod tables;
#[cfg(test)]
mod tests;
mod values;
mod vendors;

use std::borrow::Cow;
use std::ops::Range;

use self::source::Source;
use crate::text::replace_all;

/// How the placeholder of a recognised secret starts.
pub const PLACEHOLDER: &str = "⟦secret:";
/// Stands for a value that may be a secret.
pub const HIDDEN: &str = "⟦hidden⟧";
const DISARMED: &str = "⟦literal-secret:";

/// Kinds that have the form of a secret, but often open nothing.
const UNCERTAIN: [&str; 3] = ["password", "url-password", "jwt"];
/// Hiding one value can change how its neighbours read. Real text settles in the second round.
const MAX_ROUNDS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Secret(&'static str),
    Hidden,
    /// A number in code, whose placeholder needs quotes to parse.
    HiddenNumber,
}

type Spans = Vec<(Range<usize>, Label)>;

/// `text` with each secret replaced by a placeholder on every line that it filled.
///
/// `path` is relative to the repository, or empty for free text. Placeholders are left alone.
pub fn mask<'a>(text: &'a str, path: &str) -> Cow<'a, str> {
    let mut masked = Cow::Borrowed(text);
    for _ in 0..MAX_ROUNDS {
        if let Some(next) = replace(&masked, recognised(masked.as_bytes())) {
            masked = Cow::Owned(next);
        }
        match replace(&masked, suspected(&masked, path)) {
            Some(next) => masked = Cow::Owned(next),
            None => break,
        }
    }
    masked
}

/// The byte ranges of the private keys and vendors' tokens that are surely live, in order.
pub fn credentials(text: &str) -> Vec<Range<usize>> {
    let is_live = |label| matches!(label, Label::Secret(kind) if !UNCERTAIN.contains(&kind));
    let spans = recognised(text.as_bytes()).into_iter();
    spans.filter(|(_, label)| is_live(*label)).map(|(range, _)| range).collect()
}

/// Alters text that merely looks like a placeholder, so that a placeholder always means a secret.
pub fn disarm(text: &str) -> String {
    replace_all(text, PLACEHOLDER, DISARMED).into_owned()
}

/// What has a known form. Where two overlap, the more specific finder wins.
fn recognised(text: &[u8]) -> Spans {
    let mut spans = Spans::new();
    for find in [private_keys::find, vendors::find, passwords::find] {
        let mut found = find(text);
        found.retain(|(range, _)| {
            let next = spans.partition_point(|(taken, _)| taken.end <= range.start);
            spans.get(next).is_none_or(|(taken, _)| taken.start >= range.end)
        });
        spans = merged([spans, found].concat());
    }
    spans
}

fn suspected(text: &str, path: &str) -> Spans {
    let mut source = Source::new(text.as_bytes(), path);
    files::hide(&mut source);
    commands::hide(&mut source);
    if !source.is_lock_file {
        named::hide(&mut source);
        random::hide(&mut source);
    }
    merged(source.spans)
}

fn merged(mut spans: Spans) -> Spans {
    spans.sort_by_key(|(range, _)| range.start);
    spans.dedup_by(|(next, _), (kept, _)| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    spans
}

/// `None` if nothing changes.
fn replace(text: &str, spans: Spans) -> Option<String> {
    if spans.is_empty() {
        return None;
    }
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, label) in spans {
        let start = text.floor_char_boundary(range.start).max(copied);
        let end = text.ceil_char_boundary(range.end).max(start);
        let placeholder = match label {
            Label::Secret(kind) => format!("{PLACEHOLDER}{kind}⟧"),
            Label::Hidden => HIDDEN.to_owned(),
            Label::HiddenNumber => format!("\"{HIDDEN}\""),
        };
        // A key may be quoted and concatenated line by line, and should still parse.
        let is_key = label == Label::Secret("private-key") || text[start..end].starts_with("-----");
        let is_frame = |c: char| c.is_whitespace() || is_key && "\"'`,+.\\#".contains(c);
        masked.push_str(&text[copied..start]);
        for line in text[start..end].split_inclusive('\n') {
            let is_quoted = line.contains(['"', '\'', '`']);
            let is_frame = |c: char| is_frame(c) && (c != '+' || is_quoted);
            let rest = line.trim_start_matches(is_frame);
            let secret = rest.trim_end_matches(is_frame);
            masked.push_str(&line[..line.len() - rest.len()]);
            replace_around_placeholders(secret, &placeholder, &mut masked);
            masked.push_str(&rest[secret.len()..]);
        }
        copied = end;
    }
    masked.push_str(&text[copied..]);
    (masked != text).then_some(masked)
}

fn replace_around_placeholders(secret: &str, placeholder: &str, masked: &mut String) {
    let mut done = 0;
    let existing = secret.match_indices('⟦').filter_map(|(start, _)| {
        placeholder_length(&secret.as_bytes()[start..]).map(|length| start..start + length)
    });
    for kept in existing.chain(std::iter::once(secret.len()..secret.len())) {
        let piece = &secret[done..kept.start];
        masked.push_str(if piece.trim().is_empty() { piece } else { placeholder });
        done = kept.end;
        masked.push_str(&secret[kept]);
    }
}

/// The length of the placeholder that `text` starts with.
fn placeholder_length(text: &[u8]) -> Option<usize> {
    let start =
        [PLACEHOLDER, DISARMED, "⟦hidden"].iter().find(|s| text.starts_with(s.as_bytes()))?;
    let kind = text[start.len()..].iter().take(32);
    let end = start.len() + kind.take_while(|b| b.is_ascii_alphabetic() || **b == b'-').count();
    text[end..].starts_with("⟧".as_bytes()).then_some(end + "⟧".len())
}
