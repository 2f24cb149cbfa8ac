//! Escalation, fixes and convergence.

mod adaptive;
pub mod cast;
mod citadel;
mod converge;
mod fixes;
mod interrupts;
mod patches;
mod sources;
