//! Edits to a subject that exist only in memory.
