//! Escalation, fixes and convergence.

mod adaptive;
mod cast;
mod citadel;
mod converge;
mod fixes;
mod interrupts;
mod patches;
mod sources;
