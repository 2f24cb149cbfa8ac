//! Which lines a change removes and adds.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use prism_core::{Side, Span};

use crate::change::{Blob, Change};
use crate::diff::{DiffHunk, series};

/// A histogram diff reads best, but its time grows with a file's lines times its hunks.
const MAX_HISTOGRAM_LINES: usize = 20_000;

/// Removed lines and the added lines that replace them, counted from 0.
#[derive(Debug, Clone)]
pub struct Hunk {
    pub before: Range<u32>,
    pub after: Range<u32>,
}

impl Hunk {
    pub fn on(&self, side: Side) -> Range<u32> {
        if side == Side::Before { self.before.clone() } else { self.after.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }

    /// Whether it shares a line with `at`, or lies between two of its lines.
    pub(crate) fn overlaps(&self, at: &Span) -> bool {
        let lines = self.on(at.side);
        lines.start < at.last_line && at.first_line <= lines.end
    }
}

/// `before` and `after` are the texts of the change's two sides.
pub(crate) fn between(change: &Change, before: &str, after: &str) -> Vec<Hunk> {
    let (old, new) = match (&change.before, &change.after) {
        (Some(Blob::Partial(old)), Some(Blob::Partial(new))) => (old, new),
        // The lines between the known ones are only padding.
        (None, Some(Blob::Partial(new))) => {
            let runs = series::hunks(Default::default(), new.clone()).into_iter();
            return runs
                .map(|it| Hunk { before: 0..0, after: it.new.skipped..it.new.end() })
                .collect();
        }
        _ => return diff([lines(before, &change.before), lines(after, &change.after)], [0, 0]),
    };
    let of_run = |run: DiffHunk| {
        let sides = [&run.old, &run.new];
        let lines = sides.map(|side| side.lines.iter().map(String::as_bytes).collect());
        diff(lines, sides.map(|side| side.skipped))
    };
    series::hunks(old.clone(), new.clone()).into_iter().flat_map(of_run).collect()
}

/// A line that is not UTF-8 is compared by its bytes: decoded, two such lines can look alike.
fn lines<'a>(text: &'a str, blob: &'a Option<Blob>) -> Vec<&'a [u8]> {
    let bytes = match blob {
        Some(Blob::Bytes(bytes)) if text.contains('\u{fffd}') => bytes,
        _ => return text.lines().map(str::as_bytes).collect(),
    };
    let mut stored = bytes.split(|byte| *byte == b'\n');
    let line = |decoded: &'a str| match stored.next() {
        Some(line) if decoded.contains('\u{fffd}') => line.strip_suffix(b"\r").unwrap_or(line),
        _ => decoded.as_bytes(),
    };
    text.lines().map(line).collect()
}

fn diff([before, after]: [Vec<&[u8]>; 2], starts: [u32; 2]) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(before.into_iter());
    input.update_after(after.into_iter());
    let is_long = input.before.len().min(input.after.len()) > MAX_HISTOGRAM_LINES;
    let algorithm = if is_long { Algorithm::Myers } else { Algorithm::Histogram };
    let mut diff = Diff::compute(algorithm, &input);
    diff.postprocess_lines(&input);
    let shift = |lines: Range<u32>, by: u32| lines.start + by..lines.end + by;
    let hunk = |hunk: imara_diff::Hunk| Hunk {
        before: shift(hunk.before, starts[0]),
        after: shift(hunk.after, starts[1]),
    };
    diff.hunks().map(hunk).collect()
}
