//! `--max-cost` and `--max-tokens`, checked before each call.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use prism_core::{Price, Result, Usage, locked};
use tokio::sync::Notify;

use crate::rate::TokenRate;
use crate::request::{Failure, Reply, Request};
use crate::settings::ModelSettings;

/// What a run may use where no budget is set.
pub const DEFAULT_MAX_TOKENS: u64 = 1_000_000;
/// An answer needs at least this much room to be worth asking for.
const MIN_ANSWER_TOKENS: u64 = 1_024;

/// The tokens of one call.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tokens {
    /// All input, with what was read from or written to the provider's cache.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Tokens) {
        self.input += other.input;
        self.cache_read += other.cache_read;
        self.cache_write += other.cache_write;
        self.output += other.output;
    }
}

impl Tokens {
    /// Stands in where nobody counted, so that the budget still binds.
    pub(crate) fn estimated(rate: &TokenRate, request: &Request, reply: Option<&Reply>) -> Tokens {
        let output = reply.map_or(0, |reply| rate.tokens(reply.text.len()));
        Tokens { input: rate.tokens(request.bytes()), output, ..Tokens::default() }
    }

    pub fn cost(&self, price: &Price) -> f64 {
        let parts = [
            (self.input.saturating_sub(self.cache_read + self.cache_write), price.input),
            (self.cache_read, price.cache_read.unwrap_or(price.input)),
            (self.cache_write, price.cache_write.unwrap_or(price.input)),
            (self.output, price.output),
        ];
        parts.iter().map(|(tokens, price)| *tokens as f64 * price).sum::<f64>() / 1e6
    }

    pub fn usage(&self, price: Option<&Price>) -> Usage {
        Usage {
            calls: 1,
            input_tokens: self.input,
            cached_tokens: self.cache_read,
            output_tokens: self.output,
            cost: price.map(|price| self.cost(price)),
            reused_answers: 0,
        }
    }
}

/// A budget that outlives a run, such as that of a token of `prism serve`.
pub trait Allowance: Send + Sync {
    /// Books the most that one call can use. `None` while other calls hold the room, and the name
    /// of the limit once it is spent.
    fn book(&self, worst: Usage) -> Result<Option<Settle>, String>;
}

/// Takes what a booked call really used.
pub type Settle = Box<dyn FnOnce(Usage) + Send + Sync>;

pub(crate) struct Budget {
    max_cost: Option<f64>,
    max_tokens: Option<u64>,
    /// Stands in where neither is set. The user may raise it when asked.
    pub default_limit: Option<AtomicU64>,
    ledger: Mutex<Ledger>,
    settled: Notify,
}

/// What is spent, together with the most that the calls under way could add.
#[derive(Default)]
struct Ledger {
    tokens: u64,
    cost: f64,
    in_flight: usize,
}

impl Ledger {
    fn rebook(&mut self, old: Tokens, new: Tokens, price: Option<Price>) {
        self.tokens = self.tokens + new.input + new.output - old.input - old.output;
        self.cost += price.map_or(0.0, |price| new.cost(&price) - old.cost(&price));
    }
}

/// Room for one call. Dropping it gives back what the call did not use.
pub(crate) struct Reservation<'a> {
    budget: &'a Budget,
    price: Option<Price>,
    /// The most that one attempt can use.
    worst: Tokens,
    /// What earlier attempts used and the ledger holds besides.
    booked: Tokens,
    pub used: Tokens,
    settle: Option<Settle>,
}

impl Budget {
    pub fn new(config: &ModelSettings) -> Budget {
        Budget {
            max_cost: config.max_cost,
            max_tokens: config.max_tokens,
            default_limit: (config.max_cost.is_none() && config.max_tokens.is_none())
                .then(|| DEFAULT_MAX_TOKENS.into()),
            ledger: Mutex::default(),
            settled: Notify::new(),
        }
    }

    /// Waits until the worst case fits. Once no other call can give anything back, the answer's
    /// cap is lowered to what is left.
    pub async fn reserve(
        &self,
        input: u64,
        output: u64,
        price: Option<Price>,
    ) -> Result<Reservation<'_>, Failure> {
        let writing_costs_more = price.is_some_and(|price| price.cache_write > Some(price.input));
        let cache_write = if writing_costs_more { input } else { 0 };
        let request = Tokens { input, cache_write, ..Tokens::default() };
        loop {
            let settled = self.settled.notified();
            {
                let mut ledger = locked(&self.ledger);
                let (room, limit) = self.room_for_answer(&ledger, request, price);
                if room >= output || (ledger.in_flight == 0 && room >= MIN_ANSWER_TOKENS) {
                    let worst = Tokens { output: output.min(room), ..request };
                    ledger.rebook(Tokens::default(), worst, price);
                    ledger.in_flight += 1;
                    let (booked, used, settle) = Default::default();
                    return Ok(Reservation { budget: self, price, worst, booked, used, settle });
                }
                if ledger.in_flight == 0 {
                    return Err(Failure::Budget(limit));
                }
            }
            settled.await;
        }
    }

    /// How many output tokens could follow `request`, and the limit that says so.
    fn room_for_answer(
        &self,
        ledger: &Ledger,
        request: Tokens,
        price: Option<Price>,
    ) -> (u64, String) {
        let default = self.default_limit.as_ref().map(|most| most.load(Ordering::Relaxed));
        let by_tokens = self.max_tokens.or(default).map(|most| {
            (most.saturating_sub(ledger.tokens + request.input), format!("--max-tokens {most}"))
        });
        let by_cost = self.max_cost.zip(price).map(|(most, price)| {
            let left = most - ledger.cost - request.cost(&price);
            let is_free = left >= 0.0 && price.output == 0.0;
            let room = if is_free { f64::MAX } else { left * 1e6 / price.output };
            (room as u64, format!("--max-cost {most}"))
        });
        by_tokens.into_iter().chain(by_cost).min().unwrap_or((u64::MAX, String::new()))
    }
}

impl Reservation<'_> {
    pub fn output_cap(&self) -> u64 {
        self.worst.output
    }

    /// Waits until `allowance` has room too. Other processes may hold it, so it is polled.
    pub async fn draw_on(&mut self, allowance: &dyn Allowance) -> Result<(), Failure> {
        loop {
            let worst = self.worst.usage(self.price.as_ref());
            self.settle = allowance.book(worst).map_err(Failure::Budget)?;
            if self.settle.is_some() {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// Makes room for another attempt, if the last one used some.
    pub fn renew(&mut self) -> Result<(), Failure> {
        if self.used == self.booked {
            return Ok(());
        }
        let mut ledger = locked(&self.budget.ledger);
        ledger.rebook(self.booked, self.used, self.price);
        self.booked = self.used;
        match self.budget.room_for_answer(&ledger, Tokens::default(), self.price) {
            (0, limit) => Err(Failure::Budget(limit)),
            _ => Ok(()),
        }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        if let Some(settle) = self.settle.take() {
            settle(self.used.usage(self.price.as_ref()));
        }
        let mut ledger = locked(&self.budget.ledger);
        ledger.rebook(self.booked, self.used, self.price);
        ledger.rebook(self.worst, Tokens::default(), self.price);
        ledger.in_flight -= 1;
        self.budget.settled.notify_waiters();
    }
}
