//! Can one customer reach another's data?

mod checks;
mod filters;
mod queries;
mod siblings;
mod words;

use prism_lens::prelude::*;

lens!(check);

fn check(review: &Review) -> Result {
    let edited = review.edited_code();
    let adds_check = !edited.is_empty() && checks::is_any_added(review);
    for function in edited.into_iter().filter(|it| is_server(review, it.after)) {
        filters::removed(review, function, adds_check)?;
        checks::removed(review, function, adds_check)?;
    }
    let mut roots = review.changed_code(After).filter(|root| is_server(review, *root));
    roots.try_for_each(|root| siblings::unscoped(review, root))
}

fn is_server(review: &Review, node: Node) -> bool {
    let is_page = |file: &File| file.is("api") || file.name().starts_with("page.");
    review.file(node.path()).is_some_and(|file| !file.is("ui") || is_page(file))
}

/// The code of a function, or of a file outside its functions, with its decorators.
fn code(function: Node) -> impl Iterator<Item = Node> {
    function.decorators().flat_map(Node::walk).chain(function.own_code())
}
