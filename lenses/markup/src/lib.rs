//! Reads tags and styles for the user-interface lenses. This is a library, not a lens.
//!
//! No one grammar covers JSX, Vue, Svelte and server templates, and a template need not be
//! well-formed HTML. So the scanner accepts any text, and records what it could not see through
//! (a spread, a bound value, a missing end tag) so that rules can stay silent there.

mod blocks;
mod element;
mod jsx;
mod page;
mod scanner;
mod styles;
mod tags;
mod template;

pub use element::{Attribute, Element, Literal, Repeat};
pub use page::{Page, Problem, is_authored, is_markup, is_stylesheet, report_new_problems};
pub use styles::{Declaration, StyleRule};
