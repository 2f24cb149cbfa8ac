//! Limits, and input that once broke a parser.
