//! Every test here runs the real binary, with a cleared environment and a home of its own.

#![cfg(unix)]

mod support;

mod authoring;
mod delivery;
mod first_review;
mod install;
mod lenses;
mod memory;
mod models;
mod protocols;
mod sandbox;
mod subjects;
mod verdicts;
