//! Size, rate, the queue, slow clients, TLS and stopping.

use std::sync::RwLock;

use super::*;

/// A site whose model keeps back its answers about `held.py` while the lock is written.
fn with_slow_model() -> (Site, Arc<RwLock<()>>) {
    let (mut site, hold) = (Site::new(), Arc::new(RwLock::new(())));
    let seen = hold.clone();
    site.project.script(move |request| {
        let _turn = request.text().contains("held.py").then(|| seen.read());
        pass()
    });
    (site, hold)
}

fn send_held(server: &Replica, token: &str) -> TcpStream {
    server.send(token, "/v1/gate", "text/x-diff", adding("held.py", HARMLESS).as_bytes())
}

#[test]
fn past_the_queue_a_request_is_refused_by_its_headers_and_one_token_cannot_fill_it() {
    let (site, hold) = with_slow_model();
    let [busy, other, third] = ["busy", "other", "third"].map(|name| site.token(&[name]));
    let server = site.start(&["--workers", "2", "--queue", "2"]);
    let no_body = |token| Answer::of(server.announce(token, "/v1/gate", "text/x-diff", 1 << 20));
    let holding = hold.write().unwrap();
    let mut held = vec![send_held(&server, &busy), send_held(&server, &busy)];
    server.await_metric("prism_reviews_running 1");
    server.await_metric("prism_reviews_waiting 1");
    assert!(
        no_body(&busy).refuses(429, "queue-full", "this token").head.contains("retry-after: 1")
    );
    server.diff(&other, "/v1/gate", &harmless()).decides("approve");

    held.push(send_held(&server, &other));
    server.await_metric("prism_reviews_running 2");
    let waiting = send_held(&server, &other);
    server.await_metric("prism_reviews_waiting 2");
    no_body(&third).refuses(429, "queue-full", "the queue is full");
    // A client that sends its whole body before it reads still gets the answer.
    server.diff(&third, "/v1/gate", &"+".repeat(7 << 20)).refuses(429, "queue-full", "queue");

    site.project.prism(&["serve", "token", "revoke", "other"]).exits(0);
    drop(holding);
    held.into_iter().for_each(|stream| _ = Answer::of(stream).decides("approve"));
    Answer::of(waiting).refuses(401, "unauthorized", "revoked");
    server.await_metric("prism_reviews_running 0");
}

#[test]
fn size_and_rate_are_limited() {
    let site = Site::new();
    let (token, other) = (site.token(&["ci"]), site.token(&["other"]));
    let server = site.start(&["--max-body", "1", "--rate", "1"]);
    let announced = server.announce(&token, "/v1/judge", "text/x-diff", (1 << 20) + 1);
    Answer::of(announced).refuses(413, "too-large", "1 MiB");
    let chunked = server.open(&format!(
        "POST /v1/judge HTTP/1.1\r\nhost: prism\r\nauthorization: Bearer {token}\r\n\
         content-type: text/x-diff\r\ntransfer-encoding: chunked\r\n\r\n{}",
        format!("10000\r\n{}\r\n", "+".repeat(1 << 16)).repeat(17)
    ));
    Answer::of(chunked).refuses(413, "too-large", "--max-body");

    let limited = server.diff(&token, "/v1/judge", "");
    assert!(limited.refuses(429, "rate-limited", "a minute").head.contains("retry-after: "));
    server.diff(&other, "/v1/judge", "").decides("nothing-to-review");
}

#[test]
fn a_slow_client_loses_its_place_and_its_connection() {
    let site = Site::new();
    let (token, server) = (site.token(&["ci"]), site.start(&["--client-timeout", "1"]));
    let mut silent = server.open("POST /v1/judge HTTP/1.1\r\n");
    Answer::of(server.announce(&token, "/v1/judge", "text/x-diff", 9))
        .refuses(408, "too-slow", "body");
    silent.read_to_end(&mut Vec::new()).expect("the server hangs up");
    server.await_metric("prism_reviews_waiting 0");
}

#[test]
fn after_sigterm_accepted_requests_are_answered_unless_the_grace_runs_out() {
    for (grace, code) in [("600", 0), ("0", 3)] {
        let (site, hold) = with_slow_model();
        let token = site.token(&["ci"]);
        let mut server = site.start(&["--workers", "1", "--grace", grace]);
        let holding = hold.write().unwrap();
        let accepted = [send_held(&server, &token), send_held(&server, &token)];
        server.await_metric("prism_reviews_running 1");
        server.await_metric("prism_reviews_waiting 1");
        let terminate = format!("kill -TERM {}", server.child.id());
        assert!(site.project.program("sh").args(["-c", &terminate]).status().unwrap().success());
        server.await_log("stopping");
        if code == 0 {
            assert!(TcpStream::connect(server.address()).is_err());
            drop(holding);
            accepted.into_iter().for_each(|stream| _ = Answer::of(stream).decides("approve"));
        }
        assert_eq!(server.child.wait().unwrap().code(), Some(code));
    }
}

#[test]
fn tls_is_spoken_and_is_needed_beyond_loopback() {
    let site = Site::new();
    let token = site.token(&["ci"]);
    let serve = |flags: &[&str]| site.project.prism(&[&["serve"], flags].concat());
    serve(&["--listen", "0.0.0.0:0"]).exits(2).says("--tls-cert");
    let [own, other] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap());
    let with_key = |key| ["--tls-cert", "cert.pem", "--tls-key", key];
    site.project.write("cert.pem", own.cert.pem().replace('\n', "\r\n"));
    site.project.write("key.pem", own.signing_key.serialize_pem());
    site.project.write("other.pem", other.signing_key.serialize_pem());
    let unusable = |key| serve(&[&["--listen", "127.0.0.1:0"][..], &with_key(key)].concat());
    unusable("other.pem").exits(2).says("belongs to the certificate");
    unusable("cert.pem").exits(2).says("no unencrypted PEM private key");

    let server = site.start(&with_key("key.pem"));
    assert!(server.url.starts_with("https://127.0.0.1:"));
    let mut client = Project::new();
    client.set_env("PRISM_SERVER_TOKEN", &token);
    let unknown = rcgen::generate_simple_self_signed(["elsewhere.test".to_owned()]).unwrap();
    let trusted = client.outer.path().join("trusted.pem");
    client.set_env("PRISM_CA_FILE", trusted.to_str().unwrap());
    client.write("shop/cart.py", HARMLESS);
    std::fs::write(&trusted, unknown.cert.pem()).unwrap();
    client.review(&["--server", &server.url]).exits(2).says("certificate");
    std::fs::write(&trusted, own.cert.pem()).unwrap();
    client.review(&["--server", &server.url]).exits(0).decides("approve");
}
