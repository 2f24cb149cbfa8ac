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
    let mut claims = claims::find(review, |_| true);
    claims.retain(|claim| claim.kind != Kind::Symbol);
    let Some(repository) = Repository::open(review, &claims) else { return Ok(()) };
    let mut seen = BTreeSet::new();
    for claim in &claims {
        let Answer::Missing { is_certain } = repository.look_up(claim) else { continue };
        let hit = Hit::new(claim.at.clone()).with("name", &claim.name);
        match claim.kind {
            _ if !is_certain || !seen.insert((&claim.at.path, &claim.name, claim.is_asserted)) => {}
            // Configuration also names what a build will write.
            _ if !claim.is_asserted
                && review
                    .file(&claim.at.path)
                    .is_some_and(|file| !file.is("doc") && !file.is("rules")) => {}
            _ if !claim.is_asserted => {
                review.leads("`{name}` is missing. Is it described as existing?", [hit])?
            }
            Kind::Script => {
                review.report(&MISSING_SCRIPT, [hit.with("manifest", "package.json")])?
            }
            Kind::Target => review.report(&MISSING_SCRIPT, [hit.with("manifest", "Makefile")])?,
            Kind::Path | Kind::Symbol => review.report(&MISSING_PATH, [hit])?,
        }
    }
    Ok(())
}

fn prompt(subject: &Subject, assignment: &Assignment, role: &str) -> Result<Option<String>> {
    let batch: BTreeSet<_> = assignment.paths().into_iter().collect();
    let claims = claims::find(subject, |file| batch.contains(&file.path));
    let facts = match Repository::open(subject, &claims) {
        Some(repository) => facts::table(subject, &repository, &claims),
        None if claims.is_empty() => "No names were looked up. Find the claims yourself.".into(),
        None => "The repository cannot be listed, so report nothing as missing.".into(),
    };
    Ok(Some(compose(&format!("{}\n\n{facts}", role.trim()), assignment)))
}
