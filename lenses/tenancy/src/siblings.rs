//! A new query with no owner, where the file's other queries of its table all have one.

use std::cell::LazyCell;

use prism_lens::prelude::*;

use crate::queries::{self, Query};
use crate::{checks, code};

const NOTE: &str = "The file's other queries of this table have an owner. Why has this one none?";
const MOST_FUNCTIONS: usize = 300;

fn functions(root: Node) -> impl Iterator<Item = Node> {
    root.walk().filter(|it| it.is_named_function()).take(MOST_FUNCTIONS)
}

pub fn unscoped(review: &Review, root: Node) -> Result {
    let whole = || review.tree(root.path(), After).into_iter().flat_map(functions);
    let in_file = LazyCell::new(|| Vec::from_iter(whole().flat_map(queries::read)));
    for function in functions(root).filter(|it| it.is_changed()) {
        let all = queries::read(function);
        let is_open = all.iter().any(|it| it.is_certain)
            && all.iter().all(|it| it.scopes.is_empty())
            && !code(function).any(checks::is_check);
        let mut new = all.iter().filter(|it| is_open && it.is_certain && it.node.is_changed());
        review.leads(NOTE, new.find(|it| is_exception(it, &in_file)).map(|it| it.node.hit()))?;
    }
    Ok(())
}

fn is_exception(query: &Query, all: &[Query]) -> bool {
    let siblings = all.iter().filter(|it| it.table == query.table && !it.table.is_empty());
    let (unscoped, scoped): (Vec<_>, Vec<&Query>) = siblings.partition(|it| it.scopes.is_empty());
    unscoped.len() == 1 && scoped.len() > 1
}
