//! Markup that misleads or shuts out assistive technology.

use lens_markup::{Element, Page, Problem};
use prism_lens::prelude::*;

const UNKNOWN: Rule = Rule {
    id: "unknown-aria",
    severity: Minor,
    title: "`{what}` is not an ARIA attribute",
    detail: "Browsers ignore it, so screen readers never get what it says.",
    fix: "Correct the spelling, as in `aria-labelledby` or `aria-describedby`.",
};

const HIDDEN: Rule = Rule {
    id: "hidden-control",
    severity: Minor,
    title: "`<{what}>` takes focus but is hidden from screen readers",
    detail: "Tab stops on it and nothing is announced.",
    fix: "Remove `aria-hidden`, or add `tabindex=\"-1\"` if another control does the same job.",
};

const ZOOM: Rule = Rule {
    id: "zoom-disabled",
    severity: Minor,
    title: "The viewport forbids zooming",
    detail: "People with low vision cannot enlarge the page in browsers that obey it.",
    fix: "Remove `user-scalable` and `maximum-scale`.",
};

/// The states and properties of WAI-ARIA 1.3.
const KNOWN: &str = "activedescendant atomic autocomplete braillelabel brailleroledescription busy \
    checked colcount colindex colindextext colspan controls current describedby description details \
    disabled dropeffect errormessage expanded flowto grabbed haspopup hidden invalid keyshortcuts \
    label labelledby level live modal multiline multiselectable orientation owns placeholder \
    posinset pressed readonly relevant required roledescription rowcount rowindex rowindextext \
    rowspan selected setsize sort valuemax valuemin valuenow valuetext";

pub fn inspect(page: &Page) -> Vec<Problem> {
    let mut problems = Vec::new();
    for element in page.elements.iter().filter(|element| !element.is_component()) {
        for attribute in &element.attributes {
            let Some(name) = attribute.name.strip_prefix("aria-") else { continue };
            if !name.is_empty() && !KNOWN.split(' ').any(|known| known == name) {
                problems.push(page.problem(&UNKNOWN, &element.tag, &attribute.name));
            }
        }
        if element.value("aria-hidden") == "true" && takes_focus(element) {
            problems.push(page.problem(&HIDDEN, &element.tag, element.name));
        }
        if element.is("meta") && element.value("name") == "viewport" && forbids_zoom(element) {
            problems.push(page.problem(&ZOOM, &element.tag, ""));
        }
    }
    problems
}

/// Counts by attribute, so rewording a label is no loss.
pub fn lost_support(review: &Review) -> Result {
    let support = r#"\b(?<key>aria-(?:label|live|expanded|describedby|invalid|modal|current|pressed)|role="(?:alert|status|dialog)"|prefers-reduced-motion|sr-only|visually-hidden)"#;
    let mut lost = review.removed().code().kind("ui").lost(support)?;
    // A long removal takes the whole element with it.
    lost.retain(|hit| {
        let mut runs =
            review.file(&hit.at.path).into_iter().flat_map(|file| file.changed_on(Before));
        runs.any(|run| run.contains(&hit.at) && run.last_line - run.first_line < 3)
    });
    review.leads("`{key}` was removed. Does the element still have its name and state?", lost)
}

fn takes_focus(element: &Element) -> bool {
    let control = element.is("button select textarea") || (element.is("a") && element.has("href"));
    control
        && !element.spread
        && !element.branching
        && !element.has("tabindex disabled hidden inert")
}

fn forbids_zoom(viewport: &Element) -> bool {
    let content = viewport.value("content").replace(' ', "");
    let forbidding =
        ["user-scalable=no", "user-scalable=0", "maximum-scale=1", "maximum-scale=1.0"];
    content.split([',', ';']).any(|setting| forbidding.contains(&setting))
}
