//! Finds remembered lines again, after they moved or their file was renamed.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::Evidence;
use super::page::{NEIGHBOURS, squeeze};
use crate::domain::{Anchor, Class, Finding, Side, Span};

/// How many identical lines on each side of the remembered one are compared with it.
const TWINS_COMPARED: usize = 25;

/// Where a finding was when it was last seen.
pub(super) struct Trace<'a> {
    pub class: Class,
    pub at: &'a Span,
    pub quote: &'a str,
    pub anchor: &'a Anchor,
}

impl Finding {
    pub(super) fn trace(&self) -> Trace<'_> {
        Trace { class: self.class, at: &self.at, quote: &self.quote, anchor: &self.anchor }
    }
}

/// How many of two places' neighbouring lines are the same.
pub(super) fn likeness(a: &[String], b: &[String]) -> usize {
    a.iter().zip(b).filter(|(a, b)| a == b).count()
}

/// Where each trace's quote stands now. No two take the same one of several identical lines.
/// A trace whose file is gone is looked for in `reviewed`.
pub(super) fn relocate(
    evidence: &Evidence,
    traces: &[Trace],
    reviewed: &[String],
) -> Vec<Option<Span>> {
    let mut candidates = Vec::new();
    for (index, trace) in traces.iter().enumerate() {
        let (path, side) = (evidence.sources.current_path(&trace.at.path), trace.at.side);
        let is_gone = side == Side::After && evidence.page(&path, side).is_none();
        for path in if is_gone { reviewed } else { std::slice::from_ref(&path) } {
            let Some(page) = evidence.page(path, side) else { continue };
            let (twins, anchor) = (page.find_lines(trace.quote), trace.anchor);
            // Where a twin has disappeared, or the file has, the text alone proves little.
            let needed = match twins.len() < anchor.occurrences as usize {
                true => NEIGHBOURS + 1,
                false => usize::from(is_gone),
            };
            let remembered = anchor.occurrence as usize;
            let nearby = twins
                .iter()
                .enumerate()
                .skip(remembered.min(twins.len()).saturating_sub(TWINS_COMPARED));
            for (occurrence, lines) in nearby.take(2 * TWINS_COMPARED + 1) {
                let likeness = likeness(&page.neighbours(*lines), &anchor.neighbours);
                if likeness >= needed {
                    let at = Span::new(path, side, lines.0, lines.1);
                    candidates.push((
                        Reverse(likeness),
                        occurrence.abs_diff(remembered),
                        index,
                        at,
                    ));
                }
            }
        }
    }
    candidates.sort();
    let (mut places, mut taken) = (vec![None; traces.len()], HashSet::new());
    for (_, _, index, at) in candidates {
        // Findings of the class `other` do not merge, so several can share their lines.
        let class = traces[index].class;
        if places[index].is_none() && (class == Class::Other || taken.insert((class, at.clone()))) {
            places[index] = Some(at);
        }
    }
    places
}

/// The verified findings of a review, by class and place.
pub(super) struct Places {
    by_file: HashMap<(Class, String), Vec<(Span, usize)>>,
    quotes: HashSet<String>,
}

impl Places {
    pub fn new(findings: &[Finding]) -> Places {
        let mut places = Places { by_file: HashMap::new(), quotes: HashSet::new() };
        for (index, finding) in findings.iter().enumerate().filter(|(_, finding)| finding.tier < 3)
        {
            places
                .by_file
                .entry((finding.class, finding.at.path.clone()))
                .or_default()
                .push((finding.at.clone(), index));
            places.quotes.insert(squeeze(&finding.quote));
        }
        places
    }

    pub fn in_file(&self, class: Class, path: &str) -> &[(Span, usize)] {
        self.by_file.get(&(class, path.to_owned())).map_or(&[], Vec::as_slice)
    }

    pub fn overlapping<'a>(&'a self, class: Class, at: &'a Span) -> impl Iterator<Item = usize> {
        self.in_file(class, &at.path)
            .iter()
            .filter(|(place, _)| place.overlaps(at))
            .map(|(_, index)| *index)
    }

    pub fn has_quote(&self, quote: &str) -> bool {
        self.quotes.contains(&squeeze(quote))
    }
}
