//! A new lens's folder: a working example, with its cases.

use std::path::Path;

use super::draft::refuse_taken;
use super::{Language, sdk};
use crate::catalog::is_name;
use crate::error::{Error, Result};
use crate::files;

/// The name of the lens in every template.
const TEMPLATE_NAME: &str = "my-lens";

/// Makes the folder `name` in the current one.
pub fn scaffold(name: &str, language: Language) -> Result<()> {
    if !is_name(name) {
        return Err(Error::input(format!("`{name}` cannot be the name of a lens"))
            .help("use 1 to 48 of a-z, 0-9 and -, starting with a letter"));
    }
    refuse_taken(name)?;
    let folder = Path::new(name);
    let is_empty = folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    if folder.symlink_metadata().is_ok() && !is_empty {
        return Err(Error::input(format!("{name} exists already"))
            .help("choose another name, or run this in another folder"));
    }
    let of_code = (language != Language::Rules).then(|| "template/code".to_owned());
    let parts = ["template/any".to_owned(), format!("{language}/template")];
    for (path, bytes) in parts.iter().chain(&of_code).flat_map(|part| sdk::embedded(part)) {
        sdk::put(&folder.join(path), files::decode(bytes).replace(TEMPLATE_NAME, name).as_bytes())?;
    }
    sdk::write(folder, language)
}
