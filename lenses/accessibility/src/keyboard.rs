//! What the keyboard cannot reach, or reaches unseen.

use lens_markup::{Element, Page, Problem, StyleRule};
use prism_lens::prelude::*;

const POINTER_ONLY: Rule = Rule {
    id: "pointer-only",
    severity: Minor,
    title: "A click handler on `<{what}>` is out of the keyboard's reach",
    detail: "The element takes no focus and ignores Enter and Space, so the action needs a pointer.",
    fix: "Use a `<button type=\"button\">`, or a link with an `href` if it navigates.",
};

const TABINDEX: Rule = Rule {
    id: "positive-tabindex",
    severity: Minor,
    title: "A `tabindex` of {what} overrides the page's tab order",
    detail: "The element takes focus before everything that has no positive `tabindex`, wherever it stands.",
    fix: "Use 0, and order the elements in the markup.",
};

const OUTLINE: Rule = Rule {
    id: "focus-outline-removed",
    severity: Minor,
    title: "`{what}` removes the focus outline and shows nothing instead",
    detail: "Keyboard users cannot see where they are.",
    fix: "Keep the outline, or add a visible `:focus-visible` style.",
};

const INERT: &str = "div span li p td th tr img i svg section article header h1 h2 h3 h4 h5 h6";

pub fn inspect(page: &Page) -> Vec<Problem> {
    let mut problems = Vec::new();
    for element in page.elements.iter().filter(|element| !element.is_component()) {
        if is_pointer_only(page, element) {
            problems.push(page.problem(&POINTER_ONLY, &element.tag, element.name));
        }
        if let Some(class) = outline_utility(element) {
            problems.push(page.problem(&OUTLINE, &element.tag, class));
        }
        if element.value("tabindex").parse::<u16>().is_ok_and(|index| index > 0) {
            problems.push(page.problem(&TABINDEX, &element.tag, element.value("tabindex")));
        }
    }
    let restyled = page.styles.iter().any(|rule| {
        (rule.selector.contains(":focus-visible") || rule.selector.contains(":focus-within"))
            && outline_removal(rule).is_none()
    });
    if page.complete && !restyled {
        for rule in page.styles.iter().filter(|rule| hides_focus(rule)) {
            problems.extend(
                outline_removal(rule).map(|at| page.problem(&OUTLINE, &(at..at), rule.selector)),
            );
        }
    }
    problems
}

fn is_pointer_only(page: &Page, element: &Element) -> bool {
    let Some(handler) = element.attribute("onclick") else { return false };
    let inert = element.is(INERT) || (element.is("a") && !element.has("href routerlink"));
    if !inert
        || element.spread
        || element.has("tabindex onkeydown onkeyup onkeypress aria-hidden contenteditable")
    {
        return false;
    }
    // Backdrops and event fences are no actions, and a composite widget handles keys for its items.
    let words = format!("{} {}", element.value("class"), handler.value).to_ascii_lowercase();
    let no_action = handler.value.is_empty()
        || handler.written.contains("self")
        || ["stoppropagation", "backdrop", "overlay", "focus("]
            .iter()
            .any(|word| words.contains(word))
        || !matches!(element.value("role"), "" | "button" | "link");
    // A click on a control inside or around it is the keyboard's way in.
    let is_control = |other: &Element| other.is("a button input select textarea label summary");
    let may_be_control = |other: &Element| {
        is_control(other)
            || (other.is_component() && !other.name.to_ascii_lowercase().contains("icon"))
    };
    element.closed
        && !no_action
        && !page.descendants(element).iter().any(may_be_control)
        && !page.ancestors(element).any(|up| is_control(up) || up.has("onkeydown"))
}

/// Tailwind's way to drop the outline of a button or link, where no other class shows focus.
fn outline_utility<'a>(element: &Element<'a>) -> Option<&'a str> {
    let classes = element.fixed("class").filter(|_| element.is("a button") && !element.spread)?;
    let removes = |class: &&str| {
        class.trim_start_matches("focus:").trim_start_matches("focus-visible:") == "outline-none"
    };
    let shows =
        |class: &str| class.contains("focus") || class.starts_with("btn") || class == "group";
    let restyled = classes.split_whitespace().any(|class| !removes(&class) && shows(class));
    classes.split_whitespace().find(removes).filter(|_| !restyled && !element.has("tabindex"))
}

fn outline_removal(rule: &StyleRule) -> Option<usize> {
    let removal = rule.declarations.iter().find(|declaration| {
        matches!(declaration.property, "outline" | "outline-style" | "outline-width")
            && matches!(declaration.value.split(' ').next(), Some("none" | "0" | "0px"))
    });
    removal.map(|declaration| declaration.offset)
}

/// A focus rule that changes nothing else. Text fields still show a caret.
fn hides_focus(rule: &StyleRule) -> bool {
    let exempt = [":not(", "tabindex", "input", "textarea", "-control", "contenteditable"];
    rule.selector.contains(":focus")
        && !rule.selector.starts_with('&')
        && !rule.mixes_in
        && !exempt.iter().any(|word| rule.selector.contains(word))
        && rule.declarations.iter().all(|own| {
            own.value.starts_with("none")
                || own.value.starts_with('0') && own.property.starts_with("outline")
        })
}
