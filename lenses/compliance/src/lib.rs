//! Does the change obey the repository's written rules?
//!
//! The model always gets the instructions for agents and reviewers that govern the change. The
//! pre-checks are silent unless the change touches a rule file or `rule-files` names some.

mod bans;
mod rule_files;

use prism_lens::compose;
use prism_lens::prelude::*;

use rule_files::{RuleFile, is_rule_file};

lens!(check, prompt);

/// What one prompt has room for.
const MOST_FILES: usize = 12;
const MOST_BYTES: usize = 48_000;
const MOST_BYTES_BY_DEFAULT: usize = 10_000;

fn check(review: &Review) -> Result {
    let globs = rule_files::configured(review)?.unwrap_or_default();
    if globs.is_empty() && !review.files().iter().any(is_rule_file) {
        return Ok(());
    }
    let found = rule_files::find(review, review.files(), &globs)?;
    for file in found.keys().filter_map(|path| review.file(path)) {
        if let Some(run) = file.changed_on(Before).next() {
            review.lead(run, "A written rule is removed or reworded. Would the rest of the change break it as it stood?")?;
        } else if let Some(run) = file.changed_on(After).next() {
            review.lead(&run.start(), "A new rule. Does it contradict another?")?;
        }
    }
    bans::check(review, &rule_files::in_force(review, review.files(), found))
}

fn prompt(subject: &Subject, assignment: &Assignment, role: &str) -> Result<Option<String>> {
    let files = subject.files_without_lines();
    let is_touched = files.iter().any(is_rule_file);
    let (globs, room) = match rule_files::configured(subject)? {
        Some(globs) if !globs.is_empty() => (globs, MOST_BYTES),
        Some(_) if !is_touched => return Ok(None),
        _ => (Vec::new(), MOST_BYTES_BY_DEFAULT),
    };
    let found = rule_files::find(subject, &files, &globs)?;
    let paths = assignment.paths();
    let edits_rules = paths.iter().any(|path| found.contains_key(path));
    let mut rules = rule_files::in_force(subject, &files, found);
    rules.retain(|rule| rule.applies_to(subject, &paths));
    let listed = match attach(assignment, &rules, room) {
        listed if !listed.is_empty() => listed,
        _ if edits_rules => {
            "\n- none yet: the change adds the first, so review only that file".into()
        }
        _ => return Ok(None),
    };
    Ok(Some(compose(&format!("{}\n\nRule files in force:{listed}", role.trim()), assignment)))
}

/// Attaches the whole lines that fit, and lists what became of each file.
fn attach(assignment: &Assignment, rules: &[RuleFile], mut room: usize) -> String {
    let mut listed = String::new();
    for (index, rule) in rules.iter().enumerate() {
        let fitting = rule.text.lines().take_while(|(_, line)| {
            let left = room.checked_sub(line.len() + 1).filter(|_| index < MOST_FILES);
            left.inspect(|left| room = *left).is_some()
        });
        let (last_line, lines) = (fitting.count() as u32, rule.text.line_count());
        let at = Span { last_line, ..Span::line(&rule.path, rule.side, 1) };
        let shown = match last_line > 0 && assignment.attach(&at).is_ok() {
            true if last_line == lines => "attached".into(),
            true => format!("cut after line {last_line} of {lines}; read the rest"),
            false => "not attached; read it".into(),
        };
        let scope =
            if rule.scope.is_empty() { "every path".into() } else { format!("{:?}", rule.scope) };
        let version = if rule.side == Before { ", as it was before the change" } else { "" };
        listed.push_str(&format!("\n- {:?}{version}: governs {scope}; {shown}", rule.path));
    }
    listed
}
