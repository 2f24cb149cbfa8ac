//! Each claim of SECURITY.md names a test or an interop script, and these exist.

use std::path::Path;
use std::process::Command;

use super::*;

#[test]
fn every_claim_names_tests_that_exist() {
    let listed = Command::new(std::env::current_exe().unwrap()).arg("--list").output().unwrap();
    let listed = Run::from(listed).exits(0).stdout.clone();
    let exists = |name: &str| match name.starts_with("tests/interop/") {
        true => Path::new(CHECKOUT).join(name).is_file(),
        false => {
            listed.contains(&format!("::{name}: test\n"))
                || listed.contains(&format!("\n{name}: test\n"))
        }
    };
    assert!(!exists("hostile::a_memory") && !exists("tests/interop/none"));

    let page = Page::read(Path::new("SECURITY.md"));
    let tables = page.prose.split("| Shown by |\n").skip(1);
    let rows = tables.flat_map(|rest| rest.lines().skip(1).take_while(|row| row.starts_with('|')));
    let checks = rows.flat_map(|row| {
        let names = row.rsplit('|').nth(1).unwrap().split(',');
        names.map(|name| name.trim().trim_matches('`')).map(move |name| match exists(name) {
            true => Ok(()),
            false => Err(format!("there is no test `{name}` for {row}")),
        })
    });
    assert_all_hold(60, checks);
}
