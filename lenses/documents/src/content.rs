//! Filler left in place of content, and lists that disagree with their introduction.

use prism_lens::prelude::*;

use crate::Document;
use crate::markdown::{Line, list_item};

const PLACEHOLDER: Rule = Rule {
    id: "placeholder",
    severity: Minor,
    title: "Placeholder text stands in for content",
    detail: "A reader who needs this part finds nothing to act on.",
    fix: "Write it, remove it, or list it as an open question with an owner.",
};

const NUMBERS: &[&str] = &["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

/// In a bare diff a line may lie in a code fence that no hunk shows, so nothing is certain.
pub fn check(document: &Document, is_certain: bool) -> Result {
    let markdown = document.markdown;
    let is_backlog = |text: &str| {
        let text = text.to_lowercase();
        ["todo", "open ", "roadmap", "unresolved", "future", "changelog"]
            .iter()
            .any(|word| text.contains(word))
    };
    let mut headings = markdown.headings.iter().peekable();
    let in_backlog_file = is_backlog(document.file.name());
    let mut in_backlog = in_backlog_file;
    for (index, line) in markdown.lines.iter().enumerate() {
        while let Some(heading) = headings.next_if(|heading| heading.line <= line.number) {
            in_backlog = in_backlog_file || is_backlog(heading.text);
        }
        if !in_backlog && is_certain && is_filler(&line.prose) {
            document.report(&PLACEHOLDER, document.hit(line.number))?;
        } else if !in_backlog
            && ["TBD", "TODO", "FIXME", "???"].iter().any(|word| line.prose.contains(word))
        {
            document.lead(
                line.number,
                "Left undecided. Does anything else in the document depend on it?",
            )?;
        }
        if let Some((said, items, last)) =
            miscount(line, &markdown.lines[index + 1..]).filter(|_| is_certain)
        {
            let at = Span { last_line: last, ..document.hit(line.number).at };
            if document.file.touches(&at) {
                document.review.lead(
                    &at,
                    &format!("This announces {said}, and the list below has {items} items."),
                )?;
            }
        }
    }
    Ok(())
}

fn is_filler(prose: &str) -> bool {
    let whole = prose.trim_matches(['*', '_', '.', '[', ']', '(', ')', ' ']);
    let blanks = ["[insert ", "[Insert ", "[INSERT ", "<insert "];
    let is_blank = |rest: &str| {
        rest.split_once([']', '>']).is_some_and(|(words, after)| {
            words.ends_with(" here") && !after.starts_with(['(', '['])
        })
    };
    matches!(whole, "TBD" | "TODO" | "FIXME" | "To be written")
        || whole.starts_with("Lorem ipsum dolor")
        || prose.contains("](TODO)")
        || blanks
            .iter()
            .any(|blank| prose.split_once(blank).is_some_and(|(_, rest)| is_blank(rest)))
}

/// The number announced, the number of items, and the line of the last item.
fn miscount(line: &Line, rest: &[Line]) -> Option<(usize, usize, u32)> {
    let sentence = line
        .prose
        .strip_suffix(':')
        .filter(|_| list_item(&line.prose).is_none())?
        .rsplit(". ")
        .next()?;
    let mut counts = sentence
        .rsplit(' ')
        .take(8)
        .filter_map(|word| NUMBERS.iter().position(|number| word.eq_ignore_ascii_case(number)));
    let said = counts.next().filter(|_| counts.next().is_none())? + 2;
    let list =
        rest.iter().take_while(|line| list_item(line.raw).is_some() || line.raw.starts_with("  "));
    let items: Vec<_> = list.take(200).filter(|line| list_item(line.raw).is_some()).collect();
    (items.len() >= 2 && items.len() != said)
        .then(|| (said, items.len(), items[items.len() - 1].number))
}
