//! The functions, types and constants that a file defines. Local ones are left out.

use std::collections::BTreeMap;

use crate::Language::*;
use crate::parameters::parameters;
use crate::{Code, Parameter, Token};

/// No declaration has more tokens between its name and its body.
const LONGEST_HEADER: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Function,
    Type,
    Value,
}

#[derive(Clone)]
pub struct Definition {
    pub name: String,
    pub line: u32,
    pub shape: Shape,
    /// The type that a method belongs to.
    pub owner: Option<String>,
    /// Whether other modules may use it.
    pub public: bool,
    pub is_async: bool,
    /// Whether a decorator or attribute may register it or change how it is called.
    pub decorated: bool,
    pub parameters: Option<Vec<Parameter>>,
}

impl Code {
    /// What this file defines, in order.
    pub fn definitions(&self) -> Vec<Definition> {
        let mut scopes = Scopes::default();
        self.tokens()
            .filter(|token| token.is_word())
            .filter_map(|token| scopes.define(token))
            .collect()
    }
}

#[derive(Default)]
struct Scopes<'a> {
    /// Type bodies, by the index of their opening brace.
    braces: BTreeMap<usize, &'a str>,
    /// Where blocks go by indentation: the definitions around the current line.
    indented: Vec<(usize, Shape, &'a str)>,
}

impl<'a> Scopes<'a> {
    fn define(&mut self, word: Token<'a>) -> Option<Definition> {
        let language = word.code.language;
        let by_indent = matches!(language, Python | Ruby);
        if by_indent && word.starts_line() && word.parent().is_none() {
            let indent = word.indent();
            self.indented.retain(|(outer, ..)| *outer < indent);
        }
        if language == Rust && word.is("impl") && word.starts_line() {
            self.open_body(word, implemented_type(word));
        }
        let (name, shape) =
            declared(word).filter(|(name, _)| name.is_word() && !word.is_member())?;
        let owner = if by_indent {
            let outer = self.indented.last().copied();
            self.indented.push((word.indent(), shape, name.text()));
            match outer {
                Some((_, Shape::Type, owner)) => Some(owner),
                None if word.indent() == 0 => None,
                _ => return None,
            }
        } else if language == Go {
            match word.parent() {
                Some(group) if !group.is("(") || group.parent().is_some() => return None,
                _ if word.begins(&["func", "("]) => {
                    word.next().inside()?.outer().filter(|t| t.is_word()).last().map(Token::text)
                }
                _ => None,
            }
        } else {
            if shape == Shape::Type && !word.is("type") {
                self.open_body(name, name.text());
            }
            match word.parent() {
                Some(brace) if !(language == CSharp && shape == Shape::Type) => {
                    Some(*self.braces.get(&brace.index)?)
                }
                None if word.index == name.index => return None,
                _ => None,
            }
        };
        Some(describe(name, shape, owner))
    }

    fn open_body(&mut self, header: Token<'a>, name: &'a str) {
        let end =
            header.onwards().take(LONGEST_HEADER).find(|token| token.is_any(&["{", ";", "fun"]));
        self.braces.extend(end.filter(|end| end.is("{")).map(|brace| (brace.index, name)));
    }
}

/// The name that `word` introduces, or `word` itself where no keyword comes first.
fn declared(word: Token) -> Option<(Token, Shape)> {
    let next = word.next();
    Some(match (word.code.language, word.text()) {
        (Ruby, "def") if next.begins(&["self", "."]) => (next.step(2), Shape::Function),
        (Go, "func") if !word.starts_line() => return None,
        (Go, "func") if next.is("(") => (next.over(), Shape::Function),
        (Script, "function") if next.is("*") => (next.next(), Shape::Function),
        (Python | Ruby, "def")
        | (Go, "func")
        | (Rust, "fn")
        | (Kotlin, "fun")
        | (Script | Php, "function") => (next, Shape::Function),
        (Python | Ruby | Script, "class")
        | (Ruby, "module")
        | (Go, "type")
        | (Rust, "struct" | "enum" | "trait" | "type")
        | (Script, "interface" | "enum")
        | (Java | Kotlin | CSharp | Php, "class" | "interface" | "enum" | "record" | "trait") => {
            (next, Shape::Type)
        }
        (Script, "type") if next.next().is_any(&["=", "<"]) => (next, Shape::Type),
        (Script, "const" | "let" | "var") if arrow(next).is_some() => (next, Shape::Function),
        (Rust, "const" | "static") if !next.next().is(":") => return None,
        (Script, "const" | "let" | "var") | (Go, "const" | "var") | (Rust, "const" | "static") => {
            (next, Shape::Value)
        }
        (Python, _)
            if next.is("=")
                && word.starts_line()
                && word.indent() == 0
                && word.parent().is_none() =>
        {
            (word, Shape::Value)
        }
        (Go, _)
            if word.starts_line()
                && word
                    .parent()
                    .is_some_and(|group| group.previous().is_any(&["const", "var", "type"])) =>
        {
            (word, Shape::Value)
        }
        (Script | Java | CSharp, _) if is_method(word) => (word, Shape::Function),
        _ => return None,
    })
}

fn is_method(name: Token) -> bool {
    let (before, after) = (name.previous(), name.next().over());
    name.next().is("(")
        && !before.is_any(&["new", "function", "return", "record", "class"])
        && match name.code.language {
            Script => after.is_any(&["{", ":"]),
            _ => {
                (before.is_word() || before.is_any(&[">", "]", "?"]))
                    && after.is_any(&["{", "throws", "=>", ";", "where"])
            }
        }
}

/// The parameter list of `name = (…) =>`.
fn arrow(name: Token) -> Option<Token> {
    let value = name.step(2);
    let opener = if value.is("async") { value.next() } else { value };
    (name.next().is("=") && opener.is("(") && opener.over().is_any(&["=>", ":"])).then_some(opener)
}

fn implemented_type<'a>(keyword: Token<'a>) -> &'a str {
    let (mut depth, mut name) = (0, "");
    for token in keyword.onwards().take(LONGEST_HEADER).take_while(|t| !t.is_any(&["{", "where"])) {
        depth += i32::from(token.is("<")) - i32::from(token.is(">"));
        if depth == 0 && token.is_word() {
            name = token.text();
        }
    }
    name
}

fn describe(name: Token, shape: Shape, owner: Option<&str>) -> Definition {
    let language = name.code.language;
    let header: Vec<&str> = (1..12)
        .map(|back| name.step(-back))
        .take_while(|t| t.line() == name.line())
        .map(Token::text)
        .collect();
    let public = match language {
        Python => !name.text().starts_with('_'),
        Script if owner.is_none() => header.contains(&"export"),
        Go => name.text().starts_with(char::is_uppercase),
        Rust => header.contains(&"pub"),
        _ => !header.contains(&"private"),
    };
    let above = name.step(-1 - header.len() as isize);
    let above = above.partner().unwrap_or(above);
    let decorated = header.contains(&"@")
        || name.code.text.line(above.line()).trim_start().starts_with(['@', '#', '[']);
    let opener = match name.next() {
        next if next.is("(") => Some(next),
        next if next.is("[") => Some(next.over()),
        _ => arrow(name),
    };
    Definition {
        name: name.text().into(),
        line: name.line(),
        shape,
        owner: owner.map(String::from),
        public,
        is_async: header.contains(&"async") || name.next().begins(&["=", "async"]),
        decorated,
        parameters: opener
            .filter(|opener| shape == Shape::Function && opener.is("("))
            .and_then(parameters),
    }
}
