//! What several lenses need to know about source code: its tokens, what it defines and imports,
//! and what a change left pointing at nothing. This is a library, not a lens.
//!
//! It works on tokens rather than syntax trees because it reads files all over the repository,
//! where parsing each would cost more than the whole review.

mod changes;
mod code;
mod definitions;
mod dependencies;
mod fallout;
mod imports;
mod language;
mod lexer;
mod mentions;
mod parameters;
pub mod path;
mod references;

pub use changes::{Changes, Edited, Placed};
pub use code::{Code, Run, Token};
pub use definitions::{Definition, Shape};
pub use dependencies::{Dependency, DependencyChange, dependency_changes};
pub use fallout::{Dangling, Fallout};
pub use imports::{Binding, Import};
pub use language::Language;
pub use lexer::Kind;
pub use mentions::{REFERRERS, any_of, any_word, is_distinctive, is_history, mentions, words};
pub use parameters::Parameter;
pub use references::references;
