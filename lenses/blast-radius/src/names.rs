//! Symbols, environment variables and keys that are gone from the code but named elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use lens_symbols::{Changes, Language, REFERRERS, any_word, is_distinctive, is_history, mentions};
use prism_lens::prelude::*;

const STALE_NAME: Rule = Rule {
    id: "stale-name",
    severity: Minor,
    title: "`{name}` is still named here, but the code no longer has it",
    detail: "The change removes it from `{file}`. Anyone who relies on this line gets nothing.",
    fix: "Use the new name, or remove the mention.",
};

const VARIABLE: &str = r#"(?:\b(?:[Gg]etenv|LookupEnv|environ\.get|env::var|ENV\.fetch|GetEnvironmentVariable|env)\(["']|\b(?:environ|ENV)\[["']|\.env\.)(?P<key>[A-Z][A-Z0-9_]+)\b"#;
const KEY: &str = r#"^[ \t]*"?(?P<key>[A-Za-z][\w.-]{7,})"?[ \t]*[:=]"#;
const MOST_NAMES: usize = 100;
const MOST_PER_NAME: usize = 3;

pub fn check(review: &Review, changes: &Changes) -> Result {
    let symbols =
        changes.removed.iter().filter(|removed| removed.definition.public).map(|removed| {
            (
                removed.definition.name.clone(),
                Span::line(&removed.path, Before, removed.definition.line),
            )
        });
    let by_key = |hits: Vec<Hit>| hits.into_iter().map(|hit| (hit.get("key").to_owned(), hit.at));
    let variables = by_key(review.removed().code().kind("code").lost(VARIABLE)?);
    let from_code: BTreeMap<_, _> = variables
        .chain(symbols)
        .filter(|(name, _)| is_distinctive(name))
        .take(MOST_NAMES)
        .collect();
    let keys: BTreeMap<_, _> = by_key(review.removed().code().kind("config").lost(KEY)?)
        .filter(|(key, _)| is_distinctive(key))
        .take(MOST_NAMES)
        .collect();
    if from_code.is_empty() && keys.is_empty() {
        return Ok(());
    }
    let mut places = BTreeMap::<String, Vec<Hit>>::new();
    for hit in mentions(
        review,
        REFERRERS,
        &any_word(from_code.keys().chain(keys.keys()).map(String::as_str)),
    )?
    .unwrap_or_default()
    {
        places.entry(hit.text.clone()).or_default().push(hit);
    }
    for (name, mut hits) in places {
        hits.retain(|hit| !is_history(&hit.at.path));
        let is_code = |hit: &Hit| Language::of(&hit.at.path).is_some();
        if let Some(cause) = from_code.get(&name).filter(|_| !hits.iter().any(is_code)) {
            // Text that the change adds knows of the removal.
            hits.retain(|hit| review.file(&hit.at.path).is_none_or(|file| !file.touches(&hit.at)));
            let mut seen = BTreeSet::new();
            for hit in hits.iter().filter(|hit| seen.insert(&hit.at.path)).take(MOST_PER_NAME) {
                let hit = hit.clone().with("name", &name).with("file", &cause.path);
                if [".md", ".mdx", ".rst", ".example", ".sample"]
                    .iter()
                    .any(|end| hit.at.path.ends_with(end))
                {
                    review.add(&Finding { cause: Some(cause.clone()), ..STALE_NAME.at(&hit) })?;
                } else {
                    review.leads(
                        "`{name}` is gone from {file}: does this still rely on it?",
                        [hit],
                    )?;
                }
            }
        } else if let Some(removal) =
            keys.get(&name).filter(|removal| !hits.iter().any(|hit| hit.at.path == removal.path))
        {
            let reader = hits
                .into_iter()
                .find(is_code)
                .map(|hit| hit.with("name", &name).with("file", &removal.path));
            review
                .leads("the key `{name}` was removed from {file} and is still read here", reader)?;
        }
    }
    Ok(())
}
