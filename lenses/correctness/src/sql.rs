//! SQL in strings whose placeholders do not match what it is given.

use std::collections::BTreeSet;

use lens_symbols::{Kind, Language::*, Token};
use prism_lens::prelude::*;

use crate::grammar::{arguments, starts_statement};
use crate::source::Source;

const COUNT: Rule = Rule {
    id: "sql-parameters",
    severity: Major,
    title: "The query takes {wanted} parameters and is given {given}",
    detail: "The database refuses the statement every time it runs.",
    fix: "Pass one value for each placeholder, in order.",
};
const GAP: Rule = Rule {
    title: "The query uses `${highest}` but not `${missing}`",
    detail: "Placeholders are numbered by position, so the statement fails or binds the wrong values.",
    fix: "Number the placeholders from `$1` without gaps, and pass one value for each.",
    ..COUNT
};
const COLUMNS: Rule = Rule {
    title: "The insert names {wanted} columns and gives {given} values",
    fix: "Give one value for each column.",
    ..COUNT
};

/// How far below its definition a query is looked for, in tokens.
const REACH: isize = 400;

pub fn check(source: &Source) -> Result {
    for literal in source.tokens().filter(|token| token.kind() == Kind::Text) {
        let Some(sql) = literal.string().and_then(|text| whole_statement(literal, text)) else {
            continue;
        };
        let hit = literal.until(literal.next()).hit();
        let counted = |wanted: usize, given: usize| {
            hit.clone().with("wanted", wanted.to_string()).with("given", given.to_string())
        };
        if let Some((columns, values)) =
            insert_counts(&sql).filter(|(columns, values)| columns != values)
        {
            source.report(&COLUMNS, counted(columns, values))?;
            continue;
        }
        let Some(query) = execution(literal) else { continue };
        let numbers: BTreeSet<usize> = sql
            .split('$')
            .skip(1)
            .filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
            .collect();
        let call = query.parent().and_then(Token::inside).map(|list| list.hit().at);
        let wanted = match numbers.last() {
            Some(&highest) => match (1..highest).find(|number| !numbers.contains(number)) {
                Some(missing) => {
                    source.report_against(
                        &GAP,
                        hit.clone()
                            .with("highest", highest.to_string())
                            .with("missing", missing.to_string()),
                        call,
                    )?;
                    continue;
                }
                None => highest,
            },
            None if source.language == Python && sql.contains("%S") => {
                sql.replace("%%", "").matches("%S").count()
            }
            None if sql.contains('%')
                || sql.contains("??")
                // PostgreSQL's test for a JSON key.
                || sql.contains("? ''")
                || sql.split('?').skip(1).any(|rest| {
                    rest.starts_with(|c: char| c.is_ascii_digit() || "|&".contains(c))
                }) =>
            {
                0
            }
            None => sql.matches('?').count(),
        };
        // asyncpg takes its values one by one, so a list is one of them.
        if source.language == Python && !numbers.is_empty() {
            continue;
        }
        if let Some(given) = parameters(query).filter(|given| wanted > 0 && *given != wanted) {
            source.report_against(&COUNT, counted(wanted, given), call)?;
        }
    }
    Ok(())
}

/// The statement in capitals without its quoted text, if the literal is all of it.
fn whole_statement(literal: Token, text: &str) -> Option<String> {
    let verb = text.split_whitespace().next()?;
    let is_sql = ["select", "insert", "update", "delete", "with"]
        .iter()
        .any(|known| verb.eq_ignore_ascii_case(known));
    let stands_alone = literal.previous().is_any(&["(", ",", "=", ":="])
        && (literal.next().is_any(&[",", ")", ";"]) || starts_statement(literal.next()));
    if !is_sql || !stands_alone || text.contains(['{', '\\']) {
        return None;
    }
    let lines: Vec<_> = text.lines().map(|line| line.split("--").next().unwrap_or(line)).collect();
    let sql = lines.join(" ").split('\'').step_by(2).collect::<Vec<_>>().join("''").to_uppercase();
    (!sql.contains("/*")
        && !sql.contains("$$")
        && (literal.code.language == Python || !sql.contains('%')))
    .then_some(sql)
}

/// The argument by which the literal reaches the database: itself, or the next use of its variable.
fn execution(literal: Token) -> Option<Token> {
    let query = if literal.previous().is_any(&["=", ":="]) {
        let name = literal.step(-2);
        (1..REACH)
            .map(|offset| literal.step(offset))
            .find(|token| token.is(name.text()) && name.is_word())?
    } else {
        literal
    };
    let method = query.parent()?.previous();
    let runs = method.is_any(&[
        "Exec",
        "ExecContext",
        "Query",
        "QueryContext",
        "QueryRow",
        "QueryRowContext",
        "Get",
        "Select",
        "Raw",
        "query",
        "execute",
        "fetch",
        "fetchrow",
        "fetchval",
        "raw",
    ]);
    (runs
        && method.is_member()
        && query.previous().is_any(&["(", ","])
        && query.next().is_any(&[",", ")"]))
    .then_some(query)
}

fn parameters(query: Token) -> Option<usize> {
    let after: Vec<_> = arguments(query.parent()?)?
        .into_iter()
        .filter(|item| item.first.index > query.index)
        .collect();
    let list = after
        .first()
        .filter(|list| list.first.is_any(&["[", "("]) && list.first.over().index == list.end.index);
    match query.code.language {
        Go if after.iter().any(|value| {
            value.source().contains("pgx.") || value.source().contains("sql.Named")
        }) =>
        {
            None
        }
        Go if query.parent()?.over().begins(&[".", "Bind"]) => None,
        Go => Some(after.len()),
        // A list of tuples is many rows, and `(x)` is not a tuple.
        Python | Script => {
            let list = list
                .filter(|_| {
                    !query.parent().is_some_and(|call| call.previous().text().starts_with("fetch"))
                })?
                .first;
            let items = arguments(list)
                .filter(|items| !items.iter().any(|item| item.first.is_any(&["(", "[", "{"])))?;
            (list.is("[") || list.inside()?.outer().any(|token| token.is(",")))
                .then_some(items.len())
        }
        _ => None,
    }
}

/// The lengths of the two lists in `INSERT INTO t (…) VALUES (…)`.
fn insert_counts(sql: &str) -> Option<(usize, usize)> {
    let (head, rest) = sql.trim_start().strip_prefix("INSERT")?.split_once(')')?;
    let columns = head.split_once('(').filter(|_| !head.contains(['%', '$']))?.1.split(',').count();
    let (mut depth, mut values) = (0, 1);
    let row = rest.trim_start().strip_prefix("VALUES")?.trim_start().strip_prefix('(')?;
    for c in row.chars() {
        match c {
            '(' | '[' => depth += 1,
            // A lone placeholder may be expanded into a whole row.
            ')' if depth == 0 => return (values > 1).then_some((columns, values)),
            ')' | ']' => depth -= 1,
            ',' if depth == 0 => values += 1,
            '"' => break,
            _ => {}
        }
    }
    None
}
