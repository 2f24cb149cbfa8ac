//! What the log holds, what it never does, and what happens where it cannot be written.

use std::os::unix::fs::PermissionsExt;

use super::*;

const SUM: &str = "subtotal = sum(prices)";

#[test]
fn a_review_is_on_record_from_its_subject_to_its_verdict() {
    let mut project = Project::new();
    project.write("docs/tax.md", "Tax is due.\n").write("docs/fees.md", "No levy.\n").commit();
    project.write("shop/cart.py", HARMLESS);
    let model = project.script(|request| match request.text() {
        _ if request.is_challenge() => upheld(),
        text if !text.contains("Tax is due") => {
            json!({"tool": "read", "arguments": {"path": "docs/tax.md"}})
        }
        text if !text.contains("No levy") => {
            json!({"tool": "search", "arguments": {"pattern": "levy", "glob": ""}})
        }
        _ => block([finding("major", "logic", "shop/cart.py", SUM)]),
    });
    let key = format!("key-{}", "7".repeat(24));
    project.set_env("PRISM_API_KEY", &key);
    project.set_env("USER", "runner");
    project.set_env("GITHUB_ACTOR", "maintainer");
    let policy = policy(&project, "");
    let run = glance(&project, &[&policy]);
    let made = &run.exits(1).json["provenance"];

    let (start, verdict) = (&logged(&project, "start")[0], &logged(&project, "verdict")[0]);
    for field in ["subject", "base", "config", "policy"] {
        assert!(start[field] == made[field] && start[field] != "", "{field}: {start}");
    }
    assert_eq!([&start["user"], &start["actor"]], ["runner", "maintainer"]);
    assert_eq!([&verdict["run"], &verdict["verdict"]], [&start["run"], &run.json["verdict"]]);
    assert_eq!(verdict["counted"], json!([run.finding()["id"]]));
    let digest_of_lens = &run.lens("security")["digest"];
    assert_eq!(
        verdict["lenses"],
        json!([{"name": "security", "digest": digest_of_lens, "status": "answered", "vote": "block"}])
    );

    let requests = logged(&project, "request");
    let column = |name: &str| json!(requests.iter().map(|it| &it[name]).collect::<Vec<_>>());
    let bodies: Vec<_> = model.received().iter().map(|request| digest(&request.body)).collect();
    assert_eq!(column("body"), json!(bodies));
    assert_eq!(column("asker"), json!(["security", "security", "security", "defender"]));
    let (cart, tax, fees) = ("shop/cart.py", "docs/tax.md", "docs/fees.md");
    assert_eq!(column("files"), json!([[cart], [tax, cart], [fees, tax, cart], [cart]]));
    assert!(requests.iter().all(|it| it["destination"] == model.url && it["purpose"] == "model"));

    glance(&project, &[&policy, "--no-archive"]).exits(1);
    assert_eq!([logged(&project, "request").len(), logged(&project, "reuse").len()], [4, 4]);

    let id = run.finding()["id"].as_str().unwrap();
    project.prism(&["dismiss", id, "--reason", SUM]).exits(0);
    glance(&project, &["--no-archive"]).exits(0);
    let dismissal = &logged(&project, "dismissal")[0];
    assert_eq!([&dismissal["finding"], &dismissal["by"]], [id, "runner"]);
    assert_eq!(dismissal["reason"], digest(SUM));
    let dismissed = &logged(&project, "verdict")[2]["dismissed"];
    assert_eq!(*dismissed, json!([{"finding": id, "by": "runner"}]));
    project.prism(&["dismiss", id, "--undo"]).exits(0);
    assert_eq!(logged(&project, "undismissal")[0]["finding"], id);

    let text = fs::read_to_string(log(&project)).unwrap();
    for private in ["subtotal", "Tax is due", "levy", "logic defect", "Not like this", &key] {
        assert!(!text.contains(private), "`{private}` in:\n{text}");
    }
    assert_eq!(fs::metadata(log(&project)).unwrap().permissions().mode() & 0o077, 0);
    project.prism(&["audit", "verify"]).exits(0);
}

#[test]
fn the_request_of_a_role_lists_its_files_too() {
    let mut project = changed();
    let _model =
        project.script_lens("security", block([finding("major", "logic", "shop/cart.py", SUM)]));
    glance(&project, &["--fix"]).exits(1);
    let requests = logged(&project, "request");
    let probe = requests.iter().find(|request| request["asker"] == "probe").unwrap();
    assert_eq!(probe["files"], json!(["shop/cart.py"]));
}

#[test]
fn a_baseline_is_recorded_finding_by_finding_unless_the_policy_forbids_it() {
    let project = Project::new();
    project.write("deploy/key.pem", private_key()).commit();
    let forbidden = policy(&project, "allow-dismissals = false");
    project.prism(&["baseline", &forbidden]).exits(2).says("`allow-dismissals`");
    project.prism(&["dismiss", "abc", "--reason=no", &forbidden]).exits(2).says("the policy");
    assert!(logged(&project, "refusal").len() == 2 && !project.root.join(".prism").exists());

    project.prism(&["baseline", "--mode=budget"]).exits(0);
    assert_eq!(logged(&project, "dismissal")[0]["path"], "deploy/key.pem");
}

#[test]
fn a_refusal_to_an_agent_is_recorded_even_once_its_review_has_begun() {
    let project = changed();
    let policy = policy(&project, "required-lenses.absent = {}");
    Agent::start(&project, &[&policy]).refuses("review", json!({}), "required-lenses");
    assert_eq!(logged(&project, "refusal")[0]["client"], "mcp");
}

#[test]
fn under_a_policy_nothing_leaves_unrecorded_and_without_one_a_review_still_works() {
    let mut project = changed();
    let model = project.script(|_| pass());
    std::os::unix::fs::symlink("/dev/null", log(&project)).unwrap();
    glance(&project, &[&policy(&project, "")]).exits(2).says("cannot write the audit log");
    project.prism(&["doctor", &policy(&project, "")]).exits(2).says("cannot write the audit log");
    assert!(model.received().is_empty());
    glance(&project, &[]).exits(0).says("warning: cannot write the audit log");

    let file = project.root.with_file_name("logs").join("prism.jsonl");
    let moved = policy(&project, &format!("audit-log = {file:?}"));
    glance(&project, &[&moved]).exits(0);
    project.prism(&["audit", "verify", &moved]).exits(0).says("logs/prism.jsonl: 3 records");
}

#[test]
fn a_verdict_that_cannot_be_recorded_under_a_policy_does_not_pass() {
    let mut project = changed();
    let file = log(&project);
    let _model = project.script(move |_| {
        fs::remove_file(&file).and_then(|()| fs::create_dir(&file)).unwrap();
        pass()
    });
    let run = glance(&project, &[&policy(&project, "")]);
    run.exits(3).decides("incomplete").says("The verdict was not recorded");
}

#[test]
fn pruning_is_recorded_before_anything_goes() {
    let project = Project::new();
    let old = "analysis/prism/archive/cart/2020-03-10-review.md";
    project.write(old, "## PRISM v2 Synthesis — cart\n\n### Final Verdict\n**APPROVE**\n");
    fs::create_dir(log(&project)).unwrap();
    project.prism(&["archive", "prune", &policy(&project, "")]).exits(2).says("the audit log");
    assert!(project.root.join(old).exists());

    fs::remove_dir(log(&project)).unwrap();
    project.prism(&["archive", "prune"]).exits(0).says("Pruned 1 review");
    let record = &logged(&project, "prune")[0];
    assert!(record["topic"] == "cart" && record["reviews"] == 1, "{record}");
}
