//! Names that a file still uses after the change removed their import or definition.

use std::collections::{BTreeMap, BTreeSet};

use lens_symbols::{Code, Language::*, Token};
use prism_lens::prelude::*;

use crate::source::Source;

const UNDEFINED: Rule = Rule {
    id: "undefined-name",
    severity: Major,
    title: "`{name}` is no longer defined in this file",
    detail: "The change removes its import or definition, so this line fails when it runs.",
    fix: "Bring `{name}` back, or replace this use.",
};

/// Names that a file may import or define although the language has them.
const BUILT_IN: &str = "_ abs aiter all anext any ascii bin bool breakpoint bytearray bytes \
    callable chr classmethod compile complex dict dir divmod enumerate eval exec exit filter float \
    format frozenset getattr hasattr hash help hex id input int isinstance issubclass iter len \
    list map max memoryview min next object oct open ord pow print property range repr reversed \
    round set setattr slice sorted staticmethod str sum super tuple type vars zip \
    BaseExceptionGroup BlockingIOError BrokenPipeError ConnectionError ConnectionRefusedError \
    ConnectionResetError DeprecationWarning ExceptionGroup FileExistsError FileNotFoundError \
    ImportError InterruptedError IOError KeyError ModuleNotFoundError NotImplementedError OSError \
    PermissionError RecursionError RuntimeError TimeoutError TypeError ValueError Warning";

pub fn check(source: &Source, before: &Code) -> Result {
    let is_open_ended = || {
        source
            .code
            .tokens()
            .any(|token| token.begins(&["import", "*"]) && source.language == Python)
    };
    if !matches!(source.language, Python | Script)
        || !source.code.text.is_complete()
        || is_open_ended()
    {
        return Ok(());
    }
    let mut bound: BTreeMap<String, u32> = before
        .definitions()
        .into_iter()
        .filter(|d| d.owner.is_none())
        .map(|d| (d.name, d.line))
        .collect();
    for import in before.imports() {
        bound.extend(import.alias.map(|alias| (alias.into(), import.at.line())));
        bound
            .extend(import.names.iter().map(|binding| (binding.local.into(), binding.name.line())));
    }
    bound.retain(|name, line| {
        source.file.touches(&before.span(*line)) && !BUILT_IN.split(' ').any(|known| known == name)
    });
    let (mut first_use, mut rebound) = (BTreeMap::new(), BTreeSet::new());
    for token in
        source.code.tokens().filter(|token| bound.contains_key(token.text()) && !token.is_member())
    {
        if is_use(token) {
            first_use.entry(token.text()).or_insert(token);
        } else {
            rebound.insert(token.text());
        }
    }
    for (name, token) in first_use.into_iter().filter(|(name, _)| !rebound.contains(name)) {
        let (hit, removal) = (token.hit().with("name", name), before.span(bound[name]));
        if source.language == Python {
            source.report_against(&UNDEFINED, hit, Some(removal))?;
        } else {
            // Browsers, test runners and bundlers supply globals that no file shows.
            source.lead(
                "`{name}` is still used on line {line}, but its import or definition is gone",
                Hit::new(removal).with("name", name).with("line", token.line().to_string()),
            )?;
        }
    }
    Ok(())
}

/// Anything but a plain use may bind the name anew.
fn is_use(name: Token) -> bool {
    let declares =
        name.previous().is_any(&["def", "class", "function", "import", "from", "type", "*"])
            || (name.code.language == Script && name.next().over().is_any(&["{", ":"]));
    let in_import = name.code.text.line(name.line()).trim_start().starts_with("import ");
    !declares
        && !in_import
        && (name.next().is_any(&["(", ".", "["])
            || name.previous().is_any(&["@", "except", "raise", "<"]))
}
