//! A Jupyter notebook, from its bytes to the code that is reviewed.

use std::collections::BTreeMap;

use prism_core::{RepoPath, Side};
use prism_subject::{Filter, Raw, Snapshot};
use serde_json::Value;

use super::{as_windows_saves, diffs};

fn snapshot(notebook: &[u8]) -> Snapshot {
    let files = [(RepoPath::new("study.ipynb").unwrap(), notebook.to_vec())];
    Snapshot::new(Raw::of_case(BTreeMap::new(), files.into()), &Filter::default())
}

pub(super) fn run(input: &[u8]) -> bool {
    let clean = snapshot(input);
    let Some(file) = clean.files.first() else { return false };
    diffs::check_hunks(file);
    if let Some(saved) = as_windows_saves(input) {
        assert_eq!(snapshot(&saved).digest(), clean.digest());
    }
    let Ok(notebook) = serde_json::from_slice::<Value>(input) else { return false };
    let shown = file.text(Side::After).expect("the file is new").as_str();
    // One that is damaged is reviewed as it is stored.
    if serde_json::from_str::<Value>(shown).is_ok() || shown.contains('⟦') {
        return false;
    }
    let written = notebook["cells"].as_array().into_iter().flatten().map(|cell| &cell["source"]);
    let pieces = written.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), |it| it));
    let mut words = pieces.filter_map(Value::as_str).flat_map(|it| it.split(['\r', '\n', '\0']));
    assert!(words.all(|it| shown.contains(it)), "some of its code is not reviewed");
    true
}

#[test]
fn a_binary_one_has_as_changed_only_the_lines_with_a_credential() {
    let token = ["ghp", "_", "q7ZkWm2xR9vTb4Ln", "Hc8sYd3fPj6uEa1gKt5o"].concat();
    let file = &snapshot(format!("{{\n\0\n{token}\n}}\n").as_bytes()).files[0];
    assert_eq!(
        Vec::from_iter(file.hunks.iter().map(|it| (it.after.start, it.after.end))),
        [(2, 3)]
    );
}
