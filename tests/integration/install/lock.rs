//! `prism.lock` pins each lens, and a review goes no further without it.

use super::*;

fn installed() -> Project {
    let project = Project::new();
    project.write("tools/guest.wasm", GREEDY.build()).write("shop/cart.py", HARMLESS);
    let mut from_a_subfolder = project.command(&["lens", "add", "../tools/guest.wasm", "--yes"]);
    Run::from(from_a_subfolder.current_dir(project.root.join("shop")).output().unwrap()).exits(0);
    project
}

#[test]
fn a_missing_or_altered_lens_stops_the_review_until_it_is_synced() {
    let project = installed();
    assert_eq!(locked(&project)["source"], "tools/guest.wasm");
    let stored = project.home.join(format!("state/lenses/{}.wasm", sha256(&GREEDY.build())));

    fs::write(&stored, GUEST.build()).unwrap();
    project.review(&[]).exits(2).says("`guest` of prism.lock is altered").says("prism lens sync");
    lens(&project, &["verify"]).exits(1).says("is altered");
    lens(&project, &["sync"]).exits(0).says("Fetched guest 1.0.0");
    lens(&project, &["verify"]).exits(0).says("guest matches prism.lock, and is not signed");

    forget_lenses(&project);
    project.review(&[]).exits(2).says("`guest` of prism.lock is missing").says("prism lens sync");
    lens(&project, &["sync"]).exits(0);
    lens(&project, &["sync"]).exits(0).says("guest is in place");
    assert_eq!(project.review(&[]).lens("guest")["digest"], locked(&project)["digest"]);
}

#[test]
fn a_remembered_digest_vouches_for_no_other_bytes() {
    let (project, twin) = (Project::new(), Guest { version: "1.0.1", ..GUEST });
    let places = |guest: Guest| {
        guest.pin(&project);
        let hex = sha256(&guest.build());
        lens(&project, &["list"]).exits(0);
        [format!("state/lenses/{hex}.wasm"), format!("cache/digests/{hex}")]
            .map(|place| project.home.join(place))
    };
    let ([other, other_digest], [stored, digest]) = (places(twin), places(GUEST));
    let remembered = fs::read(&digest).unwrap();
    lens(&project, &["list"]).exits(0);
    assert_eq!(fs::read(&digest).unwrap(), remembered, "a sound entry is used as it is");

    // One byte differs, and neither the length nor the date.
    let modified = fs::metadata(&stored).unwrap().modified().unwrap();
    assert_eq!(fs::copy(other, &stored).unwrap() as usize, GUEST.build().len());
    fs::File::open(&stored).unwrap().set_modified(modified).unwrap();
    project.review(&[]).exits(2).says("`guest` of prism.lock is altered");
    fs::copy(other_digest, &digest).unwrap();
    project.review(&[]).exits(2).says("`guest` of prism.lock is altered");

    fs::write(stored, GUEST.build()).unwrap();
    lens(&project, &["list"]).exits(0);
}

#[test]
fn sync_takes_nothing_but_the_pinned_bytes() {
    let project = installed();
    forget_lenses(&project);
    project.write("tools/guest.wasm", GUEST.build());
    refused(&project, &["sync"]).says("no longer holds").says("prism lens update guest");
}

#[test]
fn a_change_to_the_lock_is_reviewed_under_the_old_one() {
    let project = installed();
    let base = project.commit();
    lens(&project, &["remove", "guest"]).exits(0);
    project.write("shop/cart.py", format!("# Sums.\n{HARMLESS}")).commit();
    forget_lenses(&project);
    project.review(&["--base", &base]).exits(2).says("is missing");
    lens(&project, &["sync", "--config-from", &base]).exits(0).says("Fetched guest");
    assert_eq!(project.review(&["--base", &base]).lens("guest")["status"], "checked");
}

#[test]
fn a_change_that_replaces_a_committed_lens_is_reviewed_with_the_old_one() {
    let project = installed();
    let (base, old) = (project.commit(), locked(&project)["digest"].clone());
    project.write("tools/guest.wasm", GUEST.build());
    lens(&project, &["update", "--yes"]).exits(0);
    project.write("shop/cart.py", format!("# Sums.\n{HARMLESS}")).commit();
    forget_lenses(&project);
    project.review(&["--base", &base]).exits(2).says("--config-from BASE");
    lens(&project, &["sync", "--config-from", &base]).exits(0).says("Fetched guest");
    assert_eq!(project.review(&["--base", &base]).lens("guest")["digest"], old);
}

#[test]
fn a_missing_lens_can_be_removed() {
    let project = installed();
    forget_lenses(&project);
    project.write("prism.toml", "[lenses.guest]\nweight = 2\n");
    refused(&project, &["remove", "guets"]).says("did you mean `guest`?");
    lens(&project, &["remove", "guest"]).exits(0).says("still tunes `guest`");
    assert!(!project.root.join("prism.lock").exists());
}

#[test]
fn a_lock_as_windows_saves_it_is_read_and_a_broken_one_is_left_alone() {
    let project = installed();
    let (lock, other) =
        (project.read("prism.lock"), offer(&project, Guest { name: "other", ..GUEST }));
    project.write("prism.lock", format!("\u{feff}{}", lock.replace('\n', "\r\n")));
    lens(&project, &["verify", "guest"]).exits(0);
    let broken = [
        (lock.replace("format = 1", "format = 2"), "upgrade prism"),
        (format!("<<<<<<< HEAD\n{lock}"), "prism.lock:1"),
        (lock.replace("weight = 1.0", "weight = nan"), "`weight` from 0 to 100"),
        (lock.replace("sha256:", "sha256:../"), "64 hexadecimal digits"),
    ];
    for (text, why) in broken {
        refused(project.write("prism.lock", text), &["add", &other, "--yes"]).says(why);
    }
}

#[test]
fn a_lock_cannot_give_a_lens_another_name() {
    let project = installed();
    project
        .write("prism.lock", project.read("prism.lock").replace("lenses.guest", "lenses.security"));
    project.review(&[]).exits(2).says("is really `guest`");
    refused(&project, &["sync"]).says("name of a built-in lens");
}

#[test]
fn installs_at_the_same_time_all_reach_the_lock() {
    let (project, names) = (&Project::new(), ["one", "two", "three", "four"]);
    std::thread::scope(|scope| {
        for name in names {
            let file = offer(project, Guest { name, ..GUEST });
            scope.spawn(move || _ = lens(project, &["add", &file, "--yes"]).exits(0));
        }
    });
    let listed = lens(project, &["list"]);
    assert_eq!(listed.stdout.matches("A test guest").count(), names.len(), "{}", listed.stdout);
}
