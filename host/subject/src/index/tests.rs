use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use prism_core::Globs;
use prism_storage::Home;

use super::segment::Layout;
use super::store::Store;
use super::*;
use crate::{Filter, Query, Scope, Searcher, Selection, Snapshot, View, Workspace};

fn commit(root: &Path, files: &[(&str, &str)]) {
    files.iter().for_each(|(name, text)| std::fs::write(root.join(name), text).unwrap());
    for args in ["init -q", "add --all", "-c user.name=T -c user.email=t@example.com commit -qm."] {
        let mut git = Command::new("git");
        git.args(args.split(' ')).current_dir(root).env("GIT_CONFIG_GLOBAL", "/dev/null");
        assert!(git.status().unwrap().success());
    }
}

fn last_commit(root: &Path, index: &Path) -> View {
    let raw = Raw::read(&Workspace::around(root).unwrap(), &Selection::Commit("HEAD".into()));
    let filter = Filter { index_folder: Some(index.into()), ..Filter::default() };
    View::widest(&Arc::new(Snapshot::new(raw.unwrap(), &filter)))
}

/// The files in which a search finds `settle_order`, and those in which a look-up does.
fn users(view: &View) -> [Vec<String>; 2] {
    let (pattern, globs) = (r"\bsettle_order\(".into(), Globs::default());
    let references = view.references(&["settle_order".into()], &globs, false).unwrap();
    let query = Query { pattern, language: None, scope: Scope::Repository, globs };
    let mut searcher = Searcher::new(view.deadline(Duration::from_secs(600)), false);
    let hits = searcher.search(view, &query).unwrap().into_iter().map(|it| it.at.path);
    [hits.collect(), references.into_iter().map(|it| it.at.path).collect()]
}

#[test]
fn answers_are_the_same_with_no_index_an_older_one_and_a_damaged_one() {
    let [root, index] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (root, index, call) = (root.path(), index.path(), "settle_order(1)\n");
    commit(root, &[("a.py", call), ("b.py", "settleOrder(1)\n"), ("d.py", "other()\n")]);
    commit(root, &[("c.py", call)]);
    for _ in 0..2 {
        assert_eq!(users(&last_commit(root, index)), [["a.py", "c.py"]; 2]);
    }
    commit(root, &[("a.py", "other()\n"), ("d.py", call)]);
    commit(root, &[("e.py", "pass\n")]);
    assert_eq!(users(&last_commit(root, index)), [["c.py", "d.py"]; 2]);
    for file in index.read_dir().unwrap().map(|it| it.unwrap().path()) {
        let bytes = std::fs::read(&file).unwrap();
        std::fs::write(file, &bytes[..bytes.len() - 1]).unwrap();
    }
    assert_eq!(users(&last_commit(root, index)), [["c.py", "d.py"]; 2]);
}

#[test]
fn a_name_in_more_files_than_memory_keeps_is_found_in_all() {
    let [root, index] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let names = Vec::from_iter((1_000..3_100).map(|number| format!("a{number}.py")));
    commit(root.path(), &Vec::from_iter(names.iter().map(|it| (&**it, "settle_order(1)\n"))));
    commit(root.path(), &[("b.py", "pass\n")]);
    let view = last_commit(root.path(), index.path());
    prism_core::locked(&view.snapshot.index.facts).asked_bytes = usize::MAX / 2;
    for _ in 0..2 {
        assert_eq!(users(&view)[1], names);
    }
}

#[test]
fn building_the_index_is_on_the_watch_that_moves_deadlines() {
    let [root, index] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    commit(root.path(), &[("a.py", "settle_order(1)\n")]);
    commit(root.path(), &[("b.py", "pass\n")]);
    let view = last_commit(root.path(), index.path());
    assert!(view.snapshot.index.building.total().is_zero());
    assert_eq!(users(&view), [["a.py"]; 2]);
    assert!(!view.snapshot.index.building.total().is_zero());
}

#[test]
fn the_filters_know_nothing_of_a_secret() {
    let [root, index] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let secret = ["q7Zk", "Wm2x", "R9vT", "b4Ln"].concat();
    commit(root.path(), &[("a.py", &format!("database_password = \"{secret}\"\n"))]);
    commit(root.path(), &[("b.py", "pass\n")]);
    users(&last_commit(root.path(), index.path()));
    let store = Store::open(Some(index.path()), "runs", Layout::Columns);
    let may_hold = |word: &str| store.segments[0].may_meet(&Needs::Word(word.into()));
    assert_eq!([may_hold("database_password"), may_hold(&secret)], [[true], [false]]);
}

#[test]
fn a_kept_listing_follows_what_later_commits_add_change_and_delete() {
    let [root, home] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (root, folder) = (root.path(), |name: &str| home.path().join(name));
    let home = Home { config: folder("config"), cache: folder("cache"), state: folder("state") };
    let long = Vec::from_iter((0..1_000).map(|number| format!("{number:0240}")));
    commit(root, &Vec::from_iter(long.iter().map(|name| (name.as_str(), "a\n"))));
    let listed = |is_kept: bool| {
        let workspace = Workspace::around(root).unwrap();
        let raw = Raw::read(&workspace, &Selection::Commit("HEAD".into())).unwrap();
        if is_kept {
            raw.keep_listing(&workspace, &home);
        }
        let entries = raw.tree.as_ref().unwrap().entries().unwrap().iter();
        Vec::from_iter(entries.map(|(path, entry)| (path.clone(), object_key(path, entry))))
    };
    commit(root, &[("a", "a\n"), ("b", "b\n")]);
    assert!(listed(true) == listed(false));
    let kept = || {
        home.cache
            .join("listings")
            .read_dir()
            .unwrap()
            .map(|it| std::fs::read(it.unwrap().path()).unwrap())
            .next()
            .unwrap()
    };
    let first = kept();
    [long[0].as_str(), "a"].iter().for_each(|name| std::fs::remove_file(root.join(name)).unwrap());
    std::fs::create_dir(root.join("a")).unwrap();
    commit(root, &[("a/c", "c\n"), ("b", "changed\n")]);
    assert!(listed(true) == listed(false) && kept() == first);
}
