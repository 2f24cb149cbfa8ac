//! Asks models. The only crate that knows their wire formats.

mod agent;
mod breaker;
mod budget;
mod cache;
mod command;
mod conversation;
mod credentials;
mod endpoint;
mod errors;
mod exchange;
mod family;
pub mod fuzz;
mod gateway;
mod http;
pub mod json;
pub mod nearby;
mod presets;
mod priming;
mod process;
mod provider;
mod rate;
mod refused;
mod repeat;
mod request;
mod retry;
mod settings;
mod transcript;
mod wire;

pub use self::budget::{Allowance, DEFAULT_MAX_TOKENS, Settle, Tokens};
pub use self::conversation::{Conversation, Toolbox};
pub use self::exchange::Exchange;
pub use self::gateway::Gateway;
pub use self::provider::Provider;
pub use self::repeat::Repeat;
pub use self::request::{Failure, Request, Tool, ToolCall};
pub use self::settings::{ModelSettings, ProviderConfig, SchemaSupport};
