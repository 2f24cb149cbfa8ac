//! The archive and dismissals.
