//! References to numbered sections, and sections with nothing in them.

use std::collections::BTreeSet;

use prism_lens::prelude::*;

use crate::Document;
use crate::markdown::{CODE, list_item};

const DANGLING: Rule = Rule {
    id: "dangling-section",
    severity: Minor,
    title: "There is no section {number}",
    detail: "The document numbers its sections, and none has that number.",
    fix: "Give the section's present number, or link to its heading.",
};

pub fn check(document: &Document) -> Result {
    let markdown = document.markdown;
    let numbers: BTreeSet<_> =
        markdown.headings.iter().filter_map(|heading| leading_number(heading.text)).collect();
    if numbers.len() >= 2 && !markdown.has_includes() {
        references(document, &numbers)?;
    }
    for pair in markdown.headings.windows(2) {
        let is_blank = |line| markdown.text.line(line).trim().is_empty();
        if pair[1].level == pair[0].level
            && (pair[0].line + 1..pair[1].line).all(is_blank)
            && !pair[0].text.contains("nreleased")
        {
            document.lead(pair[0].line, "This section is empty. Does the document rely on it?")?;
        }
    }
    Ok(())
}

fn references(document: &Document, numbers: &BTreeSet<&str>) -> Result {
    let mut above = "";
    for line in &document.markdown.lines {
        let prose = line.prose.to_lowercase();
        for mark in ["section ", "§"] {
            let mut pieces = prose.split(mark);
            let mut before = pieces.next().unwrap_or_default();
            for rest in pieces {
                let rest = rest.trim_start();
                if let Some(number) =
                    leading_number(rest).filter(|number| !is_known(numbers, number))
                {
                    let after = rest[number.len()..].trim_start_matches([' ', ',', ')']);
                    let points = ["see", "in", "under", "per", "to"]
                        .contains(&before.trim_end().rsplit([' ', '(']).next().unwrap_or_default());
                    let is_foreign = after.starts_with("of ")
                        || after.starts_with("in ")
                        || cites(&line.prose)
                        || cites(above);
                    if points && !is_foreign && !is_listed(document, numbers, number) {
                        document
                            .report(&DANGLING, document.hit(line.number).with("number", number))?;
                    } else if !is_foreign {
                        document.lead(
                            line.number,
                            &format!(
                                "No heading has the number {number}. Is another document meant?"
                            ),
                        )?;
                    }
                }
                before = rest;
            }
        }
        above = &line.prose;
    }
    Ok(())
}

fn leading_number(text: &str) -> Option<&str> {
    let text =
        ["Section ", "§", "**"].iter().fold(text, |text, mark| text.trim_start_matches(mark));
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let number = text[..end].trim_end_matches('.');
    // Three digits are a statute or a year, as in "Section 508".
    (!number.is_empty() && number.split('.').all(|part| matches!(part.len(), 1 | 2)))
        .then_some(number)
}

fn is_known(numbers: &BTreeSet<&str>, number: &str) -> bool {
    numbers.contains(number) || has_children(numbers, number)
}

fn has_children(numbers: &BTreeSet<&str>, number: &str) -> bool {
    let prefix = format!("{number}.");
    numbers.range(prefix.as_str()..).next().is_some_and(|next| next.starts_with(&prefix))
}

/// "Section 3.2" may mean the second item or paragraph of a section 3 that has no subheadings.
fn is_listed(document: &Document, numbers: &BTreeSet<&str>, number: &str) -> bool {
    let Some((parent, _)) = number.rsplit_once('.') else { return false };
    let starts_paragraph =
        |prose: &str| leading_number(list_item(prose).unwrap_or(prose)) == Some(number);
    (numbers.contains(parent) && !has_children(numbers, parent))
        || document.markdown.lines.iter().take(2000).any(|line| starts_paragraph(&line.prose))
}

/// Whether a line names some other text, whose sections may be the ones meant.
fn cites(line: &str) -> bool {
    const MARKS: &[&str] = &[
        "RFC", "PEP", "ISO", "](", "][", "http", ".md", "spec", "standard", "licen", "Licen",
        "paper", " Act", "guide", "manual",
    ];
    line.contains(CODE) || MARKS.iter().any(|mark| line.contains(mark))
}
