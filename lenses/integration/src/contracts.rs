//! Leads on published names that went away. Whether anyone outside uses them takes judgement.

use std::collections::BTreeSet;

use lens_symbols::{any_word, mentions};
use prism_lens::prelude::*;

const MOST_OF_A_KIND: usize = 4;
const MOST_NAMES: usize = 50;
const VARIABLE: &str = "the environment variable";

/// The files to look in, what to look for, and what to call it.
const CONTRACTS: &[(&[&str], &str, &str)] = &[
    (
        &["*.{py,js,mjs,ts,rb,go,rs,java,cs,php}"],
        r#"(?:\b(?:add_argument|[Oo]ption|addOption|opts\.on)\((?:["']-\w["'], *)?["'](?:-\w, )?--|\b(?:flag|Flags\(\))\.\w+\((?:&[\w.]+, *)?"|\blong *[=(] *")(?P<key>[a-z][\w-]+)"#,
        "the command-line flag",
    ),
    (
        &["*.{go,java,kt,cs,rs}"],
        r#"(?:\b(?:json|yaml|toml):|JsonProperty(?:Name)?\(|SerializedName\(|serde\(rename = )"(?P<key>\w+)"#,
        "the serialised field",
    ),
    (
        &["*.{py,js,mjs,ts,rb,go,rs,java,kt,cs,php}"],
        r#"(?:\b(?:[Gg]etenv|LookupEnv|environ\.get|env::var|ENV\.fetch|GetEnvironmentVariable)\(["']|\b(?:environ|ENV)\[["']|process\.env\.)(?P<key>[A-Z][A-Z0-9_]+)"#,
        VARIABLE,
    ),
    (
        &["*{openapi,swagger}*.{yml,yaml,json}", "*.schema.json"],
        r#"^[ \t]+"?(?P<key>[/\w{}.-]+)"?:[ \t]*\{?$"#,
        "the schema entry",
    ),
    (
        &["*.{graphql,graphqls,gql}"],
        r"^[ \t]+(?P<key>\w+)(?:\(.*\))?: *[\[A-Z]",
        "the GraphQL field",
    ),
    (
        &["*.{java,kt,cs,go,py}"],
        r#"(?:@Value\("\\?\$\{|\bviper\.Get\w*\("|\b[cC]onfiguration\["|\bapp\.config\[["'])(?P<key>[\w.:-]*\w)"#,
        "the configuration key",
    ),
    (&["*.proto"], r"\brpc +(?P<key>\w+)", "the remote procedure"),
    (
        &["values.yaml", "action.{yml,yaml}", "variables.tf"],
        r#"^(?:variable "| {0,2})(?P<key>\w[\w-]+)[:"]"#,
        "the input",
    ),
];

const RUNTIME: &str = r#"^[ \t]*(?:go \d|requires-python\b|python_requires\b|rust-version\b|"(?:node|php)": *"[>^~\d])"#;
const MODEL_FIELD: &str = r"^[ \t]+(?P<key>\w+)(?: = models\.(?:\w+Field|ForeignKey)\(| = (?:db\.|sa\.)?Column\(|: Mapped\[)";

pub fn check(review: &Review) -> Result {
    for (files, pattern, what) in CONTRACTS {
        let mut lost = review.removed().globs(files).code().lost(pattern)?;
        let mut seen = BTreeSet::new();
        lost.retain(|hit| seen.insert(hit.get("key").to_owned()));
        lost.truncate(MOST_NAMES);
        if *what == VARIABLE && !lost.is_empty() {
            // One read of a variable may go while others stay.
            let names = any_word(lost.iter().map(|hit| hit.get("key")));
            let others = mentions(review, files, &names)?.unwrap_or_default();
            lost.retain(|hit| others.iter().all(|other| other.text != hit.get("key")));
        }
        review.leads(
            &format!("{what} `{{key}}` was removed or renamed: what happens to those who use it?"),
            lost.into_iter().take(MOST_OF_A_KIND),
        )?;
    }
    let manifests = review.added().kind("dependencies").globs(&[
        "go.mod",
        "pyproject.toml",
        "setup.py",
        "Cargo.toml",
        "package.json",
        "composer.json",
    ]);
    let changed = manifests.regex(RUNTIME)?.into_iter().filter(|hit| {
        review.file(&hit.at.path).is_some_and(|file| file.status == Status::Modified)
    });
    review.leads(
        "the required runtime changes: do CI, images and users have it?",
        changed.take(MOST_OF_A_KIND),
    )?;
    unmigrated_fields(review)
}

fn unmigrated_fields(review: &Review) -> Result {
    if review.files().iter().any(|file| file.is("migration")) {
        return Ok(());
    }
    let added = review.added().globs(globs::PYTHON).code().regex(MODEL_FIELD)?;
    let is_new = |field: &Hit| {
        review.text(&field.at.path, Before).is_some_and(|text| !text.as_str().contains(&field.text))
    };
    review.leads(
        "the model gains `{key}`, and the change has no migration",
        added.into_iter().take(50).filter(is_new).take(1),
    )
}
