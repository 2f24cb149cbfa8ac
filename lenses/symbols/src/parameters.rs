//! Parameter lists.

use crate::{Language, Run, Token};

/// One declared parameter. `self` is not one.
#[derive(Clone, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub default: Option<String>,
    /// A caller may leave it out.
    pub optional: bool,
    /// It takes any number of arguments.
    pub rest: bool,
    /// It can be passed by name only.
    pub by_name: bool,
}

pub(crate) fn parameters(opener: Token) -> Option<Vec<Parameter>> {
    let language = opener.code.language;
    let (mut list, mut by_name) = (Vec::new(), false);
    for item in declarations(opener.inside()?) {
        let starred = matches!(language, Language::Python | Language::Ruby)
            && item.first.is_any(&["*", "**"]);
        let equals = item.outer().find(|token| token.is("="));
        let head = item.first.until(equals.unwrap_or(item.end));
        let mut names = head.outer().filter(|token| token.is_word() && !token.is("mut"));
        let name = match language {
            Language::Java | Language::CSharp | Language::Php | Language::C => names.last(),
            _ => names.next(),
        };
        let name = name.map_or("", Token::text);
        let is_separator = item.len() == 1 && item.first.is_any(&["*", "/"]);
        let is_receiver = matches!(name, "self" | "this") || head.last().is("self");
        if !is_separator && !is_receiver {
            let rest =
                starred || head.outer().any(|token| token.is_any(&["...", "params", "vararg"]));
            let default = equals.map(|equals| {
                equals.next().until(item.end).tokens().map(Token::text).collect::<String>()
            });
            let optional = rest || default.is_some() || item.first.over().is("?");
            list.push(Parameter {
                name: name.into(),
                default,
                optional,
                rest,
                by_name: by_name || item.first.is("**"),
            });
        }
        by_name |= starred;
    }
    Some(list)
}

/// Splits at commas, but not at those of `Map<K, V>`.
fn declarations(list: Run) -> Vec<Run> {
    let generics =
        !matches!(list.first.code.language, Language::Go | Language::Python | Language::Ruby);
    let (mut items, mut depth) = (Vec::<Run>::new(), 0);
    for item in list.items() {
        match items.last_mut() {
            Some(last) if generics && depth > 0 => last.end = item.end,
            _ => items.push(item),
        }
        depth += item
            .outer()
            .map(|token| i32::from(token.is("<")) - i32::from(token.is(">")))
            .sum::<i32>();
    }
    items
}
