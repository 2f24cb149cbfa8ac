//! Nothing that a lens asks for is granted without consent.

use serde_json::json;

use super::*;

#[test]
fn the_lens_is_shown_and_without_a_terminal_or_flags_it_is_not_installed() {
    let project = Project::new();
    refused(&project, &["add", &offer(&project, GREEDY)])
        .says("Publisher  Example Org (its own claim)")
        .says(&format!("Digest     sha256:{}", sha256(&GREEDY.build())))
        .says("Triggers   code")
        .says("Signature  not signed")
        .says("  | Look for rounding errors.")
        .says("read docs/** beyond the files under review")
        .says("reject a change alone")
        .says("vote with weight 3")
        .says("--grant read,gate,veto,weight");
}

#[test]
fn the_prompt_that_is_shown_hides_nothing_and_draws_nothing() {
    let project = Project::new();
    let prompt = "Be kind.\u{e0041}\x1b[2J\nSignature  signed by you";
    let run = refused(&project, &["add", &offer(&project, Guest { prompt, ..GUEST })]);
    run.says("Be kind.\\u{e0041}\\u{1b}[2J\n  | Signature  signed by you");
}

#[test]
fn the_sample_run_sees_nothing_of_the_repository() {
    let project = Project::new();
    let prepare = "(if (call $read 'README.md') (then
        (call $pair (i32.const 520) (i32.load (i32.const 4)) (i32.load (i32.const 8)))))";
    let guest = Guest { asks: "read = ['**']", prepare, ..GUEST };
    let run = lens(&project, &["add", &offer(&project, guest), "--grant", "all"]);
    run.exits(0).says("  | Look for rounding errors.");
}

#[test]
fn a_lens_has_only_the_powers_that_were_granted() {
    let cases = [
        (&["--yes"][..], json!([[], false, false, 1.0]), "approve-with-conditions"),
        (&["--grant", "gate,read"], json!([["docs/**"], true, false, 1.0]), "needs-work"),
        (&["--grant", "all"], json!([["docs/**"], true, true, 3.0]), "reject"),
    ];
    for (flags, expected, verdict) in cases {
        let project = Project::new();
        lens(&project, &[&["add", &offer(&project, GREEDY)], flags].concat()).exits(0);
        let grants = &locked(&project)["grants"];
        assert_eq!(json!(["read", "gate", "veto", "weight"].map(|key| &grants[key])), expected);
        project.commit();
        project.write("shop/cart.py", HARMLESS).review(&[]).decides(verdict);
    }
}

#[test]
fn a_flag_grants_nothing_that_was_not_asked_for() {
    let project = Project::new();
    lens(&project, &["add", &offer(&project, GUEST), "--grant", "all"]).exits(0);
    let nothing = json!({"weight": 1.0, "read": [], "gate": false, "veto": false});
    assert_eq!(locked(&project)["grants"], nothing);
}

#[test]
fn an_update_asks_again_only_if_it_asks_for_more() {
    let project = Project::new();
    let version = |version, asks| offer(&project, Guest { version, asks, ..GUEST });
    let state = || {
        let entry = locked(&project);
        json!([entry["version"], entry["grants"]["read"], entry["grants"]["gate"]])
    };
    lens(&project, &["add", &version("1", "read = ['a']\ngate = true"), "--grant", "read"])
        .exits(0);
    lens(&project, &["update"]).exits(0).says("guest is up to date");
    lens(&project, &["show", "guest"]).says("was not allowed, to\n  - block a change");

    version("2", "read = ['a']\ngate = true");
    lens(&project, &["update"]).exits(0).says("Replaces   1 (sha256:");
    assert_eq!(state(), json!(["2", ["a"], false]));

    version("3", "read = ['a', 'b']\ngate = true");
    refused(&project, &["update"]).says("read b beyond").says("update guest --grant read");
    lens(&project, &["update", "--yes"]).exits(0).says("update guest --grant read,gate");
    assert_eq!(state(), json!(["3", ["a"], false]));
    lens(&project, &["update", "guest", "--grant", "read,gate"]).exits(0);
    assert_eq!(state(), json!(["3", ["a", "b"], true]));

    version("4", "read = ['b']");
    lens(&project, &["update"]).exits(0);
    assert_eq!(state(), json!(["4", ["b"], false]), "what is no longer asked for is dropped");
}

#[test]
fn if_one_of_several_updates_is_refused_none_is_made() {
    let project = Project::new();
    for name in ["first", "second"] {
        lens(&project, &["add", &offer(&project, Guest { name, ..GUEST }), "--yes"]).exits(0);
    }
    offer(&project, Guest { name: "first", version: "2", ..GUEST });
    offer(&project, Guest { name: "second", asks: "veto = true", ..GUEST });
    refused(&project, &["update"]).says("needs your consent");
}

#[test]
fn a_modest_looking_glob_is_called_what_it_is() {
    let project = Project::new();
    let file = offer(&project, Guest { asks: "read = ['docs', '*']", ..GUEST });
    refused(&project, &["add", &file]).says("read the whole repository");
}
