//! The values that every other module shares. Nothing here does I/O.

mod digest;
mod finding;
mod globs;
mod path;
mod report;
mod span;
mod topic;
mod words;

pub use digest::Digest;
pub use finding::*;
pub use globs::Globs;
pub use path::RepoPath;
pub use report::*;
pub use span::Span;
pub use topic::Topic;
pub use words::*;

/// Where reviews are saved, relative to the repository.
pub const ARCHIVE_FOLDER: &str = "analysis/prism/archive";
/// Where dismissals are kept, relative to the repository.
pub const DISMISSALS_FOLDER: &str = ".prism/dismissals";
/// Where lessons of earlier escalations are kept, relative to the repository.
pub const DEBRIEF_QUEUE: &str = "governance/debrief_queue.jsonl";

/// Dates in the archive and in dismissals are in UTC, so that they mean the same to everyone.
pub fn today() -> jiff::civil::Date {
    jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC).date()
}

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
macro_rules! patterns {
    ($($name:ident = $pattern:literal;)+) => {
        $(static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a valid pattern"));)+
    };
}
pub(crate) use patterns;
