//! Ctrl-C leaves a valid record and an untouched working tree, and the same command resumes.

use std::collections::HashSet;
use std::process::Stdio;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use serde_json::Value;

use super::cast::*;
use super::converge::{DOC, one_blocker};
use crate::support::*;

const PATH: &str = "shop/auth/cart.py";

/// The events of the latest run.
pub fn events(project: &Project) -> Vec<Value> {
    let runs = std::fs::read_dir(project.home.join("state/runs")).unwrap();
    let latest = runs.map(|run| run.unwrap().path()).max().unwrap();
    let lines = std::fs::read_to_string(latest.join("progress.jsonl")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Interrupts a command while `role` waits for its `nth` answer, and then runs it again.
fn interrupt_and_resume(
    role: &'static str,
    nth: usize,
    args: impl Fn(&Project) -> Vec<String>,
) -> (Project, Run, Run) {
    let mut project = Project::new();
    project.write(PATH, CART).write(DOC, DESIGN);
    let ((reached, is_reached), (release, is_released)) = (mpsc::channel(), mpsc::channel::<()>());
    let is_released = Mutex::new(is_released);
    let server = cast(&mut project, move |turn| {
        if turn.role == role && turn.nth == nth {
            reached.send(()).unwrap();
            let _ = is_released.lock().unwrap().recv();
        }
        turn.reports("correctness", &flaws(PATH, &["critical"])).or_else(|| one_blocker(turn))
    });
    let args = args(&project);
    let args: Vec<_> =
        args.iter().map(String::as_str).chain(["--write", "--format", "json"]).collect();
    let tree = |project: &Project| {
        [
            project.git(&["status", "--short", "--untracked-files=all"]),
            project.read(PATH),
            project.read(DOC),
        ]
    };
    let before = tree(&project);

    let child =
        project.command(&args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    is_reached.recv_timeout(Duration::from_secs(300)).expect("the role is asked");
    let stopped = interrupt(child);
    drop(release);
    stopped.exits(3).says("interrupted");
    assert_eq!(tree(&project), before);
    assert_eq!(events(&project).last().unwrap()["outcome"], "interrupted");

    let resumed = project.prism(&args);
    let requests = server.received();
    let distinct: HashSet<_> = requests.iter().map(|request| &request.body).collect();
    assert_eq!(requests.len(), distinct.len() + 1, "only the unanswered request is sent again");
    (project, stopped, resumed)
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

#[test]
fn a_review_resumes_in_every_protocol() {
    for (mode, role) in [("adaptive", "debrief"), ("citadel", "probe"), ("auto", "probe")] {
        let (project, stopped, resumed) =
            interrupt_and_resume(role, 0, |_| words(&format!("review --fix --mode {mode}")));
        assert_eq!(stopped.decides("reject").json["complete"], false);
        assert!(stopped.protocol()["name"].is_string());
        resumed.exits(1).patch_is("passed");
        assert!(project.read(PATH).contains("prices.at(0)"));
    }
}

#[test]
fn patrol_resumes() {
    let args = |project: &Project| {
        words(&format!("fix {}", project.review(&[]).finding()["id"].as_str().unwrap()))
    };
    let (_, stopped, resumed) = interrupt_and_resume("bastion", 0, args);
    stopped.patch_is("unchecked");
    resumed.exits(0).patch_is("passed");
}

#[test]
fn converging_resumes() {
    let (project, stopped, resumed) =
        interrupt_and_resume("primary", 1, |_| words(&format!("converge {DOC}")));
    assert_eq!(each(stopped.ends("aborted", 2), "disposition"), ["fixed"]);
    resumed.ends("converged", 3);
    assert_eq!(project.read(DOC), DESIGN.replace("45", "30"));
}
