//! Parses a text, and the scripts, styles and expressions inside markup.

use std::cell::{LazyCell, RefCell};
use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use ast_grep_core::AstGrep;
use ast_grep_core::tree_sitter::{LanguageExt, StrDoc};
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Point};

use crate::languages::Grammar;
use crate::{nesting, templates};

/// Some grammars take quadratic time on odd input. Such a text has no tree.
///
/// Limit: Parsing one file. It has no tree.
const MAX_TIME: Duration = Duration::from_secs(20);

/// A whole text or a part of it, in one language. Its places are those of the whole text.
pub(crate) struct Parsed {
    pub grammar: Grammar,
    pub tree: tree_sitter::Tree,
    /// The id of the node of the first tree that it stands inside.
    pub inside: Option<usize>,
    /// For an expression of a template, its bytes with the braces around it.
    pub hole: Option<Range<usize>>,
    searchable: OnceLock<AstGrep<StrDoc<Grammar>>>,
    listed: OnceLock<Vec<Listed>>,
}

/// Enough of a node for a pattern to pass over it. Walking the tree takes many times as long.
pub(crate) struct Listed {
    pub kind: u16,
    pub depth: u16,
    pub bytes: Range<u32>,
}

impl Parsed {
    /// An expression of a template is too small to search for patterns.
    pub fn is_expression(&self) -> bool {
        self.hole.is_some()
    }

    fn has_error(&self) -> bool {
        self.tree.root_node().has_error()
    }

    pub fn searchable(&self, text: &str) -> &AstGrep<StrDoc<Grammar>> {
        let document = || StrDoc { src: text.into(), lang: self.grammar, tree: self.tree.clone() };
        self.searchable.get_or_init(|| AstGrep::doc(document()))
    }

    /// Every node, parents first, which is how a cursor numbers them.
    pub fn listed(&self) -> &[Listed] {
        self.listed.get_or_init(|| {
            let mut all = Vec::with_capacity(self.tree.root_node().descendant_count());
            let (mut cursor, mut depth) = (self.tree.walk(), 0_usize);
            loop {
                let node = cursor.node();
                let bytes = node.start_byte() as u32..node.end_byte() as u32;
                let (kind, level) = (node.kind_id(), depth.try_into().unwrap_or(u16::MAX));
                all.push(Listed { kind, depth: level, bytes });
                if cursor.goto_first_child() {
                    depth += 1;
                    continue;
                }
                while !cursor.goto_next_sibling() {
                    if !cursor.goto_parent() {
                        return all;
                    }
                    depth -= 1;
                }
            }
        })
    }
}

thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));

fn run(
    grammar: Grammar,
    text: &[u8],
    only: Option<tree_sitter::Range>,
    deadline: Instant,
) -> Option<Parsed> {
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.set_language(&grammar.get_ts_language()).ok()?;
        parser.set_included_ranges(only.as_slice()).ok()?;
        parser.reset();
        let mut in_time = |_: &ParseState| match Instant::now() < deadline {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let options = ParseOptions::new().progress_callback(&mut in_time);
        let mut read = |at: usize, _| text.get(at..).unwrap_or_default();
        parser.parse_with_options(&mut read, None, Some(options))
    })?;
    let (inside, hole, searchable, listed) = Default::default();
    Some(Parsed { grammar, tree, inside, hole, searchable, listed })
}

/// The tree of the whole text, then those of its parts. `None` if it is too deep or any
/// takes too long.
pub(crate) fn parse(grammar: Grammar, text: &str) -> Option<Vec<Parsed>> {
    let deadline = Instant::now() + MAX_TIME;
    if nesting::is_too_deep(grammar.0.name, text) {
        return None;
    } else if grammar.is_markup() {
        return parse_markup(grammar, text, deadline);
    }
    let whole = run(grammar, text.as_bytes(), None, deadline)?;
    // The grammar that also reads HTML would take a pattern or a bare diff for text.
    if grammar.0.name == "php" && whole.has_error() {
        return Some(vec![run(grammar, &templates::only_php(text), None, deadline)?]);
    }
    Some(vec![whole])
}

fn parse_markup(grammar: Grammar, text: &str, deadline: Instant) -> Option<Vec<Parsed>> {
    let holes = templates::holes(grammar.0.name, text);
    let markup = run(grammar, &templates::plain_markup(text, &holes), None, deadline)?;
    let filled = LazyCell::new(|| templates::filled(text, &templates::holes_anywhere(text)));
    let mut parts = Vec::new();
    for Embedded { node, language, bytes, hole } in embedded(&markup, text, &holes) {
        let (grammar, start) =
            (Grammar::named(language)?, Point::new(node.start_position().row, 0));
        let (start_byte, end_byte) = (bytes.start, bytes.end);
        let only =
            tree_sitter::Range { start_byte, end_byte, start_point: start, end_point: start };
        let mut part = run(grammar, text.as_bytes(), Some(only), deadline)?;
        // Only a script that is no code as it stands has holes.
        if hole.is_none() && part.has_error() {
            part = run(grammar, &filled, Some(only), deadline)?;
        }
        parts.push(Parsed { inside: Some(node.id()), hole, ..part });
    }
    parts.insert(0, markup);
    Some(parts)
}

/// Code that stands in a node of markup.
struct Embedded<'t> {
    node: Node<'t>,
    language: &'static str,
    bytes: Range<usize>,
    hole: Option<Range<usize>>,
}

/// Scripts and styles, and in Vue and Svelte the expressions in attributes and text.
fn embedded<'t>(markup: &'t Parsed, text: &str, holes: &[Range<usize>]) -> Vec<Embedded<'t>> {
    let language = markup.grammar.0.name;
    let is_component = matches!(language, "vue" | "svelte");
    let (mut found, mut cursor) = (Vec::new(), markup.tree.walk());
    let has_code = |lower: String| lower.contains("<script") || lower.contains("<style");
    if !is_component && !has_code(text.to_ascii_lowercase()) {
        return found;
    }
    let (mut tag, mut attribute) = ("", "");
    loop {
        let node = cursor.node();
        let (bytes, written) = (node.byte_range(), text.get(node.byte_range()).unwrap_or_default());
        let expression =
            |bytes, hole| Embedded { node, language: "typescript", bytes, hole: Some(hole) };
        match node.kind() {
            "start_tag" => tag = written,
            "attribute_name" => attribute = written,
            "raw_text" => {
                let script = |language| Embedded { node, language, bytes, hole: None };
                found.extend(language_of(tag, is_component).map(script));
            }
            "attribute_value" if language == "vue" && templates::is_vue_expression(attribute) => {
                found.push(expression(bytes.clone(), bytes));
            }
            "attribute_value" | "text" if is_component => {
                let first = holes.partition_point(|hole| hole.start < bytes.start);
                for hole in holes[first..].iter().take_while(|hole| hole.end <= bytes.end) {
                    let inside = templates::expression(language, text, hole);
                    found.extend(inside.map(|bytes| expression(bytes, hole.clone())));
                }
            }
            _ => {}
        }
        if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                found.retain(|it| !it.bytes.is_empty());
                return found;
            }
        }
    }
}

/// The language inside the `<script>` or `<style>` that this tag opens.
fn language_of(tag: &str, is_component: bool) -> Option<&'static str> {
    let tag = tag.to_ascii_lowercase();
    let is_data = tag.contains("type=") && !tag.contains("javascript") && !tag.contains("module");
    match () {
        _ if tag.starts_with("<style") => Some("css"),
        _ if is_data && !tag.contains("typescript") => None,
        _ if tag.contains("tsx") || tag.contains("jsx") => Some("tsx"),
        _ if is_component && tag.contains("lang=") => Some("typescript"),
        _ => Some("javascript"),
    }
}
