//! Files as the model.

use super::*;

/// Each request that a run is waiting for: where its answer goes, and its text.
fn pending(project: &Project, run: &Run) -> Vec<(String, String)> {
    let names = run.exits(4).stderr.lines().filter(|line| line.starts_with("asks/"));
    names.map(|name| (name.replace(".request.md", ".answer.json"), project.read(name))).collect()
}

#[test]
fn the_same_command_goes_on_through_tools_a_repair_and_the_challenge() {
    let project = cart();
    let review = || project.review(&[&ONE_LENS[..], &["--exchange", "asks"]].concat());
    let read = json!({"tool_calls": [{"name": "read", "arguments": {"path": "README.md"}}]});
    for (expected, answer) in [
        ("+ 2 |     subtotal = sum(prices)", read.to_string().into_bytes()),
        ("1 | # Shop", "I object.".into()),
        ("That reply cannot be used", crate::subjects::utf16(&format!("{:#}", objection()))),
        ("You are the defender", upheld().to_string().into()),
    ] {
        let run = review();
        let [(file, request)] = &pending(&project, &run)[..] else { panic!("{run:?}") };
        assert!(
            request.contains(expected) && request.contains(&file["asks/".len()..]),
            "{request}"
        );
        assert!(request.contains("# Schema of the answer") && run.stdout.is_empty());
        project.write(file, answer);
    }
    let run = review();
    assert_eq!(run.exits(1).decides("needs-work").finding()["counted"], true);
    assert_eq!(run.json["coverage"]["reviewed"], json!(["shop/cart.py"]));

    project.write("shop/cart.py", format!("{HARMLESS}\nfee = 1\n"));
    review().exits(4);
}

#[test]
fn answers_corroborate_each_other_only_if_declared_independent() {
    let project = cart();
    let args = [&THREE_LENSES[..], &["--exchange", "asks", "--no-challenge"]].concat();
    let requests = pending(&project, &project.review(&args));
    assert_eq!(requests.len(), 3);
    project.write(&requests[0].0, objection().to_string()).write(&requests[1].0, "\n");
    assert_eq!(pending(&project, &project.review(&args)), requests[1..]);

    for (file, _) in &requests {
        project.write(file, objection().to_string());
    }
    assert_eq!(project.review(&args).finding()["tier"], 2);
    assert_eq!(project.review(&[&args[..], &["--independent"]].concat()).finding()["tier"], 1);
}

#[test]
fn a_named_model_is_not_called() {
    let project = cart();
    let server = Wire::Chat.serve(&project, "", |_| chat(&pass()));
    let run = project.review(&[&ONE_LENS[..], &["--exchange", "asks"]].concat());
    assert!(pending(&project, &run)[0].1.contains("It is meant for mock/reviewer."));
    assert!(server.received().is_empty());
}
