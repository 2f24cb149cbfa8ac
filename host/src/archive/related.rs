//! For a topic with no reviews: finds other topics' by keywords and touched paths.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::{Archive, History, Review};
use crate::domain::{Digest, Topic};
use crate::files;
use crate::subject::Snapshot;

const MOST_TOPICS: usize = 3;
const MOST_PATHS: usize = 200;
/// Words that say nothing about what a topic is about.
const COMMON_WORDS: [&str; 14] = [
    "feature", "feat", "fix", "bugfix", "chore", "add", "update", "the", "for", "and", "commit",
    "src", "docs", "topic",
];

/// What the index keeps of a topic, so that a search opens no review that it will not use.
#[derive(Serialize, Deserialize)]
struct Indexed {
    /// When its folder last changed.
    stamp: u128,
    /// The files with open findings.
    paths: BTreeSet<String>,
}

fn keywords(topic: &str) -> BTreeSet<&str> {
    let is_telling = |word: &&str| {
        word.len() >= 3
            && !COMMON_WORDS.contains(word)
            && word.bytes().all(|b| b.is_ascii_alphabetic())
    };
    topic.split('-').filter(is_telling).collect()
}

impl Archive {
    fn last_of(&self, topic: &Topic, warnings: &mut Vec<String>) -> Option<Review> {
        let folder = self.folder_of(topic).ok()?;
        let entries = Archive::entries(&folder);
        let latest = self.latest(&folder, &entries[entries.len().saturating_sub(3)..], warnings);
        latest.map_err(|newer| warnings.push(format!("{newer}, so it was skipped."))).ok()?.pop()
    }

    /// The index is kept in the user's cache: in the repository it would conflict in every merge.
    fn index(&self, cache: &Path) -> BTreeMap<String, Indexed> {
        let topics = self.topics();
        if topics.is_empty() {
            return BTreeMap::new();
        }
        let file = cache
            .join("archives")
            .join(Digest::of(self.folder.as_os_str().as_encoded_bytes()).short());
        let mut known: BTreeMap<String, Indexed> = std::fs::read(&file)
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok())
            .unwrap_or_default();
        let mut is_stale = false;
        let indexed = topics.into_iter().filter_map(|topic| {
            let stamp = self
                .folder
                .join(topic.as_str())
                .metadata()
                .ok()?
                .modified()
                .ok()?
                .duration_since(UNIX_EPOCH)
                .ok()?
                .as_nanos();
            let entry = known
                .remove(topic.as_str())
                .filter(|entry| entry.stamp == stamp)
                .unwrap_or_else(|| {
                    is_stale = true;
                    let findings = self
                        .last_of(&topic, &mut Vec::new())
                        .map(|review| review.findings)
                        .unwrap_or_default();
                    Indexed {
                        stamp,
                        paths: findings
                            .into_iter()
                            .filter(|f| f.is_outstanding())
                            .map(|f| f.at.path)
                            .take(MOST_PATHS)
                            .collect(),
                    }
                });
            Some((topic.to_string(), entry))
        });
        let index: BTreeMap<_, _> = indexed.collect();
        if is_stale {
            // An index that cannot be written only costs time.
            let _ = files::replace_private(&file, &serde_json::to_vec(&index).unwrap_or_default());
        }
        index
    }

    /// Lends `history` the related topics' last reviews, and their open findings in these files.
    pub(super) fn borrow_related(
        &self,
        topic: &Topic,
        snapshot: &Snapshot,
        cache: &Path,
        history: &mut History,
    ) {
        let (words, subject) = (keywords(topic.as_str()), snapshot.digest().to_string());
        let is_touched = |path: &str| snapshot.file_once_named(path).is_some();
        let index = self.index(cache);
        let scored = index.iter().filter(|(name, _)| *name != topic.as_str()).filter_map(
            |(name, indexed)| {
                let (theirs, paths) =
                    (keywords(name), indexed.paths.iter().filter(|path| is_touched(path)).count());
                let shared = words.intersection(&theirs).count();
                let is_akin = shared * 2 > words.len().max(theirs.len()).min(3);
                (paths > 0 || is_akin).then_some((
                    Reverse((paths, shared, indexed.stamp)),
                    name,
                    is_akin,
                ))
            },
        );
        for (_, name, is_akin) in scored.collect::<BTreeSet<_>>().into_iter().take(MOST_TOPICS) {
            let Some(mut review) = self
                .last_of(&Topic::new(name), &mut history.warnings)
                .filter(|r| r.subject != subject)
            else {
                continue;
            };
            for finding in std::mem::take(&mut review.findings) {
                let concerns_us =
                    is_touched(&finding.at.path) || (is_akin && finding.quote.is_empty());
                if finding.is_outstanding()
                    && concerns_us
                    && !history.memory.findings.iter().any(|other| other.id == finding.id)
                {
                    history.memory.findings.push(finding);
                }
            }
            review.outline.topic = Some(Topic::new(name));
            review.summary = format!("of the related topic {name}; {}", review.summary);
            history.earlier.push(Review { gaps: Vec::new(), ..review });
        }
        history.earlier.sort_by_key(|review| review.outline.date);
        history.memory.is_borrowed = true;
    }
}
