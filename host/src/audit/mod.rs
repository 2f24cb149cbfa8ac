//! The hash-chained record of what ran, what left the machine and who decided.
