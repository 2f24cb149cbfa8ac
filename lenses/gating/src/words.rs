//! The vocabulary of billing. A list is one string, separated by spaces.

pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

pub fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_char(c)).filter(|name| !name.is_empty())
}

pub fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

pub fn has_name(text: &str, list: &str) -> bool {
    names(text).any(|name| listed(list, name))
}

/// Whether `text` holds one of these lower-case fragments, in any case.
pub fn has_fragment(text: &str, list: &str) -> bool {
    let text = text.to_ascii_lowercase();
    list.split(' ').any(|fragment| text.contains(fragment))
}

/// Whether a word of `text` is listed, where `isPro` and `IS_PRO` are two words and `product` one.
pub fn has_word(text: &str, list: &str) -> bool {
    let mut spaced = String::with_capacity(text.len());
    let mut after_lower = false;
    for c in text.chars() {
        if c.is_ascii_uppercase() && after_lower {
            spaced.push(' ');
        }
        after_lower = c.is_ascii_lowercase();
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().any(|word| listed(list, word))
}

/// Trimmed lines, without comments and imports.
pub fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !is_comment(line) && !is_import(line))
}

fn is_comment(line: &str) -> bool {
    ["//", "/*", "* ", "# "].iter().any(|mark| line.starts_with(mark))
}

pub fn is_import(line: &str) -> bool {
    line.split(' ').next().is_some_and(|word| listed("import from use using", word))
        || line.contains("= require(")
}

pub fn is_condition(line: &str) -> bool {
    has_name(line, "if elif elsif unless abort_if abort_unless")
}

/// A condition without the consequence that shares its line.
pub fn test_of(line: &str) -> &str {
    let from = line.find("if").unwrap_or(0);
    let ends = [" {", " return", " throw"].into_iter().filter_map(|end| line[from..].find(end));
    ends.min().map_or(line, |end| &line[..from + end])
}

/// Whether the text ends the request, or the function.
pub fn stops(text: &str) -> bool {
    has_name(text, "return raise throw abort abort_if abort_unless redirect redirect_to head halt")
}

/// Whether the text speaks of what an account has bought, in words that may mean other things.
pub fn mentions_plan(text: &str) -> bool {
    let weak = "plan plans tier subscription subscribed quota credits seats trial license licence \
        licensed pro paid entitled entitlement entitlements allowance";
    has_word(text, weak) || mentions_payment(text)
}

/// Whether the text speaks of paying, in words that mean little else.
pub fn mentions_payment(text: &str) -> bool {
    has_word(text, "402 premium paywall billing pricing")
        || has_fragment(text, "paymentrequired payment_required upgraderequired upgrade_required")
        || (has_word(text, "upgrade free pro paid enterprise trial")
            && has_word(text, "plan tier subscription quota credits seats"))
}

/// Whether the code is for staff, who may set any price or plan.
pub fn is_staff(text: &str) -> bool {
    has_word(text, "admin staff superuser backoffice")
}
