//! What a token has spent. Every model call books its worst case in a file that replicas
//! share before it is made, so the budget holds across requests and replicas, and through a crash.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use prism_core::{Error, Result, Usage};
use prism_model::{Allowance, Settle};
use prism_storage::{files, today};
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::rubrics::Rubric;
use super::tokens::{Budget, Period, Token};

const FORMAT: i64 = 1;
const DAYS_KEPT: usize = 100;
/// After this nobody waits for a call to give back what it holds.
const LEASE: SignedDuration = SignedDuration::from_mins(10);
/// A call that goes on says so this often. After three silences its replica counts as dead.
const HEARTBEAT: Duration = Duration::from_secs(10);
/// No call takes longer.
const HOLDS_KEPT: SignedDuration = SignedDuration::from_hours(24);

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Amount {
    /// Of the models, in and out.
    pub tokens: u64,
    pub cost: f64,
}

impl Amount {
    fn of(usage: Usage) -> Amount {
        let tokens = usage.input_tokens.saturating_add(usage.output_tokens);
        Amount { tokens, cost: usage.cost.unwrap_or(0.0) }
    }

    fn plus(self, other: Amount) -> Amount {
        Amount { tokens: self.tokens.saturating_add(other.tokens), cost: self.cost + other.cost }
    }

    fn less(self, other: Amount) -> Amount {
        let cost = (self.cost - other.cost).max(0.0);
        Amount { tokens: self.tokens.saturating_sub(other.tokens), cost }
    }
}

impl Budget {
    /// Fails with the limit that `amount` is past.
    fn admit(&self, amount: Amount) -> Result<(), String> {
        match (self.max_tokens, self.max_cost) {
            (Some(most), _) if amount.tokens > most => Err(format!("{most} tokens a {}", self.per)),
            (_, Some(most)) if amount.cost > most => Err(format!("{most} a {}", self.per)),
            _ => Ok(()),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Ledger {
    format: i64,
    /// With the worst case of the calls under way.
    days: BTreeMap<Date, Amount>,
    under_way: Vec<Hold>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Hold {
    /// Also tells it from the other holds.
    until: Timestamp,
    worst: Amount,
    #[serde(default)]
    alive_at: Option<Timestamp>,
}

impl Hold {
    fn is_awaited(&self, now: Timestamp) -> bool {
        self.until > now && self.alive_at.is_none_or(|alive| alive + 3 * HEARTBEAT > now)
    }
}

impl Ledger {
    fn spent(&self, per: Period) -> Amount {
        let first = if per == Period::Day { today() } else { today().first_of_month() };
        self.days.range(first..).map(|(_, amount)| *amount).fold(Amount::default(), Amount::plus)
    }

    fn position(&self, hold: Hold) -> Option<usize> {
        self.under_way.iter().position(|other| other.until == hold.until)
    }

    /// `None` while other calls hold the room, and the name of the limit once it is spent.
    fn book(&mut self, budget: &Budget, day: Date, hold: Hold) -> Result<Option<Hold>, String> {
        let (wanted, now) = (self.spent(budget.per).plus(hold.worst), Timestamp::now());
        if budget.admit(wanted).is_err() {
            let awaited = self.under_way.iter().filter(|other| other.is_awaited(now));
            let at_best = awaited.map(|other| other.worst).fold(wanted, Amount::less);
            return budget.admit(at_best).map(|()| None);
        }
        self.under_way.retain(|other| other.until > now - HOLDS_KEPT);
        self.under_way.push(hold);
        let booked = self.days.entry(day).or_default();
        *booked = booked.plus(hold.worst);
        while self.days.len() > DAYS_KEPT {
            self.days.pop_first();
        }
        Ok(Some(hold))
    }

    fn mark_alive(&mut self, hold: Hold) -> bool {
        let Some(own) = self.position(hold) else { return false };
        self.under_way[own].alive_at = Some(Timestamp::now());
        true
    }

    /// Books what was used in place of the worst case, unless that has been done.
    fn settle(&mut self, day: Date, hold: Hold, used: Amount) -> bool {
        let Some(own) = self.position(hold) else { return false };
        self.under_way.remove(own);
        let booked = self.days.entry(day).or_default();
        *booked = booked.less(hold.worst).plus(used);
        true
    }
}

#[derive(Clone)]
pub struct Spending {
    folder: Folder,
    token: String,
    budget: Budget,
}

impl Spending {
    pub fn of(folder: &Folder, token: &Token) -> Spending {
        Spending { folder: folder.clone(), token: token.name.clone(), budget: token.budget() }
    }

    /// In the budget's current period.
    pub fn so_far(&self) -> Result<Amount> {
        Ok(self.read()?.spent(self.budget.per))
    }

    /// Fails unless what reviews under `rubric` spend can be counted.
    pub fn check(&self, rubric: &Rubric) -> Result<()> {
        let (config, token) = (&rubric.session.config, &self.token);
        let unpriced = config.models().find(|model| !config.prices.contains_key(model));
        if let Some(model) = unpriced
            && self.budget.max_cost.is_some()
        {
            let message =
                format!("the `max-cost` of the token `{token}` needs the price of {model}");
            let help =
                format!("set `input` and `output` under [prices.\"{model}\"] in config.toml");
            return Err(Error::input(message).help(help));
        }
        self.read().map(drop)
    }

    fn file(&self) -> PathBuf {
        self.folder.data_of(&self.token).join("spending.json")
    }

    fn read(&self) -> Result<Ledger> {
        self.parse(self.folder.store.read(&self.file())?)
    }

    fn parse(&self, text: Option<String>) -> Result<Ledger> {
        let (file, Some(text)) = (self.file(), text) else {
            return Ok(Ledger { format: FORMAT, days: BTreeMap::new(), under_way: Vec::new() });
        };
        let ledger: Ledger = serde_json::from_str(&text).map_err(|cause| {
            Error::file("read", &file, cause).help("restore it, or delete it to count from zero")
        })?;
        files::check_format(&file.display().to_string(), ledger.format, FORMAT)?;
        Ok(ledger)
    }

    /// `change` says whether it changed anything. It may meet its own result.
    fn update(&self, mut change: impl FnMut(&mut Ledger) -> bool) -> Result<()> {
        self.folder.update(&self.token, &self.file(), |text| {
            let mut ledger = self.parse(text)?;
            let is_changed = change(&mut ledger);
            Ok(is_changed.then(|| serde_json::to_string(&ledger).expect("a ledger is plain data")))
        })
    }

    /// The inner error names the limit that is spent.
    fn hold(&self, day: Date, worst: Amount) -> Result<Result<Option<Hold>, String>> {
        let hold = Hold { until: lease_end(), worst, alive_at: Some(Timestamp::now()) };
        let mut answer = Ok(None);
        self.update(|ledger| {
            let is_new = ledger.position(hold).is_none();
            answer = if is_new { ledger.book(&self.budget, day, hold) } else { Ok(Some(hold)) };
            is_new && matches!(answer, Ok(Some(_)))
        })?;
        Ok(answer)
    }

    /// Until the result is dropped. Without a limit, nobody waits for a hold.
    fn keep_alive(&self, hold: Hold) -> Sender<()> {
        let (spending, (running, ended)) = (self.clone(), mpsc::channel());
        std::thread::spawn(move || {
            while ended.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                drop(spending.update(|ledger| ledger.mark_alive(hold)));
            }
        });
        running
    }
}

/// Some clocks count microseconds, so the nanoseconds are random: no two holds end together.
fn lease_end() -> Timestamp {
    let nanoseconds = RandomState::new().hash_one(()) % 1_000_000_000;
    Timestamp::now() + LEASE + SignedDuration::from_nanos(nanoseconds as i64)
}

impl Allowance for Spending {
    fn book(&self, worst: Usage) -> Result<Option<Settle>, String> {
        let (day, spending) = (today(), self.clone());
        let hold = self
            .hold(day, Amount::of(worst))
            .map_err(|_| "this token, whose spending the server cannot record,")??;
        Ok(hold.map(|hold| -> Settle {
            let is_limited = self.budget.max_tokens.is_some() || self.budget.max_cost.is_some();
            let heartbeat = is_limited.then(|| self.keep_alive(hold));
            Box::new(move |used| {
                drop(heartbeat);
                // Should this fail, the worst case stays booked.
                drop(spending.update(|ledger| ledger.settle(day, hold, Amount::of(used))));
            })
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_waits_for_the_room_that_a_live_replica_holds_and_not_for_a_dead_ones() {
        let budget = Budget { max_tokens: Some(100), max_cost: None, per: Period::Month };
        let hold = |silent_for| Hold {
            until: lease_end(),
            worst: Amount { tokens: 60, cost: 0.0 },
            alive_at: Some(Timestamp::now() - silent_for),
        };
        let mut ledger = Ledger { format: FORMAT, days: BTreeMap::new(), under_way: Vec::new() };
        let (silent, next) = (hold(4 * HEARTBEAT), hold(Duration::ZERO));
        assert!(ledger.book(&budget, today(), silent) == Ok(Some(silent)));
        assert!(ledger.book(&budget, today(), next) == Err("100 tokens a month".into()));
        assert!(ledger.mark_alive(silent));
        assert!(ledger.book(&budget, today(), next) == Ok(None));
    }
}
