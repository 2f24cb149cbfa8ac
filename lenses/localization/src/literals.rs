//! Text and formats that are fixed to one language.

use lens_markup::{Element, Page, Problem};
use prism_lens::prelude::*;

const UNTRANSLATED: Rule = Rule {
    id: "untranslated-text",
    severity: Minor,
    title: "\"{what}\" is not translated",
    detail: "The rest of this file's text is, so this stays in one language for everyone.",
    fix: "Move it to the catalogue, and look it up as the text around it does.",
};

const TRANSLATING: &[&str] = &[
    "{t(",
    "{ t(",
    " t \"",
    "$t(",
    "= t(",
    "= t '",
    "{$_(",
    "{ _(",
    "__(",
    "{% trans",
    "{% blocktrans",
    "|trans",
    "| translate",
    "@lang(",
    " trans(",
    "formatMessage(",
    "<FormattedMessage",
    "<Trans",
    "ocalizer[",
    "\"#{",
];
const TEXT_ATTRIBUTES: &[&str] = &["placeholder", "title", "alt", "aria-label", "label"];
/// Any other single word may be a name.
const COMMON_WORDS: &str = "Add Apply Back Cancel Close Confirm Continue Copy Create Delete Description \
    Done Download Edit Loading Name Next Password Previous Remove Reset Retry Save Search Settings \
    Submit Update Upload";

pub fn check(review: &Review) -> Result {
    if !review.files().iter().any(|file| file.is("ui")) {
        return Ok(());
    }
    lens_markup::report_new_problems(review, inspect)?;
    let added = review.added().code().kind("ui");
    let in_translated_files = |pattern| -> Result<Vec<Hit>> {
        let mut hits = added.regex(pattern)?;
        hits.dedup_by(|a, b| a.at.path == b.at.path);
        hits.retain(|hit| {
            review.text(&hit.at.path, After).is_some_and(|text| translations(text.as_str()) > 0)
        });
        Ok(hits)
    };
    let fixed_locale = r#"(?:toLocale\w*String|Intl\.\w+Format)\(["']en(?:-\w+)?["']"#;
    review.leads(
        "A translated view formats this for English only.",
        in_translated_files(fixed_locale)?,
    )?;
    let plural = r#"\? (?:["']s["'] : ["']{2}|["']{2} : ["']s["'])"#;
    review.leads("A translated view makes a plural by adding an s.", in_translated_files(plural)?)
}

fn translations(source: &str) -> usize {
    TRANSLATING.iter().map(|call| source.matches(call).count()).sum()
}

fn inspect(page: &Page) -> Vec<Problem> {
    let mut problems = Vec::new();
    for literal in page.literals.iter().filter(|literal| is_prose(literal.text)) {
        if literal.parent.is_some() && !page.lineage(literal.parent).any(is_exempt) {
            let text = literal.text.split_whitespace().collect::<Vec<_>>().join(" ");
            problems.push(page.problem(
                &UNTRANSLATED,
                &(literal.offset..literal.offset + literal.text.len()),
                &text,
            ));
        }
    }
    for element in page.elements.iter().filter(|element| !is_exempt(element)) {
        let shown =
            element.attributes.iter().filter(|own| TEXT_ATTRIBUTES.contains(&own.name.as_str()));
        for attribute in shown.filter(|own| !own.dynamic && is_prose(own.value)) {
            problems.push(page.problem(
                &UNTRANSLATED,
                &(attribute.offset..attribute.offset),
                attribute.value,
            ));
        }
    }
    // A file that is mostly literal text is not being translated yet.
    if !problems.is_empty() && translations(page.source) <= problems.len() {
        problems.clear();
    }
    problems
}

/// Code samples, and elements whose text is a default that a translation replaces.
fn is_exempt(element: &Element) -> bool {
    element
        .is("code pre kbd samp svg style script Code Trans Translate FormattedMessage i18n i18n-t")
        || element.has("translate i18n data-i18n v-t v-translate lang text utext")
        || element
            .attributes
            .iter()
            .any(|own| own.written.starts_with("th:") || own.written.starts_with("i18n-"))
}

/// A sentence or a label. Title Case alone may be a product's name.
fn is_prose(text: &str) -> bool {
    let words = || {
        text.split_whitespace().map(|word| word.trim_end_matches(['.', ',', ':', '!', '?', '…']))
    };
    let is_common = |word: &str| COMMON_WORDS.split(' ').any(|common| common == word);
    let is_plain = |word: &str| word.len() > 1 && word.chars().all(char::is_lowercase);
    text.starts_with(char::is_uppercase)
        && !text.contains(['=', '{', '}', '_', '/', '@'])
        && (words().next().is_some_and(is_common) || words().skip(1).any(is_plain))
}
