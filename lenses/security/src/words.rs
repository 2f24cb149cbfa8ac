//! Small questions about text. A list is one string, separated by spaces.

pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_char(c)).filter(|word| !word.is_empty())
}

pub fn first_word(text: &str) -> &str {
    words(text).next().unwrap_or("")
}

pub fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

pub fn has_word(text: &str, list: &str) -> bool {
    words(text).any(|word| listed(list, word))
}

/// Whether `text` holds one of these lower-case fragments, in any case.
pub fn has_fragment(text: &str, list: &str) -> bool {
    let text = text.to_ascii_lowercase();
    list.split(' ').any(|fragment| text.contains(fragment))
}

/// Whether `name` occurs other than as part of a longer word.
pub fn mentions(text: &str, name: &str) -> bool {
    !name.is_empty()
        && text.match_indices(name).any(|(at, _)| {
            !text[..at].ends_with(is_word_char)
                && !text[at + name.len()..].starts_with(is_word_char)
        })
}

pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

/// At most the first `bytes` of `text`.
pub fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
