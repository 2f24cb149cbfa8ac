//! The blocks around a line, told by indentation. That needs no grammar, so it also serves Kotlin,
//! single-file components and bare diffs.

use prism_lens::prelude::*;

use crate::{among, names};

/// How far above a line its blocks are looked for.
const REACH: u32 = 200;

/// The lines that open the blocks around `line`, innermost first.
pub fn headers(text: &Text, line: u32) -> impl Iterator<Item = (u32, &str)> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut depth = indent(text.line(line));
    (line.saturating_sub(REACH).max(1)..line).rev().filter_map(move |number| {
        let whole = text.line(number);
        let code = whole.trim();
        // A lone brace or the end of a long signature belongs to a line further up.
        let is_header = !code.is_empty() && !code.starts_with(['{', ')', '#', '/', '*']);
        (is_header && indent(whole) < depth).then(|| {
            depth = indent(whole);
            (number, code)
        })
    })
}

/// Whether a header starts code that runs when it is called, not where it stands.
pub fn is_function(header: &str) -> bool {
    names(header)
        .take(4)
        .any(|name| among("def func fn fun function class public private protected", name))
        || header.contains("=>")
}

pub struct Loop<'a> {
    pub line: u32,
    /// The text that names the loop's variables, and the text of what it goes through.
    pub variables: &'a str,
    pub source: &'a str,
}

/// The innermost loop over a collection that runs `line`, within the same function.
pub fn enclosing_loop(text: &Text, line: u32) -> Option<Loop<'_>> {
    for (line, header) in headers(text, line) {
        if let Some((variables, source)) = loop_parts(header) {
            return Some(Loop { line, variables, source });
        }
        if is_function(header) {
            break;
        }
    }
    None
}

pub fn loop_parts(header: &str) -> Option<(&str, &str)> {
    let statement = header.strip_prefix("async ").unwrap_or(header);
    if let Some(rest) =
        ["foreach", "for ", "for("].iter().find_map(|word| statement.strip_prefix(word))
    {
        // With the bracket still open, the lines below are the collection and not the body.
        if rest.ends_with(['(', '[', ',']) {
            return None;
        }
        let forward =
            [" in ", " of ", ":= range ", " : "].iter().find_map(|word| rest.split_once(word));
        return forward
            .or_else(|| rest.split_once(" as ").map(|(source, variables)| (variables, source)));
    }
    let methods =
        [".each ", ".find_each ", ".each_with_index ", ".map ", ".map(", ".forEach(", ".flatMap("];
    let (source, rest) = methods.iter().find_map(|method| header.split_once(method))?;
    let variables = rest.split('|').nth(1).or_else(|| {
        ["=>", "->"].iter().find_map(|arrow| rest.split_once(arrow)).map(|(names, _)| names)
    })?;
    Some((
        variables,
        source.rsplit(['=', '(']).next().filter(|last| !last.contains(')')).unwrap_or(source),
    ))
}
