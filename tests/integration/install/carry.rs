//! `prism lens export` and `import`, and the policy's say in installing.

use serde_json::{Value, json};

use super::signatures::{signed, signer, trust};
use super::*;
use crate::audit::{logged, policy};

const OTHER: Guest = Guest { name: "other", ..GUEST };

/// A repository with a signed lens that has every power and an unsigned one, and their export.
fn exported() -> (Project, String) {
    let project = Project::new();
    lens(&project, &["add", &signed(&project, GREEDY, 1), "--grant=all"]).exits(0);
    lens(&project, &["add", &offer(&project, OTHER), "--yes"]).exits(0);
    let file = project.beside("lenses.json", "");
    lens(&project, &["export", "-o", &file]).exits(0).says("Exported 2 lenses");
    (project, file)
}

#[test]
fn what_the_lock_pins_is_imported_without_a_question_or_a_change_to_it() {
    let (outside, file) = exported();
    let (inside, lock) = (Project::new(), outside.read("prism.lock").replace('\n', "\r\n"));
    inside.write("prism.lock", &lock).commit();
    inside.write("shop/cart.py", HARMLESS).review(&[]).exits(2).says("is missing");

    let text = fs::read_to_string(file).unwrap();
    let copy = inside.beside("lenses.json", crate::subjects::utf16(&text));
    lens(&inside, &["import", &copy]).exits(0).says("Installed guest").says("Installed other");
    assert_eq!(inside.read("prism.lock"), lock);
    inside.review(&["--mode=budget", "--lens=guest"]).exits(1).decides("reject");
    assert_eq!(logged(&inside, "install")[0]["grants"]["veto"], true);
}

#[test]
fn anything_else_needs_consent_and_brings_no_grants() {
    let (outside, file) = exported();
    let inside = Project::new();
    refused(&inside, &["import", &file]).says("needs your consent");
    lens(&inside, &["import", &file, "--grant=read"]).exits(0).says("Look for rounding errors");
    let (here, there) = (locked(&inside), locked(&outside));
    assert_eq!([&here["digest"], &here["signature"]], [&there["digest"], &there["signature"]]);
    let grants = json!({"weight": 1.0, "read": ["docs/**"], "gate": false, "veto": false});
    assert_eq!(here["grants"], grants);

    let newer = signed(&outside, Guest { version: "2.0.0", ..GREEDY }, 2);
    lens(&outside, &["add", &newer, "--yes", "--allow-untrusted"]).exits(0);
    lens(&outside, &["export", "-o", &file]).exits(0);
    refused(&inside, &["import", &file, "--yes"]).says("the installed version was signed by");
    refused(&inside, &["import", &file, "--allow-untrusted"]).says("needs your consent");
}

#[test]
fn one_bad_lens_fails_the_import_and_nothing_is_kept() {
    let (outside, file) = exported();
    let (inside, text) = (Project::new(), fs::read_to_string(&file).unwrap());
    let good: Value = serde_json::from_str(&text).unwrap();
    let guest = &good["lenses"]["guest"];
    for (field, value, why) in [
        ("/lenses/other/component", guest["component"].clone(), "does not match its digest"),
        ("/lenses/other/signature", guest["signature"].clone(), "`other` does not match it"),
        ("/lenses/other", guest.clone(), "`other` is really `guest`"),
        ("/lenses/other/source", json!("ftp://lenses.test/x"), "cannot be fetched by `ftp`"),
        ("/lenses", json!({}), "holds no lens"),
        ("/format", json!(2), "upgrade prism"),
    ] {
        let mut bad = good.clone();
        *bad.pointer_mut(field).unwrap() = value;
        refused(&inside, &["import", &inside.beside("bad", bad.to_string()), "--yes"]).says(why);
    }
    let cut = inside.beside("cut", &text[..text.len() / 2]);
    refused(&inside, &["import", &cut, "--yes"]).says("copy it whole");
    trust(&inside, &signer(1, ""));
    refused(&inside, &["import", &file, "--yes"]).says("`other` is not signed");
    assert!(logged(&inside, "install").is_empty());

    refused(&inside, &["export", "-o", &cut]).says("nothing to export");
    forget_lenses(&outside);
    refused(&outside, &["export", "-o", &file]).says("is missing");
    assert_eq!(fs::read_to_string(&file).unwrap(), text);
}

#[test]
fn no_way_to_install_gets_past_the_policy() {
    let (project, file) = exported();
    let source = locked(&project)["source"].as_str().unwrap().to_owned();
    let strangers = format!("signers = ['{}']", signer(2, "").trim());
    forget_lenses(&project);
    for (key, rules) in [("`signers`", strangers.as_str()), ("`registries`", "registries = []")] {
        let flags = ["--allow-untrusted", &policy(&project, rules)];
        let commands: [&[&str]; 4] =
            [&["add", &source, "-y"], &["update", "-y"], &["sync"], &["import", &file, "-y"]];
        for command in commands {
            let before = logged(&project, "refusal").len();
            refused(&project, &[command, &flags].concat()).says(key);
            assert!(logged(&project, "refusal").len() > before, "{command:?}");
        }
    }
}

#[test]
fn the_remedies_need_no_way_to_the_source() {
    let (outside, file) = exported();
    fs::remove_file(locked(&outside)["source"].as_str().unwrap()).unwrap();
    let inside = Project::new();
    let regrant = format!("prism lens remove guest; prism lens import {file} --grant all");
    lens(&inside, &["import", &file, "--yes"]).exits(0).says(&regrant);
    lens(&inside, &["import", &file, "--grant=veto"]).exits(0).says("keeps its grants");
    assert_eq!(locked(&inside)["grants"]["veto"], false);
    lens(&inside, &["remove", "guest"]).exits(0);
    lens(&inside, &["import", &file, "--grant", "all"]).exits(0);
    assert_eq!(locked(&inside), locked(&outside));

    forget_lenses(&inside);
    lens(&inside, &["sync"]).exits(2).says("`prism lens export` where `guest` is installed");
}
