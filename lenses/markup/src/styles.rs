//! Rules of CSS, SCSS and Less.

use std::ops::Range;

/// `property: value`, variables included.
pub struct Declaration<'a> {
    /// Such as `color`, `--accent` or `$gap`.
    pub property: &'a str,
    /// The value, trimmed.
    pub value: &'a str,
    /// Where the property starts, in bytes.
    pub offset: usize,
}

/// A selector and the declarations directly in its block.
#[derive(Default)]
pub struct StyleRule<'a> {
    /// Empty for what stands outside any block.
    pub selector: &'a str,
    /// Its declarations, in order.
    pub declarations: Vec<Declaration<'a>>,
    /// Whether a mixin, `@apply` or the like may add others.
    pub mixes_in: bool,
}

/// The rules in these bytes of `source`.
pub(crate) fn rules(source: &str, part: Range<usize>) -> Vec<StyleRule<'_>> {
    let (mut done, mut open) = (Vec::new(), vec![StyleRule::default()]);
    let (mut start, mut at) = (part.start, part.start);
    let past = |from: usize, end: &str| {
        let found = source.get(from..part.end).and_then(|rest| rest.find(end));
        found.map_or(part.end, |index| from + index + end.len())
    };
    while at < part.end {
        let rest = &source.as_bytes()[at..part.end];
        match rest {
            [b'/', second @ (b'*' | b'/'), ..] => {
                let leading = source.get(start..at).is_some_and(|text| text.trim_end().is_empty());
                at = past(at + 2, if *second == b'*' { "*/" } else { "\n" });
                start = if leading { at } else { start };
            }
            [b'u', b'r', b'l', b'(', ..] => at = past(at, ")"),
            [b'#' | b'@', b'{', ..] => at = past(at, "}"),
            [b'"', ..] => at = past(at + 1, "\""),
            [b'\'', ..] => at = past(at + 1, "'"),
            [end @ (b'{' | b'}' | b';'), ..] => {
                let raw = source.get(start..at).unwrap_or_default();
                let (text, offset) = (raw.trim(), at - raw.trim_start().len());
                if *end == b'{' {
                    open.push(StyleRule { selector: text, ..StyleRule::default() });
                } else if let Some(rule) = open.last_mut() {
                    match text.split_once(':') {
                        Some((property, value)) if !property.trim_end().contains([' ', '(']) => {
                            let (property, value) = (property.trim_end(), value.trim());
                            rule.declarations.push(Declaration { property, value, offset });
                        }
                        _ => rule.mixes_in |= !text.is_empty(),
                    }
                }
                if *end == b'}' && open.len() > 1 {
                    done.extend(open.pop());
                }
                at += 1;
                start = at;
            }
            _ => at += 1,
        }
    }
    done.extend(open);
    done
}
