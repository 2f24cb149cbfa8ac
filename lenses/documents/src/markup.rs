//! Markdown that renders differently from what its author meant.

use prism_lens::prelude::*;

use crate::Document;

const UNCLOSED: Rule = Rule {
    id: "broken-markup",
    severity: Minor,
    title: "This code fence is never closed",
    detail: "The rest of the document renders as code.",
    fix: "Close this fence, or the earlier one that it pairs with by mistake.",
};
const REVERSED: Rule = Rule {
    title: "The link has its brackets reversed",
    detail: "It shows as plain text.",
    fix: "Write `[text](address)`.",
    ..UNCLOSED
};
const EXTRA_CELLS: Rule = Rule {
    title: "This row has {cells} cells in a table of {columns} columns",
    detail: "The extra cells are dropped. A `|` splits a cell even within backticks.",
    fix: "Write `\\|` for a literal bar, or add the column.",
    ..UNCLOSED
};

pub fn check(document: &Document) -> Result {
    let markdown = document.markdown;
    if let Some(fence) = markdown.unclosed_fence {
        // A fence left open at the very end renders as intended.
        let mut rest = markdown.text.lines().skip(fence as usize);
        if rest.any(|(_, line)| line.starts_with("## ")) {
            document.report(&UNCLOSED, document.hit(fence))?;
        }
    }
    let mut table: Option<(u32, usize)> = None;
    for line in &markdown.lines {
        if line.prose.contains(")[http") && !line.prose.contains("](") {
            document.report(&REVERSED, document.hit(line.number))?;
        }
        let row = line.raw.trim();
        table = table.filter(|(last, _)| last + 1 == line.number && row.starts_with('|'));
        if let Some((last, columns)) = &mut table {
            *last = line.number;
            let cells = cells(row);
            if cells
                .iter()
                .skip(*columns)
                .any(|cell| !cell.trim().is_empty() && !cell.contains("<!--"))
                && !row.contains("{{")
            {
                let hit = document.hit(line.number).with("cells", cells.len().to_string());
                document.report(&EXTRA_CELLS, hit.with("columns", columns.to_string()))?;
            }
        } else if row.starts_with('|')
            && row.contains('-')
            && row.chars().all(|c| "|-: ".contains(c))
        {
            table = Some((line.number, cells(row).len()));
        }
    }
    Ok(())
}

fn cells(row: &str) -> Vec<String> {
    let row = row.replace("\\|", " ");
    let inner = row.strip_prefix('|').unwrap_or(&row);
    inner.strip_suffix('|').unwrap_or(inner).split('|').map(String::from).collect()
}
