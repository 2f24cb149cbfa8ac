//! Which three or four lenses make the adaptive mode's survey.

use super::{Plan, Session};
use crate::domain::{Class, Kind, Lesson, word};
use crate::subject::Snapshot;

const FEWEST: usize = 3;
const MOST: usize = 4;

/// The lens for each kind of file, with the costliest mistakes first.
const BY_KIND: [(Kind, &str); 13] = [
    (Kind::Code, "correctness"),
    (Kind::Migration, "data-integrity"),
    (Kind::Api, "tenancy"),
    (Kind::Infra, "operability"),
    (Kind::Code, "regression"),
    (Kind::Code, "tenancy"),
    (Kind::Migration, "correctness"),
    (Kind::Ui, "accessibility"),
    (Kind::Dependencies, "operability"),
    (Kind::Config, "operability"),
    (Kind::Rules, "compliance"),
    (Kind::Doc, "documents"),
    (Kind::Test, "testing"),
];

/// They have something to say about any subject.
const GENERAL: [&str; 3] = ["devils-advocate", "blast-radius", "integration"];

fn specialist(class: Class) -> Option<&'static str> {
    Some(match class {
        Class::Secret | Class::Injection | Class::Exposure => "security",
        Class::Authorization => "tenancy",
        Class::Logic => "correctness",
        Class::DataLoss => "data-integrity",
        Class::Compatibility => "regression",
        Class::Concurrency => "concurrency",
        Class::Performance => "performance",
        Class::Usability => "accessibility",
        Class::Testing => "testing",
        Class::Operations => "operability",
        Class::Maintainability => "maintainability",
        Class::Documentation => "documents",
        Class::Other => return None,
    })
}

/// Security, then the specialist in what last went wrong in these files, then by their kinds.
pub(super) fn choose(
    session: &Session,
    snapshot: &Snapshot,
    plan: &Plan,
    lessons: &[&Lesson],
) -> Vec<&'static str> {
    let can_serve = |name: &&str| {
        let Ok(lens) = session.catalog.get(name) else { return false };
        let triggers = &lens.manifest.triggers;
        !plan.skip.iter().any(|skipped| skipped == name)
            && plan.phase.is_none_or(|phase| triggers.match_phase(phase))
            && snapshot.files.iter().any(|file| {
                triggers.match_file(file)
                    && session.config.tuning(name, file.path.as_str()).enabled != Some(false)
            })
    };
    let taught = lessons.iter().filter_map(|lesson| specialist(word(&lesson.category)?));
    let taught = taught.filter(|name| *name != "security").find(can_serve);
    let has = |kind: &Kind| snapshot.files.iter().any(|file| file.kinds.contains(kind));
    let by_kind = BY_KIND.iter().filter(|(kind, _)| has(kind)).map(|(_, name)| *name);
    let specific = taught.into_iter().chain(by_kind).map(|name| (name, MOST));
    let mut chosen = vec!["security"];
    for (name, limit) in specific.chain(GENERAL.map(|name| (name, FEWEST))) {
        if chosen.len() < limit && !chosen.contains(&name) && can_serve(&name) {
            chosen.push(name);
        }
    }
    chosen
}
