//! Markup that shows something other than what its author meant.

use std::collections::BTreeMap;

use lens_markup::{Page, Problem};
use prism_lens::prelude::*;

const STRAY_ZERO: Rule = Rule {
    id: "stray-zero",
    severity: Minor,
    title: "An empty `{list}` prints a stray 0",
    detail: "`0 && …` is 0, and React renders numbers.",
    fix: "Write `{list}.length > 0 && …`.",
};

const DUPLICATE: Rule = Rule {
    id: "duplicate-attribute",
    severity: Minor,
    title: "`{what}` is given twice in one tag",
    detail: "Only one of the two takes effect.",
    fix: "Merge the values into one attribute.",
};

const FILLER: Rule = Rule {
    id: "filler-text",
    severity: Minor,
    title: "Filler text is left in the page",
    detail: "Users will see \"Lorem ipsum\".",
    fix: "Replace it with the real copy.",
};

pub fn check(review: &Review) -> Result {
    let components = review.added().code().globs(&["*.{jsx,tsx}"]);
    let guard = r"(?:^|[>}])[ \t]*\{\s*(?:[\w.?]+ && )*(?<list>[\w.?]*\w)\??\.length &&\s*\(?\s*<";
    review.report(&STRAY_ZERO, components.regex(guard)?)?;
    lens_markup::report_new_problems(review, inspect)
}

fn inspect(page: &Page) -> Vec<Problem> {
    let mut problems = Vec::new();
    for element in page.elements.iter().filter(|element| !element.branching && !element.spread) {
        let mut seen = BTreeMap::new();
        // Svelte allows several listeners for one event.
        let valued = element
            .attributes
            .iter()
            .filter(|a| !a.value.is_empty() && !a.written.starts_with("on:"));
        for attribute in valued {
            // Saying the same thing twice loses nothing.
            if *seen.entry(attribute.written).or_insert(attribute.value) != attribute.value {
                problems.push(page.problem(&DUPLICATE, &element.tag, attribute.written));
            }
        }
    }
    for literal in page.literals.iter().filter(|literal| literal.text.starts_with("Lorem ipsum")) {
        // Thymeleaf and the like replace the sample text; a preview shows it on purpose.
        let replaced = page
            .lineage(literal.parent)
            .any(|up| up.has("text utext") || up.value("class").contains("preview"));
        if !replaced {
            problems.push(page.problem(&FILLER, &(literal.offset..literal.offset), ""));
        }
    }
    problems
}
