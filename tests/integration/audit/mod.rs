//! The egress gate, the audit log and signed reports. `tests/interop/` has `ssh-keygen`, the air
//! gap and the system calls of a review without a model.

mod chain;
mod egress;
mod records;
mod signed;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::guest::sha256;
use crate::support::*;

pub fn log(project: &Project) -> PathBuf {
    project.home.join("state/audit.jsonl")
}

/// The records of one kind of event.
pub fn logged(project: &Project, event: &str) -> Vec<Value> {
    let text = fs::read_to_string(log(project)).unwrap_or_default();
    let records = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    records.filter(|record| record["event"] == event).collect()
}

/// The flag for a policy with these rules.
pub fn policy(project: &Project, rules: &str) -> String {
    let name = format!("policy-{}.toml", &digest(rules)[7..15]);
    format!("--policy={}", project.beside(&name, format!("format = 1\n{rules}\n")))
}

fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("sha256:{}", sha256(bytes.as_ref()))
}

fn changed() -> Project {
    let project = Project::new();
    project.write("shop/cart.py", HARMLESS);
    project
}

/// A review in which only security asks its model.
fn glance(project: &Project, flags: &[&str]) -> Run {
    let lenses = ["--mode=budget", "--skip-lens=performance,devils-advocate"];
    project.review(&[&lenses, flags].concat())
}
