//! The lens, the lock file, the archive, dismissals and both configuration files.

use std::fs;

use serde_json::{Value, json};

use super::*;

const ARCHIVE: &str = "analysis/prism/archive";
const PRICES: &str = "app/prices.js";

/// Moves every line, so that the next review is no rerun.
fn shift_lines(project: &Project) {
    project.write(PRICES, format!("\n{}", project.read(PRICES)));
}

#[test]
fn the_locked_lens_is_still_trusted_and_runs_with_its_grants() {
    for release in releases() {
        let (project, lock) = (release.project(), release.toml("repository/prism.lock"));
        project.prism(&["lens", "sync"]).exits(0);
        project.prism(&["lens", "verify", "tools/money.wasm"]).exits(0).says("release@example.org");
        assert_eq!(project.read("prism.lock"), release.text("repository/prism.lock"));

        let run = review(&project, &["--no-archive"]);
        let pinned = &lock["lenses"]["money"];
        let seat =
            json!({"digest": pinned["digest"], "status": "checked", "weight": 2.0, "gate": true});
        assert_keeps(run.exits(1).lens("money"), &seat, "money");
        let mut rules: Vec<_> = run.findings().iter().map(|it| it["rule"].as_str()).collect();
        rules.sort();
        assert_eq!(rules, ["console", "float-amount", "float-amount", "rounded-down"].map(Some));
    }
}

#[test]
fn the_archive_opens_whole() {
    for release in releases() {
        let project = release.project();
        let history = project.prism(&["history", "--format", "json"]);
        assert_keeps(&history.exits(0).json, &release.json("history.json"), "history");
        // One in the index, one in a pack and one whole.
        assert_eq!(history.json["topics"][0]["reviews"].as_array().unwrap().len(), 3);

        let saved = saved_report(&project.root.join(ARCHIVE));
        let shown = project.prism(&["report", saved.to_str().unwrap(), "--format", "json"]);
        assert_keeps(&shown.exits(0).json, &read_json(&saved), "report");
    }
}

#[test]
fn the_next_review_keeps_ids_and_dismissals_and_credits_a_fix() {
    for release in releases() {
        let project = release.project();
        let then = read_json(&saved_report(&project.root.join(ARCHIVE)));
        project.prism(&["lens", "sync"]).exits(0);
        shift_lines(&project);
        assert_continues(&review(&project, &[]).exits(1).json, &then);

        project.write(PRICES, project.read(PRICES).replace("Math.floor", "Math.round"));
        let run = review(&project, &[]);
        let of_rule = |all: &[Value]| all.iter().find(|it| it["rule"] == "rounded-down").cloned();
        let old = of_rule(then["findings"].as_array().unwrap()).unwrap();
        let credited = json!({"id": old["id"], "state": "fixed"});
        assert_keeps(&of_rule(run.findings()).unwrap(), &credited, "rounded-down");
    }
}

#[test]
fn a_checkout_with_windows_line_ends_carries_on_too() {
    for release in releases() {
        let project = release.project();
        let then = read_json(&saved_report(&project.root.join(ARCHIVE)));
        shift_lines(&project);
        project.git(&["add", "--all"]);
        for file in project.git(&["ls-files"]).lines() {
            fs::remove_file(project.root.join(file)).unwrap();
        }
        project.git(&["-c", "core.autocrlf=true", "checkout-index", "--all"]);
        assert!(project.read("prism.lock").contains("\r\n"));

        project.prism(&["lens", "sync"]).exits(0);
        assert_continues(&review(&project, &[]).exits(1).json, &then);
    }
}

/// The dotted names of a table's values.
fn keys(table: &Value) -> Vec<String> {
    let inner = |(key, value): (&String, &Value)| match value {
        Value::Object(_) => keys(value).iter().map(|rest| format!("{key}.{rest}")).collect(),
        _ => vec![key.clone()],
    };
    table.as_object().unwrap().iter().flat_map(inner).collect()
}

#[test]
fn every_setting_is_still_in_force() {
    for release in releases() {
        let project = release.project();
        project.prism(&["lens", "sync"]).exits(0);
        let run = project.prism(&["config"]);
        let rows: Vec<_> = run.exits(0).stdout.lines().map(|row| row.replace('"', "")).collect();
        for (folder, file) in [("home", "config.toml"), ("repository", "prism.toml")] {
            for key in keys(&release.toml(&format!("{folder}/{file}"))) {
                let sets = |row: &String| row.split(' ').next() == Some(&key) && row.contains(file);
                assert!(rows.iter().any(sets), "no {key} from {file} in:\n{}", run.stdout);
            }
        }
    }
}
