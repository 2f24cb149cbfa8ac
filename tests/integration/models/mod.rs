//! Providers, answers, budgets and the exchange.
