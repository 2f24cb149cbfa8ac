//! Protection that was there before the change and is gone after it.

use std::collections::{BTreeMap, BTreeSet};

use prism_lens::prelude::*;

use crate::Source;
use crate::yaml::{ITEM, Node, Yaml};

pub const REMOVED: Rule = Rule {
    id: "safeguard-removed",
    severity: Major,
    title: "{what} is gone",
    detail: "{harm}",
    fix: "Restore it, or say in the change what replaces it.",
};

const DELETABLE: &str = "One mistaken apply can now destroy the resource and its data.";
/// A Terraform setting, the value that turns protection off, and what is lost.
const SETTINGS: &[(&str, &str, &str, &str)] = &[
    ("prevent_destroy", "false", "Protection against destroying", DELETABLE),
    ("deletion_protection", "false", "Deletion protection", DELETABLE),
    ("deletion_protection_enabled", "false", "Deletion protection", DELETABLE),
    ("enable_deletion_protection", "false", "Deletion protection", DELETABLE),
    ("purge_protection_enabled", "false", "Purge protection", DELETABLE),
    (
        "skip_final_snapshot",
        "true",
        "The final snapshot",
        "Deleting or replacing the database now leaves no copy.",
    ),
    (
        "backup_retention_period",
        "0",
        "The automatic backup",
        "Existing backups are deleted, and no point in time can be restored.",
    ),
    (
        "multi_az",
        "false",
        "The standby in a second zone",
        "Maintenance or the loss of one zone now takes the database down.",
    ),
    (
        "storage_encrypted",
        "false",
        "Storage encryption",
        "Changing it replaces the database, and the new one is unencrypted.",
    ),
];
/// Parts of the names of resource types that hold data.
const STORES: &[&str] = &[
    "_db_instance",
    "_rds_cluster",
    "_s3_bucket",
    "_dynamodb_table",
    "_ebs_volume",
    "_kms_key",
    "_efs_file_system",
    "_sql_database_instance",
    "_storage_bucket",
    "_storage_account",
];

pub fn terraform(source: &Source) -> Result {
    let Some(before) = before(source) else { return Ok(()) };
    let (old, new) = (settings(&before), settings(source.text));
    for (&(resource, key), &(line, value)) in &old {
        let at = Span::line(&source.file.path, Before, line);
        let survives = new.contains_key(&(resource, ""));
        let kind = resource.split('"').nth(1).unwrap_or_default();
        if key.is_empty() && !survives && STORES.iter().any(|store| kind.ends_with(store)) {
            source.review.lead(&at, "A resource that holds data left this file. Without a `moved` or `removed` block, or the same address elsewhere, applying destroys it.")?;
        }
        let Some((_, off, what, harm)) = SETTINGS.iter().find(|setting| setting.0 == key) else {
            continue;
        };
        let was_on = value != *off && value.chars().all(char::is_alphanumeric);
        let hit = match new.get(&(resource, key)) {
            Some((line, value)) if was_on && value == off => source.hit(*line),
            // The defaults of the others differ by provider.
            None if was_on && survives && key == "prevent_destroy" => Hit::new(at),
            _ => continue,
        };
        source.report(&REMOVED, hit.with("what", *what).with("harm", *harm))?;
    }
    Ok(())
}

/// The line and value of each setting, by the header of its block. The header has an empty key.
fn settings(text: &Text) -> BTreeMap<(&str, &str), (u32, &str)> {
    let mut all = BTreeMap::new();
    let mut block = "";
    for (number, line) in text.lines() {
        if line.starts_with(char::is_alphabetic) && line.ends_with('{') {
            block = line.trim_end_matches(['{', ' ']);
            all.insert((block, ""), (number, ""));
        } else if let Some((key, value)) = line.split_once('=') {
            all.insert(
                (block, key.trim()),
                (number, value.split_whitespace().next().unwrap_or_default()),
            );
        }
    }
    all
}

pub fn yaml(source: &Source, after: &Yaml) -> Result {
    let Some(text) = before(source).filter(|_| after.is_exact) else { return Ok(()) };
    let before = Yaml::parse(&text);
    let mut remaining = None;
    for node in before.nodes() {
        let (what, harm, severity) = match (node.key, node.value) {
            ("readinessProbe", _) => (
                "The readiness probe",
                "A rollout now sends traffic to pods that cannot serve it yet, and replaces good pods with broken ones.",
                Major,
            ),
            ("livenessProbe", _) => {
                ("The liveness probe", "A hung process is no longer restarted.", Minor)
            }
            ("runAsNonRoot", "true") => {
                ("`runAsNonRoot`", "Nothing stops the image from running as root now.", Minor)
            }
            ("limits", _) if before.get(node, "memory").is_some() => (
                "The memory limit",
                "A leak can now take memory from everything else on the machine.",
                Minor,
            ),
            _ => continue,
        };
        let hit = Hit::new(Span::line(&source.file.path, Before, node.line));
        if !source.file.touches(&hit.at) || before.kind(node).is_empty() {
            continue;
        }
        let (keys, containers) = remaining.get_or_insert_with(|| survivors(after));
        let container = before.ancestors(node).find(|above| above.key == ITEM);
        let survives =
            container.is_some_and(|container| containers.contains(before.value(container, "name")));
        // Any other mention may be the same setting, moved to the pod, an anchor or a sibling.
        if survives && !keys.contains(node.key) {
            source
                .report(&Rule { severity, ..REMOVED }, hit.with("what", what).with("harm", harm))?;
        } else if survives {
            source.review.lead(
                &hit.at,
                &format!(
                    "`{}` was removed or rewritten here. Does this container still have it?",
                    node.key
                ),
            )?;
        }
    }
    Ok(())
}

/// Every key that is still used, and the names of the containers.
fn survivors<'a>(yaml: &Yaml<'a>) -> (BTreeSet<&'a str>, BTreeSet<&'a str>) {
    let lists = yaml.nodes().filter(|node| node.key == "containers");
    let name = |container: &Node<'a>| yaml.value(container, "name");
    let names = lists.flat_map(|list| yaml.children(list)).map(name).collect();
    (yaml.nodes().map(|node| node.key).collect(), names)
}

fn before(source: &Source) -> Option<std::rc::Rc<Text>> {
    source.file.changed_on(Before).next().filter(|_| !source.is_local())?;
    source.review.text(&source.file.path, Before)
}
