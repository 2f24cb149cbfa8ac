//! Finds what will mislead or slow the next person to change the code.

mod comments;
mod duplicates;
mod errors;
mod leftovers;

use prism_lens::prelude::*;

lens!(check);

const LANGUAGES: &[&str] = &[
    "python",
    "javascript",
    "typescript",
    "tsx",
    "go",
    "rust",
    "ruby",
    "java",
    "kotlin",
    "csharp",
    "php",
    "c",
    "cpp",
    "swift",
    "vue",
    "svelte",
];

fn check(review: &Review) -> Result {
    leftovers::conflict_markers(review)?;
    if !review.files().iter().any(|file| is_handwritten(review, file)) {
        return Ok(());
    }
    leftovers::debugging(review)?;
    leftovers::value_dumps(review)?;
    errors::swallowed(review)?;
    comments::disabled_code(review)?;
    comments::stale_parameters(review)?;
    duplicates::check(review)
}

/// Production source that people edit: not vendored, generated or minified.
fn is_handwritten(review: &Review, file: &File) -> bool {
    let is_foreign =
        |folder| matches!(folder, "vendor" | "node_modules" | "third_party" | "dist" | "generated");
    let is_generated = |text: &Text| {
        let header = text.lines().take(10).map(|(_, line)| line.to_ascii_lowercase());
        header.into_iter().any(|line| {
            line.contains("generated") || line.contains("do not edit") || line.len() > 1000
        })
    };
    file.is("code")
        && file.is_production()
        && file.language.as_deref().is_some_and(|language| LANGUAGES.contains(&language))
        && !file.path.split('/').any(is_foreign)
        && review.text(&file.path, After).is_some_and(|text| !is_generated(&text))
}

/// The first few hits of each handwritten file.
fn worth_reporting(review: &Review, hits: Vec<Hit>) -> Vec<Hit> {
    const MOST_PER_FILE: usize = 3;
    let by_file = hits.chunk_by(|a, b| a.at.path == b.at.path);
    let own = by_file.filter(|hits| {
        review.file(&hits[0].at.path).is_some_and(|file| is_handwritten(review, file))
    });
    own.flat_map(|hits| hits.iter().take(MOST_PER_FILE).cloned()).collect()
}
