//! The audit log, signed reports and the air gap.
