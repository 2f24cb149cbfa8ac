//! Steps that do not fit the schema as earlier migrations left it.

use std::collections::BTreeMap;

use prism_lens::prelude::*;

use crate::history;
use crate::steps::{self, Action, Migration, Step, is_narrower};

const NARROWED: Rule = Rule {
    id: "column-narrowed",
    severity: Major,
    title: "`{name}` narrows from {from} to {to}",
    detail: "Stored values that do not fit are cut short or stop the migration, depending on the database.",
    fix: "Keep the wider type, or first find and convert the values that would not fit.",
};

const ALREADY_THERE: Rule = Rule {
    id: "schema-mismatch",
    severity: Major,
    title: "`{name}` is added, but it already exists",
    detail: "An earlier step creates this column and none removes it, so the migration fails here.",
    fix: "Correct the column's name, or remove the step.",
};

const NOT_THERE: Rule = Rule {
    id: "schema-mismatch",
    severity: Major,
    title: "`{name}` is indexed, but no migration creates it",
    detail: "The table has no such column at this point, so the migration fails here.",
    fix: "Correct the column's name, or add the column first.",
};

/// Replaying a longer history would take too much of a review's time.
const MOST_REPLAYED: usize = 400;
const MOST_REPLAYS: usize = 6;

/// The columns and types of each table whose whole history was followed.
#[derive(Default)]
struct Schema(BTreeMap<String, BTreeMap<String, String>>);

impl Schema {
    fn apply(&mut self, step: &Step) {
        match (&step.action, self.0.get_mut(&step.table)) {
            (Action::Create, _) => _ = self.0.entry(step.table.clone()).or_default(),
            (Action::Unknown, _) if step.table.is_empty() => self.0.clear(),
            (Action::Drop, Some(columns)) if !step.column.is_empty() => {
                _ = columns.remove(&step.column)
            }
            (Action::Drop | Action::Unknown, _) => _ = self.0.remove(&step.table),
            (
                Action::Define(kind) | Action::Add { kind, .. } | Action::Retype { to: kind, .. },
                Some(columns),
            ) => {
                columns.insert(step.column.clone(), kind.clone());
            }
            _ => {}
        }
    }
}

pub fn check(review: &Review, migrations: &[Migration]) -> Result {
    let mut replays = 0..MOST_REPLAYS;
    for (file, steps) in migrations {
        let depends = |step: &&Step| {
            matches!(step.action, Action::Add { .. } | Action::Index | Action::Retype { .. })
        };
        let dependent: Vec<&Step> =
            steps.iter().filter(|step| step.is_new(file)).filter(depends).collect();
        if dependent.is_empty() {
            continue;
        }
        let mut schema = if file.path.ends_with(".sql") && replays.next().is_some() {
            replay(review, file, &dependent)?
        } else {
            None
        };
        for step in steps {
            if step.is_new(file) {
                judge(review, step, schema.as_ref().and_then(|schema| schema.0.get(&step.table)))?;
            }
            schema.iter_mut().for_each(|schema| schema.apply(step));
        }
    }
    if migrations.is_empty() { Ok(()) } else { narrowed_in_models(review) }
}

fn judge(review: &Review, step: &Step, columns: Option<&BTreeMap<String, String>>) -> Result {
    let known = columns.and_then(|columns| columns.get(&step.column));
    match &step.action {
        Action::Add { is_conditional: false, .. } if known.is_some() => {
            review.report(&ALREADY_THERE, [step.hit()])
        }
        Action::Index if columns.is_some() && known.is_none() => {
            review.report(&NOT_THERE, [step.hit()])
        }
        Action::Retype { from, to } => {
            let from = known.unwrap_or(from);
            let hit = step.hit().with("from", from).with("to", to);
            if is_narrower(from, to) {
                // A first, generous limit on free text rarely meets a longer value.
                let size =
                    |kind: &str| crate::names(kind).find_map(|size| size.parse::<u32>().ok());
                let is_generous = size(from).is_none() && size(to) >= Some(255);
                review.report(
                    &Rule { severity: if is_generous { Minor } else { Major }, ..NARROWED },
                    [hit],
                )
            } else if from.is_empty()
                && !review.lines(&step.at).contains("existing_")
                && !crate::among("bigint text longtext", to)
            {
                review.leads("`{name}` is redefined. Do all stored values still fit?", [hit])
            } else {
                Ok(())
            }
        }
        _ => Ok(()),
    }
}

/// The tables that `steps` need, or `None` where the history is not plain SQL in a known order.
fn replay(review: &Review, file: &File, steps: &[&Step]) -> Result<Option<Schema>> {
    let series = history::series(review, &file.path)?;
    if series.is_empty()
        || series.len() > MOST_REPLAYED
        || series.iter().any(|path| !path.ends_with(".sql"))
    {
        return Ok(None);
    }
    let mut schema = Schema::default();
    for path in series.iter().take_while(|path| **path != file.path) {
        let Some(text) = review.text(path, After) else { return Ok(None) };
        let text = text.as_str().to_ascii_lowercase();
        if steps.iter().any(|step| text.contains(&step.table)) {
            steps::read_path(review, path).iter().for_each(|step| schema.apply(step));
        }
    }
    Ok(Some(schema))
}

/// A Django migration states only the new size; the model's two sides show both.
fn narrowed_in_models(review: &Review) -> Result {
    let pattern = r"^ +(?P<name>\w+) = models\.\w+\(.*\bmax_length=(?P<size>\d+)";
    let models = &["models.py", "**/models/*.py"];
    let removed = review.removed().globs(models).code().regex(pattern)?;
    if removed.is_empty() {
        return Ok(());
    }
    for new in review.added().globs(models).code().regex(pattern)? {
        let Some(file) = review.file(&new.at.path) else { continue };
        let place =
            Span::line(&file.path, Before, file.counterpart(After, new.at.first_line)).widen(3, 3);
        let Some(old) = removed
            .iter()
            .find(|old| old.get("name") == new.get("name") && old.at.overlaps(&place))
        else {
            continue;
        };
        let [from, to] = [old, &new].map(|hit| format!("varchar({})", hit.get("size")));
        if is_narrower(&from, &to) {
            review.report(&NARROWED, [new.with("from", from).with("to", to)])?;
        }
    }
    Ok(())
}
