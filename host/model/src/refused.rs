//! Fields that a server has refused in this run. A deployment's name need not say which model it
//! is, so only its server can tell.

use std::sync::Mutex;

use prism_core::locked;
use serde_json::Value;

pub(crate) const BREAKPOINT: &str = "prompt_cache_breakpoint";
pub(crate) const CACHE_KEY: &str = "prompt_cache_key";
/// Reasoning models take `max_completion_tokens` in its place.
pub(crate) const MAX_TOKENS: &str = "max_tokens";

#[derive(Default)]
pub(crate) struct RefusedFields(Mutex<Vec<&'static str>>);

impl RefusedFields {
    pub fn has(&self, field: &str) -> bool {
        locked(&self.0).contains(&field)
    }

    /// Whether the error `why` refuses a field of `body` that the next attempt can do without.
    pub fn learn(&self, body: &Value, why: &str) -> bool {
        let has_mark = body["input"][0]["content"][0].get(BREAKPOINT).is_some();
        // Some servers name both limits when the number is merely too large.
        let wants_other = why.contains("max_completion_tokens") && why.contains("supported");
        let refused = [
            (BREAKPOINT, has_mark),
            (CACHE_KEY, body.get(CACHE_KEY).is_some()),
            (MAX_TOKENS, body.get(MAX_TOKENS).is_some() && wants_other),
        ];
        let field = refused.iter().find(|(field, is_sent)| *is_sent && why.contains(field));
        locked(&self.0).extend(field.map(|(field, _)| field));
        field.is_some()
    }
}
