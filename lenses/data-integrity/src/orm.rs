//! The migration calls of Django, Alembic, Rails, Knex, Sequelize, TypeORM, Laravel and
//! Entity Framework.

use prism_lens::prelude::*;

use crate::steps::{Action, Step};
use crate::{among, names};

pub fn read(path: &str, source: &str) -> Vec<Step> {
    let lines: Vec<&str> = source.lines().collect();
    let (mut steps, mut block_table) = (Vec::new(), String::new());
    for (index, line) in lines.iter().enumerate() {
        if line.trim_start().starts_with(['#', '/', '*']) {
            continue;
        }
        for method in names(line).take(8) {
            let verb = method.replace('_', "").to_lowercase();
            let verb = verb.trim_end_matches("ifexists");
            let start = method.as_ptr().addr() - line.as_ptr().addr() + method.len();
            let is_call = line[start..].starts_with(['(', '<'])
                || line[start..].starts_with(" :")
                || line[start..].starts_with(" \"");
            if !is_call {
                continue;
            }
            let (call, length) = call(&line[start..], &lines[index + 1..]);
            let labels = labels(&call);
            let Some(first) = labels.first() else { continue };
            let on_schema = line.contains("Schema::");
            let action = match verb {
                "table" | "altertable" | "changetable" | "batchaltertable" => {
                    block_table = first.clone();
                    continue;
                }
                "createtable" | "createmodel" => Action::Create,
                "create" if on_schema => Action::Create,
                "droptable" | "deletemodel" => Action::Drop,
                "drop" if on_schema => Action::Drop,
                "dropcolumn" | "dropcolumns" | "removecolumn" | "removecolumns" | "removefield"
                | "removereference" => Action::Drop,
                "addcolumn" | "addreference" | "addfield" => added(&call),
                "altercolumn" if call.contains("new_column_name") => continue,
                "altercolumn" | "changecolumn" => retyped(&call),
                "changecolumnnull" if call.trim_end_matches([')', ' ']).ends_with("false") => {
                    Action::Require
                }
                _ if among(BUILDERS, verb)
                    && !block_table.is_empty()
                    && !call.contains("alter(")
                    && !call.contains("change(") =>
                {
                    added(&call)
                }
                _ => continue,
            };
            let whole_table = verb.ends_with("table") || verb.ends_with("model") || on_schema;
            let in_block = !block_table.is_empty()
                && names(line)
                    .next()
                    .is_some_and(|receiver| receiver != method && !among("op await", receiver));
            let (table, column) = match labels.get(1) {
                _ if whole_table => (first.clone(), String::new()),
                _ if in_block => (block_table.clone(), first.clone()),
                Some(_) if call.contains("table:") => (named_table(&call), first.clone()),
                Some(second) => (first.clone(), second.clone()),
                None => (String::new(), first.clone()),
            };
            if matches!(action, Action::Create) {
                block_table.clear();
            }
            let at = Span::line(path, After, index as u32 + 1).widen(0, length);
            steps.push(Step { at, table, column, action });
            break;
        }
    }
    steps
}

/// Methods that add a column inside a table's block.
const BUILDERS: &str = "string text integer biginteger bigint boolean decimal float date datetime timestamp uuid json jsonb references";

/// A call's text from its arguments on, and how many more lines it takes.
fn call(first: &str, following: &[&str]) -> (String, u32) {
    let mut text = first.to_owned();
    let mut length = 0;
    for line in following.iter().take(12) {
        let is_open = text.matches('(').count() > text.matches(')').count()
            || text.ends_with(',') && !text.ends_with("),");
        if !is_open && !line.trim_start().starts_with(['.', '-']) {
            break;
        }
        text.push_str(line.trim());
        length += 1;
    }
    (text, length)
}

/// The quoted names and Ruby symbols in a call, in order.
fn labels(call: &str) -> Vec<String> {
    let is_label = |name: &&str| {
        let before = &call[..name.as_ptr().addr() - call.as_ptr().addr()];
        before.ends_with(['"', '\'', ':']) && !before.ends_with("::")
    };
    names(call).filter(is_label).map(str::to_lowercase).collect()
}

/// Entity Framework names its arguments, and puts the table after the column.
fn named_table(call: &str) -> String {
    let rest = call.split_once("table:").map_or("", |(_, rest)| rest);
    names(rest).next().unwrap_or_default().to_lowercase()
}

fn added(call: &str) -> Action {
    let tight = call.replace(' ', "").to_lowercase();
    let not_null = ["nullable=false", "null:false", "nullable:false", ".notnullable("]
        .iter()
        .any(|mark| tight.contains(mark));
    // Alembic's plain `default` is applied by Python, so existing rows do not get it.
    let default = if tight.contains("nullable=false") { "server_default" } else { "default" };
    let is_filled = [default, "increment", "identity", "computed", "primary"]
        .iter()
        .any(|mark| tight.contains(mark));
    Action::Add { kind: String::new(), is_required: not_null && !is_filled, is_conditional: true }
}

fn retyped(call: &str) -> Action {
    let value = |keys: &[&str]| {
        let rest = keys.iter().find_map(|key| call.split_once(key)).map_or("", |(_, rest)| rest);
        let end = rest
            .find(['(', ','])
            .filter(|at| rest[*at..].starts_with(','))
            .or(rest.find(')').map(|at| at + 1));
        rest[..end.unwrap_or(rest.len())].trim_matches(['"', ' ']).to_owned()
    };
    let (from, to) = (value(&["existing_type=", "oldType:"]), value(&["type_=", "type:"]));
    if to.is_empty() && call.contains("nullable=False") && !call.contains("existing_nullable=False")
    {
        return Action::Require;
    }
    Action::Retype { from, to }
}
