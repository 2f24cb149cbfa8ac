//! The exchange folder, reached through tools, for an agent that is itself the model.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use prism_core::{ANSWER_ENDING, Error, REQUEST_ENDING, Result, locked};
use prism_model::Repeat;
use prism_storage::files;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

/// Common clients cut a result of more than 40,000 characters, and JSON's escapes come on top.
const PAGE_CHARACTERS: usize = 24_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Page {
    /// One of the names that `review` returned.
    name: String,
    /// From 1, which is the default.
    page: Option<usize>,
    /// Leave out a start that it shares with a request that you have read to its end, such as the
    /// subject. Not for a reader with a fresh context.
    #[serde(default)]
    skip_read: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    /// The request's name.
    name: String,
    /// The JSON object that the request asks for.
    answer: Map<String, Value>,
}

/// Lasts as long as the server, so an unchanged request is answered only once.
pub struct ExchangeFolder {
    folder: TempDir,
    /// The requests whose last page has been handed out, in that order.
    read: Mutex<Vec<(String, String)>>,
}

impl ExchangeFolder {
    pub fn new() -> Result<ExchangeFolder> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("prism-exchange-").tempdir();
        folder
            .map(|folder| ExchangeFolder { folder, read: Mutex::default() })
            .map_err(|cause| Error::file("write to", &std::env::temp_dir(), cause))
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn discard(&self) {
        let _ = std::fs::remove_dir_all(self.folder());
    }

    fn file(&self, name: &str, ending: &str) -> PathBuf {
        self.folder().join(format!("{name}{ending}"))
    }

    /// The requests of the latest review.
    fn names(&self) -> Vec<String> {
        let files = std::fs::read_dir(self.folder()).into_iter().flatten().flatten();
        let files = files.filter_map(|file| file.file_name().into_string().ok());
        let mut names: Vec<_> =
            files.filter_map(|file| Some(file.strip_suffix(REQUEST_ENDING)?.to_owned())).collect();
        names.sort();
        names
    }

    pub fn waiting(&self) -> Vec<String> {
        self.names().into_iter().filter(|name| !self.file(name, ANSWER_ENDING).exists()).collect()
    }

    /// Makes way for a review, which writes again the requests that it still needs.
    pub fn drop_requests(&self) -> Result<()> {
        let remove = |name: &String| std::fs::remove_file(self.file(name, REQUEST_ENDING));
        let dropped = self.names().iter().try_for_each(remove);
        dropped.map_err(|cause| Error::file("clear", self.folder(), cause))
    }

    /// A name is looked up, never trusted as a path.
    fn check(&self, name: &str) -> Result<()> {
        match self.names().iter().any(|known| known == name) {
            true => Ok(()),
            false => Err(Error::input(format!("the latest review has no request `{name}`"))
                .help("call `review` with `exchange` for the current names")),
        }
    }

    pub fn read(&self, Page { name, page, skip_read }: Page) -> Result<Value> {
        self.check(&name)?;
        let file = files::read_text(&self.file(&name, REQUEST_ENDING))?;
        let (header, prompt) = file.split_once("\n\n").unwrap_or_default();
        let mut read = locked(&self.read);
        let before = read.iter().position(|(other, _)| *other == name).unwrap_or(read.len());
        let text = match skip_read.then(|| Repeat::of(prompt, &read[..before])).flatten() {
            Some(Repeat { name, lines, rest }) => {
                let header = header.lines().next().unwrap_or_default();
                format!(
                    "{header}\n\n[Its first {lines} lines are those of {name}, which you have read.]\n{rest}"
                )
            }
            None => file.clone(),
        };
        let text: Vec<_> = text.chars().collect();
        let (page, pages) = (page.unwrap_or(1), text.len().div_ceil(PAGE_CHARACTERS));
        let text = page.checked_sub(1).and_then(|index| text.chunks(PAGE_CHARACTERS).nth(index));
        let text =
            text.ok_or_else(|| Error::input(format!("the request has pages 1 to {pages}")))?;
        if page == pages && before == read.len() {
            read.push((name, prompt.to_owned()));
        }
        Ok(json!({"page": page, "pages": pages, "text": String::from_iter(text)}))
    }

    pub fn answer(&self, Reply { name, answer }: Reply) -> Result<Value> {
        self.check(&name)?;
        let file = self.file(&name, ANSWER_ENDING);
        files::replace_private(&file, Value::Object(answer).to_string().as_bytes())
            .map_err(|cause| Error::file("write", &file, cause))?;
        Ok(json!({"waiting": self.waiting()}))
    }
}
