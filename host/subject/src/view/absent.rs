//! On a server, the files that the client has only named. Each one that a review needs is noted,
//! so that the report can say what it could not see.

use prism_core::{Globs, RepoPath, Unanalysed, language, locked};
use prism_syntax::can_hold;

use super::View;
use crate::raw::Absence;
use crate::refusal::Refusal;
use crate::snapshot::Snapshot;

impl View {
    /// Fails for a file beyond the subject whose text was not sent.
    pub(super) fn check_sent(&self, path: &RepoPath) -> Result<(), Refusal> {
        let Some(remote) = &self.snapshot.raw.remote else { return Ok(()) };
        let Some(why) = remote.absent.get(path) else { return Ok(()) };
        locked(&remote.missed).insert(path.clone(), *why);
        Err(Refusal::NotSent)
    }

    /// Fails if a search of the repository, for code in `language` or for any text, misses a file.
    pub(super) fn check_searchable(
        &self,
        globs: &Globs,
        language: Option<&str>,
    ) -> Result<(), Refusal> {
        let Some(remote) = &self.snapshot.raw.remote else { return Ok(()) };
        // Where the name tells no language, a `#!` line may.
        let may_hold = |path: &RepoPath, wanted: &str| {
            language::of(path, "").is_none_or(|it| can_hold(Some(it), wanted))
        };
        let missed = remote.absent.iter().filter(|(path, _)| {
            !remote.unsearched.contains(*path)
                && (globs.is_empty() || globs.matches(path.as_str()))
                && self.snapshot.file(path.as_str()).is_none()
                && self.may_read(path)
                && !self.snapshot.is_unsearched(path)
                && language.is_none_or(|wanted| may_hold(path, wanted))
        });
        let mut outcome = Ok(());
        missed.for_each(|(path, _)| outcome = self.check_sent(path));
        outcome
    }

    /// What a search of the repository found. To find nothing in a part of it is no answer.
    pub(crate) fn answer_of<T>(
        &self,
        found: Vec<T>,
        globs: &Globs,
        language: Option<&str>,
    ) -> Result<Vec<T>, Refusal> {
        match self.check_searchable(globs, language) {
            Err(refusal) if found.is_empty() => Err(refusal),
            _ => Ok(found),
        }
    }
}

impl Snapshot {
    /// The files that were to be read or searched so far, and that the client has not sent.
    pub fn unavailable(&self) -> Vec<Unanalysed> {
        let Some(remote) = &self.raw.remote else { return Vec::new() };
        let missed = locked(&remote.missed);
        let listed = |(path, why): (&RepoPath, &Absence)| {
            let reason = match why {
                Absence::Withheld => "the client's policy withholds it",
                Absence::Ignored => "the client's settings ignore it",
                Absence::NoRoom => "it is beyond the server's --max-context",
            };
            Unanalysed { path: path.to_string(), reason: reason.into() }
        };
        missed.iter().map(listed).collect()
    }
}
