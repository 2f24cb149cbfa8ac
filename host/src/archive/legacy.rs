//! Reviews that the Markdown-only PRISM protocol wrote. They hold no exact quotes, so their
//! findings are history and never count.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

use super::entry::{Review, outline};
use crate::domain::{
    Class, Digest, Finding, Severity, Side, Source, Span, State, Verdict, one_line,
};

const MOST_FINDINGS: usize = 100;

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)+) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("a valid pattern"));)+
    };
}

patterns! {
    SYNTHESIS = r"(?im)^#{1,3} [^a-z\n]*PRISM\b.*\bSynthesis\b";
    HEADING = r"^(?:#{2,4} +(.+)|\*\*(Conditions|Final Verdict):?\*\*:?(.*))$";
    ITEM = r"^(?:[-*]|[0-9]{1,3}\.) +(.+)$";
    PLACE = r"[`\[]([A-Za-z0-9_./-]+\.[A-Za-z0-9]+):([0-9]{1,7})";
    TIMES = r"(?i)flagged ([0-9]{1,3}) ?(?:x|time)";
    NUMBER = r"Review #:?\*{0,2}:? *([0-9]{1,6})";
    DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[A-Z][a-z]{2} [0-9]{1,2}, [0-9]{4}";
}

/// `None` where `text` is no review. `stem` is its file's name, which usually holds its date.
pub(super) fn parse(stem: &str, text: &str) -> Option<Review> {
    let synthesis = &text[SYNTHESIS.find(text)?.start()..];
    let sections = sections(synthesis);
    let lines = |heading: &'static str| {
        sections.iter().filter(move |(name, _)| name.contains(heading)).flat_map(|(_, lines)| lines)
    };
    let items = |heading| {
        lines(heading)
            .filter_map(|line| Some(ITEM.captures(line)?.get(1)?.as_str()))
            .collect::<Vec<_>>()
    };
    let date = [stem, synthesis.lines().next()?]
        .into_iter()
        .find_map(date_in)
        .or_else(|| DATE.find_iter(text).filter_map(|d| date_in(d.as_str())).max());
    let date = date.unwrap_or(Date::constant(1970, 1, 1));

    // The older form lists no findings, only what is to be done about them.
    let found =
        [[items("still open"), items("new findings")].concat(), items("conditions"), items("p0")];
    let found = found.into_iter().find(|items| !items.is_empty()).unwrap_or_default();
    let mut findings: Vec<Finding> = Vec::new();
    for finding in found.into_iter().take(MOST_FINDINGS).map(|item| finding(item, date)) {
        let subject = |finding: &Finding| {
            finding.title.split(" — ").next().unwrap_or_default().to_lowercase()
        };
        if !findings.iter().any(|earlier| subject(&finding).starts_with(&subject(earlier))) {
            findings.push(finding);
        }
    }
    let mut closing = lines("final verdict").filter(|line| !line.trim().is_empty());
    let mut outline = outline(date, closing.next().and_then(|line| verdict(line)), &findings);
    outline.fixed = items("progress").len() as u32;
    let summary = closing.next().copied().or(items("consensus").first().copied());
    Some(Review {
        outline,
        number: NUMBER.captures(synthesis).and_then(|number| number[1].parse().ok()).unwrap_or(0),
        summary: plain(summary.unwrap_or_default()),
        subject: String::new(),
        base: String::new(),
        findings,
        gaps: items("limitations").into_iter().take(3).map(plain).collect(),
    })
}

/// Each heading in lower case, with the lines below it.
fn sections(text: &str) -> Vec<(String, Vec<&str>)> {
    let mut sections = vec![(String::new(), Vec::new())];
    for line in text.lines().map(str::trim_end) {
        match HEADING.captures(line) {
            Some(heading) => {
                let name = heading.get(1).or(heading.get(2)).map_or("", |name| name.as_str());
                let rest = heading
                    .get(3)
                    .map(|rest| rest.as_str())
                    .or(name.split_once(':').map(|(_, rest)| rest));
                sections.push((
                    name.split(':').next().unwrap_or_default().to_lowercase(),
                    rest.into_iter().collect(),
                ));
            }
            None => sections.last_mut().into_iter().for_each(|(_, lines)| lines.push(line)),
        }
    }
    sections
}

fn date_in(text: &str) -> Option<Date> {
    let written = DATE.find(text)?.as_str();
    written.parse().or_else(|_| Date::strptime("%b %d, %Y", written)).ok()
}

fn verdict(line: &str) -> Option<Verdict> {
    let line = line.to_uppercase();
    let spellings = [
        ("REJECT", Verdict::Reject),
        ("NEEDS WORK", Verdict::NeedsWork),
        ("CONDITIONS", Verdict::ApproveWithConditions),
        ("AWC", Verdict::ApproveWithConditions),
        ("APPROVE", Verdict::Approve),
    ];
    spellings.into_iter().find_map(|(words, verdict)| line.contains(words).then_some(verdict))
}

fn plain(text: &str) -> String {
    one_line(&text.replace("**", ""), 200)
}

fn finding(item: &str, date: Date) -> Finding {
    let place = PLACE.captures(item);
    let line = place.as_ref().and_then(|place| place[2].parse().ok()).unwrap_or(1);
    let title = plain(item);
    Finding {
        id: Digest::of(&title).short().to_owned(),
        times_flagged: TIMES.captures(item).and_then(|times| times[1].parse().ok()).unwrap_or(1),
        first_flagged: Some(date_in(item).unwrap_or(date)),
        title,
        ..Finding::bare(
            Source::Model,
            Severity::Minor,
            Class::Other,
            Span::new(place.as_ref().map_or("", |p| &p[1]), Side::After, line, line),
            State::StillOpen,
        )
    }
}
