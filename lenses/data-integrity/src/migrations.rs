//! Steps that destroy data or fail on a table that has rows.

use std::collections::BTreeSet;

use prism_lens::prelude::*;

use crate::steps::{self, Action, Migration, Step};
use crate::writes::UNFILTERED;
use crate::{among, names};

const DROPPED: Rule = Rule {
    id: "data-dropped",
    severity: Major,
    title: "Dropping `{name}` destroys its data",
    detail: "The migration makes no copy, and rolling it back will not restore the values. A \
        release that still reads `{name}` fails as soon as it has run.",
    fix: "Confirm that no running release uses it, and keep a copy of anything still wanted.",
};

const RENAME_AS_DROP: Rule = Rule {
    id: "rename-as-drop",
    severity: Major,
    title: "`{name}` is replaced by `{new}`, but its values are not copied",
    detail: "Dropping one column and adding another leaves the new one empty in every existing row.",
    fix: "Rename the column, or add `{new}`, copy the values, and only then drop `{column}`.",
};

const REQUIRED: Rule = Rule {
    id: "required-column",
    severity: Major,
    title: "`{name}` is added as NOT NULL with no default",
    detail: "Existing rows have no value for it, so the migration fails on any table that is not empty.",
    fix: "Give it a database default, or add it as nullable, fill it, and then make it NOT NULL.",
};

pub fn check(review: &Review, migrations: &[Migration]) -> Result {
    let new_steps = || {
        migrations.iter().flat_map(|(file, steps)| steps.iter().filter(|step| step.is_new(file)))
    };
    let created = new_steps().filter(|step| matches!(step.action, Action::Create));
    let created: BTreeSet<&str> = created.map(|step| step.table.as_str()).collect();
    let added: Vec<&Step> =
        new_steps().filter(|step| matches!(step.action, Action::Add { .. })).collect();
    let is_added =
        |step: &Step| added.iter().any(|add| add.table == step.table && add.column == step.column);
    for (file, steps) in migrations {
        let risky =
            steps.iter().filter(|step| step.is_new(file) && !created.contains(step.table.as_str()));
        for step in risky.filter(|step| !is_scratch(&step.table)).take(200) {
            match step.action {
                Action::Drop => dropped(review, file, step, &added)?,
                Action::Add { is_required: true, .. } if !fills_implicitly(review, step) => {
                    review.report(&REQUIRED, [step.hit()])?
                }
                Action::Require if !moves_data(review, file) => {
                    review.leads(
                        "`{name}` becomes NOT NULL with no backfill. Can it hold nulls?",
                        [step.hit()],
                    )?;
                }
                Action::Delete { is_filtered: false } if !moves_data(review, file) => {
                    review.report(&UNFILTERED, [step.hit().with("verb", "deletes")])?;
                }
                Action::Update { is_filtered: false, is_constant: true } if !is_added(step) => {
                    review.report(&UNFILTERED, [step.hit().with("verb", "overwrites")])?;
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn dropped(review: &Review, file: &File, step: &Step, added: &[&Step]) -> Result {
    let text = review.text(&file.path, After);
    if text.is_some_and(|text| text.as_str().contains("SeparateDatabaseAndState")) {
        return Ok(());
    }
    if moves_data(review, file) {
        return review.leads("Is all of `{name}` copied before it is dropped?", [step.hit()]);
    }
    let successor = added.iter().find(|add| {
        add.at.path == file.path && add.table == step.table && are_alike(&add.column, &step.column)
    });
    if let Some(add) = successor {
        return review.report(&RENAME_AS_DROP, [step.hit().with("new", &add.column)]);
    }
    let severity = if is_retired(review, step) { Minor } else { Major };
    review.report(&Rule { severity, ..DROPPED }, [step.hit()])
}

/// Whether the same change takes the name out of the code, which shows that the drop is meant.
fn is_retired(review: &Review, step: &Step) -> bool {
    let plain = |name: &str| name.replace('_', "").to_lowercase().trim_end_matches('s').to_owned();
    let dropped = plain(if step.column.is_empty() { &step.table } else { &step.column });
    let others = review.files().iter().filter(|file| !crate::is_migration(file));
    others
        .flat_map(|file| file.changed_on(Before))
        .any(|at| names(&review.lines(at)).any(|name| plain(name) == dropped))
}

fn are_alike(one: &str, other: &str) -> bool {
    let telling = |word: &&str| word.len() > 2 && !among("date time count has num", word);
    !other.is_empty()
        && (one.replace('_', "") == other.replace('_', "")
            || one.split('_').filter(telling).any(|word| other.split('_').any(|own| own == word)))
}

/// Whether the new lines of a migration copy or backfill anything.
fn moves_data(review: &Review, file: &File) -> bool {
    const MOVES: &str =
        "runpython update_all update_column update_columns find_each bulk_insert select";
    let Some(text) = review.text(&file.path, After) else { return false };
    let forward = steps::forward(&file.path, text.as_str()).to_lowercase();
    let lines = (1..)
        .zip(forward.lines())
        .filter(|(line, _)| file.touches(&Span::line(&file.path, After, *line)));
    let mut code = lines
        .map(|(_, line)| line.trim_start())
        .filter(|line| !line.starts_with(['#', '/', '*']) && !line.starts_with("--"));
    code.any(|line| {
        names(line).any(|name| {
            among(MOVES, name) || among("update insert", name) && !line.contains("on update")
        })
    })
}

/// MySQL gives existing rows the type's zero value.
fn fills_implicitly(review: &Review, step: &Step) -> bool {
    let path = step.at.path.to_lowercase();
    path.contains("mysql")
        || path.contains("mariadb")
        || path.ends_with(".sql") && review.lines(&step.at).contains('`')
}

fn is_scratch(table: &str) -> bool {
    table.split('_').any(|word| among("tmp temp old backup bak cache", word))
}
