//! Budgets, limits on concurrency, and changes that do not fit one request.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use super::*;

on_every_wire!(
    a_huge_change_is_batched_and_every_line_is_sent,
    a_small_budget_stops_a_large_change
);

const SMALL_MODEL: &str = "context-tokens = 8192\noutput-tokens = 1100\n";

/// A change of this many files, in which no two lines are alike.
fn large(files: usize, lines: usize) -> Project {
    let project = Project::new();
    for file in 0..files {
        let text: String = (0..lines).map(|line| format!("v{}\n", file * lines + line)).collect();
        project.write(&format!("data/part{file}.lst"), text);
    }
    project
}

fn a_huge_change_is_batched_and_every_line_is_sent(wire: Wire) {
    let project = large(3, 7_000);
    let server = wire.serve(&project, "context-tokens = 64000", move |_| wire.reply(pass()));
    project.review(&ONE_LENS).exits(0).decides("approve");
    let sent: Vec<_> = server.received().iter().map(Received::text).collect();
    assert!(sent.len() > 1 && sent.iter().all(|text| text.len() < 48_000 * 3));
    let lines =
        sent.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once(" | v"));
    assert_eq!(BTreeSet::from_iter(lines.map(|(_, number)| number)).len(), 21_000);
}

fn a_small_budget_stops_a_large_change(wire: Wire) {
    let project = large(8, 400);
    let server = wire.serve(&project, SMALL_MODEL, move |_| wire.reply(pass()));
    let run = project.review(&[&ONE_LENS[..], &["--max-tokens", "8000"]].concat());
    run.exits(3).decides("incomplete");
    let usage = &run.json["usage"];
    assert!(
        usage["input_tokens"].as_u64().unwrap() + usage["output_tokens"].as_u64().unwrap() <= 8000
    );
    let sent: String = server.received().iter().map(Received::text).collect();
    let coverage = &run.json["coverage"];
    let [reviewed, left_out] =
        ["reviewed", "skipped"].map(|list| coverage[list].as_array().unwrap());
    assert!(!reviewed.is_empty() && !left_out.is_empty() && reviewed.len() + left_out.len() == 8);
    let was_sent = |path: &Value| sent.contains(&format!("=== {}", path.as_str().unwrap()));
    assert!(reviewed.iter().all(was_sent));
    for file in left_out {
        assert_eq!(
            (&file["reason"], was_sent(&file["path"])),
            (&"--max-tokens 8000 ran out before it was sent".into(), false)
        );
    }
}

#[test]
fn the_longest_answer_is_lowered_to_what_the_money_covers_and_veto_lenses_go_first() {
    let project = cart();
    let prices = "[prices.'mock/reviewer']\ninput = 0\noutput = 1000\n";
    let server = Wire::Chat.serve(&project, prices, |_| Wire::Chat.reply(pass()));
    let run = project.review(&[&THREE_LENSES[..], &["--max-cost", "1.0625"]].concat());
    let sent = server.received();
    assert_eq!(
        (sent.len(), &*sent[0].lens(), Wire::Chat.output_cap(&sent[0])),
        (1, "security", 1062)
    );
    assert_failed(run.exits(3), "performance", "the budget of --max-cost 1.0625");
}

#[test]
fn a_cost_limit_needs_a_price_and_an_unknown_cost_is_null() {
    let project = cart();
    let server = Wire::Chat.serve(&project, "", |_| Wire::Chat.reply(pass()));
    project.review(&["--max-cost", "1"]).exits(2).says("needs the price of mock/reviewer");
    assert!(server.received().is_empty());
    assert_eq!(project.review(&ONE_LENS).exits(0).json["usage"]["cost"], Value::Null);
}

#[test]
fn attempts_that_break_off_are_charged_to_the_budget() {
    let project = cart();
    let broken = Wire::Chat.stream(&[json!({"choices": []}), json!({"error": {"code": 502}})]);
    let server = Wire::Chat.serve(&project, "", move |_| broken.clone());
    let run = project.review(&[&ONE_LENS[..], &["--max-tokens", "6000"]].concat());
    assert_failed(run.exits(3), "security", "the budget of --max-tokens 6000");
    assert_eq!(server.received().len(), 1);
}

#[test]
fn no_more_requests_run_at_once_than_allowed() {
    let project = cart();
    let (open, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    Wire::Chat.serve(&project, "", move |_| {
        seen.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
        eventually(|| seen.load(SeqCst) >= 2);
        std::thread::sleep(Duration::from_millis(50));
        open.fetch_sub(1, SeqCst);
        Wire::Chat.reply(pass())
    });
    project.review(&[&SIX_LENSES[..], &["--concurrency", "2"]].concat()).decides("approve");
    assert_eq!(most.load(SeqCst), 2);
}
