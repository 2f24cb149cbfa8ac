//! Evidence, merging, the challenge and the verdict.
