//! Protocols that are built from the one pass.
