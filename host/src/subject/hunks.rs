//! Which lines a change removes and adds.

use std::collections::BTreeMap;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::raw::{Blob, Change};
use crate::domain::Side;

/// A histogram diff reads best, but its time grows with a file's lines times its hunks.
const LONGEST_BY_HISTOGRAM: usize = 20_000;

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
}

/// `before` and `after` are the texts of the change's two sides.
pub(super) fn between(change: &Change, before: &str, after: &str) -> Vec<Hunk> {
    let (Some(Blob::Partial(old)), Some(Blob::Partial(new))) = (&change.before, &change.after)
    else {
        return diff([lines(before, &change.before), lines(after, &change.after)], [0, 0]);
    };
    // The lines that a bare diff lacks are the same on both sides. So two runs of known lines
    // belong together if equally many unknown ones lie above them.
    let mut runs = BTreeMap::<u32, [Vec<&[u8]>; 2]>::new();
    for (side, known) in [old, new].into_iter().enumerate() {
        for (rank, (number, line)) in (1..).zip(known) {
            runs.entry(number - rank).or_default()[side].push(line.as_bytes());
        }
    }
    let (mut hunks, mut known_above) = (Vec::new(), [0, 0]);
    for (unknown_above, run) in runs {
        let starts = known_above.map(|known| known + unknown_above);
        known_above = [0, 1].map(|side| known_above[side] + run[side].len() as u32);
        hunks.extend(diff(run, starts));
    }
    hunks
}

/// A line that is not UTF-8 is compared by its bytes: decoded, two such lines can look alike.
fn lines<'a>(text: &'a str, blob: &'a Option<Blob>) -> Vec<&'a [u8]> {
    let Some(Blob::Bytes(bytes)) = blob.as_ref().filter(|_| text.contains('\u{fffd}')) else {
        return text.lines().map(str::as_bytes).collect();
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
    let is_long = input.before.len().min(input.after.len()) > LONGEST_BY_HISTOGRAM;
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
