//! What an organisation's policy forbids.
