//! The built-in lenses, modes and evaluation.

mod built_in;
mod duplicates;
mod eval;
mod modes;
mod requests;
