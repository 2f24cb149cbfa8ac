//! What was never meant to be committed.

use prism_lens::prelude::*;

use crate::worth_reporting;

const CONFLICT: Rule = Rule {
    id: "conflict-marker",
    severity: Major,
    title: "A merge conflict is unresolved",
    detail: "The file holds both versions and git's markers.",
    fix: "Keep the right lines and delete the markers.",
};

const BREAKPOINT: Rule = Rule {
    id: "debug-leftover",
    severity: Major,
    title: "`{call}` is left in the code",
    detail: "It stops the program, or the request, when this line is reached.",
    fix: "Remove it.",
};

const PRINT: Rule =
    Rule { severity: Minor, detail: "It serves only a debugging session.", ..BREAKPOINT };

const DEBUGGING: &[(&Rule, &[&str], &str)] = &[
    (
        &BREAKPOINT,
        globs::PYTHON,
        r"^[ \t]*(?:import i?pdb; *)?(?<call>breakpoint\(\)|i?pdb\.set_trace\(\))$",
    ),
    (&BREAKPOINT, globs::RUBY, r"^[ \t]*(?<call>binding\.(?:pry|irb)|byebug)$"),
    (&BREAKPOINT, globs::PHP, r"^[ \t]*(?<call>dd)\(.*\);$"),
    (&PRINT, globs::PHP, r"^[ \t]*(?<call>var_dump)\(.*\);$"),
    (&PRINT, globs::SCRIPT, r"^[ \t]*(?<call>debugger);?$"),
    (&PRINT, globs::RUST, r"(?:^|[=(])[ \t]*(?<call>dbg!)\("),
    (
        &PRINT,
        &[],
        r#"^[ \t]*(?<call>console\.log|print|puts|fmt\.Println|System\.out\.println)[( ]["'](?i:(?:got )?here ?\d*|x{3,}|a{3,}|asdf\w*|wtf|foo)["'!]"#,
    ),
];

pub fn conflict_markers(review: &Review) -> Result {
    let mut conflicts = review.added().regex(r"^<<<<<<< (?<side>\S.*)$")?;
    conflicts.dedup_by(|a, b| a.at.path == b.at.path);
    // Documents, fixtures and prompts quote conflicts on purpose.
    conflicts.retain(|hit| {
        let quoting =
            [".patch", ".diff", ".txt", ".snap"].iter().any(|ending| hit.at.path.ends_with(ending));
        let below = review.lines(&hit.at.widen(0, 2000));
        review.file(&hit.at.path).is_some_and(|file| {
            file.is_production() && (file.is("code") || file.is("config") || file.is("ui"))
        }) && !quoting
            && !matches!(hit.get("side"), "SEARCH" | "ORIGINAL")
            && below.contains("\n=======\n")
            && below.contains("\n>>>>>>> ")
            && !is_quoted(review, &hit.at)
    });
    review.report(&CONFLICT, conflicts)
}

pub fn debugging(review: &Review) -> Result {
    for (rule, files, pattern) in DEBUGGING {
        let mut hits = worth_reporting(review, review.added().code().globs(files).regex(pattern)?);
        // A breakpoint behind a debug switch is a feature.
        hits.retain(|hit| {
            let above =
                review.lines(&hit.at.widen(3, 0)).replace(&hit.text, "").to_ascii_lowercase();
            !above.contains("debug") && !above.contains("pdb") && !is_quoted(review, &hit.at)
        });
        review.report(rule, hits)?;
    }
    Ok(())
}

/// Whether a string or comment of several lines seems to be open at this line.
fn is_quoted(review: &Review, at: &Span) -> bool {
    let above = review.lines(&Span { first_line: 1, last_line: at.first_line - 1, ..at.clone() });
    let opened_last = |open: &str, close: &str| above.rfind(open) > above.rfind(close);
    ["\"\"\"", "'''", "`"].iter().any(|quote| above.matches(quote).count() % 2 == 1)
        || opened_last("r#\"", "\"#")
        || opened_last("\n/*", "*/")
}
