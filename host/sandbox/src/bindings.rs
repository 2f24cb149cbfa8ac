//! The contract's generated types, and their translation to prism's own.

use prism_core::{Globs, Result, Severity, Side, Span};
use prism_subject::{File, Hit, Query, Refusal, Scope, Status};

use self::prism::lens::types as wit;
use crate::call::{CheckFinding, Lead, PriorFinding};

include!(concat!(env!("OUT_DIR"), "/bindings.rs"));

/// What the generated functions take and return.
pub mod values {
    pub use crate::tree::Tree;
    pub use crate::types::*;
}

/// Converts both ways between two enums with the same variants.
macro_rules! mirror {
    ($ours:ident, $($variant:ident),+) => {
        impl From<wit::$ours> for $ours {
            fn from(value: wit::$ours) -> $ours {
                match value { $(wit::$ours::$variant => $ours::$variant),+ }
            }
        }

        impl From<$ours> for wit::$ours {
            fn from(value: $ours) -> wit::$ours {
                match value { $($ours::$variant => wit::$ours::$variant),+ }
            }
        }
    };
}

mirror!(Side, Before, After);
mirror!(Severity, Info, Minor, Major, Critical);
mirror!(Status, Added, Modified, Renamed, Deleted, Unchanged);

impl From<wit::Span> for Span {
    fn from(at: wit::Span) -> Span {
        Span::new(at.path, at.side.into(), at.first_line, at.last_line)
    }
}

impl From<Span> for wit::Span {
    fn from(at: Span) -> wit::Span {
        let Span { path, side, first_line, last_line } = at;
        wit::Span { path, side: side.into(), first_line, last_line }
    }
}

impl From<&File> for wit::File {
    fn from(file: &File) -> wit::File {
        let on = |side| file.hunks.iter().map(move |hunk| (side, hunk.on(side)));
        let runs = on(Side::Before).chain(on(Side::After));
        let span = |(side, lines): (Side, std::ops::Range<u32>)| {
            Span::new(file.path.as_str(), side, lines.start + 1, lines.end).into()
        };
        let changed = runs.filter(|(_, lines)| !lines.is_empty()).map(span).collect();
        wit::File { changed, ..without_lines(file) }
    }
}

pub(crate) fn without_lines(file: &File) -> wit::File {
    wit::File {
        path: file.path.to_string(),
        previous_path: file.previous_path.as_ref().map(ToString::to_string),
        status: file.status.into(),
        language: file.language.map(str::to_owned),
        kinds: file.kinds.iter().map(ToString::to_string).collect(),
        changed: Vec::new(),
    }
}

pub(crate) fn query(query: wit::Query, language: Option<String>) -> Result<Query, Refusal> {
    let scope = match query.scope {
        wit::Scope::AddedLines => Scope::Changed(Side::After),
        wit::Scope::RemovedLines => Scope::Changed(Side::Before),
        wit::Scope::FilesAfter => Scope::Files(Side::After),
        wit::Scope::FilesBefore => Scope::Files(Side::Before),
        wit::Scope::Repository => Scope::Repository,
    };
    let globs = Globs::new(query.globs).map_err(Refusal::Invalid)?;
    Ok(Query { pattern: query.pattern, language, scope, globs })
}

impl From<Hit> for wit::Hit {
    fn from(hit: Hit) -> wit::Hit {
        let captures = hit.captures.into_iter().map(|(name, text)| wit::Capture { name, text });
        wit::Hit { at: hit.at.into(), text: hit.text, captures: captures.collect() }
    }
}

impl From<Refusal> for wit::Failure {
    fn from(refusal: Refusal) -> wit::Failure {
        match refusal {
            Refusal::Forbidden(_) | Refusal::Denied => wit::Failure::Denied,
            Refusal::NotFound => wit::Failure::NotFound,
            Refusal::Unavailable | Refusal::NotSent => wit::Failure::Unavailable,
            Refusal::TooLarge => wit::Failure::TooLarge,
            Refusal::Invalid(why) => wit::Failure::Invalid(why),
        }
    }
}

impl From<wit::Finding> for CheckFinding {
    fn from(finding: wit::Finding) -> CheckFinding {
        let wit::Finding { rule, severity, at, cause, title, detail, fix, replacement } = finding;
        let (severity, at, cause) = (severity.into(), at.into(), cause.map(Into::into));
        let details = Default::default();
        CheckFinding { rule, severity, at, cause, title, detail, fix, replacement, details }
    }
}

impl From<CheckFinding> for wit::Finding {
    fn from(finding: CheckFinding) -> wit::Finding {
        let CheckFinding { rule, severity, at, cause, title, detail, fix, replacement, .. } =
            finding;
        let (severity, at, cause) = (severity.into(), at.into(), cause.map(Into::into));
        wit::Finding { rule, severity, at, cause, title, detail, fix, replacement }
    }
}

impl From<Lead> for wit::Lead {
    fn from(lead: Lead) -> wit::Lead {
        wit::Lead { at: lead.at.into(), note: lead.note }
    }
}

impl From<PriorFinding> for wit::PriorFinding {
    fn from(prior: PriorFinding) -> wit::PriorFinding {
        let PriorFinding { id, severity, at, times_flagged } = prior;
        wit::PriorFinding { id, severity: severity.into(), at: at.map(Into::into), times_flagged }
    }
}
