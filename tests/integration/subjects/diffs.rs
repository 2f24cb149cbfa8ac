//! Unified diffs, as programs write them and people save them.

use super::*;

const HEADER: &str = "diff --git a/a.py b/a.py\nindex 1111111..2222222 100644\n";
const HUNK: &str = "--- a/a.py\n+++ b/a.py\n@@ -7,4 +7,4 @@\n x = 1\n \n-y = 2\n+y = 3\n z = 4\n";

fn listed(project: &Project, diff: impl AsRef<[u8]>) -> String {
    listing(project, &["--diff", &project.beside("change.diff", diff)])
}

fn checked(project: &Project, diff: impl AsRef<[u8]>) -> Run {
    check(project, &["--diff", &project.beside("change.diff", diff)])
}

#[test]
fn a_diff_reads_the_same_however_it_was_saved() {
    let (project, clean) = (Project::without_git(), format!("{HEADER}{HUNK}"));
    let mail = "From 1234 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] Mend y\n\n- a point\n\n---\n \
                a.py | 2 +-\n\n";
    for diff in [
        format!("\n{clean}\n\n").into_bytes(),
        format!("{mail}{clean}-- \n2.47.0\n").into(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        clean.replace("\n \n", "\n\n").trim_end().into(),
        utf16(&clean),
        clean.replace(".py\n", ".py  \n").into(),
        HUNK.replace("a/a.py", "a.py.orig\t2026-01-01")
            .replace("b/a.py", "a.py\t2026-01-02")
            .into(),
    ] {
        assert_eq!(
            listed(&project, &diff),
            "=== a.py (changed)\n⋮\n  7 | x = 1\n  8 | \n- 9 | y = 2\n+ 9 | y = 3\n  10 | z = 4\n",
            "{}",
            String::from_utf8_lossy(&diff)
        );
    }
}

#[test]
fn lines_that_look_like_headers_are_content() {
    let diff = "--- a/a.c\n+++ b/a.c\n@@ -1 +1,4 @@\n--- c\n+++ b/other.c\n+++i\n+Binary files x\n\
                +diff --git a/x b/x\n";
    assert_eq!(
        listed(&Project::without_git(), diff),
        "=== a.c (changed)\n- 1 | -- c\n+ 1 | ++ b/other.c\n+ 2 | ++i\n+ 3 | Binary files x\n\
         + 4 | diff --git a/x b/x\n"
    );
}

#[test]
fn a_damaged_diff_is_refused_by_its_line() {
    let project = Project::without_git();
    let many = "--- a/a.py\n+++ b/a.py\n@@ -3999999 +3999999 @@\n-a\n+b\n".repeat(6);
    for (diff, problem) in [
        (
            HUNK.replace("+y = 3\n z = 4\n", ""),
            "line 6 of the diff: the hunk that starts at line 3 is cut off",
        ),
        (
            HUNK.replace(" z = 4\n", HEADER),
            "line 8 of the diff: the hunk that starts at line 3 is cut off",
        ),
        (format!("{HUNK}{HEADER}"), "line 10 of the diff: the diff ends inside a file's header"),
        (format!("{HUNK} more\n+unseen\n"), "line 9 of the diff: a hunk has more lines"),
        (format!("{HUNK}-unseen\n"), "line 9 of the diff: a hunk has more lines"),
        (format!("{HUNK}Only in new: unseen.py\n"), "diff -ruN"),
        (HUNK.replace("a.py", "../a.py"), "`../a.py` is not a path inside a repository"),
        (HUNK.replace("a.py", ".git/config"), "is not a path inside a repository"),
        ("diff --cc a.py\n".into(), "a combined diff"),
        (many, "spans more than"),
    ] {
        checked(&project, diff).exits(2).says(problem);
    }
}

#[test]
fn a_diff_is_filled_out_from_the_repository_whether_or_not_it_is_applied() {
    let project = Project::new();
    project.write("a.py", numbered(30)).commit();
    project.write("a.py", numbered(30).replace("= 15\n", "= 0\n"));
    let (whole, diff) = (listing(&project, &[]), project.git(&["diff"]));
    assert!(whole.contains("  30 | value_30"));
    assert_eq!(listed(&project, &diff), whole);
    project.git(&["restore", "a.py"]);
    assert_eq!(listed(&project, &diff), whole);
    project.write("a.py", HARMLESS);
    assert!(listed(&project, &diff).ends_with(
        "+ 15 | value_15 = 0\n  16 | value_16 = 16\n  17 | value_17 = 17\n  18 | value_18 = 18\n"
    ));
}

#[test]
fn a_block_that_moves_across_lines_that_a_diff_lacks_is_a_change() {
    let diff = "--- a/a.py\n+++ b/a.py\n@@ -1,3 +0,0 @@\n-a()\n-b()\n-c()\n\
                @@ -4,0 +2,3 @@\n+a()\n+b()\n+c()\n";
    assert_eq!(
        listed(&Project::without_git(), diff),
        "=== a.py (changed)\n- 1 | a()\n- 2 | b()\n- 3 | c()\n⋮\n+ 2 | a()\n+ 3 | b()\n+ 4 | c()\n"
    );
}

#[test]
fn a_copy_is_a_new_file() {
    let project = Project::new();
    project.write("a.py", "a = 1\n").commit();
    let diff = "diff --git a/a.py b/b.py\nsimilarity index 100%\ncopy from a.py\ncopy to b.py\n";
    assert_eq!(listed(&project, diff), "=== b.py (new file)\n+ 1 | a = 1\n");
    checked(&Project::without_git(), diff).exits(3).says("copies it and leaves out its text");
}

#[test]
fn gnu_diff_marks_new_and_deleted_files_by_their_date() {
    let (never, today) =
        ("1970-01-01 00:00:00.000000000 +0000", "2026-01-01 10:00:00.000000000 +0000");
    let diff = format!(
        "diff -ruN old/a.py new/a.py\n--- old/a.py\t{never}\n+++ new/a.py\t{today}\n@@ -0,0 +1 @@\n+a = 1\n\
         diff -ruN old/b.py new/b.py\n--- old/b.py\t{today}\n+++ new/b.py\t{never}\n@@ -1 +0,0 @@\n-b = 2\n"
    );
    assert_eq!(
        listed(&Project::without_git(), diff),
        "=== a.py (new file)\n+ 1 | a = 1\n=== b.py (deleted)\n- 1 | b = 2\n"
    );
}

#[test]
fn source_whose_change_a_diff_does_not_show_is_unreviewed() {
    let mut diff = format!("{HEADER}Binary files a/a.py and b/a.py differ\n").into_bytes();
    diff.extend(b"Binary files a/logo.png and b/logo.png differ\n");
    diff.extend(b"--- a/z.py\n+++ b/z.py\n@@ -1 +1 @@\n-z = '\xe9'\n+z = '\xe8'\n");
    let run = checked(&Project::without_git(), diff);
    let skipped = skipped(run.exits(3).decides("incomplete"));
    assert_eq!(
        skipped[..2],
        ["a.py: the diff calls it binary and leaves out its text", "logo.png: binary"]
    );
    assert!(skipped[2].contains("only bytes that are not UTF-8"), "{skipped:?}");
}

#[test]
fn an_empty_diff_is_nothing_to_review() {
    checked(&Project::without_git(), "\n").exits(0).decides("nothing-to-review");
}
