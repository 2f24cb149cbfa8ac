//! The built-in lenses, modes and evaluation.
