//! From answers to a verdict: evidence, merging, votes, the challenge and untrusted text.

mod challenge;
mod evidence;
mod merging;
mod rules;
mod untrusted;
mod warnings;

use serde_json::{Value, json};

use crate::support::*;

pub const CART: &str = "shop/cart.py";
/// Line 2 of [`HARMLESS`].
pub const SUM: &str = "subtotal = sum(prices)";
pub const ADVOCATE: &str = "devils-advocate";

/// A project whose uncommitted work is one harmless file.
pub fn cart() -> Project {
    let project = Project::new();
    project.write(CART, HARMLESS);
    project
}

/// A finding of the class `logic` on the line [`SUM`].
pub fn on_sum(severity: &str) -> Value {
    finding(severity, "logic", CART, SUM)
}

pub fn voting(vote: &str, findings: impl IntoIterator<Item = Value>) -> Value {
    json!({"vote": vote, "findings": Vec::from_iter(findings)})
}

impl Project {
    /// Names a model by which these lenses give these answers and the others pass. The defender
    /// goes by the name `defender`, and refutes nothing by default.
    pub fn script_panel<const N: usize>(&mut self, answers: [(&'static str, Value); N]) -> Server {
        self.script(move |request| {
            let (role, default) = match request.is_challenge() {
                true => ("defender".to_owned(), upheld()),
                false => (request.lens(), pass()),
            };
            let answer = answers.iter().find(|(name, _)| *name == role);
            answer.map_or(default, |(_, answer)| answer.clone())
        })
    }

    /// A review that remembers and reuses nothing, by three lenses that are always asked: security
    /// (a veto lens of weight 2), performance and the devil's advocate (of weight 1 each).
    pub fn judge(&self, args: &[&str]) -> Run {
        self.judge_as("json", args)
    }

    pub fn judge_as(&self, format: &str, args: &[&str]) -> Run {
        let flags = ["review", "--mode=budget", "--no-archive", "--no-cache", "--format", format];
        self.prism(&[&flags, args].concat())
    }
}

/// Asserts that `value` has these fields.
#[track_caller]
pub fn assert_has(value: &Value, fields: Value) {
    for (name, expected) in fields.as_object().unwrap() {
        assert_eq!(&value[name], expected, "`{name}` of {value:#}");
    }
}

/// The finding of this title.
#[track_caller]
pub fn titled<'a>(run: &'a Run, title: &str) -> &'a Value {
    let found = run.findings().iter().find(|finding| finding["title"] == title);
    found.unwrap_or_else(|| panic!("no `{title}` in {:#}", run.json["findings"]))
}

pub fn requests_of(server: &Server, lens: &str) -> Vec<String> {
    let requests = server.received().into_iter().filter(|request| request.lens() == lens);
    requests.map(|request| request.text()).collect()
}

/// A line in which a pre-check of security finds a major defect of the class `exposure`.
pub const UNVERIFIED_TLS: &str = "return requests.get(url, verify=False)";

pub fn fetcher() -> String {
    format!("import requests\n\n\ndef fetch(url):\n    {UNVERIFIED_TLS}\n")
}

/// A line in which a pre-check of security finds a critical defect of the class `injection`.
pub const JOINED_SQL: &str =
    r#"return db.execute("SELECT * FROM t WHERE a = '" + request.args["a"] + "'")"#;

pub fn finder() -> String {
    format!("def find(db, request):\n    {JOINED_SQL}\n")
}
