//! Syntax trees, through ast-grep.

use std::ops::Range;

use ast_grep_config::{DeserializeEnv, Rule, RuleCore, SerializableRuleCore};
use ast_grep_core::matcher::MatcherExt;
use ast_grep_core::meta_var::MetaVariable;
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_core::{AstGrep, Matcher, NodeMatch, Pattern};
use ast_grep_language::SupportLang;
use serde_json::Value;

use super::needs::Needs;
use super::search::Found;
use super::{Refusal, Text, language};
use crate::domain::RepoPath;

pub(super) type SyntaxTree = AstGrep<StrDoc<SupportLang>>;
pub(super) type Node<'a> = ast_grep_core::Node<'a, StrDoc<SupportLang>>;

/// Matching recurses, and finding a node's parent takes as long as the node is deep.
const DEEPEST: usize = 500;

impl Text {
    fn root(&self) -> Option<Node<'_>> {
        let parse = || SyntaxTree::try_new(self.as_str(), language::grammar(self.language?)?).ok();
        self.tree.get_or_init(parse).as_ref().map(SyntaxTree::root)
    }

    /// The nodes that overlap any of the sorted `ranges`, parents first, down to [`DEEPEST`].
    pub(super) fn nodes(&self, ranges: &[Range<usize>]) -> impl Iterator<Item = Node<'_>> {
        let nodes = self.root().into_iter().flat_map(|root| overlapping(root, ranges));
        nodes.filter(|(_, depth)| *depth <= DEEPEST).map(|(node, _)| node)
    }

    /// Whether `words`, which are quoted from these lines, hold nothing but comments or docstrings.
    pub fn is_commentary(&self, first: u32, last: u32, words: &str) -> bool {
        let lines = self.bytes(first - 1..last);
        let comments: Vec<&str> = match self.root() {
            Some(_) => {
                let is_docstring = |node: &Node| {
                    node.kind() == "string"
                        && node.parent().is_some_and(|p| {
                            p.named_children().count() == 1 && p.kind() == "expression_statement"
                        })
                };
                let ranges = [lines.clone()];
                let nodes = self
                    .nodes(&ranges)
                    .filter(|node| node.kind().contains("comment") || is_docstring(node));
                nodes.map(|node| &self.as_str()[node.range()]).collect()
            }
            None => {
                let start = |line: &str| {
                    ["#", "//", "--", "/*", " * ", "<!--", "{#"]
                        .iter()
                        .filter_map(|mark| line.find(mark))
                        .min()
                };
                self.slice(first, last)
                    .lines()
                    .filter_map(|line| Some(&line[start(line)?..]))
                    .collect()
            }
        };
        let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).collect::<String>();
        let said = letters(&comments.concat());
        words.lines().all(|line| said.contains(&letters(line)))
    }
}

/// The nodes that overlap any of the sorted `ranges`, parents first, each with its depth.
fn overlapping<'a>(
    root: Node<'a>,
    ranges: &[Range<usize>],
) -> impl Iterator<Item = (Node<'a>, usize)> {
    let overlaps = |node: &Node| {
        let next = ranges.partition_point(|range| range.end <= node.range().start);
        ranges.get(next).is_some_and(|range| range.start < node.range().end)
    };
    let mut stack = vec![(root, 0)];
    std::iter::from_fn(move || {
        let (node, depth) = stack.pop()?;
        if !node.is_leaf() {
            let parents = stack.len();
            stack.extend(node.children().filter(overlaps).map(|child| (child, depth + 1)));
            stack[parents..].reverse();
        }
        Some((node, depth))
    })
}

/// A pattern or rule that has been read, but not compiled.
pub(super) struct SyntaxSource {
    grammar: SupportLang,
    pattern: String,
    rule: Option<Value>,
}

pub(super) struct SyntaxPattern(RuleCore);

impl SyntaxSource {
    pub fn new(language: &str, pattern: &str) -> Result<SyntaxSource, String> {
        let grammar = language::grammar(language).ok_or_else(|| {
            let known: Vec<_> = language::GRAMMARS.iter().map(|(name, _)| *name).collect();
            format!("there is no grammar for `{language}`; choose from {}", known.join(", "))
        })?;
        let start = pattern.trim_start().trim_start_matches(['{', '"', ' ']);
        let is_rule =
            ["rule:", "rule\":", "utils:", "constraints:"].iter().any(|key| start.starts_with(key));
        let rule =
            is_rule.then(|| ast_grep_config::from_str(pattern).map_err(|cause| first_line(&cause)));
        Ok(SyntaxSource { grammar, pattern: pattern.to_owned(), rule: rule.transpose()? })
    }

    pub fn needs(&self) -> Needs {
        self.rule.as_ref().map_or_else(|| Needs::of_pattern(&self.pattern), Needs::of_rule)
    }

    pub fn compile(&self) -> Result<SyntaxPattern, String> {
        let Some(rule) = &self.rule else {
            let pattern = Pattern::try_new(&self.pattern, self.grammar)
                .map_err(|cause| first_line(&cause))?;
            return Ok(SyntaxPattern(RuleCore::new(Rule::Pattern(pattern))));
        };
        let rule: SerializableRuleCore =
            serde_json::from_value(rule.clone()).map_err(|cause| first_line(&cause))?;
        rule.get_matcher(DeserializeEnv::new(self.grammar)).map(SyntaxPattern).map_err(|cause| {
            let causes = std::iter::successors(Some(&cause as &dyn std::error::Error), |cause| {
                cause.source()
            });
            causes.map(|cause| first_line(&cause)).collect::<Vec<_>>().join(" ")
        })
    }
}

fn first_line(cause: &impl std::fmt::Display) -> String {
    cause.to_string().lines().next().unwrap_or_default().to_owned()
}

impl SyntaxPattern {
    /// Calls `tried` for each candidate node that overlaps `ranges`, with its match if it has one.
    /// A candidate that is too deep to try refuses the search, since it might have matched.
    pub fn find(
        &self,
        path: &RepoPath,
        text: &Text,
        ranges: &[Range<usize>],
        mut tried: impl FnMut(Option<Found>) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let kinds = self.0.potential_kinds();
        let nodes = text.root().into_iter().flat_map(|root| overlapping(root, ranges));
        nodes
            .filter(|(node, _)| {
                kinds.as_ref().is_none_or(|kinds| kinds.contains(node.kind_id().into()))
            })
            .try_for_each(|(node, depth)| {
                if depth > DEEPEST {
                    let (line, _) = text.lines_of(&node.range());
                    return Err(Refusal::Invalid(format!(
                        "{path}:{line} is nested more than {DEEPEST} levels deep"
                    )));
                }
                tried(self.0.match_node(node).map(|matched| found(&matched)))
            })
    }
}

fn found(matched: &NodeMatch<StrDoc<SupportLang>>) -> Found {
    let variables = matched.get_env();
    let capture = |variable| match variable {
        MetaVariable::Capture(name, _) => Some((variables.get_match(&name)?.range(), name)),
        MetaVariable::MultiCapture(name) if name != "secondary" => {
            let nodes = variables.get_multiple_matches(&name);
            let ends = nodes.first().zip(nodes.last());
            Some((ends.map_or(0..0, |(first, last)| first.range().start..last.range().end), name))
        }
        _ => None,
    };
    let mut captures: Vec<_> =
        variables.get_matched_variables().filter_map(capture).map(|(b, name)| (name, b)).collect();
    captures.sort_by(|a, b| a.0.cmp(&b.0));
    Found { bytes: matched.range(), captures }
}
