//! Compiled code is loaded only if this user's prism wrote it, for this very lens.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use super::guest::{GUEST, Guest, sha256};
use crate::support::*;

/// Pins the guest, reviews with it alone, and returns its finding's title and its cache entry.
fn review(project: &Project, guest: Guest) -> (String, PathBuf) {
    let _ = fs::remove_dir_all(project.root.join("shop"));
    guest.pin(project);
    let others = "security,tenancy,gating,regression,data-integrity,performance,maintainability,\
                  business,testing,operability,correctness,devils-advocate,compliance,localization";
    let run =
        project.write("shop/cart.py", HARMLESS).review(&["--no-archive", "--skip-lens", others]);
    let mut entries = fs::read_dir(project.home.join("cache/compiled")).unwrap().flatten();
    let digest = sha256(&guest.component());
    let entry = entries.find(|entry| entry.file_name().to_string_lossy().starts_with(&digest));
    (run.finding()["title"].as_str().unwrap().to_owned(), entry.unwrap().path())
}

#[test]
fn a_tampered_entry_is_compiled_again_and_never_run() {
    let project = Project::new();
    // A cache of its own, in place of the link to the one that all tests share.
    fs::remove_file(project.home.join("cache/compiled")).unwrap();
    let honest = Guest { check: "(call $report 'Honest')", ..GUEST };
    let (_, forged) = review(&project, Guest { check: "(call $report 'Forged')", ..GUEST });
    let (_, entry) = review(&project, honest);
    let file = || fs::metadata(&entry).unwrap().ino();

    let untouched = file();
    review(&project, honest);
    assert_eq!(file(), untouched, "a sound entry is used as it is");

    let mut flipped = fs::read(&entry).unwrap();
    let middle = flipped.len() / 2;
    flipped[middle] ^= 1;
    for tampered in [flipped, fs::read(forged).unwrap(), b"short".to_vec()] {
        fs::write(&entry, &tampered).unwrap();
        assert_eq!(review(&project, honest).0, "Honest");
        assert!(fs::read(&entry).unwrap() != tampered);
    }

    let under_another_key = fs::read(&entry).unwrap();
    fs::write(project.home.join("state/cache.key"), [8; 32]).unwrap();
    assert_eq!(review(&project, honest).0, "Honest");
    assert!(fs::read(&entry).unwrap() != under_another_key);
}

#[test]
fn the_oldest_entries_go_when_the_cache_is_full() {
    let project = Project::new();
    let folder = project.home.join("cache/compiled");
    fs::remove_file(&folder).and_then(|()| fs::create_dir(&folder)).unwrap();
    for (name, second) in [("older", 1), ("newer", 2)] {
        let sparse = fs::File::create(folder.join(name)).unwrap();
        sparse.set_len(600 << 20).unwrap();
        sparse.set_modified(UNIX_EPOCH + Duration::from_secs(second)).unwrap();
    }
    let (_, entry) = review(&project, Guest { check: "(call $report 'Honest')", ..GUEST });
    assert!(entry.exists() && folder.join("newer").exists() && !folder.join("older").exists());
}
