//! Ownership checks that a change took away.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use prism_lens::Edited;
use prism_lens::prelude::*;

use crate::words::{is_guard, is_id, is_owner};
use crate::{code, filters, queries};

const CHECK_REMOVED: Rule = Rule {
    id: "owner-check-removed",
    severity: Major,
    title: "`{function}` no longer checks who owns the record",
    detail: "This condition turned away everyone but the owner. The function remains, and nothing \
        in the change takes the condition's place.",
    fix: "Restore the check, or load the record through its owner.",
};

const REFUSALS: &str = "401 403 404 forbidden denied deny unauthorized unauthorised found permission \
    allowed abort belong";
const MOST_CHECKS: usize = 100;

/// Whether it asks for a permission or compares an owner.
pub fn is_check(node: Node) -> bool {
    matches!(node.role(), Role::Call | Role::Decorator | Role::Member) && is_guard(node.name())
        || compares_owner(node)
}

/// `a.user_id != b`, `a.getOwner().equals(b)`, and `child.parent_id != parent_id`.
fn compares_owner(node: Node) -> bool {
    let is_equality = || listed("equals Equals is isNot", node.name());
    let sides = match node.role() {
        Role::Binary if ["==", "===", "!=", "!==", "is", "is not"].contains(&node.operator()) => {
            node.get(Part::Left).zip(node.get(Part::Right))
        }
        Role::Call if is_equality() => node.receiver().zip(node.argument(0)),
        _ => None,
    };
    let Some(sides) = sides.map(|(left, right)| [left.bare(), right.bare()]) else { return false };
    let is_owned = |it: &Node| {
        let is_parent = matches!(&words(it.name())[..], [_, .., last] if listed("id uuid", last));
        it.receiver().is_some_and(|of| {
            is_owner(it.name()) || is_parent || is_id(it.name()) && is_owner(of.name())
        })
    };
    let is_variable = |it: &Node| {
        it.name().contains(char::is_lowercase) && !it.is(Role::String) && it.text() != "undefined"
    };
    sides.iter().all(is_variable) && sides.iter().any(is_owned)
}

/// Whether the change adds a check anywhere, which may be a removed one in its new place.
pub fn is_any_added(review: &Review) -> bool {
    let mut balance = BTreeMap::new();
    for (side, step) in [(Before, -1), (After, 1)] {
        let roots = review.changed_code(side);
        let nodes = roots.flat_map(|root| root.walk_without(|it| !it.is_changed()));
        for check in nodes.filter(|it| is_check(*it)) {
            *balance.entry((check.path(), check.scope().name(), check.name())).or_insert(0) += step;
        }
    }
    balance.values().any(|count| *count > 0)
}

/// The statement that this comparison decides, and what it does when the two sides differ.
fn on_mismatch(comparison: Node) -> Option<(Node, Node)> {
    let mut differs = comparison.operator().contains(['!', 'n']) || comparison.name() == "isNot";
    for node in comparison.ancestors().take(8) {
        match node.role() {
            Role::Unary => differs ^= listed("! not", node.operator()),
            Role::Binary => {}
            Role::If if node.get(Part::Condition)?.contains(comparison) => {
                let part =
                    if differs != node.has_keyword("unless") { Part::Then } else { Part::Else };
                return Some((node, node.get(part)?));
            }
            Role::Assert if !differs => return Some((node, node)),
            _ => break,
        }
    }
    None
}

pub fn removed(review: &Review, function: Edited, adds_check: bool) -> Result {
    let comparisons = |side| code(side).filter(|it| compares_owner(*it)).take(MOST_CHECKS);
    let had: Vec<_> = comparisons(function.before).collect();
    let kept: Vec<_> = comparisons(function.after).map(Node::shape).collect();
    let lost = had.iter().filter(|it| it.is_changed() && !kept.contains(&it.shape()));
    let is_covered = LazyCell::new(|| {
        adds_check
            || filters::gains_scope(function)
            || code(function.after).any(|it| it.is(Role::Call) && it.is_changed() && is_check(it))
            || queries::read(function.after)
                .iter()
                .any(|it| it.node.is_changed() && !it.scopes.is_empty())
    });
    for (statement, outcome) in lost.filter_map(|it| on_mismatch(*it)) {
        let refuses = outcome.is(Role::Assert) || has_word(outcome.text(), REFUSALS);
        if !refuses || kept.len() >= had.len() || !stays(statement) {
            continue;
        }
        let name = Some(function.after.name()).filter(|it| !it.is_empty()).unwrap_or("handler");
        let hit = statement.hit().with("function", name);
        if !*is_covered {
            review.report(&CHECK_REMOVED, [hit])?;
        } else {
            review.leads("`{function}` lost this owner check. What covers it now?", [hit])?;
        }
    }
    Ok(())
}

/// Whether something that the check stood before is still done.
fn stays(check: Node) -> bool {
    let mut guarded = check.following().chain(check.get(Part::Then)).flat_map(Node::walk);
    guarded.any(|it| matches!(it.role(), Role::Call | Role::Return) && !it.is_changed())
}
