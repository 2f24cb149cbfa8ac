//! Hostile lenses.
