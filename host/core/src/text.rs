//! Decoding, cutting, counting and matching text.

use std::borrow::Cow;

/// `text` on one line, cut to at most `most` characters.
pub fn one_line(text: &str, most: usize) -> String {
    clip(&text.split_whitespace().collect::<Vec<_>>().join(" "), most)
}

/// `text` cut to at most `most` characters, with an ellipsis where it was cut.
pub fn clip(text: &str, most: usize) -> String {
    if text.chars().nth(most).is_none() {
        return text.to_owned();
    }
    text.chars().take(most.saturating_sub(1)).chain(['…']).collect()
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    let ending = match (number, noun.ends_with('s') || noun.ends_with("ch")) {
        (1, _) => "",
        (_, true) => "es",
        (_, false) => "s",
    };
    format!("{number} {noun}{ending}")
}

/// Declares regular expressions that are compiled on first use.
#[macro_export]
macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $pattern:expr;)+) => {
        $($(#[$doc])* static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern.as_ref()).expect("a valid pattern"));)+
    };
}

/// UTF-8, or UTF-16 by its byte-order mark. Other bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Like `str::replace`, but many times as fast on a text without `old`.
pub fn replace_all<'a>(text: &'a str, old: &str, new: &str) -> Cow<'a, str> {
    match memchr::memmem::find(text.as_bytes(), old.as_bytes()) {
        Some(_) => text.replace(old, new).into(),
        None => text.into(),
    }
}

/// Names of lenses and rules appear in paths, flags and comments, so they are kept plain.
pub fn is_name(name: &str) -> bool {
    name.len() <= 48
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
