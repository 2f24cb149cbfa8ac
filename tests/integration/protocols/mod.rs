//! Escalation, fixes and convergence.
