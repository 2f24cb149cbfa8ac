//! The JSON that a model answers in: the parts of its schema, and reading it.

use clap::ValueEnum;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

/// An object in the subset of JSON Schema that every provider enforces.
pub fn object<const N: usize>(properties: [(&str, Value); N]) -> Value {
    let required: Vec<_> = properties.iter().map(|(name, _)| *name).collect();
    let properties: Map<_, _> =
        properties.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub fn typed(name: &str) -> Value {
    json!({"type": name})
}

pub fn list_of(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

pub fn one_of<T: ValueEnum + ToString>() -> Value {
    json!({"type": "string", "enum": T::value_variants().iter().map(T::to_string).collect::<Vec<_>>()})
}

/// Models write null for what they have nothing to say about.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    value: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(value)?.unwrap_or_default())
}

/// Reads an answer that is one JSON object, perhaps wrapped whole in a code fence or following a
/// local model's `<think>` block. JSON amid prose is not taken: it may be quoted from the subject.
pub fn json_answer<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let text = text.trim();
    let thought = text.strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    let text = thought.map_or(text, |(_, answer)| answer.trim());
    let fenced =
        text.strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.strip_suffix("```"));
    let text = fenced.unwrap_or(text).trim();
    if !text.starts_with('{') {
        return Err("it is not a JSON object".into());
    }
    serde_json::from_str(text).map_err(|cause| cause.to_string())
}
