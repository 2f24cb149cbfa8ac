//! Does what a document or configuration names exist?

mod claims;
mod facts;
mod repository;

use std::collections::BTreeSet;

use prism_lens::compose;
use prism_lens::prelude::*;

use claims::Kind;
use repository::{Answer, Repository};

lens!(check, prompt);

const MISSING_PATH: Rule = Rule {
    id: "missing-path",
    severity: Minor,
    title: "`{name}` does not exist",
    detail: "Its folder is there, but has no such file.",
    fix: "Give the file's present path, or remove the mention.",
};
const MISSING_SCRIPT: Rule = Rule {
    id: "missing-script",
    severity: Minor,
    title: "No {manifest} defines `{name}`",
    detail: "The command fails for whoever follows this.",
    fix: "Give the command's present name, or define it.",
};

fn check(review: &Review) -> Result {
    let mut claims = claims::find(review, review.files());
    claims.retain(|claim| claim.kind != Kind::Symbol);
    let Some(repository) = Repository::open(review, &claims) else { return Ok(()) };
    let mut seen = BTreeSet::new();
    claims.retain(|it| seen.insert((it.at.path.clone(), it.name.clone(), it.is_asserted)));
    for claim in claims.iter().filter(|it| repository.look_up(it) == Answer::Missing) {
        let hit = Hit::new(claim.at.clone()).with("name", &claim.name);
        let is_prose = review.file(&claim.at.path).is_some_and(|it| it.is("doc") || it.is("rules"));
        match (claim.is_asserted, claim.kind) {
            // Configuration also names what a build will write.
            (false, _) if !is_prose => {}
            (false, _) => {
                review.leads("`{name}` is missing. Is it described as existing?", [hit])?
            }
            (_, Kind::Path) => review.report(&MISSING_PATH, [hit])?,
            (_, kind) => {
                let manifest = if kind == Kind::Script { "package.json" } else { "Makefile" };
                review.report(&MISSING_SCRIPT, [hit.with("manifest", manifest)])?
            }
        }
    }
    Ok(())
}

fn prompt(subject: &Subject, assignment: &Assignment, role: &str) -> Result<Option<String>> {
    let claims = claims::find(subject, &assignment.files());
    let facts = match Repository::open(subject, &claims) {
        Some(repository) => facts::table(subject, &repository, &claims),
        None if claims.is_empty() => "No names were looked up. Find the claims yourself.".into(),
        None => "The repository cannot be listed, so report nothing as missing.".into(),
    };
    Ok(Some(compose(&format!("{}\n\n{facts}", role.trim()), assignment)))
}
