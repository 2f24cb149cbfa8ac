//! Writing lenses.
