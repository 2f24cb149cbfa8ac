//! The values that every other module shares. Nothing here does I/O.

mod digest;
mod finding;
mod globs;
mod path;
mod protocol;
mod report;
mod sources;
mod span;
mod text;
mod topic;
mod words;

pub use digest::Digest;
pub use finding::*;
pub use globs::Globs;
pub use path::RepoPath;
pub use protocol::*;
pub use report::*;
pub use sources::Sources;
pub use span::Span;
pub(crate) use text::patterns;
pub use text::{clip, count, one_line};
pub use topic::Topic;
pub use words::*;

/// Where reviews are saved, relative to the repository.
pub const ARCHIVE_FOLDER: &str = "analysis/prism/archive";
/// Where dismissals are kept, relative to the repository.
pub const DISMISSALS_FOLDER: &str = ".prism/dismissals";
/// Where lessons of earlier escalations are kept, relative to the repository.
pub const DEBRIEF_QUEUE: &str = "governance/debrief_queue.jsonl";

/// How the names of the files in an exchange folder end.
pub const REQUEST_ENDING: &str = ".request.md";
pub const ANSWER_ENDING: &str = ".answer.json";

/// Dates in the archive and in dismissals are in UTC, so that they mean the same to everyone.
pub fn today() -> jiff::civil::Date {
    jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC).date()
}
