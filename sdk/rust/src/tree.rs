//! Syntax trees, and the ways through them.

use std::cell::OnceCell;
use std::ops::Range;

use crate::bindings::prism::lens::types as wit;
use crate::names::Names;
use crate::{Hit, Part, Role, Side, Span};

pub(crate) struct Tree {
    host: wit::Tree,
    /// For each of the tree's names.
    words: Vec<(Role, Part)>,
    path: String,
    side: Side,
    /// The first and last line of each run of changed lines, in order.
    changed: Vec<(u32, u32)>,
    names: OnceCell<Names>,
}

/// A node of a syntax tree. Trees last until the lens returns, so a node is freely copied.
#[derive(Clone, Copy)]
pub struct Node {
    tree: &'static Tree,
    index: u32,
}

impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.index == other.index
    }
}

impl Eq for Node {}

impl Node {
    pub(crate) fn root_of(
        host: wit::Tree,
        path: &str,
        side: Side,
        changed: Vec<(u32, u32)>,
    ) -> Node {
        let words = host.names.iter().map(|name| (Role::named(name), Part::named(name))).collect();
        let tree = Tree { host, words, path: path.into(), side, changed, names: OnceCell::new() };
        Node { tree: Box::leak(Box::new(tree)), index: 0 }
    }

    fn raw(self) -> &'static wit::Node {
        &self.tree.host.nodes[self.index as usize]
    }

    pub(crate) fn names(self) -> &'static Names {
        self.tree.names.get_or_init(|| Names::of(self.at_index(0)))
    }

    fn at_index(self, index: u32) -> Node {
        Node { index, ..self }
    }

    /// What it is, in the words that all languages share.
    pub fn role(self) -> Role {
        self.tree.words[usize::from(self.raw().role)].0
    }

    /// Whether it has this role.
    pub fn is(self, role: Role) -> bool {
        self.role() == role
    }

    /// What it is to its parent, in the words that all languages share.
    pub fn part(self) -> Part {
        self.tree.words[usize::from(self.raw().part)].1
    }

    /// What it is, in its grammar's words.
    pub fn kind(self) -> &'static str {
        &self.tree.host.names[usize::from(self.raw().kind)]
    }

    /// What it is to its parent, in its grammar's words; or empty.
    pub fn field(self) -> &'static str {
        &self.tree.host.names[usize::from(self.raw().field)]
    }

    /// Its offsets in the text of [`Node::source`].
    pub fn bytes(self) -> Range<usize> {
        self.raw().start_byte as usize..self.raw().end_byte as usize
    }

    /// As it is written.
    pub fn text(self) -> &'static str {
        self.source().get(self.bytes()).unwrap_or_default()
    }

    /// The whole text that it is part of.
    pub fn source(self) -> &'static str {
        &self.tree.host.text
    }

    /// The file that it is in.
    pub fn path(self) -> &'static str {
        &self.tree.path
    }

    /// Its first line, from 1.
    pub fn line(self) -> u32 {
        self.raw().first_line
    }

    /// The column at which it starts, in bytes from 1.
    pub fn column(self) -> u32 {
        self.raw().first_column
    }

    /// Its lines.
    pub fn at(self) -> Span {
        let wit::Node { first_line, last_line, .. } = *self.raw();
        Span { path: self.tree.path.clone(), side: self.tree.side, first_line, last_line }
    }

    /// Its lines, to report.
    pub fn hit(self) -> Hit {
        Hit::new(self.at())
    }

    /// Whether the grammar could not place some of the whole text.
    pub fn has_errors(self) -> bool {
        self.tree.host.has_errors
    }

    /// Whether the change added or removed any of its lines.
    pub fn is_changed(self) -> bool {
        let (changed, raw) = (&self.tree.changed, self.raw());
        let next = changed.partition_point(|(_, last)| *last < raw.first_line);
        changed.get(next).is_some_and(|(first, _)| *first <= raw.last_line)
    }

    /// `None` for the root.
    pub fn parent(self) -> Option<Node> {
        (self.index > 0).then(|| self.at_index(self.raw().parent))
    }

    /// From its parent to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Node> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// The nearest ancestor with this role.
    pub fn inside(self, role: Role) -> Option<Node> {
        self.ancestors().find(|node| node.is(role))
    }

    /// Whether `other` is this node or lies in it.
    pub fn contains(self, other: Node) -> bool {
        std::ptr::eq(self.tree, other.tree) && (self.index..self.raw().end).contains(&other.index)
    }

    /// With its comments, keywords and operators.
    pub fn all_children(self) -> impl Iterator<Item = Node> {
        let within = move |index: u32| (index < self.raw().end).then(|| self.at_index(index));
        std::iter::successors(within(self.index + 1), move |child| within(child.raw().end))
    }

    /// Without comments, keywords and operators.
    pub fn children(self) -> impl Iterator<Item = Node> {
        self.all_children().filter(|child| !matches!(child.role(), Role::Token | Role::Comment))
    }

    /// The first child that is this part of it.
    pub fn get(self, part: Part) -> Option<Node> {
        // Lenses spend much of their fuel here, and a loop takes less than `all` does.
        let (nodes, end, mut index) = (&self.tree.host.nodes, self.raw().end, self.index + 1);
        while index < end {
            let child = &nodes[index as usize];
            if self.tree.words[usize::from(child.part)].1 == part {
                return Some(self.at_index(index));
            }
            index = child.end;
        }
        None
    }

    /// Every child that is this part of it, as the targets in `a, b := f()`.
    pub fn all(self, part: Part) -> impl Iterator<Item = Node> {
        self.all_children().filter(move |child| child.part() == part)
    }

    /// Itself and all below it, parents first.
    pub fn walk(self) -> impl DoubleEndedIterator<Item = Node> {
        (self.index..self.raw().end).map(move |index| self.at_index(index))
    }

    /// Like [`Node::walk`], but leaves out each node below it that is `unwanted`, with all that
    /// it holds.
    pub fn walk_without(self, unwanted: impl Fn(Node) -> bool) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(self), move |last| {
            let mut next = last.index + 1;
            while next < self.raw().end && unwanted(self.at_index(next)) {
                next = self.at_index(next).raw().end;
            }
            (next < self.raw().end).then(|| self.at_index(next))
        })
    }

    /// The nodes of [`Node::walk`] that have this role.
    pub fn find(self, role: Role) -> impl DoubleEndedIterator<Item = Node> {
        self.walk().filter(move |node| node.is(role))
    }

    /// Those of them that have a changed line.
    pub fn changed(self, role: Role) -> impl Iterator<Item = Node> {
        let changed = self.walk_without(|node| !node.is_changed());
        changed.filter(move |node| node.is(role) && node.is_changed())
    }

    /// The siblings before it, the nearest first, tokens and comments included.
    pub fn preceding(self) -> impl Iterator<Item = Node> {
        let previous = |node: &Node| {
            let parent = node.parent()?;
            let last = Some(node.at_index(node.index - 1)).filter(|last| *last != parent)?;
            [last].into_iter().chain(last.ancestors()).find(|it| it.parent() == Some(parent))
        };
        std::iter::successors(previous(&self), previous)
    }

    /// Every node after it and all that it holds, to the end of the tree.
    pub(crate) fn later(self) -> impl Iterator<Item = Node> {
        (self.raw().end..self.tree.host.nodes.len() as u32).map(move |index| self.at_index(index))
    }

    /// The siblings after it, tokens and comments included.
    pub fn following(self) -> impl Iterator<Item = Node> {
        let end = self.parent().map_or(0, |parent| parent.raw().end);
        let next = move |node: &Node| (node.raw().end < end).then(|| node.at_index(node.raw().end));
        std::iter::successors(next(&self), next)
    }
}
