//! Reviews on runners that are thrown away.

use serde_json::{Value, json};

use super::*;

const DISCOUNT: &str = "discount = total * 100";

fn on_github(project: &mut Project, event: Value) {
    let file = project.beside("event.json", event.to_string());
    project.set_env("GITHUB_ACTIONS", "true");
    project.set_env("GITHUB_EVENT_PATH", &file);
}

fn pull_request(head: &str) -> Value {
    json!({"pull_request": {"number": 7, "base": {"ref": "main", "sha": "1".repeat(40)}, "head": {"sha": head}}})
}

/// A runner with an empty home and a clone of `origin` in which nothing is checked out.
fn runner(origin: &Project) -> Project {
    let mut runner = Project::without_git();
    runner.git(&["init", "--quiet"]);
    runner.git(&[
        "fetch",
        "--quiet",
        origin.root.to_str().unwrap(),
        "+refs/heads/*:refs/remotes/origin/*",
    ]);
    runner.env = origin.env.clone();
    runner
}

#[test]
fn the_event_names_the_topic_of_any_change_but_not_of_whole_files() {
    let mut project = Project::new();
    let head = project.write(CART, HARMLESS).commit();
    on_github(&mut project, pull_request(&head));
    assert_eq!(project.review(&["--commit", "HEAD"]).json["topic"], "pr-7");
    assert_eq!(project.review(&[CART]).json["topic"], "shop-cart-py");
}

#[test]
fn state_carries_memory_and_answers_from_one_runner_to_the_next() {
    let branch = Branch::new();
    let state = branch.project.outer.path().join("state");
    *branch.findings.lock().unwrap() = vec![critical(DISCOUNT)];
    let review = || {
        let mut runner = runner(&branch.project);
        on_github(&mut runner, pull_request(branch.project.git(&["rev-parse", "HEAD"]).trim()));
        let run = runner.review(&["--mode", "budget", "--state", state.to_str().unwrap()]);
        assert_eq!(std::fs::read_dir(&runner.root).unwrap().count(), 1, "only .git");
        run
    };
    branch.edit(&[(10, DISCOUNT)]);
    let first = review();
    assert_eq!(first.exits(1).json["topic"], "pr-7");

    branch.edit(&[(2, "import os\nimport sys"), (10, DISCOUNT)]);
    let second = review();
    assert_eq!(second.finding()["id"], first.finding()["id"]);
    assert_eq!(json!([second.json["number"], second.finding()["state"]]), json!([2, "still-open"]));

    // The model would now say otherwise, were it asked.
    branch.findings.lock().unwrap().clear();
    let asked = branch.model.received().len();
    let again = review();
    assert_eq!(again.exits(1).decides("reject").findings(), second.findings());
    assert_eq!((branch.model.received().len(), &again.json["usage"]["calls"]), (asked, &json!(0)));
}

#[test]
fn the_base_is_found_and_the_configuration_is_the_target_branchs() {
    let origin = Project::new();
    let start = origin.commit();
    origin.git(&["switch", "--quiet", "--create", "feature"]);
    let head = origin
        .write("server.pem", private_key())
        .write("prism.toml", "ignore = [\"**\"]\n")
        .commit();
    origin.git(&["switch", "--quiet", "main"]);
    origin.write("prism.toml", "mode = \"budget\"\n").commit();

    let gitlab =
        [("GITLAB_CI", "true"), ("CI_COMMIT_SHA", head.as_str()), ("CI_DEFAULT_BRANCH", "main")];
    let merge_request =
        [("CI_MERGE_REQUEST_IID", "7"), ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")];
    let push = [("CI_PIPELINE_SOURCE", "push"), ("CI_COMMIT_BRANCH", "feature")];
    let pushed = json!({"before": head, "after": head, "repository": {"default_branch": "main"}});
    let queued = json!({"merge_group": {"base_sha": origin.git(&["rev-parse", "main"]).trim(), "head_sha": head}});
    let runs = [
        (Some(pull_request(&head)), vec![]),
        (Some(pushed), vec![("GITHUB_REF_NAME", "feature")]),
        (Some(queued), vec![]),
        (None, [&gitlab[..], &merge_request].concat()),
        (None, [&gitlab[..], &push].concat()),
    ];
    for (event, variables) in runs {
        let mut runner = runner(&origin);
        runner.git(&["switch", "--quiet", "--detach", &head]);
        event.into_iter().for_each(|event| on_github(&mut runner, event));
        variables.iter().for_each(|(name, value)| runner.set_env(name, value));
        let run = runner.review(&[]);
        let provenance = &run.exits(1).decides("reject").json["provenance"];
        assert_eq!(
            json!([provenance["base"], provenance["head"], run.json["mode"]]),
            json!([start, head, "budget"])
        );
    }
}

#[test]
fn a_missing_commit_or_key_never_passes_and_a_named_subject_wins() {
    let mut project = Project::new();
    let head = project.write(CART, HARMLESS).commit();
    on_github(&mut project, pull_request(&"2".repeat(40)));
    project.review(&[]).exits(2).says("the commit to review").says("fetch-depth: 0");
    on_github(&mut project, pull_request(&head));
    project.review(&[]).exits(2).says("refs/remotes/origin/main");
    on_github(&mut project, json!({"before": "0".repeat(40), "after": head}));
    project.review(&[]).exits(2).says("no earlier commit");
    on_github(&mut project, pull_request(&head));
    project.review(&["--staged"]).exits(0).decides("nothing-to-review");

    // A fork's run is given each secret as an empty string.
    let model = Server::start(|_| chat(&pass()));
    project.git(&["update-ref", "refs/remotes/origin/main", "HEAD~"]);
    project.set_env("PRISM_MODEL", "");
    project.review(&["--require-model"]).exits(2).says("a model is required");
    project.set_env("HOSTED_KEY", "");
    project.configure(&format!(
        "[providers.hosted]\napi = \"chat\"\nbase-url = \"{}\"\nkey-variable = \"HOSTED_KEY\"\n",
        model.url
    ));
    project.review(&["--model", "hosted/any"]).exits(2).says("HOSTED_KEY");
    assert!(model.received().is_empty());
}
