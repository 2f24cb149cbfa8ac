//! Runs lenses. The only crate that knows wasmtime.

mod bindings;
mod built_in;
mod cache;
mod call;
mod code;
mod compiled;
mod compiler;
mod engine;
mod fault;
mod host;
mod imports;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod in_place;
mod limits;
mod loaded;
mod log;
mod sandbox;
mod settings;
mod tree;
mod types;

pub use self::call::{
    Assignment, Call, CheckFinding, Checked, Lead, Outcome, PriorFinding, Prompted,
};
pub use self::compiler::{COMPILE_COMMAND, compile_confined};
pub use self::fault::Fault;
pub use self::limits::{Gauge, Limits, Remedies, Usage};
pub use self::loaded::Loaded;
pub use self::sandbox::{Maker, Sandbox};
