//! Retention: a review stays whole for a year, packed until two, and then is one line of an index.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::Archive;
use crate::domain::{PriorReview, Topic};
use crate::error::{Error, Result};
use crate::files;

const FORMAT: i64 = 1;
const INDEX: &str = "index.jsonl";
const PACK_ENDING: &str = ".pack.jsonl";

/// One line of a year's pack or, without its texts, of the index.
#[derive(Clone, Serialize, Deserialize)]
struct Line {
    format: i64,
    name: String,
    #[serde(flatten)]
    outline: PriorReview,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    markdown: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    report: Option<serde_json::Value>,
}

fn line_files(folder: &Path) -> Vec<PathBuf> {
    let files = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|file| file.file_type().is_ok_and(|kind| kind.is_file()));
    files
        .filter(|file| {
            file.file_name()
                .to_str()
                .is_some_and(|name| name == INDEX || name.ends_with(PACK_ENDING))
        })
        .map(|file| file.path())
        .collect()
}

fn read_lines(file: &Path) -> Result<Vec<Line>> {
    let text = files::read_text(file)?;
    let parse = |(number, line): (u32, &str)| {
        let line: Line = serde_json::from_str(line).map_err(|cause| {
            Error::input(format!("{}:{number} is damaged: {cause}", file.display()))
        })?;
        files::check_format(&file.display().to_string(), line.format, FORMAT).map(|()| line)
    };
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).map(parse).collect()
}

impl Archive {
    /// What remains of a topic's pruned reviews, oldest first.
    pub(super) fn pruned(&self, folder: &Path) -> Vec<PriorReview> {
        let lines =
            line_files(folder).into_iter().flat_map(|file| read_lines(&file).unwrap_or_default());
        lines
            .map(|line| ((line.outline.date, line.name), line.outline))
            .collect::<BTreeMap<_, _>>()
            .into_values()
            .collect()
    }

    /// Applies the retention rules to one topic, and says what became of each review that they
    /// touch. Damaged entries, and the last review while it has open findings, stay as they are.
    pub fn prune(
        &self,
        topic: &Topic,
        today: Date,
        dry_run: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        let folder = self.folder_of(topic)?;
        let (whole_from, packed_from) =
            (today.saturating_sub(1.year()), today.saturating_sub(2.years()));
        let home = |line: &Line| {
            folder.join(if line.outline.date < packed_from {
                INDEX.into()
            } else {
                format!("{}{PACK_ENDING}", line.outline.date.year())
            })
        };
        let mut sources = Vec::new();
        for file in line_files(&folder) {
            sources.extend(read_lines(&file)?.into_iter().map(|line| (vec![file.clone()], line)));
        }
        let entries = Archive::entries(&folder);
        let last =
            self.latest(&folder, &entries, warnings)?.pop().filter(|last| last.outline.open > 0);
        for entry in &entries {
            let Some(review) = self.read(&folder, entry, warnings)? else { continue };
            let is_needed = last.as_ref().is_some_and(|last| {
                last.subject == review.subject && (last.number == review.number)
            });
            if review.outline.date < whole_from && !is_needed {
                let (markdown, json) = (entry.file(&folder, "md"), entry.file(&folder, "json"));
                files::refuse_links(&self.root, &markdown)?;
                let report = entry
                    .has_json
                    .then(|| files::read_text(&json))
                    .transpose()?
                    .and_then(|text| serde_json::from_str(&text).ok());
                let line = Line {
                    format: FORMAT,
                    name: entry.stem.clone(),
                    outline: review.outline,
                    markdown: files::read_optional(&markdown)?,
                    report,
                };
                sources.push((vec![markdown, json], line));
            }
        }

        let (mut homes, mut left, mut actions) =
            (BTreeMap::<_, BTreeMap<_, _>>::new(), Vec::new(), Vec::new());
        for (origins, mut line) in sources {
            let home = if origins[0].ends_with(INDEX) { origins[0].clone() } else { home(&line) };
            if home.ends_with(INDEX) {
                (line.markdown, line.report) = (None, None);
            }
            if origins[0] != home {
                actions.push(format!(
                    "{topic}/{} -> {}",
                    line.name,
                    home.file_name().unwrap_or_default().display()
                ));
                left.extend(origins);
            }
            homes.entry(home).or_default().insert(line.name.clone(), line);
        }
        if dry_run || actions.is_empty() {
            return Ok(actions);
        }
        // Every review is in its new home before it leaves the old one; the index sorts last.
        for (file, lines) in homes.iter().rev() {
            let text: String = lines
                .values()
                .map(|line| serde_json::to_string(line).expect("plain data") + "\n")
                .collect();
            files::replace_durably(file, text.as_bytes())
                .map_err(|cause| Error::file("write", file, cause))?;
        }
        for file in left.iter().filter(|file| !homes.contains_key(*file) && file.exists()) {
            std::fs::remove_file(file).map_err(|cause| Error::file("remove", file, cause))?;
        }
        actions.sort();
        Ok(actions)
    }
}
