//! What a review knows of the reviews before it.

use std::collections::HashSet;
use std::path::Path;

use super::{Archive, Entry, Review};
use crate::domain::{Finding, State, Topic};
use crate::error::Result;
use crate::subject::Snapshot;
use crate::synthesis::Memory;

/// How many of the latest entries are opened.
const ENTRIES_READ: usize = 12;
const REVIEWS_RECALLED: usize = 5;

#[derive(Debug, Clone, Default)]
pub struct History {
    /// How many reviews the topic has had, reruns aside.
    pub reviews: u32,
    /// The latest of them, oldest first, without their findings.
    pub earlier: Vec<Review>,
    pub memory: Memory,
    /// What the report must say about where this came from.
    pub warnings: Vec<String>,
}

impl Archive {
    /// The history of `topic` for a review of `snapshot`. `cache` is a folder for the search index.
    pub fn history(&self, topic: &Topic, snapshot: &Snapshot, cache: &Path) -> Result<History> {
        let mut history = History::default();
        let folder = match self.folder_of(topic) {
            Ok(folder) => folder,
            Err(error) => {
                return Ok(History {
                    warnings: vec![format!("The archive was not read: {error}.")],
                    ..history
                });
            }
        };
        let entries = Archive::entries(&folder);
        history.warnings.extend(self.size_warning(&folder, &entries));
        let subject = snapshot.digest().to_string();
        let distinct = self.before_reruns(&folder, &entries, &subject, &mut history.warnings)?;
        let mut reviews = self.latest(&folder, distinct, &mut history.warnings)?;
        history.reviews = match reviews.last() {
            Some(last) if last.number > 0 => last.number,
            _ => (distinct.len() + self.pruned(&folder).len()) as u32,
        };
        match reviews.last_mut() {
            Some(last) => {
                (history.memory.findings, history.memory.base) =
                    (std::mem::take(&mut last.findings), last.base.clone())
            }
            None => self.borrow_related(topic, snapshot, cache, &mut history),
        }
        history
            .earlier
            .extend(reviews.into_iter().map(|review| Review { findings: Vec::new(), ..review }));
        history.memory.findings.retain(|finding| {
            finding.state != State::Fixed && (finding.tier < 3 || finding.is_outstanding())
        });
        Ok(history)
    }

    /// `entries` without the last ones that reviewed this very subject: a rerun sees what its
    /// first run saw, so it counts nothing twice and sends the same requests.
    fn before_reruns<'a>(
        &self,
        folder: &Path,
        entries: &'a [Entry],
        subject: &str,
        warnings: &mut Vec<String>,
    ) -> Result<&'a [Entry]> {
        let mut end = entries.len();
        for index in (0..entries.len()).rev().take(ENTRIES_READ) {
            match self.read(folder, &entries[index], warnings)? {
                Some(review) if review.subject != subject => return Ok(&entries[..end]),
                Some(_) => end = index,
                None => {}
            }
        }
        let differs = |entry: &Entry| !matches!(self.read(folder, entry, &mut Vec::new()), Ok(Some(review)) if review.subject == subject);
        Ok(&entries[..entries[..end].partition_point(differs)])
    }

    /// The latest reviews, oldest first. Runs on one subject are taken as one review, so that a
    /// rerun with fewer lenses or no model forgets nothing.
    pub(super) fn latest(
        &self,
        folder: &Path,
        entries: &[Entry],
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Review>> {
        let (mut reviews, mut read) = (Vec::<Review>::new(), 0);
        for entry in entries.iter().rev() {
            let Some(review) = self.read(folder, entry, warnings)? else { continue };
            match reviews.last_mut() {
                Some(later) if !later.subject.is_empty() && later.subject == review.subject => {
                    later.absorb(review)
                }
                _ => reviews.push(review),
            }
            read += 1;
            if read == ENTRIES_READ || reviews.len() > REVIEWS_RECALLED {
                break;
            }
        }
        reviews.truncate(REVIEWS_RECALLED);
        reviews.reverse();
        Ok(reviews)
    }
}

impl Review {
    /// Takes in the findings of an earlier run on the same subject that this run lacks.
    pub(super) fn absorb(&mut self, earlier: Review) {
        let known: HashSet<_> = self.findings.iter().map(|finding| finding.id.clone()).collect();
        let missing = earlier
            .findings
            .into_iter()
            .filter(|finding| finding.is_outstanding() && !known.contains(&finding.id));
        self.findings.extend(missing);
        self.outline.open =
            self.findings.iter().filter(|finding| Finding::is_outstanding(finding)).count() as u32;
    }
}
