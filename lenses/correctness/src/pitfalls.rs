//! Code that is legal in its language and means something else than it seems to.

use lens_symbols::{Kind, Language::*, Token};
use prism_lens::prelude::*;

use crate::grammar::{following, statement};
use crate::source::Source;

const BY_IDENTITY: Rule = Rule {
    id: "wrong-comparison",
    severity: Major,
    title: "This compares identity, not value",
    detail: "An equal value built at run time is a different object, so the two do not match.",
    fix: "Compare the contents: {instead}.",
};
const WITH_NAN: Rule = Rule {
    title: "Nothing equals `NaN`",
    detail: "The comparison gives the same answer for every value, `NaN` included.",
    fix: "Use `Number.isNaN`.",
    ..BY_IDENTITY
};
const UNKNOWN_TYPE: Rule = Rule {
    title: "`typeof` never gives {name}",
    detail: "The comparison gives the same answer for every value.",
    fix: "Correct the name. For arrays use `Array.isArray`, and for null `=== null`.",
    ..BY_IDENTITY
};
const NEGATED_OPERAND: Rule = Rule {
    title: "`!` applies before `{operator}`",
    detail: "The test is made on `true` or `false`, not on the value.",
    fix: "Put the whole `{operator}` test in parentheses after the `!`.",
    ..BY_IDENTITY
};
const ASSIGNS: Rule = Rule {
    id: "constant-condition",
    severity: Major,
    title: "The condition assigns to `{name}`",
    detail: "It overwrites the variable with a constant and always takes the same branch.",
    fix: "Compare instead of assigning.",
};
const ASSERTS_TUPLE: Rule = Rule {
    title: "This assertion cannot fail",
    detail: "The parentheses make a tuple, which is always true.",
    fix: "Write `assert condition, message`.",
    ..ASSIGNS
};
const EMPTY_IF: Rule = Rule {
    title: "A semicolon ends this `if`",
    detail: "The block below it runs whatever the condition says.",
    fix: "Remove the semicolon.",
    ..ASSIGNS
};
const PAST_THE_END: Rule = Rule {
    id: "off-by-one",
    severity: Major,
    title: "The loop reads one past the end of `{list}`",
    detail: "The last round has `{index}` equal to the length, where there is no element.",
    fix: "Use `<` in the loop's condition.",
};
const EARLY_DEFER: Rule = Rule {
    id: "unchecked-result",
    severity: Major,
    title: "`{name}` is used before its error is checked",
    detail: "When the call fails `{name}` is nil, and `{name}.Body` panics at once.",
    fix: "Move the `defer` below the error check.",
};
const SHARED_DEFAULT: Rule = Rule {
    id: "mutable-default",
    severity: Minor,
    title: "The default of `{name}` is shared between calls",
    detail: "It is created once and the function changes it, so each call sees what earlier calls left.",
    fix: "Default to `None` and create the value inside the function.",
};

const TYPES: &[&str] = &[
    "undefined",
    "object",
    "boolean",
    "number",
    "bigint",
    "string",
    "symbol",
    "function",
    "unknown",
];
const EQUALITY: &[&str] = &["==", "===", "!=", "!=="];

pub fn check(source: &Source) -> Result {
    for token in source.tokens() {
        let next = token.next();
        match (source.language, token.text()) {
            (Python, "is")
                if if next.is("not") { next.next() } else { next }.string().is_some() =>
            {
                source.report(&BY_IDENTITY, token.hit().with("instead", "use `==`"))?
            }
            (Python, "assert")
                if next.is("(")
                    && next.over().starts_line()
                    && next.inside().is_some_and(|inside| {
                        inside.items().len() == 2 && !inside.outer().any(|t| t.is("for"))
                    }) =>
            {
                source.report(&ASSERTS_TUPLE, token.hit())?
            }
            (Python, "def") => shared_defaults(source, token)?,
            (Java, "==" | "!=") if next.text().starts_with('"') => {
                source.report(&BY_IDENTITY, token.hit().with("instead", "use `equals`"))?
            }
            (Script, "===" | "!==") if next.begins(&["[", "]"]) || next.begins(&["{", "}"]) => {
                source.report(
                    &BY_IDENTITY,
                    token.hit().with("instead", "test the length or the keys"),
                )?
            }
            (Script, "NaN") if token.previous().is_any(EQUALITY) => {
                source.report(&WITH_NAN, token.hit())?
            }
            (Script, "typeof") => type_name(source, token)?,
            (Script, "in" | "instanceof")
                if token.step(-2).is("!")
                    && token.previous().kind() != Kind::Mark
                    && !token.step(-3).is_word() =>
            {
                source.report(&NEGATED_OPERAND, token.hit().with("operator", token.text()))?
            }
            (Script | Php | C | Java | CSharp, "if") if next.is("(") => condition(source, next)?,
            (Script | Java | CSharp | Go, "<=") => loop_bound(source, token)?,
            (Go, "defer") if token.step(2).begins(&[".", "Body", ".", "Close"]) => {
                early_defer(source, token)?
            }
            (Go, "if") if token.step(2).begins(&["!=", "nil", "{"]) => error_check(source, token)?,
            _ => {}
        }
    }
    Ok(())
}

fn type_name(source: &Source, keyword: Token) -> Result {
    let is_path = |token: &Token| token.is_any(&[".", "?.", "["]) || token.is_member();
    let operator = keyword.next().over().onwards().take(12).find(|token| !is_path(token));
    match operator.filter(|operator| operator.is_any(EQUALITY)).map(Token::next) {
        Some(name)
            if name.string().is_some_and(|name| !TYPES.contains(&name) && !name.contains('$')) =>
        {
            source.report(&UNKNOWN_TYPE, name.hit().with("name", name.text()))
        }
        _ => Ok(()),
    }
}

fn condition(source: &Source, opener: Token) -> Result {
    let Some(test) = opener.inside() else { return Ok(()) };
    let is_constant = matches!(test.last().kind(), Kind::Text | Kind::Number)
        || test.last().is_any(&["true", "false", "null", "NULL"]);
    let equals = test.last().previous();
    if is_constant
        && equals.is("=")
        && test.outer().filter(|token| token.is_any(&["=", ";", ","])).count() == 1
    {
        source.report(&ASSIGNS, test.hit().with("name", equals.previous().text()))?;
    } else if opener.over().begins(&[";", "{"]) {
        source.report(&EMPTY_IF, opener.hit())?;
    }
    Ok(())
}

/// `for (i = 0; i <= list.length; i++)` whose first statement reads `list[i]`.
fn loop_bound(source: &Source, operator: Token) -> Result {
    let (index, bound) = (operator.previous(), operator.next());
    let list = if bound.begins(&["len", "("]) { bound.step(2) } else { bound };
    let end = bound.step(3 + isize::from(bound.is("len")));
    let is_length = bound.is("len")
        || (bound.next().is(".") && bound.step(2).is_any(&["length", "Length", "Count"]));
    if !is_length || !index.previous().is(";") || !end.begins(&[";", index.text(), "++"]) {
        return Ok(());
    }
    let body = end.step(if source.language == Go { 3 } else { 4 }).inside();
    let is_guard = |token: &Token| {
        token.is_any(&["?", "||", "&&", "length", "Length", "Count", "len", "==", "==="])
    };
    let mut unguarded =
        body.into_iter().flat_map(|body| body.tokens()).take_while(|token| !is_guard(token));
    if unguarded.any(|token| token.begins(&[list.text(), "[", index.text(), "]"])) {
        source.report(
            &PAST_THE_END,
            operator.hit().with("list", list.text()).with("index", index.text()),
        )?;
    }
    Ok(())
}

fn early_defer(source: &Source, keyword: Token) -> Result {
    let name = keyword.next();
    let above = source.code.text.line(keyword.previous().line()).trim_start();
    let is_checked_next = statement(keyword)
        .and_then(following)
        .is_some_and(|next| next.first.begins(&["if", "err", "!=", "nil"]));
    if is_checked_next && above.starts_with(&format!("{}, err ", name.text())) {
        source.report(&EARLY_DEFER, keyword.hit().with("name", name.text()))?;
    }
    Ok(())
}

fn error_check(source: &Source, keyword: Token) -> Result {
    let is_error = |name: &str| name.starts_with("err") || name.ends_with("Err");
    let (checked, above) = (keyword.next(), source.code.text.line(keyword.previous().line()));
    let assigned = above
        .split_once(" := ")
        .or(above.split_once(" = "))
        .and_then(|(targets, _)| targets.rsplit([' ', '\t']).next());
    match assigned {
        Some(assigned)
            if is_error(checked.text())
                && is_error(assigned)
                && !checked.is(assigned)
                && !above.contains(&format!("({}", checked.text())) =>
        {
            source.lead(
                "the line above sets `{assigned}`, but this checks `{checked}`",
                keyword.hit().with("assigned", assigned).with("checked", checked.text()),
            )
        }
        _ => Ok(()),
    }
}

fn shared_defaults(source: &Source, keyword: Token) -> Result {
    let Some(parameters) = keyword.step(2).inside() else { return Ok(()) };
    for parameter in parameters.items().into_iter().filter(|item| {
        item.len() > 3 && item.end.step(-3).is("=") && item.last().is_any(&["]", "}"])
    }) {
        let (name, indent) = (parameter.first.text(), keyword.indent());
        let body = parameters
            .end
            .next()
            .onwards()
            .take_while(|token| !token.starts_line() || token.indent() > indent);
        let mut uses = body.filter(|token| token.is(name) && token.starts_line());
        let changes = |token: Token| {
            (token.next().is(".")
                && token.step(2).is_any(&["append", "extend", "update", "insert", "setdefault"]))
                || (token.next().is("[") && token.next().over().is("="))
        };
        // A cache is shared on purpose.
        if uses.next().is_some_and(changes)
            && !name.starts_with('_')
            && !name.contains("cache")
            && !name.contains("memo")
        {
            source.report(&SHARED_DEFAULT, parameter.hit().with("name", name))?;
        }
    }
    Ok(())
}
