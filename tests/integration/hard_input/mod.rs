//! Limits, files as people save them, and what a blind lens can reach. `bench/limits.py` tries the
//! limits under caps on time and memory, and `tests/fuzz/` holds what once broke a parser.

mod blind;
mod limits;
mod saved;

use crate::subjects::ONE_LENS;
use crate::support::*;

fn review_diff(project: &Project, diff: impl AsRef<[u8]>) -> Run {
    let file = project.outer.path().join("change.diff");
    std::fs::write(&file, diff).unwrap();
    project.review(&[&ONE_LENS[..], &["--diff", file.to_str().unwrap()]].concat())
}
