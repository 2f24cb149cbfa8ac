//! The provider's cache of the shared prefix, and prism's own cache of answers.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use super::*;

on_every_wire!(requests_differ_only_after_the_shared_prefix);

fn requests_differ_only_after_the_shared_prefix(wire: Wire) {
    let project = cart();
    let server = wire.serve(&project, "cache = true", move |_| wire.reply(pass()));
    project.review(&THREE_LENSES).decides("approve");
    let without_lens = |request: &Received| {
        let body = request.json.to_string();
        let (start, end) = (body.find("# Your lens").unwrap(), body.find("<<<END lens").unwrap());
        format!("{}{}", &body[..start], &body[end + body[end..].find('"').unwrap()..])
    };
    let sent = server.received();
    assert!(
        sent.len() == 3
            && sent.iter().all(|request| without_lens(request) == without_lens(&sent[0]))
    );

    let (field, mark) = match wire {
        Wire::Messages => ("cache_control", json!({"type": "ephemeral"})),
        Wire::Responses => ("prompt_cache_breakpoint", json!({"mode": "explicit"})),
        _ => return assert!(!sent[0].json.to_string().contains("cache_control")),
    };
    let blocks = wire.turns(&sent[0])[0]["content"].clone();
    assert!(blocks[0]["text"].as_str().unwrap().contains("subtotal = sum(prices)"));
    assert_eq!([&blocks[0][field], &blocks[1][field]], [&mark, &Value::Null]);
}

#[test]
fn one_request_goes_ahead_and_the_rest_follow_at_its_first_event() {
    let (project, wire) = (cart(), Wire::Messages);
    let server = Arc::new(Server::start(move |_| wire.reply(pass())));
    let front = TcpListener::bind("127.0.0.1:0").unwrap();
    wire.configure(&project, &format!("http://{}", front.local_addr().unwrap()), "");
    let review = start(&project, &THREE_LENSES);

    // Passes one request on, and returns its connection and the whole response.
    let relay = || {
        let (client, _) = front.accept().unwrap();
        let mut upstream = TcpStream::connect(&server.url["http://".len()..]).unwrap();
        let (mut from, mut to) = (client.try_clone().unwrap(), upstream.try_clone().unwrap());
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        let mut response = Vec::new();
        upstream.read_to_end(&mut response).unwrap();
        (client, response)
    };
    let (mut first, response) = relay();
    std::thread::sleep(Duration::from_millis(300));
    front.set_nonblocking(true).unwrap();
    assert!(front.accept().is_err(), "a request did not wait for the cache");
    front.set_nonblocking(false).unwrap();

    let (begun, rest) = response.split_at(response.len() - 40);
    first.write_all(begun).unwrap();
    for (mut client, response) in [relay(), relay()] {
        client.write_all(&response).unwrap();
    }
    first.write_all(rest).unwrap();
    Run::from(review.wait_with_output().unwrap()).exits(0);
}

#[test]
fn when_the_first_request_fails_the_rest_go_together() {
    let (project, wire) = (cart(), Wire::Messages);
    project.write("prism.toml", "lenses.security.timeout = 1\n");
    let server = wire.serve(&project, "", |_| silence());
    let review = start(&project, &THREE_LENSES);
    assert!(eventually(|| server.received().len() == 3));
    interrupt(review).exits(3);
}

#[test]
fn a_rerun_pays_only_for_what_changed() {
    let project = Project::new();
    project.write("shop/rates.py", "VAT = 19\n").commit();
    project.write("shop/cart.py", HARMLESS);
    let server = Wire::Chat.serve(&project, "", |request| match request.text().contains("| VAT") {
        true => chat(&pass()),
        false => chat(&json!({"tool": "read", "arguments": {"path": "shop/rates.py"}})),
    });
    let review = |more: &[&str]| {
        let before = server.received().len();
        let run = project.review(&[&ONE_LENS, more].concat());
        (
            server.received().len() - before,
            run.decides("approve").json["usage"]["reused_answers"].clone(),
        )
    };
    assert_eq!(review(&[]), (2, 0.into()));
    assert_eq!(review(&[]), (0, 2.into()));
    assert_eq!(project.git(&["status", "--porcelain"]), "?? shop/cart.py\n");
    assert_eq!(review(&["--no-cache"]), (2, 0.into()));

    project.write("shop/rates.py", "VAT = 7\n").git(&[
        "commit",
        "--quiet",
        "--all",
        "--message=rate",
    ]);
    assert_eq!(review(&[]), (1, 1.into()), "a tool's result is part of the request");
    for entry in std::fs::read_dir(project.home.join("cache/answers")).unwrap() {
        std::fs::write(entry.unwrap().path(), "{\"text\": ").unwrap();
    }
    assert_eq!(review(&[]), (2, 0.into()), "a damaged entry is asked for again");
}

#[test]
fn nonsense_is_not_kept() {
    let project = cart();
    let server = Wire::Chat.serve(&project, "", |_| chat(&"Nonsense".into()));
    for requests in [2, 4] {
        project.review(&ONE_LENS).exits(3);
        assert_eq!(server.received().len(), requests);
    }
}

#[test]
fn a_run_goes_on_after_ctrl_c() {
    let (project, stalls) = (cart(), AtomicBool::new(true));
    let server = Wire::Chat.serve(&project, "concurrency = 1", move |request| {
        if request.lens() != "security" && stalls.swap(false, SeqCst) {
            silence();
        }
        chat(&pass())
    });
    let review = start(&project, &THREE_LENSES);
    assert!(eventually(|| server.received().len() == 2));
    let stopped = interrupt(review);
    assert_eq!(stopped.exits(3).says("interrupted").says("the same command goes on").stdout, "");
    project.prism(&["status"]).says(": interrupted").says("stopped");

    let resumed = project.review(&THREE_LENSES);
    let usage = &resumed.decides("approve").json["usage"];
    assert_eq!([&usage["calls"], &usage["reused_answers"]], [2, 1]);
}
