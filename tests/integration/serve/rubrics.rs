//! Rubrics, as they are edited under a running server.

use super::*;

const SETTINGS: &str = "rubrics/default/prism.toml";
const LENS: &str = "rubrics/default/.prism/lenses/house.toml";
const NO_SUMS: &str = r#"format = 1
name = "house"
version = "1.0.0"
description = "The house's rules"
[asks]
gate = true
[[rules]]
id = "no-sums"
class = "logic"
severity = "critical"
description = "A banned call"
match.regex = 'sum\('
"#;

#[test]
fn an_edit_applies_to_the_next_request_and_only_to_that_rubric_s_tokens() {
    let site = Site::new();
    let token = site.token(&["ci"]);
    site.project
        .prism(&["serve", "token", "add", "lab", "--rubric", "lab"])
        .exits(2)
        .says("no rubric");
    site.write("rubrics/lab/prism.toml", "mode = \"budget\"\n");
    let (other, server) = (site.token(&["lab", "--rubric", "lab"]), site.start(&[]));
    server.diff(&token, "/v1/judge", &harmless()).decides("approve");

    site.write(LENS, NO_SUMS);
    let answer = server.diff(&token, "/v1/judge", &harmless());
    assert_eq!(answer.decides("needs-work")["findings"][0]["rule"], "no-sums");
    assert_eq!(server.diff(&other, "/v1/judge", &harmless()).decides("approve")["mode"], "budget");
}

#[test]
fn a_broken_edit_stops_reviews_and_never_weakens_them() {
    let site = Site::new();
    let token = site.token(&["ci"]);
    site.write(LENS, NO_SUMS);
    let server = site.start(&[]);
    let gate = || server.diff(&token, "/v1/gate", &harmless());
    let is_refused = |cause: &str| {
        let answer = gate();
        answer.refuses(503, "unavailable", "the rubric `default`");
        assert!(!answer.body.contains(site.folder.to_str().unwrap()));
        server.await_log(cause);
        site.project.prism(&["serve", "check"]).exits(1).says(cause);
    };
    for (file, broken, cause) in [
        (SETTINGS, "mode = \"strict\"\n", "`strict`"),
        (SETTINGS, "", "missing or empty"),
        (SETTINGS, "[lenses.hause]\nveto = true\n", "`hause`"),
        (SETTINGS, "model = \"ollama/lax\"\n", "may not set `model`"),
        (LENS, &NO_SUMS[..NO_SUMS.len() - 4], "house.toml"),
    ] {
        let sound = std::fs::read(site.folder.join(file)).unwrap();
        site.write(file, broken);
        is_refused(cause);
        site.write(file, sound);
    }
    let (lenses, moved) = (site.folder.join("rubrics/default/.prism"), site.folder.join("moved"));
    std::fs::rename(&lenses, &moved).unwrap();
    std::os::unix::fs::symlink(&moved, &lenses).unwrap();
    is_refused("symbolic link");
    std::fs::remove_file(&lenses).unwrap();
    std::fs::rename(&moved, &lenses).unwrap();

    gate().decides("needs-work");
    site.project.prism(&["serve", "check"]).exits(0);
    std::fs::remove_dir_all(site.folder.join("rubrics/default")).unwrap();
    is_refused("cannot open");
}

#[test]
fn a_server_that_had_a_model_never_falls_back_to_the_pre_checks() {
    let site = Site::new();
    let model = Server::start(|_| chat(&pass()));
    let provider = format!("[providers.own]\napi = \"chat\"\nbase-url = \"{}/v1\"\n", model.url);
    site.project.configure(&format!("model = \"own/scripted\"\n{provider}"));
    let (token, server) = (site.token(&["ci"]), site.start(&[]));
    assert_eq!(server.diff(&token, "/v1/gate", &harmless()).decides("approve")["basis"], "model");
    site.project.configure("");
    server.diff(&token, "/v1/gate", &harmless()).refuses(503, "unavailable", "operator");
    server.await_log("started with a model");

    site.project.configure("require-model = true\n");
    site.project.prism(&["serve", "--listen", "127.0.0.1:0"]).exits(2).says("a model is required");
}

#[test]
fn check_finds_what_would_stop_a_review_only_once_it_had_begun() {
    let mut site = Site::new();
    site.project.script(|_| pass());
    site.token(&["ci"]);
    let check = |flags: &[&str]| site.project.prism(&[&["serve", "check"], flags].concat());
    check(&[]).exits(0);
    site.project.write("policy.toml", "format = 1\n[required-lenses.money]\n");
    check(&["--policy", "policy.toml"]).exits(1).says("without the lens `money`");

    site.token(&["paid", "--max-cost", "5"]);
    site.write("data/ci/spending.json", "{");
    check(&[]).exits(1).says("`paid` needs the price").says("ci/spending.json");
    site.write("rubrics/default/.prism/dismissals/next.json", r#"{"format": 2}"#);
    check(&[]).exits(1).says("upgrade prism");
}

#[test]
fn a_finding_is_dismissed_in_the_rubric_from_the_token_s_archive() {
    let site = Site::new();
    let (token, server) = (site.token(&["ci"]), site.start(&[]));
    let judge = || server.diff(&token, "/v1/judge?topic=keys", &leaked_key());
    let id = judge().decides("reject")["findings"][0]["id"].as_str().unwrap().to_owned();
    let dismiss = ["dismiss", &id, "--reason", "a sample", "--state", "../../data/ci"];
    site.project.prism_in(site.folder.join("rubrics/default").to_str().unwrap(), &dismiss).exits(0);
    assert_eq!(judge().decides("approve")["findings"][0]["state"], "dismissed");
}
