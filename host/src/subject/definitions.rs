//! The functions, methods and types of a text, listed once so that each hunk can look them up.

use std::ops::Range;

use super::Text;
use super::syntax::Node;

const DEFINITIONS: &[&str] = &[
    "function_definition",
    "function_declaration",
    "function_item",
    "function_expression",
    "arrow_function",
    "generator_function_declaration",
    "method",
    "singleton_method",
    "method_definition",
    "method_declaration",
    "constructor_declaration",
    "class",
    "class_definition",
    "class_declaration",
    "interface_declaration",
    "type_alias_declaration",
    "type_spec",
    "struct_item",
    "enum_item",
    "trait_item",
    "enum_declaration",
    "record_declaration",
];

pub struct Definition {
    /// Empty for an anonymous function.
    pub name: String,
    pub first_line: u32,
    pub last_line: u32,
    /// Without its decorators.
    bytes: Range<usize>,
    /// The place in the list of the one that it lies in.
    outer: Option<usize>,
}

impl Text {
    /// The definitions that overlap these lines, outermost first.
    pub fn definitions_at(&self, first: u32, last: u32) -> Vec<&Definition> {
        let all = self.definitions.get_or_init(|| self.list_definitions());
        let lines = self.bytes(first.saturating_sub(1)..last);
        let (earlier, later) = all.split_at(all.partition_point(|it| it.bytes.start < lines.start));
        let mut found: Vec<_> = still_open(earlier, lines.start).map(|index| &all[index]).collect();
        found.reverse();
        found.extend(later.iter().take_while(|it| it.bytes.start < lines.end));
        found
    }

    fn list_definitions(&self) -> Vec<Definition> {
        let (mut all, whole) = (Vec::new(), 0..self.as_str().len());
        let is_definition = |node: &Node| node.is_named() && DEFINITIONS.contains(&&*node.kind());
        for node in self.nodes(&[whole]).filter(is_definition) {
            let parent = node.parent();
            let name = node.field("name").or_else(|| node.field("declarator")?.field("declarator"));
            let name = name.or_else(|| {
                parent.as_ref().filter(|p| p.kind() == "variable_declarator")?.field("name")
            });
            let name = name.map(|name| name.text().into_owned()).unwrap_or_default();
            let decorated = parent.filter(|parent| parent.kind() == "decorated_definition");
            let (first_line, last_line) =
                self.lines_of(&decorated.as_ref().unwrap_or(&node).range());
            let outer = still_open(&all, node.range().start).next();
            all.push(Definition { name, first_line, last_line, bytes: node.range(), outer });
        }
        all
    }
}

/// Which of the definitions that start before `offset` reach past it, innermost first.
fn still_open(earlier: &[Definition], offset: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(earlier.len().checked_sub(1), |index| earlier[*index].outer)
        .filter(move |index| earlier[*index].bytes.end > offset)
}
