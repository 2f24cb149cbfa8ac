//! Gives up on a model that keeps refusing or stalling, rather than trying it for every request.

use std::sync::Mutex;

use prism_core::locked;

use crate::request::{Failure, Reply};

const MAX_FAILURES_IN_A_ROW: usize = 4;

/// The failures of one model since its last reply.
#[derive(Default)]
pub(crate) struct Breaker(Mutex<Vec<Failure>>);

impl Breaker {
    pub fn admit(&self) -> Result<(), Failure> {
        match locked(&self.0).get(MAX_FAILURES_IN_A_ROW - 1) {
            Some(last) => Err(Failure::Failed(format!(
                "not asked, since {MAX_FAILURES_IN_A_ROW} requests in a row failed: {last}"
            ))),
            None => Ok(()),
        }
    }

    pub fn note(&self, outcome: &Result<Reply, Failure>) {
        match outcome {
            Ok(_) => locked(&self.0).clear(),
            Err(it @ (Failure::Unavailable { .. } | Failure::TimedOut(_))) => {
                locked(&self.0).push(it.clone())
            }
            Err(_) => {}
        }
    }
}
