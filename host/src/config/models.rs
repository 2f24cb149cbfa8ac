//! What configuration says about models and their providers.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::words;

/// `PROVIDER/NAME`.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
pub struct ModelId(String);

impl ModelId {
    pub fn provider(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        &self.0[self.provider().len() + 1..]
    }
}

impl TryFrom<String> for ModelId {
    type Error = String;

    fn try_from(id: String) -> Result<ModelId, String> {
        match id.split_once('/') {
            Some((provider, name)) if !provider.is_empty() && !name.is_empty() => Ok(ModelId(id)),
            _ => Err(format!("`{id}` is not a model: write PROVIDER/NAME, such as ollama/qwen3")),
        }
    }
}

impl std::str::FromStr for ModelId {
    type Err = String;

    fn from_str(id: &str) -> Result<ModelId, String> {
        id.to_owned().try_into()
    }
}

impl fmt::Display for ModelId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

words!(
    /// A wire format.
    Api { Chat = "chat", Messages = "messages", Responses = "responses", Ollama = "ollama" }
);

words!(
    /// How far a server can be asked to shape its answer.
    SchemaSupport { Enforced = "enforced", Json = "json", Off = "off" }
);

/// A provider. Keys that are left out come from the preset of that name, if there is one.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ProviderConfig {
    pub api: Option<Api>,
    pub base_url: Option<String>,
    /// The environment variable that holds the key.
    pub key_variable: Option<String>,
    /// The header that carries the key, if not `Authorization: Bearer`.
    pub key_header: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// A program and its arguments, instead of a server. `{model}` stands for the model's name.
    pub command: Option<Vec<String>>,
    pub context_tokens: Option<u64>,
    /// The most tokens in one answer, reasoning included.
    pub output_tokens: Option<u64>,
    pub concurrency: Option<usize>,
    /// Whether the model can call tools.
    pub tools: Option<bool>,
    pub schema: Option<SchemaSupport>,
    /// Whether to mark the shared prefix, and let one request write it to the cache first.
    pub cache: Option<bool>,
    /// Further fields for every request's body, such as a reasoning effort.
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    pub body: serde_json::Map<String, serde_json::Value>,
}

/// Prices for a million tokens.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Price {
    pub input: f64,
    pub output: f64,
    /// For input read from the provider's cache; `input` by default.
    pub cache_read: Option<f64>,
    /// For input written to it; `input` by default.
    pub cache_write: Option<f64>,
}

impl Price {
    pub fn amounts(&self) -> impl Iterator<Item = f64> {
        [Some(self.input), Some(self.output), self.cache_read, self.cache_write]
            .into_iter()
            .flatten()
    }
}
