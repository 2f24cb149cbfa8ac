//! A hostile lens is stopped and named, the others still report, and the result is never approve.

use std::os::unix::fs::symlink;

use super::guest::{GUEST, Guest};
use crate::support::*;

/// Reviews a harmless change, which would be approved but for the guest.
#[track_caller]
fn is_stopped_in(project: &Project, guest: Guest, reason: &str) -> Run {
    guest.pin(project);
    let run = project.write("shop/cart.py", HARMLESS).review(&[]);
    let lens = run.lens("guest");
    assert_eq!(lens["status"], "failed", "{lens:#}");
    assert!(lens["reason"].as_str().unwrap().contains(reason), "{lens:#}");
    assert_eq!(run.lens("security")["status"], "checked");
    assert_ne!(run.json["verdict"], "approve");
    run
}

#[track_caller]
pub fn is_stopped(guest: Guest, reason: &str) -> Run {
    is_stopped_in(&Project::new(), guest, reason)
}

#[test]
fn an_endless_loop() {
    // The padding costs fuel and no time, so that fuel ends before the deadline on any machine.
    let check = format!("(loop {} br 0)", "(drop (i32.const 0))".repeat(200));
    is_stopped(Guest { check: &check, ..GUEST }, "ran out of fuel");
}

#[test]
fn a_memory_bomb() {
    let check = "(loop (drop (memory.grow (i32.const 256))) br 0)";
    is_stopped(Guest { check, ..GUEST }, "more than 256 MiB of memory");
}

#[test]
fn a_table_bomb() {
    let check = "(drop (table.grow $t (ref.null func) (i32.const 1000000000)))";
    is_stopped(Guest { items: "(table $t 0 funcref)", check, ..GUEST }, "MiB of memory");
}

#[test]
fn many_memories() {
    is_stopped(Guest { items: &"(memory 0)".repeat(50), ..GUEST }, "memory count too high");
}

#[test]
fn memories_that_are_too_large_only_together() {
    is_stopped(Guest { items: &"(memory 1600)".repeat(3), ..GUEST }, "256 MiB of memory");
}

#[test]
fn a_stack_overflow() {
    let guest = Guest { items: "(func $down call $down)", check: "call $down", ..GUEST };
    is_stopped(guest, "overflowed its stack");
}

#[test]
fn a_flood_of_findings() {
    let check = "(loop (call $report 'Again') br 0)";
    is_stopped(Guest { check, ..GUEST }, "findings and leads");
}

#[test]
fn one_huge_finding() {
    let check = "(call $report (i32.const 100000) (i32.const 100000))";
    is_stopped(Guest { check, ..GUEST }, "more than 16 KiB");
}

#[test]
fn a_flood_of_logs() {
    is_stopped(Guest { check: "(loop (call $log '') br 0)", ..GUEST }, "logged more than");
}

#[test]
fn a_flood_of_host_calls() {
    let check = "(loop (call $setting 'any' (i32.const 0)) br 0)";
    is_stopped(Guest { check, ..GUEST }, "too many host calls");
}

#[test]
fn reads_that_no_grant_allows() {
    let paths =
        ["../outside.txt", "ABSOLUTE", "link", "up/outside.txt", ".git/config", "ARCHIVE/a/b.md"];
    for path in paths {
        let project = Project::new();
        let outside = project.outer.path().join("outside.txt");
        std::fs::write(&outside, "Not for lenses").unwrap();
        symlink(&outside, project.root.join("link")).unwrap();
        symlink("..", project.root.join("up")).unwrap();
        project.write("analysis/prism/archive/a/b.md", "Not for lenses");
        project.git(&["add", "analysis"]);
        let path = path
            .replace("ABSOLUTE", outside.to_str().unwrap())
            .replace("ARCHIVE", "analysis/prism/archive");
        let check = format!(
            "(if (call $read '{path}') (then
               (call $report (i32.load (i32.const 4)) (i32.load (i32.const 8)))))"
        );
        let guest = Guest { asks: "read = ['**']", check: &check, ..GUEST };
        let run = is_stopped_in(&project, guest, &format!("forbidden read: `{path}`"));
        assert!(run.findings().is_empty(), "{path}");
    }
}

#[test]
fn a_socket_import() {
    let imports = r#"(import "wasi:sockets/tcp-create-socket@0.2.0" "create-tcp-socket" (func))"#;
    is_stopped(Guest { imports, ..GUEST }, "it imports wasi:sockets/tcp-create-socket@0.2.0");
}

#[test]
fn an_import_that_prism_does_not_offer() {
    let imports = r#"(import "wasi:keyvalue/store@0.2.0" "open" (func))"#;
    is_stopped(Guest { imports, ..GUEST }, "it imports wasi:keyvalue/store@0.2.0");
}

/// The compiler keeps a table of every block for each local that is set after them.
#[cfg(target_os = "linux")]
#[test]
fn a_component_that_takes_gigabytes_to_compile() {
    let (locals, blocks) =
        (" i32".repeat(40_000), "(block (br_if 0 (local.get 0)))".repeat(15_000));
    let sets: String = (1..40_000).map(|n| format!("(local.set {n} (local.get 0))")).collect();
    let items = format!("(func (param i32) (local{locals}) {blocks} {sets})");
    is_stopped(Guest { items: &items, ..GUEST }, "compiling it takes more than 2 GiB");
}

#[test]
fn the_other_lenses_still_reject_and_the_terminal_names_the_lens() {
    let project = Project::new();
    Guest { check: "unreachable", ..GUEST }.pin(&project);
    project.write("shop/cart.py", HARMLESS).write("deploy/server.pem", private_key());
    project.prism(&["review"]).exits(1).says("veto by security").says("guest").says("it crashed");
}

#[test]
fn a_stopped_veto_lens_leaves_the_review_incomplete() {
    let guest = Guest { asks: "veto = true", check: "unreachable", ..GUEST };
    is_stopped(guest, "it crashed").exits(3).decides("incomplete");
}
