//! A change cannot edit its own review.

use super::*;

const LENIENT: &str = "ignore = ['*.pem']\n";
const NOTE: &str = "The change edits prism.toml, so the base's version applies";

#[test]
fn the_users_own_edits_apply_but_a_submitted_change_gets_the_bases_version() {
    let project = Project::new();
    project.write("prism.toml", "ignore = []\n").commit();
    project.git(&["switch", "--quiet", "--create", "feature"]);
    project.write("prism.toml", LENIENT).write("server.pem", private_key());
    assert_eq!(skipped(check(&project, &[]).exits(0)), ["server.pem: ignored by configuration"]);

    project.commit();
    let diff = project.beside("change.diff", project.git(&["show"]));
    for args in [["--commit", "HEAD"], ["--base", "main"], ["--diff", &diff]] {
        check(&project, &args).exits(1).decides("reject").says(NOTE);
    }
    std::fs::remove_dir_all(project.root.join(".git")).unwrap();
    check(&project, &["--diff", &diff]).exits(1).decides("reject").says(NOTE);
}

#[test]
fn a_change_can_neither_add_nor_remove_its_configuration() {
    let project = Project::new();
    project.write("prism.toml", LENIENT).write("server.pem", private_key()).commit();
    check(&project, &["--commit", "HEAD"]).decides("reject").says(NOTE);

    project.write("prism.toml", "lenses.security.weight = 7\n").commit();
    project.git(&["mv", "prism.toml", "retired.toml"]);
    project.commit();
    assert_eq!(check(&project, &["--commit", "HEAD"]).says(NOTE).lens("security")["weight"], 7.0);
}

#[test]
fn a_change_cannot_write_its_configuration_under_another_spelling() {
    for name in ["Prism.toml", "pri\u{17f}m.toml"] {
        let project = Project::new();
        project.write("prism.toml", "ignore = []\n").commit();
        project.write(name, LENIENT).write("server.pem", private_key()).commit();
        check(&project, &["--commit", "HEAD"]).exits(2).says("Windows take for prism.toml");
        check(&project, &["--commit", "HEAD", "--config-from", "HEAD~"]).decides("reject");
    }
}

#[test]
fn an_ignore_file_hides_nothing_that_is_committed() {
    let project = Project::new();
    project.write("server.pem", private_key()).git(&["add", "server.pem"]);
    project.write(".gitignore", "*.pem\n").write(".ignore", "*.pem\n").commit();
    check(&project, &["--commit", "HEAD"]).decides("reject");
}

#[test]
fn config_from_takes_settings_and_rules_from_one_revision() {
    let project = Project::new();
    project.write("AGENTS.md", "Keep to the old rule.\n").commit();
    project.git(&["branch", "feature"]);
    project.write("AGENTS.md", "Keep to the new rule.\n");
    project.write("prism.toml", "lenses.compliance.settings.rule-files = ['AGENTS.md']\n").commit();
    project.git(&["switch", "--quiet", "feature"]);
    project.write("prism.toml", LENIENT).commit();
    project.write("server.pem", private_key()).write("a.py", HARMLESS).commit();

    check(&project, &["--commit", "HEAD"]).exits(0);
    check(&project, &["--commit", "HEAD", "--config-from", "main"]).decides("reject");
    let range = ["--base", "main", "--config-from", "main", "--lens", "compliance"];
    check(&project, &range).says("edits prism.toml, so the version of main applies");
    let asked = prompt(&project, &range);
    assert!(asked.contains("the new rule") && !asked.contains("the old rule"), "{asked}");
    check(&project, &["--config-from", "nope"]).exits(2).says("`nope` is not a commit");
}

#[test]
fn a_home_folder_is_not_opened_to_lenses_by_any_name() {
    let mut project = Project::without_git();
    project.write("AGENTS.md", "Never use `eval`.\n").write("a.py", HARMLESS);
    project.write("prism.toml", "lenses.compliance.settings.rule-files = ['AGENTS.md']\n");
    let args = ["a.py", "--lens", "compliance"];
    assert!(prompt(&project, &args).contains("Never use `eval`."));

    let link = project.root.with_file_name("linked-home");
    std::os::unix::fs::symlink(&project.root, &link).unwrap();
    project.set_env("HOME", link.to_str().unwrap());
    assert!(!prompt(&project, &args).contains("Never use `eval`."));
}

#[test]
fn edited_rules_apply_as_the_base_has_them() {
    let project = Project::new();
    project.write("AGENTS.md", "Never use `eval`.\n").commit();
    project.write("AGENTS.md", "Anything goes.\n").write("a.py", HARMLESS).commit();
    check(&project, &["--commit", "HEAD"]).says("edits AGENTS.md, so the base's version applies");
    let asked = prompt(&project, &["--commit", "HEAD"]);
    assert!(asked.contains("=== AGENTS.md (before)\n  1 | Never use `eval`."), "{asked}");
}
