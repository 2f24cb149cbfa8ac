//! `prism serve` and its client.
