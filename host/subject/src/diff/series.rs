//! Adds up the patches of a series, so that each file is changed once.

use std::collections::BTreeMap;

use prism_core::{Error, RepoPath, Result, Side};

use super::{DiffHunk, FileDiff, Lines, is_whole};
use crate::limits::too_large;

/// Each patch copies what the earlier ones show of its file, and a line weighs 100 bytes more.
///
/// Limit: What adding up a series of patches copies. Exit 2.
const MAX_COPIED_BYTES: usize = 512 << 20;

/// The lines that are known of one side of a file, by number.
type Known = BTreeMap<u32, String>;

pub(crate) fn sum(diffs: &[FileDiff]) -> Result<Vec<FileDiff>> {
    let (mut sums, mut copied) = (BTreeMap::<&RepoPath, FileDiff>::new(), 0);
    for diff in diffs {
        let Some(path) = diff.path() else { continue };
        let source = if diff.copied { path } else { diff.old.as_ref().unwrap_or(path) };
        let shown = sums.get(source).into_iter().flat_map(|earlier| &earlier.hunks);
        let shown = shown.flat_map(|hunk| hunk.old.lines.iter().chain(&hunk.new.lines));
        copied += shown.map(|line| line.len() + 100).sum::<usize>();
        if copied > MAX_COPIED_BYTES {
            let max = MAX_COPIED_BYTES >> 20;
            return Err(too_large(format!("adding up the patches copies more than {max} MiB"))
                .help("give one diff instead: `git diff BASE HEAD`"));
        }
        let sum = match sums.remove(source) {
            None => diff.clone(),
            Some(earlier) => add(earlier, diff).ok_or_else(|| {
                Error::input(format!("the patches of {path} do not follow from one another"))
                    .help("give the whole series in its order, or one diff: `git diff BASE HEAD`")
            })?,
        };
        sums.insert(path, sum);
    }
    Ok(sums.into_values().filter(|sum| sum.path().is_some()).collect())
}

/// `None` if `later` does not apply to what `earlier` leaves.
fn add(earlier: FileDiff, later: &FileDiff) -> Option<FileDiff> {
    if earlier.new.is_some() != later.old.is_some() {
        return None;
    }
    let (before, between) = (earlier.lines(Side::Before), earlier.lines(Side::After));
    // What the earlier patch does not show, it leaves alone: the unknown lines pair up in order.
    let (mut unknown, mut learned) = (gaps(&before).zip(gaps(&between)), Known::new());
    for (number, line) in later.lines(Side::Before) {
        match between.get(&number) {
            Some(known) if known.trim_end() == line.trim_end() => {}
            None if earlier.old.is_some() => {
                learned.insert(unknown.find(|(_, there)| *there == number)?.0, line);
            }
            _ => return None,
        }
    }
    learned.extend(before.clone());
    let mut after = later.lines(Side::After);
    for (number, line) in &between {
        after.extend(moved(*number, &later.hunks).map(|number| (number, line.clone())));
    }
    let is_binary = earlier.binary || later.binary;
    let mut summed = if is_binary { Vec::new() } else { hunks(learned, after) };
    if earlier.old.is_none() && !is_whole(summed.iter().map(|it| (&it.new, &it.old))) {
        return None;
    }
    if later.new.is_none() && !is_whole(summed.iter().map(|it| (&it.old, &it.new))) {
        // `git diff -D` leaves out the text of a deleted file, and so does the sum.
        later.hunks.is_empty().then(|| summed.clear())?;
    }
    Some(FileDiff {
        new: later.new.clone(),
        binary: is_binary,
        mode: if later.mode.is_empty() { earlier.mode } else { later.mode.clone() },
        hunks: summed,
        ..earlier
    })
}

fn gaps(known: &Known) -> impl Iterator<Item = u32> {
    (1..).filter(|number| !known.contains_key(number))
}

/// The number of a line after `hunks`, unless it lies in one.
fn moved(number: u32, hunks: &[DiffHunk]) -> Option<u32> {
    let above = &hunks[..hunks.partition_point(|hunk| hunk.old.skipped < number)];
    let Some(hunk) = above.last() else { return Some(number) };
    (number > hunk.old.end()).then(|| number - hunk.old.end() + hunk.new.end())
}

/// Two runs of known lines belong together if equally many unknown ones lie above them.
pub(crate) fn hunks(before: Known, after: Known) -> Vec<DiffHunk> {
    let mut runs = BTreeMap::<u32, [Vec<String>; 2]>::new();
    for (side, known) in [before, after].into_iter().enumerate() {
        for (rank, (number, line)) in (1..).zip(known) {
            runs.entry(number - rank).or_default()[side].push(line);
        }
    }
    let (mut old_above, mut new_above) = (0, 0);
    let hunk = |(unknown_above, [old, new]): (u32, [Vec<String>; 2])| {
        let side = |known_above: &mut u32, lines: Vec<String>| {
            let skipped = unknown_above + *known_above;
            *known_above += lines.len() as u32;
            Lines { skipped, lines }
        };
        DiffHunk { old: side(&mut old_above, old), new: side(&mut new_above, new) }
    };
    runs.into_iter().map(hunk).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A patch without context that replaces `removed` lines below line `at` by `added` new ones.
    fn edit(file: &mut Vec<String>, (at, removed, added): (usize, usize, usize)) -> FileDiff {
        let at = at % (file.len() + 1);
        let new: Vec<_> = (0..added).map(|n| format!("new {n} of {}", file.len())).collect();
        let old = file.splice(at..(at + removed).min(file.len()), new.clone()).collect();
        let side = |lines| Lines { skipped: at as u32, lines };
        let hunks = vec![DiffHunk { old: side(old), new: side(new) }];
        let path = RepoPath::new("a.py");
        FileDiff { old: path.clone(), new: path, hunks, ..FileDiff::default() }
    }

    #[test]
    fn an_edited_file_that_is_then_deleted_without_its_text_is_only_deleted() {
        let edited = edit(&mut Vec::from_iter((0..9).map(|n| n.to_string())), (4, 1, 2));
        let deleted = FileDiff { old: edited.old.clone(), ..FileDiff::default() };
        assert_eq!(sum(&[edited, deleted.clone()]).unwrap(), [deleted]);
    }

    #[test]
    fn a_series_that_would_take_minutes_to_add_up_is_refused() {
        let mut file = vec!["a".repeat(16 << 20)];
        let mut series = vec![edit(&mut file, (0, 1, 1))];
        series.extend((0..40).map(|_| edit(&mut file, (1, 0, 1))));
        assert!(sum(&series[..2]).is_ok());
        assert!(sum(&series).unwrap_err().message.contains("more than 512 MiB"));
    }

    proptest! {
        #[test]
        fn a_sum_turns_the_first_version_into_the_last(
            edits in prop::collection::vec((0..40_usize, 0..4_usize, 0..4_usize), 1..6)
        ) {
            let first: Vec<_> = (0..30).map(|n| format!("line {n}")).collect();
            let mut last = first.clone();
            let series: Vec<_> = edits.into_iter().map(|it| edit(&mut last, it)).collect();
            let mut patched = first;
            for hunk in sum(&series).unwrap()[0].hunks.iter().rev() {
                let place = hunk.old.skipped as usize..hunk.old.end() as usize;
                let removed: Vec<_> = patched.splice(place, hunk.new.lines.clone()).collect();
                prop_assert_eq!(&removed, &hunk.old.lines);
                prop_assert_eq!(&last[hunk.new.skipped as usize..hunk.new.end() as usize], &hunk.new.lines[..]);
            }
            prop_assert_eq!(patched, last);
        }
    }
}
