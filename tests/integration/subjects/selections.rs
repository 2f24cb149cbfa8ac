//! Each way to name a subject.

use super::*;

#[test]
fn uncommitted_work_holds_staged_unstaged_and_untracked_files_but_no_ignored_ones() {
    let project = Project::new();
    project.write(".gitignore", "*.log\n").write("edited.py", "a = 1\n");
    project.write("gone.py", "g = 1\n").write("same.py", "s = 1\n").commit();
    project.write("staged.py", "b = 2\n").git(&["add", "staged.py"]);
    project.write("edited.py", "a = 3\n").write("new.py", "c = 4\n").write("run.log", "noise\n");
    project.write("same.py", "s = 1\n");
    std::fs::remove_file(project.root.join("gone.py")).unwrap();
    assert_eq!(
        listing(&project, &[]),
        "=== edited.py (changed)\n- 1 | a = 1\n+ 1 | a = 3\n=== gone.py (deleted)\n- 1 | g = 1\n\
         === new.py (new file)\n+ 1 | c = 4\n=== staged.py (new file)\n+ 1 | b = 2\n"
    );
}

#[test]
fn staged_work_is_read_from_the_index() {
    let project = Project::new();
    project.write("a.py", "a = 'staged'\n").git(&["add", "a.py"]);
    project.write("a.py", "a = 'on disk'\n").write("untracked.py", HARMLESS);
    assert_eq!(listing(&project, &["--staged"]), "=== a.py (new file)\n+ 1 | a = 'staged'\n");
}

#[test]
fn a_range_starts_at_the_merge_base_and_is_read_from_git() {
    let project = Project::new();
    let fork = project.commit();
    project.git(&["switch", "--quiet", "--create", "feature"]);
    project.write("one.py", "one = 1\n").commit();
    let head = project.write("two.py", "two = 2\n").commit();
    project.write("two.py", "two = 'not committed'\n");
    let expected = "=== one.py (new file)\n+ 1 | one = 1\n=== two.py (new file)\n+ 1 | two = 2\n";
    assert_eq!(listing(&project, &["--base", "main"]), expected);

    project.git(&["switch", "--quiet", "--force", "main"]);
    project.write("later.py", HARMLESS).commit();
    let run = check(&project, &["--base", "main", "--head", "feature"]);
    assert_eq!(reviewed(&run), ["one.py", "two.py"]);
    assert_eq!([&run.json["provenance"]["base"], &run.json["provenance"]["head"]], [&fork, &head]);
}

#[test]
fn a_commit_is_compared_with_its_first_parent_or_with_nothing() {
    let project = Project::new();
    assert_eq!(reviewed(&check(&project, &["--commit", "HEAD"])), ["README.md"]);
    project.git(&["switch", "--quiet", "--create", "feature"]);
    project.write("feature.py", HARMLESS).commit();
    project.git(&["switch", "--quiet", "main"]);
    project.write("main.py", "m = 1\n").commit();
    project.git(&["merge", "--quiet", "--no-edit", "feature"]);
    assert_eq!(reviewed(&check(&project, &["--commit", "HEAD"])), ["feature.py"]);
}

#[test]
fn a_diff_on_standard_input_needs_no_repository() {
    let diff = "--- a/a.py\n+++ b/a.py\n@@ -7,2 +7,2 @@\n x = 1\n-y = 2\n+y = 3\n";
    let args = [&["review", "--format", "json", "--diff", "-"], &ONE_LENS[..]].concat();
    let run = Project::without_git().prism_with_input(&args, diff);
    assert_eq!(reviewed(run.exits(0)), ["a.py"]);
}

#[test]
fn paths_need_no_git_and_honour_ignore_files() {
    let project = Project::without_git();
    project.write(".gitignore", "build/\n").write("src/.ignore", "scratch.py\n");
    for path in ["src/a.py", "src/build/b.py", "src/scratch.py", "other/c.py", "named.py"] {
        project.write(path, HARMLESS);
    }
    let run = check(&project, &["src", "./named.py"]);
    assert_eq!(reviewed(&run), ["named.py", "src/.ignore", "src/a.py"]);
}

#[test]
fn standard_input_is_a_document() {
    let args = ["review", "--format", "json", "-"];
    let run = Project::without_git().prism_with_input(&args, utf16("# Plan\n\nShip it.\n"));
    assert_eq!(reviewed(run.exits(0)), ["stdin.md"]);
    assert_eq!(run.lens("documents")["status"], "checked");
}

#[test]
fn a_subject_that_cannot_be_read_is_refused_with_a_remedy() {
    let project = Project::new();
    assert!(project.program("mkfifo").arg("pipe").status().unwrap().success());
    let outside = project.beside("outside.py", HARMLESS);
    for (args, cause, remedy) in [
        (&["--commit", "nope"][..], "`nope` is not a commit", "git fetch"),
        (&["--base", "@{upstream}"], "is not a commit", "git fetch"),
        (&["--base=--output=x"], "is not a commit", "git fetch"),
        (&["main"], "cannot review main", "--commit REV"),
        (&["pipe"], "neither a file nor a folder", "prism review -"),
        (&["README.md", &outside], "is outside", "one repository or folder at a time"),
        (&["--diff", "README.md"], "not a unified diff", "as a whole file"),
        (&["--staged", "--commit", "HEAD"], "cannot be used with", "--help"),
    ] {
        check(&project, args).exits(2).says(cause).says(remedy);
    }
    check(&Project::without_git(), &[]).exits(2).says("not in a git repository").says("review .");
}
