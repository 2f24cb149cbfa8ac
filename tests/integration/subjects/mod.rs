//! Git, diffs, files and configuration.
