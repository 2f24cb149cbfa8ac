//! Reads as much SQL as it takes to tell what a statement does to tables and columns.

use prism_lens::prelude::*;

use crate::among;
use crate::literals::{self, Literal};
use crate::steps::{Action, Step};

const NOT_COLUMNS: &str = "constraint primary foreign unique index key check partition projection \
    fulltext spatial exclude default ttl";

#[derive(Clone)]
struct Token {
    /// In lower case, with no quotes and no schema. A string is `'`.
    text: String,
    line: u32,
}

/// The steps in all the SQL of one file, each with whether it is certain to be run as written.
pub fn read(path: &str, side: Side, source: &str) -> Vec<(Step, bool)> {
    let mut steps = Vec::new();
    for literal in literals::read(path, source) {
        let tokens = tokens(&literal);
        let mut statements = tokens.split(|token| token.text == ";").peekable();
        while let Some(statement) = statements.next() {
            let is_whole = literal.is_whole || statements.peek().is_some();
            let mut add = |table: &str, column: &str, part: &[Token], action| {
                let (Some(first), Some(last)) = (part.first(), part.last()) else { return };
                let at = Span::line(path, side, first.line).widen(0, last.line - first.line);
                let step = Step { at, table: table.into(), column: column.into(), action };
                steps.push((step, literal.is_executed));
            };
            parse(statement, is_whole, &mut add);
        }
    }
    steps
}

fn tokens(literal: &Literal) -> Vec<Token> {
    let (mut tokens, mut rest, mut line) = (Vec::<Token>::new(), literal.text, literal.line);
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(first) = rest.chars().next() {
        let through = |from: usize, end: &str| {
            rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len())
        };
        let (length, text) = match first {
            '-' if rest.starts_with("--") => (through(2, "\n"), ""),
            '/' if rest.starts_with("/*") => (through(2, "*/"), ""),
            '$' if rest.starts_with("$$") => (through(2, "$$"), "$$"),
            '\'' => (through(1, "'"), "'"),
            '"' | '`' | '[' | ']' | '\\' => (1, ""),
            _ if first.is_whitespace() => (first.len_utf8(), ""),
            _ => {
                let length = rest.find(|c| !is_name(c)).unwrap_or(rest.len()).max(first.len_utf8());
                (length, &rest[..length])
            }
        };
        if !text.is_empty() {
            if tokens.last().is_some_and(|last| last.text == ".") {
                tokens.truncate(tokens.len().saturating_sub(2));
            }
            tokens.push(Token { text: text.to_lowercase(), line });
        }
        line += rest[..length].matches('\n').count() as u32;
        rest = &rest[length..];
    }
    tokens
}

fn word(tokens: &[Token], index: usize) -> &str {
    tokens.get(index).map_or("", |token| &token.text)
}

fn has(tokens: &[Token], words: &str) -> bool {
    tokens.iter().any(|token| among(words, &token.text))
}

fn skip<'a>(tokens: &'a [Token], words: &str) -> &'a [Token] {
    &tokens[tokens.iter().take_while(|token| among(words, &token.text)).count()..]
}

fn after<'a>(tokens: &'a [Token], keyword: &str) -> &'a [Token] {
    tokens.iter().position(|token| token.text == keyword).map_or(&[], |at| &tokens[at + 1..])
}

/// The parts between commas, up to the bracket that closes the list.
fn list(tokens: &[Token]) -> Vec<&[Token]> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for index in 0..=tokens.len() {
        match word(tokens, index) {
            "(" => depth += 1,
            ")" if depth > 0 => depth -= 1,
            end @ ("," | ")" | "") if depth == 0 => {
                parts.push(&tokens[start..index]);
                start = index + 1;
                if end != "," {
                    break;
                }
            }
            _ => {}
        }
    }
    parts
}

/// The type that starts here, such as `varchar(20)`.
fn type_name(tokens: &[Token]) -> String {
    let rest = skip(tokens.get(1..).unwrap_or_default(), "varying precision");
    let size = list(after(rest, "(")).into_iter().map(|part| word(part, 0)).collect::<Vec<_>>();
    if word(rest, 0) == "(" {
        format!("{}({})", word(tokens, 0), size.join(","))
    } else {
        word(tokens, 0).into()
    }
}

type Add<'a> = dyn FnMut(&str, &str, &[Token], Action) + 'a;

fn parse(statement: &[Token], is_whole: bool, add: &mut Add) {
    let filler = "table if not exists only from into or replace ignore temp temporary unlogged";
    let rest = skip(statement.get(1..).unwrap_or_default(), filler);
    let (table, body) = (word(rest, 0), rest.get(1..).unwrap_or_default());
    let is_table = has(&statement[..statement.len() - rest.len()], "table");
    // A table or clause that the program fills in cannot be judged.
    if !table.starts_with(char::is_alphabetic) {
        return;
    }
    let is_filtered =
        !is_whole || has(body, "where using join limit from { %") && !is_only_placeholders(body);
    match word(statement, 0) {
        "create" if is_table => {
            add(table, "", statement, Action::Create);
            if word(body, 0) != "(" || has(body, "like inherits select") {
                return add(table, "", statement, Action::Unknown);
            }
            for part in list(&body[1..]).into_iter().filter(|part| part.len() > 1) {
                add(table, word(part, 0), part, Action::Define(type_name(&part[1..])));
            }
        }
        "create" if has(&statement[..statement.len().min(3)], "index") => {
            let target = skip(after(statement, "on"), "only");
            for part in list(after(target, "(")).into_iter().filter(|part| part.len() == 1) {
                add(word(target, 0), word(part, 0), statement, Action::Index);
            }
        }
        "drop" if is_table => {
            list(rest).iter().for_each(|part| add(word(part, 0), "", statement, Action::Drop))
        }
        "alter" if is_table => {
            let parts = list(body);
            for part in &parts {
                alter(table, part, if parts.len() == 1 { statement } else { part }, is_whole, add);
            }
        }
        "truncate" if is_table || skip(body, "cascade restart identity").is_empty() => {
            add(table, "", statement, Action::Delete { is_filtered: false });
        }
        "delete" if word(statement, 1) == "from" => {
            let is_filtered = is_filtered || !(body.is_empty() || word(body, 0) == "returning");
            add(table, "", statement, Action::Delete { is_filtered });
        }
        "update" if has(&body[..body.len().min(3)], "set") => {
            let value = after(body, "=");
            let is_constant = value.len() == 1
                && (among("' null true false", word(value, 0))
                    || word(value, 0).parse::<u64>().is_ok());
            add(
                table,
                word(after(body, "set"), 0),
                statement,
                Action::Update { is_filtered, is_constant },
            );
        }
        "insert" => add(table, "", statement, Action::Insert),
        "do" | "rename" | "call" | "exchange" => add("", "", statement, Action::Unknown),
        _ => {}
    }
}

/// Whether each `%` or `{` stands for a value, as in `SET a = %s`, and not for a further clause.
fn is_only_placeholders(body: &[Token]) -> bool {
    !has(body, "where using join limit from {")
        && body.windows(2).all(|pair| pair[1].text != "%" || pair[0].text == "=")
}

fn alter(table: &str, part: &[Token], at: &[Token], is_whole: bool, add: &mut Add) {
    let rest = skip(part.get(1..).unwrap_or_default(), "column if not exists");
    let (column, definition) = (word(rest, 0), rest.get(1..).unwrap_or_default());
    let is_column = column.starts_with(char::is_alphabetic)
        && (word(part, 1) == "column" || !among(NOT_COLUMNS, column));
    let not_null =
        definition.windows(2).any(|pair| pair[0].text == "not" && pair[1].text == "null");
    let is_filled =
        has(definition, "default serial bigserial generated identity auto_increment as");
    let action = match word(part, 0) {
        "rename" | "change" => Action::Unknown,
        "add" if column == "(" => Action::Unknown,
        _ if !is_column => return,
        "add" => Action::Add {
            kind: type_name(definition),
            is_required: not_null && !is_filled && is_whole,
            is_conditional: has(part, "exists"),
        },
        "drop" => Action::Drop,
        "modify" => Action::Retype { from: String::new(), to: type_name(definition) },
        "alter" if has(definition, "type") => {
            Action::Retype { from: String::new(), to: type_name(after(definition, "type")) }
        }
        "alter" if not_null && word(definition, 0) == "set" => Action::Require,
        _ => return,
    };
    if matches!(action, Action::Unknown) && column == "to" {
        add(word(definition, 0), "", at, Action::Unknown);
    }
    add(table, column, at, action);
}
