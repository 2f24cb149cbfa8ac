//! One call of a lens: what goes in, what comes out, and how it can fail.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use wasmtime::component::Resource;
use wasmtime::{Store, Trap, UpdateDeadline};

use super::bindings::exports::prism::lens::reviewer;
use super::host::Guest;
use super::limits::{LARGEST_ARGUMENT, LARGEST_PROMPT, MOST_HANDLES};
use super::log::Log;
use super::{Limits, Loaded};
use crate::domain::{Severity, Span, clip, one_line};
use crate::subject::View;

/// Why a lens did not finish.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Stopped(String),
    #[error("it ran past its deadline")]
    TimedOut,
}

impl Fault {
    pub(super) fn unloadable(cause: wasmtime::Error) -> Fault {
        Fault::Stopped(format!("it cannot be loaded: {}", one_line(&format!("{cause:#}"), 300)))
    }
}

/// What every call of one lens in one review is given.
#[derive(Clone)]
pub struct Call {
    pub view: View,
    /// The ids of the manifest's rules.
    pub rules: BTreeSet<String>,
    /// Each setting as JSON.
    pub settings: BTreeMap<String, String>,
    pub limits: Limits,
    /// Compile even patterns that cannot match, to find invalid ones.
    pub eager: bool,
}

/// A defect that a pre-check is sure of. Its lines exist and may be read by the lens.
#[derive(Debug, Clone, PartialEq)]
pub struct CheckFinding {
    pub rule: String,
    pub severity: Severity,
    pub at: Span,
    pub cause: Option<Span>,
    pub title: String,
    pub detail: String,
    pub fix: String,
    pub replacement: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lead {
    pub at: Span,
    pub note: String,
}

/// What a lens's code may know of an open finding: no free text.
#[derive(Debug, Clone)]
pub struct PriorFinding {
    pub id: String,
    pub severity: Severity,
    pub at: Option<Span>,
    pub times_flagged: u32,
}

/// What one prompt is built from.
#[derive(Debug, Clone, Default)]
pub struct Assignment {
    pub questions: Vec<String>,
    pub red_lines: Vec<String>,
    pub intent: Option<String>,
    pub paths: Vec<String>,
    pub checked: Checked,
    pub prior: Vec<PriorFinding>,
}

/// The results of a lens's pre-checks, sorted by place.
#[derive(Debug, Clone, Default)]
pub struct Checked {
    pub findings: Vec<CheckFinding>,
    pub leads: Vec<Lead>,
}

#[derive(Debug, Clone, Default)]
pub struct Prompted {
    /// `None` where the lens has nothing to ask.
    pub text: Option<String>,
    pub attachments: Vec<Span>,
}

/// What a call produced before it ended, well or not.
#[derive(Debug, Clone, Default)]
pub struct Outcome<T> {
    pub value: T,
    pub fault: Option<Fault>,
    pub log: Vec<String>,
    pub fuel: u64,
}

impl Loaded {
    pub fn check(&self, call: &Call) -> Outcome<Checked> {
        let (guest, outcome) = self.run(call, Assignment::default(), |lens, store| {
            lens.call_check(store, Resource::new_borrow(0), Resource::new_borrow(0))
        });
        let checked = Checked {
            findings: guest.findings.into_values().collect(),
            leads: guest.leads.into_iter().collect(),
        };
        Outcome { value: checked, fault: outcome.fault, log: outcome.log, fuel: outcome.fuel }
    }

    pub fn prompt(&self, call: &Call, assignment: Assignment) -> Outcome<Prompted> {
        let (guest, outcome) = self.run(call, assignment, |lens, store| {
            lens.call_prompt(store, Resource::new_borrow(0), Resource::new_borrow(0))
        });
        let too_long = outcome.value.as_ref().is_some_and(|text| text.len() > LARGEST_PROMPT);
        let too_long = too_long.then(|| {
            Fault::Stopped(format!("its prompt is longer than {} KiB", LARGEST_PROMPT >> 10))
        });
        let prompted =
            Prompted { text: outcome.value, attachments: guest.attachments.into_iter().collect() };
        Outcome {
            value: prompted,
            fault: outcome.fault.or(too_long),
            log: outcome.log,
            fuel: outcome.fuel,
        }
    }

    fn run<T: Default>(
        &self,
        call: &Call,
        assignment: Assignment,
        export: impl FnOnce(&reviewer::Guest, &mut Store<Guest>) -> wasmtime::Result<Result<T, String>>,
    ) -> (Guest, Outcome<T>) {
        let deadline = Instant::now() + call.limits.deadline;
        let mut store = Store::new(self.0.engine(), Guest::new(call.clone(), assignment, deadline));
        store.limiter(|guest| &mut guest.footprint);
        store.set_hostcall_fuel(LARGEST_ARGUMENT);
        store.set_max_component_handles(MOST_HANDLES);
        store.set_fuel(call.limits.fuel).expect("the engine counts fuel");
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |_| match Instant::now() < deadline {
            true => Ok(UpdateDeadline::Continue(1)),
            false => Err(Fault::TimedOut.into()),
        });
        let result = self
            .0
            .instantiate(&mut store)
            .and_then(|lens| export(lens.prism_lens_reviewer(), &mut store));
        let fuel = call.limits.fuel - store.get_fuel().unwrap_or(0);
        let mut guest = store.into_data();
        let mut log = std::mem::take(&mut guest.log);
        let (value, fault) = match result {
            Ok(Ok(value)) => (value, None),
            Ok(Err(message)) => (T::default(), Some(Fault::Stopped(clip(message.trim(), 2_000)))),
            Err(cause) => (T::default(), Some(explain(&cause, &mut log))),
        };
        (guest, Outcome { value, fault, log: log.into_entries(), fuel })
    }
}

fn explain(cause: &wasmtime::Error, log: &mut Log) -> Fault {
    if let Some(fault) = cause.downcast_ref::<Fault>() {
        return fault.clone();
    }
    Fault::Stopped(match cause.downcast_ref::<Trap>() {
        Some(Trap::OutOfFuel) => "it ran out of fuel, as an endless loop does".into(),
        Some(Trap::StackOverflow) => "it overflowed its stack".into(),
        Some(_) if !log.is_empty() => log.ending("it crashed"),
        _ => format!("it crashed: {}", one_line(&cause.root_cause().to_string(), 300)),
    })
}
