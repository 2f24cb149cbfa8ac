//! The policy, the audit log, a signed report, a lens export and a server's folder.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use ring::digest::{SHA256, digest};
use serde_json::json;

use super::*;

#[test]
fn the_policy_keeps_its_digest_and_its_rules() {
    for release in releases() {
        let (project, policy) = (release.project(), release.path("policy.toml"));
        project.prism(&["--policy", &policy, "lens", "sync"]).exits(0);
        let check = project.prism(&["--policy", &policy, "policy", "check", "--format", "json"]);
        let in_force = json!({
            "digest": release.json("report.json")["provenance"]["policy"],
            "files": [{"rules": release.toml("policy.toml")}],
        });
        assert_keeps(&check.exits(0).json, &in_force, "policy");

        project.prism(&["--policy", &policy, "archive", "prune"]).exits(2).says("allow-pruning");
        review(&project, &["--policy", &policy, "--skip-lens", "money"]).exits(2).says("forbids");
    }
}

#[test]
fn the_audit_log_verifies_and_grows() {
    for release in releases() {
        let (project, old) = (release.project(), release.text("home/state/audit.jsonl"));
        let last: Value = serde_json::from_str(old.lines().last().unwrap()).unwrap();
        let verify = ["audit", "verify", "--known-head", last["hash"].as_str().unwrap()];
        project.prism(&verify).exits(0).says(&format!("{} records", old.lines().count()));

        project.prism(&["lens", "sync"]).exits(0);
        review(&project, &[]).exits(1);
        project.prism(&verify).exits(0);
        let file = project.home.join("state/audit.jsonl");
        let grown = fs::read_to_string(&file).unwrap();
        let next = grown.strip_prefix(&old).unwrap().lines().next().unwrap();
        assert_eq!(serde_json::from_str::<Value>(next).unwrap()["prev"], last["hash"]);

        // The old records are checked, not passed over.
        fs::write(&file, grown.replacen("\"example\"", "\"another\"", 1)).unwrap();
        project.prism(&verify).exits(1).says("audit.jsonl:1:");
    }
}

#[test]
fn the_signed_report_vouches_for_its_commit_under_its_policy() {
    for release in releases() {
        let project = release.project();
        let commits = fs::File::open(release.path("commits.fast-import")).unwrap();
        let import = project.program("git").arg("fast-import").stdin(commits).output().unwrap();
        Run::from(import).exits(0);

        let [report, signers, policy] =
            ["report.json", "home/allowed_signers", "policy.toml"].map(|name| release.path(name));
        let commits = ["--base", "main", "--head", "currency"];
        let verify = [&["verify", &report, "--allowed-signers", &signers], &commits[..]].concat();
        project.prism(&[&verify[..], &["--policy", &policy]].concat()).exits(0).says("approve");
        project.prism(&verify).exits(1).says("policy");
    }
}

#[test]
fn the_export_brings_the_lens_to_a_machine_without_its_source() {
    for release in releases() {
        let project = release.project();
        fs::remove_dir_all(project.root.join("tools")).unwrap();
        fs::remove_file(project.root.join("prism.lock")).unwrap();
        project.prism(&["lens", "import", &release.path("lenses.json"), "--grant", "all"]).exits(0);
        let lock = toml::from_str(&project.read("prism.lock")).unwrap();
        let pinned = &release.toml("repository/prism.lock")["lenses"];
        assert_keeps(&lock, &json!({"lenses": pinned}), "lock");
        assert_eq!(review(&project, &[]).exits(1).lens("money")["status"], "checked");
    }
}

struct Serving(Child);

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn the_server_knows_its_token_rubric_and_archive() {
    for release in releases() {
        let mut project = release.project();
        project.prism(&["lens", "sync"]).exits(0);
        // With this, the server would ask a model.
        fs::remove_file(project.home.join("config.toml")).unwrap();
        let folder = project.home.join("state/server");
        copy(&release.0.join("server"), &folder);
        project.prism(&["serve", "check"]).exits(0);

        // The token's secret was not kept, so another is stored the way the release stored it.
        let (secret, stored) =
            (format!("prism_shop_{}", "5a".repeat(32)), "server/tokens/shop.toml");
        let hash = digest(&SHA256, secret.as_bytes());
        let hash: String = hash.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        let old = release.toml(stored)["hash"].as_str().unwrap().to_owned();
        let token = release.text(stored).replace(&old, &format!("sha256:{hash}"));
        fs::write(folder.join("tokens/shop.toml"), token).unwrap();

        let mut serve = project.command(&["serve", "--listen", "127.0.0.1:0"]);
        let mut server = Serving(serve.stderr(Stdio::piped()).spawn().unwrap());
        let mut log = BufReader::new(server.0.stderr.take().unwrap()).lines().map(Result::unwrap);
        let serving = log.find(|line| line.starts_with("prism: serving")).unwrap();
        let url = serving.rsplit(' ').next().unwrap();

        let then = read_json(&saved_report(&folder.join("data/shop")));
        project.write("app/prices.js", format!("\n{}", project.read("app/prices.js")));
        project.set_env("PRISM_SERVER_TOKEN", &secret);
        let run = project.review(&["app/prices.js", "--topic", "prices", "--server", url]);
        assert_continues(&run.exits(1).json, &then);
    }
}
