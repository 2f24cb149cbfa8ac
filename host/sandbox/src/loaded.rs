//! Makes one call of a compiled lens, within its limits.

use std::sync::Arc;
use std::time::Instant;

use prism_core::{clip, one_line};
use prism_subject::Patterns;
use wasmtime::component::Resource;
use wasmtime::{Result, Store, Trap, UpdateDeadline};

use crate::bindings::LensPre;
use crate::bindings::exports::prism::lens::reviewer;
use crate::call::{Assignment, Call, Checked, Outcome, Prompted};
use crate::compiled::Code;
use crate::fault::Fault;
use crate::host::HostState;
use crate::limits::{MAX_ARGUMENT_BYTES, MAX_HANDLES, MAX_PROMPT_BYTES, Usage};
use crate::log::Log;

const MAX_PATTERNS_TRIED: usize = 1_024;

/// A compiled lens. Each call gets a fresh instance of it.
#[derive(Clone)]
pub struct Loaded {
    lens: Arc<LensPre<HostState>>,
    /// Fields are dropped in order, so this outlives the lens.
    _code: Arc<Code>,
    /// Its author's tests would otherwise compile every pattern for every case.
    tried: Patterns,
}

impl Loaded {
    pub(crate) fn new(lens: LensPre<HostState>, code: Code) -> Loaded {
        let tried = Patterns::keeping(MAX_PATTERNS_TRIED);
        Loaded { lens: Arc::new(lens), _code: Arc::new(code), tried }
    }

    pub fn check(&self, call: &Call) -> Outcome<Checked> {
        let (state, outcome) = self.run(call, Assignment::default(), |lens, store| {
            lens.call_check(store, Resource::new_borrow(0), Resource::new_borrow(0))
        });
        let findings = state.findings.into_values().collect();
        let value =
            Checked { findings, leads: state.leads.into_iter().collect(), skipped: state.skipped };
        Outcome { value, fault: outcome.fault, log: outcome.log, used: outcome.used }
    }

    pub fn prompt(&self, call: &Call, assignment: Assignment) -> Outcome<Prompted> {
        let (state, outcome) = self.run(call, assignment, |lens, store| {
            lens.call_prompt(store, Resource::new_borrow(0), Resource::new_borrow(0))
        });
        let prompt_bytes = outcome.value.as_ref().map_or(0, String::len);
        let too_long = (prompt_bytes > MAX_PROMPT_BYTES).then(|| {
            Fault::Stopped(format!("its prompt is longer than {} KiB", MAX_PROMPT_BYTES >> 10))
        });
        let attachments = state.attachments.into_iter().collect();
        let value = Prompted { text: outcome.value, attachments };
        let used = Usage { prompt_bytes, ..outcome.used };
        Outcome { value, fault: outcome.fault.or(too_long), log: outcome.log, used }
    }

    fn run<T: Default>(
        &self,
        call: &Call,
        assignment: Assignment,
        export: impl FnOnce(&reviewer::Guest, &mut Store<HostState>) -> Result<Result<T, String>>,
    ) -> (HostState, Outcome<T>) {
        let start = Instant::now();
        let deadline = call.view.deadline(call.limits.deadline);
        let state = HostState::new(call.clone(), assignment, deadline.clone(), &self.tried);
        let mut store = Store::new(self.lens.engine(), state);
        store.limiter(|state| &mut state.limiter);
        store.set_hostcall_fuel(MAX_ARGUMENT_BYTES);
        store.set_max_component_handles(MAX_HANDLES);
        store.set_fuel(call.limits.fuel).expect("the engine counts fuel");
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |_| match deadline.has_passed() {
            false => Ok(UpdateDeadline::Continue(1)),
            true => Err(Fault::TimedOut.into()),
        });
        let lens = self.lens.instantiate(&mut store);
        let result = lens.and_then(|lens| export(lens.prism_lens_reviewer(), &mut store));
        let fuel = call.limits.fuel - store.get_fuel().unwrap_or(0);
        let mut state = store.into_data();
        let mut log = std::mem::take(&mut state.log);
        let used = Usage {
            fuel,
            host_work: state.work,
            memory_bytes: state.limiter.used,
            results: state.results,
            time: start.elapsed(),
            log_bytes: log.bytes,
            prompt_bytes: 0,
        };
        let (value, fault) = match result {
            Ok(Ok(value)) => (value, None),
            Ok(Err(message)) => (T::default(), Some(Fault::Stopped(clip(message.trim(), 2_000)))),
            Err(cause) => (T::default(), Some(explain(&cause, call, &mut log))),
        };
        (state, Outcome { value, fault, log: log.into_entries(), used })
    }
}

fn explain(cause: &wasmtime::Error, call: &Call, log: &mut Log) -> Fault {
    if let Some(fault) = cause.downcast_ref::<Fault>() {
        return fault.clone();
    }
    Fault::Stopped(match cause.downcast_ref::<Trap>() {
        Some(Trap::OutOfFuel) => {
            format!("it ran out of fuel; unless it is in an endless loop, {}", call.remedies.fuel)
        }
        Some(Trap::StackOverflow) => "it overflowed its stack".into(),
        Some(_) if !log.is_empty() => log.ending("it crashed"),
        _ => format!("it crashed: {}", one_line(&cause.root_cause().to_string(), 300)),
    })
}
