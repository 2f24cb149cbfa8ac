//! The read-only tools that a model may call, under the grants of its lens.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::fence::fence;
use super::listing::{plain_rows, shown_path};
use crate::domain::{Globs, Side, clip, one_line};
use crate::model::json::object;
use crate::model::{Tool, ToolCall, Toolbox};
use crate::subject::{Query, Refusal, Scope, Searcher, View};

const MOST_LINES: u32 = 400;

pub static TOOLS: LazyLock<[Tool; 3]> = LazyLock::new(|| {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    [
        Tool {
            name: "read",
            description: "Lines of a file of the repository, as it is after the change; at most 400 at once.",
            parameters: object([
                ("path", text.clone()),
                ("first_line", number.clone()),
                ("last_line", number),
            ]),
        },
        Tool {
            name: "search",
            description: "The lines that match a regular expression, in the files that match a glob (\"\" for all).",
            parameters: object([("pattern", text.clone()), ("glob", text.clone())]),
        },
        Tool {
            name: "list",
            description: "The paths that match a glob, such as src/**/*.py.",
            parameters: object([("glob", text)]),
        },
    ]
});

type Rows = Result<Vec<String>, Refusal>;

impl Toolbox for View {
    fn tools(&self) -> &'static [Tool] {
        &*TOOLS
    }

    fn call(&self, call: &ToolCall, room: usize, files: &mut BTreeSet<String>) -> (String, String) {
        let text = |name: &str| call.arguments[name].as_str().unwrap_or_default();
        let (rows, note) = match call.name.as_str() {
            "read" => {
                let first = line(&call.arguments["first_line"]).unwrap_or(1);
                let last = line(&call.arguments["last_line"])
                    .unwrap_or(u32::MAX)
                    .min(first.saturating_add(MOST_LINES - 1));
                (
                    read(self, text("path"), first, last)
                        .inspect(|_| files.extend([text("path").into()])),
                    format!("read {}:{first}-{last}", text("path")),
                )
            }
            "search" => (
                search(self, text("pattern"), text("glob"), files),
                format!("search {} {}", text("pattern"), text("glob")),
            ),
            "list" => (list(self, text("glob")), format!("list {}", text("glob"))),
            other => (
                Err(Refusal::Invalid("the tools are read, search and list".into())),
                format!("call {other}"),
            ),
        };
        match rows {
            Ok(rows) if rows.is_empty() => ("Nothing found.".into(), one_line(&note, 200)),
            Ok(rows) => (fence("result", &fitted(&rows, room)), one_line(&note, 200)),
            Err(refusal) => (
                format!("Not done: {}.", one_line(&refusal.to_string(), 300)),
                format!("{} (refused)", one_line(&note, 200)),
            ),
        }
    }
}

fn line(value: &Value) -> Option<u32> {
    value.as_u64().filter(|number| *number > 0).map(|number| number.min(u32::MAX.into()) as u32)
}

fn globs(glob: &str) -> Result<Globs, Refusal> {
    Globs::new([glob].into_iter().filter(|glob| !matches!(*glob, "" | ".")))
        .map_err(Refusal::Invalid)
}

fn read(view: &View, path: &str, first: u32, last: u32) -> Rows {
    Ok(plain_rows(&*view.text(path, Side::After)?, first, last).collect())
}

fn search(view: &View, pattern: &str, glob: &str, files: &mut BTreeSet<String>) -> Rows {
    let scope =
        if view.snapshot.has_repository() { Scope::Repository } else { Scope::Files(Side::After) };
    let query = Query { pattern: pattern.to_owned(), language: None, scope, globs: globs(glob)? };
    let mut hits =
        Searcher::new(Instant::now() + Duration::from_secs(20), false).search(view, &query)?;
    hits.dedup_by(|a, b| a.at.first_line == b.at.first_line && a.at.path == b.at.path);
    files.extend(hits.iter().map(|hit| hit.at.path.clone()));
    let rows = hits.iter().map(|hit| {
        let text = view.text(&hit.at.path, hit.at.side)?;
        Ok(format!(
            "{}:{} | {}\n",
            shown_path(&hit.at.path),
            hit.at.first_line,
            clip(text.line(hit.at.first_line).trim(), 240)
        ))
    });
    rows.collect()
}

fn list(view: &View, glob: &str) -> Rows {
    Ok(view.paths(&globs(glob)?)?.iter().map(|path| shown_path(path.as_str()) + "\n").collect())
}

/// As many rows as fit, and how many do not.
fn fitted(rows: &[String], room: usize) -> String {
    let mut text = String::new();
    for (index, row) in rows.iter().enumerate() {
        if text.len() + row.len() > room {
            return format!("{text}⋮ {} more lines; ask for less\n", rows.len() - index);
        }
        text.push_str(row);
    }
    text
}
