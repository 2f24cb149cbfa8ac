//! The words of a name, in camel case, snake case or a path.
//!
//! Lenses ask these of nearly every node, so they are plain loops: compiled for size, `split`
//! takes several times the fuel.

fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_gap = |byte: u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
        let bytes = rest.as_bytes();
        let start = bytes.iter().position(|byte| !is_gap(*byte))?;
        let mut end = start + 1;
        while end < bytes.len()
            && !is_gap(bytes[end])
            && !(bytes[end].is_ascii_uppercase() && bytes[end - 1].is_ascii_lowercase())
        {
            end += 1;
        }
        let piece = &rest[start..end];
        rest = &rest[end..];
        Some(piece)
    })
}

/// Whether an entry of `list` that is as long as `word`, and starts alike, passes `test`.
fn has_entry(list: &str, word: &str, test: impl Fn(&[u8]) -> bool) -> bool {
    let (list, length) = (list.as_bytes(), word.len());
    let Some(first) = word.bytes().next().filter(|_| !word.as_bytes().contains(&b' ')) else {
        return word.is_empty() && list.split(|byte| *byte == b' ').any(<[u8]>::is_empty);
    };
    for (at, byte) in list.iter().enumerate() {
        if (byte ^ first) & !0x20 == 0
            && (at == 0 || list[at - 1] == b' ')
            && list.get(at + length).is_none_or(|after| *after == b' ')
            && list.get(at..at + length).is_some_and(&test)
        {
            return true;
        }
    }
    false
}

/// In lower case: `is`, `safe` and `url` of `isSafeURL`.
pub fn words(name: &str) -> Vec<String> {
    pieces(name).map(str::to_ascii_lowercase).collect()
}

/// Whether one of the [`words`] of `name` is in a list separated by spaces.
pub fn has_word(name: &str, list: &str) -> bool {
    pieces(name).any(|word| has_entry(list, word, |it| it.eq_ignore_ascii_case(word.as_bytes())))
}

/// Whether `word`, exactly as it is, is in a list separated by spaces.
pub fn listed(list: &str, word: &str) -> bool {
    has_entry(list, word, |it| it == word.as_bytes())
}
