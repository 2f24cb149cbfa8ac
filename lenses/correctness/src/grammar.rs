//! Operands, statements and calls, as far as tokens show them.

use lens_symbols::{Kind, Language, Run, Token};

const LONGEST_OPERAND: usize = 40;

/// What ends an operand of `||`.
pub const LOOSEST: &[&str] = &[
    "", "(", ")", "[", "]", "{", "}", ",", ";", ":", "?", "=", ":=", "=>", "||", "or", "if",
    "elif", "elsif", "else", "unless", "while", "return", "assert", "then",
];
/// What also ends an operand of `&&`.
pub const LOGICAL: &[&str] = &["&&", "and"];

/// The operands of an operator, each up to the nearest of `LOOSEST` and `stops`.
pub fn operands<'a>(operator: Token<'a>, stops: &[&str]) -> Option<(Run<'a>, Run<'a>)> {
    let stops = |token: Token| token.is_any(LOOSEST) || token.is_any(stops);
    let mut first = operator;
    for _ in 0..LONGEST_OPERAND {
        let previous = first.previous();
        match previous.partner() {
            _ if starts_statement(first) => break,
            Some(opener) if previous.is_any(&[")", "]"]) => first = opener,
            _ if stops(previous) => break,
            _ => first = previous,
        }
    }
    let mut right = operator
        .next()
        .onwards()
        .take(LONGEST_OPERAND)
        .take_while(|token| {
            (token.is_any(&["(", "["]) || !stops(*token)) && !starts_statement(*token)
        })
        .peekable();
    right.peek()?;
    let end = right.last()?.over();
    (first.index != operator.index).then(|| (first.until(operator), operator.next().until(end)))
}

/// Whether evaluating it twice gives the same value, as far as names tell.
pub fn is_pure(run: Run) -> bool {
    const READERS: &[&str] = &[
        "len",
        "size",
        "length",
        "count",
        "isinstance",
        "equals",
        "startswith",
        "startsWith",
        "endswith",
        "endsWith",
        "includes",
        "contains",
        "isEmpty",
    ];
    run.tokens().all(|token| {
        let is_getter = token
            .text()
            .strip_prefix("get")
            .is_some_and(|rest| rest.starts_with(char::is_uppercase))
            && token.step(2).is(")");
        let is_call = token.is_word() && token.next().is("(");
        !token.is_any(&["++", "--", "await", "=", ":=", ";", "yield"])
            && (!is_call || is_getter || token.is_any(READERS))
    })
}

pub fn is_literal(run: Run) -> bool {
    run.len() == 1
        && matches!(run.first.kind(), Kind::Text | Kind::Number)
        && !run.first.text().contains(['{', '$'])
}

/// Whether a new statement begins here, at the start of a line.
pub fn starts_statement(token: Token) -> bool {
    if !token.is_word() || !token.starts_line() {
        return false;
    }
    let previous = token.previous();
    match token.code.language {
        Language::Python => token.parent().is_none() && !previous.is("\\"),
        // Where statements end in a semicolon, a line that ends in a word or a value goes on.
        Language::Java | Language::CSharp | Language::Php | Language::C
            if !previous.is_any(&[";", "{", "}", ")", "else", "php", ""]) =>
        {
            false
        }
        _ => {
            token.parent().is_none_or(|block| block.is("{"))
                && (previous.kind() != Kind::Mark
                    || previous.is_any(&[";", "{", "}", ")", "]", "++", "--"]))
                && !previous.is_any(&["await", "new", "and", "or", "yield", "return"])
        }
    }
}

/// The statement that begins here, without its semicolon.
pub fn statement(first: Token) -> Option<Run> {
    if !starts_statement(first) {
        return None;
    }
    let is_python = first.code.language == Language::Python;
    let ends = |token: &Token| {
        token.is(";")
            || starts_statement(*token)
            || (is_python && token.starts_line() && !token.previous().is("\\"))
    };
    let last = first.next().onwards().take_while(|token| !ends(token)).last().unwrap_or(first);
    // An unclosed bracket means that the rest is out of sight.
    (!last.over().is_any(&[")", "]"])
        && first
            .until(last.over())
            .outer()
            .all(|t| !t.is_any(&["(", "[", "{"]) || t.partner().is_some()))
    .then(|| first.until(last.over()))
}

/// The statement that runs straight after this one, in the same block.
pub fn following(run: Run) -> Option<Run> {
    let next = if run.end.is(";") { run.end.next() } else { run.end };
    statement(next).filter(|_| next.indent() == run.first.indent())
}

/// Whether it reads as `a`, `a.b` or `a->b[c]`.
pub fn is_place(run: Run) -> bool {
    run.first.is_word()
        && run.outer().skip(1).all(|token| {
            token.is_any(&[".", "->"])
                || (token.is_word() && token.is_member())
                || (token.is("[") && !token.next().is("]"))
        })
        && is_pure(run)
}

/// The arguments of a call, unless their number cannot be told.
pub fn arguments(opener: Token) -> Option<Vec<Run>> {
    let list = opener.inside()?;
    let is_open_ended = list.outer().any(|token| token.is_any(&["...", "<", "lambda", "for"]));
    Some(list.items()).filter(|items| {
        !is_open_ended
            && !items.iter().any(|item| {
                item.first.is_any(&["*", "**"])
                    && matches!(
                        item.first.code.language,
                        Language::Python | Language::Ruby | Language::Kotlin
                    )
            })
    })
}
