//! Protocol Buffers messages that old and new peers read differently.

use std::collections::BTreeMap;

use prism_lens::prelude::*;

const RENUMBERED: Rule = Rule {
    id: "wire-format",
    severity: Major,
    title: "`{name}` moves from field number {number} to {now}",
    detail: "Fields travel by number, so older peers and stored messages lose this value or take it for another.",
    fix: "Keep the old number, and give new fields unused ones.",
};
const RETYPED: Rule = Rule {
    title: "Field {number} changes from `{type}` to `{now}`",
    detail: "The two are encoded differently, so older peers and stored messages are misread.",
    fix: "Add a field with a new number, and reserve this one.",
    ..RENUMBERED
};
const UNRESERVED: Rule = Rule {
    severity: Minor,
    title: "`{name}` is removed and its number is not reserved",
    detail: "A later field can take number {number} and misread old messages.",
    fix: "Add `reserved {number};` to the message.",
    ..RENUMBERED
};

/// Types within one group share an encoding.
const ENCODINGS: &[&[&str]] = &[
    &["int32", "int64", "uint32", "uint64", "bool"],
    &["sint32", "sint64"],
    &["string", "bytes"],
    &["fixed32", "sfixed32"],
    &["fixed64", "sfixed64"],
    &["float"],
    &["double"],
];

#[derive(Default)]
struct Message<'a> {
    fields: Vec<Field<'a>>,
    reserves: bool,
}

struct Field<'a> {
    type_name: &'a str,
    name: &'a str,
    number: &'a str,
    line: u32,
}

pub fn check(review: &Review) -> Result {
    for file in
        review.files().iter().filter(|file| file.path.ends_with(".proto") && file.is_production())
    {
        let (Some(before), Some(after)) =
            (review.text(&file.path, Before), review.text(&file.path, After))
        else {
            continue;
        };
        let now = messages(&after);
        for (message, old) in messages(&before).iter().filter(|_| before.is_complete()) {
            let Some(new) = now.get(message) else { continue };
            for field in old
                .fields
                .iter()
                .filter(|field| file.touches(&Span::line(&file.path, Before, field.line)))
            {
                let at = |side, line| {
                    Hit::new(Span::line(&file.path, side, line))
                        .with("name", field.name)
                        .with("number", field.number)
                        .with("type", field.type_name)
                };
                let by_name = new.fields.iter().find(|other| other.name == field.name);
                match (by_name, new.fields.iter().find(|other| other.number == field.number)) {
                    (Some(moved), _) if moved.number != field.number && !new.reserves => review
                        .report(&RENUMBERED, [at(After, moved.line).with("now", moved.number)])?,
                    (_, Some(heir)) if encoded_differently(field.type_name, heir.type_name) => {
                        review
                            .report(&RETYPED, [at(After, heir.line).with("now", heir.type_name)])?
                    }
                    (None, None) if !new.reserves => {
                        review.report(&UNRESERVED, [at(Before, field.line)])?
                    }
                    _ => {}
                }
            }
        }
    }
    Ok(())
}

fn encoded_differently(old: &str, new: &str) -> bool {
    let encoding = |name| ENCODINGS.iter().position(|group| group.contains(&name));
    encoding(old).zip(encoding(new)).is_some_and(|(old, new)| old != new)
}

/// Each message by its nested name.
fn messages(text: &Text) -> BTreeMap<String, Message<'_>> {
    let (mut found, mut scopes) = (BTreeMap::<_, Message>::new(), Vec::new());
    for (line, content) in text.lines() {
        let content = content.split("//").next().unwrap_or(content);
        let words: Vec<_> =
            content.split([' ', '\t', ';', '{', '[']).filter(|word| !word.is_empty()).collect();
        let message = || scopes.iter().flatten().copied().collect::<Vec<&str>>().join(".");
        match words[..] {
            ["reserved", ..] => found.entry(message()).or_default().reserves = true,
            ["option", ..] => {}
            ["optional" | "repeated" | "required", type_name, name, "=", number, ..]
            | [type_name, name, "=", number, ..] => {
                found.entry(message()).or_default().fields.push(Field {
                    type_name,
                    name,
                    number,
                    line,
                });
            }
            _ => {}
        }
        for brace in content.matches(['{', '}']) {
            match (brace, &words[..]) {
                ("{", ["message" | "enum", name, ..]) => scopes.push(Some(*name)),
                ("{", _) => scopes.push(None),
                _ => drop(scopes.pop()),
            }
        }
    }
    found
}
