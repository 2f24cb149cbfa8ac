//! The bytes that a request has for a batch, and for what may come with it.

use crate::config::ModelId;
use crate::model::{BYTES_PER_TOKEN, Gateway};

/// Models overlook more in a longer subject, however large their context is.
const LARGEST_BATCH: usize = 120_000;
const LARGEST_CONTEXT: usize = 16_000;
const LARGEST_ATTACHMENTS: usize = 32_000;
/// Room for the instructions, the schema, the tools and a lens's prompt.
const FIXED_BYTES: usize = 9_000;

#[derive(Clone, Copy)]
pub(super) struct Room {
    pub batch: usize,
    pub context: usize,
    pub attachments: usize,
}

impl Room {
    /// What the smallest of `models` can take.
    pub fn of<'a>(gateway: &Gateway, models: impl IntoIterator<Item = &'a ModelId>) -> Room {
        let tokens = models
            .into_iter()
            .map(|model| gateway.provider(model))
            .map(|p| p.context_tokens.saturating_sub(p.output_tokens))
            .min();
        let free = ((tokens.unwrap_or(0) * BYTES_PER_TOKEN) as usize).saturating_sub(FIXED_BYTES);
        Room {
            batch: (free / 2).clamp(1_500, LARGEST_BATCH),
            context: (free / 8).min(LARGEST_CONTEXT),
            attachments: (free / 6).min(LARGEST_ATTACHMENTS),
        }
    }
}
