//! The built-in lenses, modes and evaluation.

mod built_in;
mod eval;
mod modes;
mod requests;
