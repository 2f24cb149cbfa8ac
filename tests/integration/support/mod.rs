//! What the tests share: a throw-away project, a scripted model and a loopback server.

mod agent;
mod fixtures;
mod model;
mod project;
mod server;
mod waiting;

pub use agent::*;
pub use fixtures::*;
pub use model::*;
pub use project::*;
pub use server::*;
pub use waiting::*;
