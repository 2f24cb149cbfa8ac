//! The `rule-files` setting.

use prism_lens::{Failure, Result, setting};

/// The configured globs, or `None` where the setting is absent.
pub fn globs() -> Result<Option<Vec<String>>> {
    let invalid = || {
        Failure::Invalid("`rule-files` must be a list of globs, such as [\"docs/style.md\"]".into())
    };
    setting("rule-files").map(|json| strings(&json).ok_or_else(invalid)).transpose()
}

/// Reads a JSON list of strings. The host wrote it, so only its shape is in doubt.
fn strings(json: &str) -> Option<Vec<String>> {
    let mut chars = json.trim().strip_prefix('[')?.strip_suffix(']')?.chars();
    let mut all = Vec::new();
    while let Some(start) = chars.find(|c| !c.is_whitespace() && *c != ',') {
        if start != '"' {
            return None;
        }
        let mut string = String::new();
        loop {
            match chars.next()? {
                '"' => break,
                '\\' => string.push(chars.next().filter(|c| "\"\\/".contains(*c))?),
                c => string.push(c),
            }
        }
        all.push(string);
    }
    Some(all)
}
