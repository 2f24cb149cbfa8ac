//! How many tokens a model makes of a text.

use std::sync::Mutex;

use prism_core::locked;

use crate::family;

/// In a shorter request, the server's own framing would count for too much.
const MIN_SAMPLE_BYTES: usize = 4_000;

pub struct TokenRate {
    /// Bytes a token, for code, until the server says otherwise.
    assumed: f64,
    /// The bytes of this run's requests, and the tokens that the server counted in them.
    reported: Mutex<(u64, u64)>,
}

impl TokenRate {
    pub(crate) fn of(model: &str) -> TokenRate {
        let assumed = if family::is_claude(model) { 2.5 } else { 3.0 };
        TokenRate { assumed, reported: Mutex::default() }
    }

    /// Reported usage can only raise this: some servers leave out what they had cached.
    pub fn tokens(&self, bytes: usize) -> u64 {
        let rate = match *locked(&self.reported) {
            (_, 0) => self.assumed,
            (bytes, tokens) => (bytes as f64 / tokens as f64).clamp(1.0, self.assumed),
        };
        (bytes as f64 / rate).ceil() as u64
    }

    /// The text that fits into `tokens`. It shapes requests, which must be the same in a resumed
    /// run, so it takes no account of what was reported.
    pub fn bytes(&self, tokens: u64) -> usize {
        (tokens as f64 * self.assumed) as usize
    }

    pub(crate) fn learn(&self, bytes: usize, tokens: u64) {
        if bytes >= MIN_SAMPLE_BYTES && tokens > 0 {
            let mut reported = locked(&self.reported);
            *reported = (reported.0 + bytes as u64, reported.1 + tokens);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usage_raises_the_estimate_and_never_lowers_it() {
        assert_eq!(TokenRate::of("anthropic/claude-sonnet-5-6").tokens(3_000), 1_200);
        let rate = TokenRate::of("lab/qwen3");
        rate.learn(100, 100);
        assert_eq!(rate.tokens(3_000), 1_000);
        rate.learn(6_000, 4_000);
        assert_eq!((rate.tokens(3_000), rate.bytes(1_000)), (2_000, 3_000));
        rate.learn(60_000, 10);
        assert_eq!(rate.tokens(3_000), 1_000);
    }
}
