//! The files that no model may see.

use std::path::Path;

use crate::domain::{ARCHIVE_FOLDER, DEBRIEF_QUEUE, DISMISSALS_FOLDER, Digest, Finding, Globs};

/// What prism keeps in a repository quotes the files that it has reviewed.
const RECORDS: [&str; 3] = [ARCHIVE_FOLDER, DISMISSALS_FOLDER, DEBRIEF_QUEUE];

#[derive(Debug, Clone, Default)]
pub struct NeverSend {
    /// In lower case, since many file systems take any spelling of a name.
    globs: Globs,
    /// The folders that the root lies in, where a glob may start at any of them.
    above: Vec<String>,
    mark: String,
}

impl NeverSend {
    pub(super) fn new<'a>(written: impl Iterator<Item = &'a String>) -> NeverSend {
        let mut globs: Vec<_> = written.map(|glob| glob.to_lowercase()).collect();
        if globs.is_empty() {
            return NeverSend::default();
        }
        globs.sort();
        globs.dedup();
        let mark = Digest::of_parts(&globs).short().to_owned();
        let globs = Globs::new(globs).expect("a glob is valid in any case");
        NeverSend { globs: globs.union(&Globs::fixed(&RECORDS)), above: Vec::new(), mark }
    }

    /// For paths from a folder that is no repository. It has no root of its own, so reviewing
    /// from inside `secrets/` must not escape `/secrets/**`.
    pub fn below(&self, folder: &Path) -> NeverSend {
        let above = folder.iter().map(|name| name.to_string_lossy().to_lowercase());
        NeverSend { above: above.filter(|name| name != "/").collect(), ..self.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    pub fn matches(&self, path: &str) -> bool {
        !self.is_empty() && {
            let path = path.to_lowercase();
            let from = |start: usize| format!("{}/{path}", self.above[start..].join("/"));
            self.globs.matches(&path)
                || (0..self.above.len()).any(|start| self.globs.matches(&from(start)))
        }
    }

    /// What a finding carries as `cleared_for` if none of it stems from these files.
    pub fn mark(&self) -> &str {
        &self.mark
    }

    /// Whether a model may be shown `finding`. One from before these globs were in force could
    /// speak of any file.
    pub fn clears(&self, finding: &Finding) -> bool {
        self.is_empty() || finding.cleared_for == self.mark
    }
}
