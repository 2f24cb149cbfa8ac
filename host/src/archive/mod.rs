//! Memory: saved reviews and dismissals. Anyone with commit access can write to both, so all of
//! it is parsed into typed, capped values and treated as untrusted text.

mod brief;
pub mod dismissals;
mod entry;
mod history;
mod legacy;
mod lookup;
mod prune;
mod related;
mod trend;

use std::io;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use jiff::tz::TimeZone;

pub use self::entry::Review;
pub use self::history::{History, Listing};
pub use self::trend::{Fate, Fates, Trend};
use crate::domain::{ARCHIVE_FOLDER, RepoPath, Report, Topic};
use crate::error::{Error, Result};
use crate::files;

/// Past this size a topic is worth pruning.
const LARGE_TOPIC: u64 = 20 << 20;

pub struct Archive {
    root: PathBuf,
    folder: PathBuf,
}

/// The files of one saved review: Markdown, with the JSON report beside it unless it is from the
/// Markdown-only protocol. Entries sort from the oldest, those without a date first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    is_dated: bool,
    /// The name without `-review`: a day's first has no time, and sorts before those that have.
    moment: String,
    says_review: bool,
    lacks_json: bool,
}

impl Archive {
    /// The archive of the repository, or of the state folder, at `root`.
    pub fn at(root: &Path) -> Archive {
        Archive { root: root.to_owned(), folder: root.join(ARCHIVE_FOLDER) }
    }

    /// A topic's folder, unless a link on the way could lead out of the repository.
    fn folder_of(&self, topic: &Topic) -> Result<PathBuf> {
        let folder = self.folder.join(topic.as_str());
        files::refuse_links(&self.root, &folder)?;
        Ok(folder)
    }

    fn shown(&self, path: &Path) -> String {
        RepoPath::below(&self.root, path).map_or_else(|| files::shown(path), |it| it.to_string())
    }

    fn folders(&self) -> Vec<String> {
        let folders = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let names = folders
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
            .filter_map(|e| e.file_name().into_string().ok());
        names.collect()
    }

    pub fn topics(&self) -> Vec<Topic> {
        let mut topics: Vec<_> = self.folders().iter().filter_map(|name| topic_of(name)).collect();
        topics.sort();
        topics
    }

    /// A topic's whole reviews, oldest first.
    fn entries(folder: &Path) -> Vec<Entry> {
        let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let names = files
            .filter(|file| file.file_type().is_ok_and(|kind| kind.is_file()))
            .filter_map(|f| f.file_name().into_string().ok());
        let mut entries: Vec<_> = names.filter_map(Entry::of_file).collect();
        entries.sort_unstable();
        entries.dedup_by(|a, b| a.moment == b.moment && a.says_review == b.says_review);
        entries
    }

    /// Saves a review under a name that no other has, and returns the Markdown file's path.
    pub fn save(&self, report: &Report, markdown: &str) -> Result<String> {
        let folder = self.folder_of(&report.topic)?;
        let json = serde_json::to_string_pretty(report).expect("a report is plain data") + "\n";
        let now = report.date.to_zoned_datetime(TimeZone::UTC);
        let (day, moment) =
            (now.strftime("%Y-%m-%d").to_string(), now.strftime("%Y-%m-%d-%H%M%S").to_string());
        for stem in
            [day, moment.clone()].into_iter().chain((2..10_000).map(|n| format!("{moment}-{n:04}")))
        {
            let (json_file, markdown_file) = (
                folder.join(format!("{stem}-review.json")),
                folder.join(format!("{stem}-review.md")),
            );
            if markdown_file.symlink_metadata().is_ok() || json_file.symlink_metadata().is_ok() {
                continue;
            }
            // Whoever creates the JSON file owns the name, and that file alone is a whole review.
            match files::create(&json_file, json.as_bytes(), 0o666) {
                Err(cause)
                    if cause.kind() == io::ErrorKind::AlreadyExists && json_file.exists() =>
                {
                    continue;
                }
                written => written.map_err(|cause| Error::file("write", &json_file, cause))?,
            }
            files::create(&markdown_file, markdown.as_bytes(), 0o666)
                .map_err(|cause| Error::file("write", &markdown_file, cause))?;
            return Ok(self.shown(&markdown_file));
        }
        Err(Error::file("write to", &folder, "every name for this second is taken"))
    }

    /// A warning, if the topic has grown large. Past a few dozen reviews, a sample is measured.
    fn size_warning(&self, folder: &Path, entries: &[Entry]) -> Option<String> {
        let step = entries.len() / 32 + 1;
        let sample = entries
            .iter()
            .step_by(step)
            .flat_map(|entry| ["md", "json"].map(|ending| entry.file(folder, ending)));
        let bytes =
            sample.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>()
                * step as u64;
        (bytes > LARGE_TOPIC).then(|| {
            format!(
                "{} holds about {} MB; see `prism archive prune`.",
                self.shown(folder),
                bytes >> 20
            )
        })
    }
}

fn topic_of(folder: &str) -> Option<Topic> {
    Some(Topic::new(folder)).filter(|topic| topic.as_str() == folder)
}

impl Entry {
    fn of_file(mut name: String) -> Option<Entry> {
        let lacks_json = !name.ends_with(".json");
        let stem = name.strip_suffix(if lacks_json { ".md" } else { ".json" })?;
        if stem.starts_with('.') || stem.eq_ignore_ascii_case("readme") {
            return None;
        }
        let moment = stem.strip_suffix("-review");
        let says_review = moment.is_some();
        name.truncate(moment.unwrap_or(stem).len());
        let is_dated =
            matches!(name.as_bytes(), [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, ..]);
        Some(Entry { is_dated, moment: name, says_review, lacks_json })
    }

    fn date(&self) -> Option<Date> {
        self.moment.get(..10)?.parse().ok()
    }

    fn stem(&self) -> String {
        format!("{}{}", self.moment, if self.says_review { "-review" } else { "" })
    }

    fn file(&self, folder: &Path, ending: &str) -> PathBuf {
        folder.join(format!("{}.{ending}", self.stem()))
    }

    /// The file that is read.
    fn record(&self, folder: &Path) -> PathBuf {
        self.file(folder, if self.lacks_json { "md" } else { "json" })
    }
}
