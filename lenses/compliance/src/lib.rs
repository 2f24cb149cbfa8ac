//! Does the change obey the repository's written rules?
//!
//! The lens is silent unless the change touches a rule file or `rule-files` is set.

mod bans;
mod rule_files;
mod settings;

use prism_lens::compose;
use prism_lens::prelude::*;

use rule_files::RuleFiles;

lens!(check, prompt);

/// What one prompt has room for.
const MOST_FILES: usize = 12;
const MOST_BYTES: usize = 48_000;

fn check(review: &Review) -> Result {
    let Some(rules) = RuleFiles::find(review)? else { return Ok(()) };
    for file in &rules.edited {
        if let Some(run) = file.changed_on(Before).next() {
            review.lead(run, "A written rule is removed or reworded. Would the rest of the change break it as it stood?")?;
        } else if let Some(run) = file.changed_on(After).next() {
            review.lead(&run.start(), "A new rule. Does it contradict another?")?;
        }
    }
    bans::check(review, &rules.in_force)
}

fn prompt(subject: &Subject, assignment: &Assignment, role: &str) -> Result<Option<String>> {
    let Some(rules) = RuleFiles::find(subject)? else { return Ok(None) };
    let paths = assignment.paths();
    let governing =
        rules.in_force.iter().filter(|rule| paths.iter().any(|path| rule.governs(path)));
    let mut listed = String::new();
    let mut room = MOST_BYTES;
    for (index, rule) in governing.enumerate() {
        let fitting = rule.text.lines().take_while(|(_, line)| {
            room = room.saturating_sub(line.len() + 1);
            index < MOST_FILES && room > 0
        });
        let last_line = fitting.count() as u32;
        let at = Span { last_line, ..Span::line(&rule.path, rule.side, 1) };
        let shown = match last_line > 0 && assignment.attach(&at).is_ok() {
            true if last_line == rule.text.line_count() => "attached",
            true => "attached in part; read the rest",
            false => "not attached; read it",
        };
        let scope =
            if rule.scope.is_empty() { "every path".into() } else { format!("{:?}", rule.scope) };
        let version = if rule.side == Before { ", as it was before the change" } else { "" };
        listed.push_str(&format!("\n- {:?}{version}: governs {scope}; {shown}", rule.path));
    }
    if listed.is_empty() {
        if !rules.edited.iter().any(|file| paths.contains(&file.path)) {
            return Ok(None);
        }
        listed.push_str("\n- none yet: the change adds the first, so review only that file");
    }
    Ok(Some(compose(&format!("{}\n\nRule files in force:{listed}", role.trim()), assignment)))
}
