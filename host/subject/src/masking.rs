//! A file's text as lenses and models may see it.

use prism_core::{RepoPath, language, replace_all, secrets};
use prism_syntax::Text;

use crate::change::Blob;
use crate::notebook;
use crate::raw::Raw;

pub fn masked(plain: &str, path: &RepoPath, raw: &Raw) -> String {
    let plain = replace_all(plain, "\0", "␀");
    let plain = if raw.placeholders_are_secrets { plain } else { secrets::disarm(&plain).into() };
    secrets::mask(&plain, path.as_str()).into_owned()
}

/// A file beyond the subject.
pub fn masked_text(blob: &Blob, path: &RepoPath, raw: &Raw) -> Option<Text> {
    let plain = blob.text()?;
    let code = notebook::code(path, &plain);
    let (plain, name) = code.as_ref().map_or((&plain, path), |it| (&it.text, &it.name));
    Some(Text::new(masked(plain, name, raw), language::of(name, plain), None))
}
