//! Package scripts and make targets that are gone but still called.

use lens_symbols::{REFERRERS, any_of, is_history, mentions, path};
use prism_lens::prelude::*;

const STALE_COMMAND: Rule = Rule {
    id: "stale-command",
    severity: Major,
    title: "`{command}` no longer exists",
    detail: "The change removes `{key}` from `{file}`, so this command fails.",
    fix: "Call the command that replaces it, or keep the old name as an alias.",
};

struct Runner {
    file: &'static str,
    entry: &'static str,
    call: &'static str,
}

const RUNNERS: &[Runner] = &[
    Runner {
        file: "package.json",
        entry: r#"^[ \t]+"(?P<key>[\w:.-]+)": *"[a-zA-Z.]"#,
        call: r"\b(?:npm|pnpm|yarn) run ",
    },
    Runner {
        file: "Makefile",
        entry: r"^(?P<key>[a-z][\w-]*):(?:[^=]|$)",
        call: r"(?:run: |RUN |`|^[ \t]*(?:[$-] )?|&& )make ",
    },
];

pub fn check(review: &Review) -> Result {
    for runner in
        RUNNERS.iter().filter(|runner| review.files().iter().any(|file| file.name() == runner.file))
    {
        let mut lost = review.removed().globs(&[runner.file]).lost(runner.entry)?;
        lost.truncate(50);
        if lost.is_empty() {
            continue;
        }
        let names = any_of(lost.iter().map(|entry| entry.get("key")));
        let calls =
            mentions(review, REFERRERS, &format!(r"{}(?P<key>{names}[\w:-]*)", runner.call))?
                .unwrap_or_default();
        let others = review.paths(runner.file)?.unwrap_or_default();
        for entry in lost.iter().filter(|entry| !may_remain(review, entry.get("key"), &others)) {
            let is_governed = |call: &&Hit| {
                path::ancestors(&call.at.path).any(|folder| folder == path::folder(&entry.at.path))
                    || call.at.path.starts_with(".github/")
            };
            for call in calls
                .iter()
                .filter(|call| call.get("key") == entry.get("key") && !is_history(&call.at.path))
                .filter(is_governed)
                .take(5)
            {
                let command = if runner.file == "Makefile" {
                    format!("make {}", entry.get("key"))
                } else {
                    call.text.clone()
                };
                let rule = Rule {
                    severity: if call.at.path.ends_with(".md") { Minor } else { Major },
                    ..STALE_COMMAND
                };
                let hit = call.clone().with("command", command).with("file", &entry.at.path);
                review.add(&Finding { cause: Some(entry.at.start()), ..rule.at(&hit) })?;
            }
        }
    }
    Ok(())
}

/// Whether any such file still has the entry, or could get it from an include or a pattern rule.
fn may_remain(review: &Review, name: &str, files: &[String]) -> bool {
    let marks = [
        format!("\"{name}\":"),
        format!("\n{name}:"),
        format!("\n{name} "),
        format!(" {name}:"),
        "include ".into(),
        "\n%".into(),
    ];
    files.iter().filter_map(|file| review.text(file, After)).any(|text| {
        let text = format!("\n{}", text.as_str());
        marks.iter().any(|mark| text.contains(mark))
    })
}
