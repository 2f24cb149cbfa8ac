//! Formats, forges, notices and agents.
