//! A migration as a list of steps, whatever it is written in.

use prism_lens::prelude::*;

use crate::{among, names, orm, sql};

pub struct Step {
    pub at: Span,
    /// In lower case, as is the column, which is empty where the step is about the whole table.
    pub table: String,
    pub column: String,
    pub action: Action,
}

pub enum Action {
    Create,
    /// A column of a new table, with its type.
    Define(String),
    Add {
        kind: String,
        is_required: bool,
        is_conditional: bool,
    },
    Drop,
    /// `from` is empty where the step does not say.
    Retype {
        from: String,
        to: String,
    },
    /// An existing column becomes NOT NULL.
    Require,
    Index,
    Insert,
    Update {
        is_filtered: bool,
        is_constant: bool,
    },
    Delete {
        is_filtered: bool,
    },
    /// Changes the table, or with no table any table, in a way that is not followed.
    Unknown,
}

/// A changed migration and its forward steps.
pub type Migration<'a> = (&'a File, Vec<Step>);

impl Step {
    pub fn hit(&self) -> Hit {
        let name = if self.column.is_empty() {
            self.table.clone()
        } else {
            format!("{}.{}", self.table, self.column)
        };
        let name = name.trim_start_matches('.');
        Hit::new(self.at.clone())
            .with("name", name)
            .with("table", &self.table)
            .with("column", &self.column)
    }

    /// Whether the change wrote this step. In a review of whole files, old migrations have run.
    pub fn is_new(&self, file: &File) -> bool {
        file.status != Status::Unchanged && file.touches(&self.at)
    }
}

pub fn read(subject: &Subject, file: &File) -> Vec<Step> {
    if file.status == Status::Deleted { Vec::new() } else { read_path(subject, &file.path) }
}

pub fn read_path(subject: &Subject, path: &str) -> Vec<Step> {
    let Some(text) = subject.text(path, After) else { return Vec::new() };
    let source = forward(path, text.as_str());
    let mut steps: Vec<Step> =
        sql::read(path, After, &source).into_iter().map(|(step, _)| step).collect();
    if !path.ends_with(".sql") {
        steps.extend(orm::read(path, &source));
    }
    steps.sort_by_key(|step| step.at.first_line);
    steps
}

/// The text with its way back emptied: undoing a migration is meant to drop what it made.
pub fn forward(path: &str, text: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let is_undo =
        name.strip_prefix('u').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    if is_undo
        || name.rsplit(['.', '_', '-']).nth(1).is_some_and(|last| among("down undo rollback", last))
    {
        return String::new();
    }
    let mut down_at = None;
    let mut kept = String::new();
    for line in text.lines() {
        let indent = line.len() - line.trim_start().len();
        let is_sibling =
            |depth| indent <= depth && line.trim_start().starts_with(char::is_alphabetic);
        match direction(line) {
            Some(goes_down) => down_at = goes_down.then_some(indent),
            None if !name.ends_with(".sql")
                && down_at.is_some_and(|depth| depth > 0 && is_sibling(depth - 1)) =>
            {
                down_at = None
            }
            None => {}
        }
        kept.push_str(if down_at.is_some() { "" } else { line });
        kept.push('\n');
    }
    kept
}

/// Whether this line opens the way down (true) or up (false).
fn direction(line: &str) -> Option<bool> {
    const LEADING: &str = "def self async function func fn export exports module const public \
        protected override void static dir direction goose migrate";
    let is_prose = line.trim_start().starts_with(['#', '/', '*', '-'])
        && !line.contains("+goose")
        && !line.contains("migrate");
    let name = names(line).find(|name| !among(LEADING, name)).filter(|_| !is_prose)?.to_lowercase();
    let stem =
        name.trim_end_matches(|c: char| c.is_ascii_digit()).split('_').next().unwrap_or_default();
    let is_revision = name == "down_revision";
    match stem {
        "down" | "downgrade" | "backwards" | "reverse" | "rollback" if !is_revision => Some(true),
        "up" | "upgrade" | "forwards" | "change" | "migrations" | "class" if stem == name => {
            Some(false)
        }
        _ => None,
    }
}

/// Whether a column of type `to` cannot hold every value of type `from`.
pub fn is_narrower(from: &str, to: &str) -> bool {
    match (capacity(from), capacity(to)) {
        (Some((old_family, old)), Some((family, new))) if old_family == family => new < old,
        (Some((old_family, _)), Some((family, _))) => {
            old_family == "decimal" && family == "integer"
        }
        _ => false,
    }
}

/// A type's family, and its rank within the family.
fn capacity(kind: &str) -> Option<(&'static str, u64)> {
    let kind = kind.to_lowercase();
    let name = names(&kind).find(|name| !among("sa mysql postgresql", name))?;
    let mut sizes = names(&kind).filter_map(|size| size.parse::<u64>().ok());
    Some(match name {
        "varchar" | "nvarchar" | "char" | "character" | "string" | "unicode" | "text" => {
            ("text", sizes.next().unwrap_or(u64::MAX))
        }
        "tinyint" => ("integer", 1),
        "smallint" | "smallinteger" | "int2" => ("integer", 2),
        "int" | "integer" | "int4" | "serial" => ("integer", 4),
        "bigint" | "biginteger" | "int8" | "bigserial" => ("integer", 8),
        "decimal" | "numeric" => ("decimal", sizes.nth(1).unwrap_or(u64::MAX)),
        "float" | "double" | "real" => ("decimal", u64::MAX),
        "timestamp" | "timestamptz" | "datetime" => ("time", 2),
        "date" => ("time", 1),
        _ => return None,
    })
}
