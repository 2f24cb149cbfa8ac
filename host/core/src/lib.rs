//! The values that every crate shares, and the logic from claims to a verdict. Nothing here does I/O.

mod details;
mod digest;
mod error;
mod evidence;
mod finding;
mod globs;
mod grants;
mod kinds;
pub mod language;
mod memory;
mod merge;
mod models;
mod mutex;
mod overview;
mod path;
mod places;
mod protocol;
mod report;
pub mod secrets;
mod sources;
mod span;
#[cfg(test)]
mod testing;
mod text;
mod topic;
mod verdict;
mod words;

pub use self::details::{Details, RelatedPlace, Replacement, Suggested};
pub use self::digest::Digest;
pub use self::error::{Error, ErrorKind, Result, closest, display_path};
pub use self::evidence::{Evidence, Quoted};
pub use self::finding::{
    Author, Citation, Claim, Dismissal, Dismissals, Dismissed, Finding, Refutation, Upheld,
};
pub use self::globs::Globs;
pub use self::grants::{Power, Powers};
pub use self::kinds::{
    is_lock_file, is_media, is_rule_file, is_translation, kinds_of, sensitivity,
};
pub use self::memory::{CurrentReview, IGNORE_MARK, Memory, Relevance, reconcile};
pub use self::merge::{Ranking, merge, sort_findings};
pub use self::models::{ModelId, Price};
pub use self::mutex::locked;
pub use self::overview::{Area, areas_after, areas_among};
pub use self::path::RepoPath;
pub use self::places::{
    ANSWER_ENDING, ARCHIVE_FOLDER, DEBRIEF_QUEUE, DISMISSALS_FOLDER, REQUEST_ENDING,
};
pub use self::protocol::{Dispatch, Fix, Lesson, Open, Patch, Protocol, Round};
pub use self::report::{
    Carried, Checkpoint, Coverage, Gate, LensReport, Limitation, Note, PriorReview, Provenance,
    REPORT_FORMAT, REPORT_TITLE, Report, ServerProvenance, Skipped, Unanalysed, Usage,
};
pub use self::sources::Sources;
pub use self::span::Span;
pub use self::text::{clip, count, decode, is_name, one_line, replace_all};
pub use self::topic::Topic;
pub use self::verdict::{Ground, conditions, decide, limitations, panel_warnings};
pub use self::words::{
    Basis, Batching, Class, Kind, LensStatus, Mode, PatchStatus, Phase, ProtocolName, Role,
    Sensitivity, Severity, Side, Source, State, Tier, Verdict, Vote, word,
};
