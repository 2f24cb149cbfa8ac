//! The sandbox, tried with guests written in WebAssembly's text format.

mod cache;
pub mod guest;
mod hostile;
mod wasi;
