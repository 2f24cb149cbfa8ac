//! Runs a lens on its cases.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::case::{Case, Marks};
use crate::catalog::Lens;
use crate::domain::{Sources, Span};
use crate::error::{Error, Result};
use crate::sandbox::{Assignment, Call, Limits, Loaded, Sandbox};
use crate::subject::{Filter, Snapshot, View};

const LEAD: &str = "lead";

pub struct Suite {
    /// Each case's name, and what went wrong in it.
    pub cases: Vec<(String, Vec<String>)>,
    /// Rules that lack a case that fires, or a harmless twin.
    pub gaps: Vec<String>,
}

pub fn run_suite(sandbox: &Sandbox, lens: &Lens, folder: &Path) -> Result<Suite> {
    let loaded =
        lens.load(sandbox).map_err(|fault| Error::input(format!("{}: {fault}", lens.name())))?;
    let entries = std::fs::read_dir(folder).map_err(|cause| Error::file("read", folder, cause))?;
    let paths: BTreeSet<_> = entries.flatten().map(|entry| entry.path()).collect();
    let (mut cases, mut fired, mut spared) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for path in paths {
        let case = Case::read(&path)?;
        cases.push((
            path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            problems(lens, &loaded, &case),
        ));
        fired.extend(case.expected.into_iter().map(|(_, rule)| rule));
        spared.extend(case.harmless.into_iter().map(|(_, rule)| rule));
    }
    if cases.is_empty() {
        return Err(Error::input(format!("{} holds no cases", folder.display())));
    }
    let gaps = lens.manifest.rules.iter().flat_map(|rule| {
        let lacking = [(&fired, "expect"), (&spared, "harmless")]
            .into_iter()
            .filter(|(marked, _)| !marked.contains(&rule.id));
        lacking.map(|(_, mark)| format!("no case is marked `{mark}: {}`", rule.id))
    });
    Ok(Suite { gaps: gaps.collect(), cases })
}

fn problems(lens: &Lens, loaded: &Loaded, case: &Case) -> Vec<String> {
    let snapshot = Arc::new(Snapshot::new(case.subject(), &Filter::default()));
    let view = View::new(&snapshot, lens.grants.read.clone());
    let triggered = view.files().filter(|file| lens.manifest.triggers.match_file(file));
    let paths: Vec<_> = triggered.map(|file| file.path.to_string()).collect();
    if paths.is_empty() && !case.expected.is_empty() {
        return vec!["no file of the case triggers the lens, so a review would skip it".into()];
    }
    let rules = lens.manifest.rules.iter().map(|rule| rule.id.clone()).collect();
    let limits = Limits::for_subject(snapshot.bytes());
    let call =
        Call { view: view.clone(), rules, settings: Default::default(), limits, eager: true };
    let checked = loaded.check(&call);
    let prompted = loaded.prompt(
        &call,
        Assignment { paths, checked: checked.value.clone(), ..Assignment::default() },
    );
    if let Some(fault) = checked.fault.or(prompted.fault) {
        return [format!("the lens failed: {fault}")].into_iter().chain(checked.log).collect();
    }

    let start =
        |at: &Span| Span::new(view.current_path(&at.path), at.side, at.first_line, at.first_line);
    let renamed =
        |marks: &Marks| marks.iter().map(|(at, rule)| (start(at), rule.clone())).collect::<Marks>();
    let (expected, harmless) = (renamed(&case.expected), renamed(&case.harmless));
    let (mut found, mut problems) = (Marks::new(), Vec::new());
    for finding in &checked.value.findings {
        let mark = (start(&finding.at), finding.rule.clone());
        if !expected.contains(&mark) {
            problems.push(format!("{}: unexpected {}: {}", mark.0, finding.rule, finding.title));
        } else if !view.in_change(&finding.at)
            && !finding.cause.as_ref().is_some_and(|cause| view.in_change(cause))
        {
            problems.push(format!(
                "{}: {} would not count: neither it nor its cause is at a changed line",
                mark.0, finding.rule
            ));
        }
        found.insert(mark);
    }
    let leads: Marks =
        checked.value.leads.iter().map(|lead| (start(&lead.at), LEAD.to_owned())).collect();
    problems.extend(harmless.intersection(&leads).map(|(at, _)| format!("{at}: unexpected lead")));
    found.extend(leads);
    problems.extend(expected.difference(&found).map(|(at, rule)| format!("{at}: missing {rule}")));
    let unknown =
        harmless.iter().filter(|(_, rule)| rule != LEAD && lens.manifest.rule(rule).is_none());
    problems.extend(unknown.map(|(at, rule)| format!("{at}: the manifest has no rule `{rule}`")));
    if !problems.is_empty() {
        problems.extend(checked.log.iter().map(|line| format!("log: {line}")));
    }
    problems
}
