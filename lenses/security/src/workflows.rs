//! GitHub workflows that hand their secrets to an outsider's text or code.

use prism_lens::prelude::*;

use crate::blocks;
use crate::words::{has_fragment, has_word};

const INJECTION: Rule = Rule {
    id: "workflow-injection",
    severity: Major,
    title: "`{field}` is expanded into a script",
    detail: "An outsider writes this text, and it is pasted in before the script runs, so it can run commands with the job's token and secrets.",
    fix: "Pass it through `env:` and read the variable, in quotes.",
};
const CHECKOUT: Rule = Rule {
    id: "untrusted-checkout",
    severity: Major,
    title: "A privileged workflow checks out a pull request and runs its code",
    detail: "`pull_request_target` has the repository's secrets, and anyone can open a pull request.",
    fix: "Build under `pull_request`, and leave privileged steps to a workflow that runs none of its code.",
};

const OUTSIDERS_TEXT: &str = r"\$\{\{ *(?:toJSON\(|toJson\()?(?<field>github\.(?:head_ref|event\.[\w.\[\]*]*\.(?:title|body|message|page_name|head_branch|display_title|head\.ref|head\.label|author\.name|author\.email)))\)? *(?:\}\}|\|\|)";
/// Events that a stranger can cause, and whose jobs have secrets.
const PRIVILEGED: &str =
    "pull_request_target issues issue_comment discussion discussion_comment workflow_run";

pub fn check(review: &Review) -> Result {
    for hit in review.added().globs(globs::WORKFLOWS).code().regex(OUTSIDERS_TEXT)? {
        let Some(text) = review.text(&hit.at.path, After) else { continue };
        let line = hit.at.first_line;
        let mut keys = blocks::openers(&text, line).map(|(_, code)| code).chain([text.line(line)]);
        // The keys of a step are indented below its first, so `- run:` also encloses its `env:`.
        let in_env = blocks::openers(&text, line).any(|(_, code)| code == "env:");
        let sibling = ["name:", "if:", "working-directory:"]
            .iter()
            .any(|key| text.line(line).trim_start().starts_with(key));
        if in_env || sibling || !keys.any(is_script) {
            continue;
        }
        let open = has_word(triggers(&text), PRIVILEGED) && !text.as_str().contains(" if:");
        review
            .report(&Rule { severity: if open { Critical } else { Major }, ..INJECTION }, [hit])?;
    }
    let head = r"\bref: [^\n]*(?:pull_request\.head\.(?:sha|ref)|github\.head_ref|refs/pull/)";
    for hit in review.whole(After).globs(globs::WORKFLOWS).code().regex(head)? {
        let (Some(file), Some(text)) =
            (review.file(&hit.at.path), review.text(&hit.at.path, After))
        else {
            continue;
        };
        if !has_word(triggers(&text), "pull_request_target") {
            continue;
        }
        let trigger = text.lines().find(|(_, line)| line.contains("pull_request_target"));
        let trigger = trigger.map(|(line, _)| Span::line(&file.path, After, line));
        let Some(cause) =
            [Some(hit.at.clone()), trigger].into_iter().flatten().find(|at| file.touches(at))
        else {
            continue;
        };
        let builds = has_word(
            text.slice(&hit.at.widen(0, 25)),
            "npm yarn pnpm make pip pytest cargo mvn gradlew bundle",
        );
        if builds && !has_fragment(text.as_str(), "environment: if:") {
            review.add(&Finding { cause: Some(cause), ..CHECKOUT.at(&hit) })?;
        } else {
            review.lead(&hit.at, "A privileged workflow checks out a pull request. Does any later step run its code?")?;
        }
    }
    Ok(())
}

fn is_script(line: &str) -> bool {
    let key = line.trim_start_matches([' ', '-']);
    key.starts_with("run:") || key.starts_with("script:")
}

fn triggers(text: &Text) -> &str {
    let start = text
        .lines()
        .find(|(_, line)| ["on:", "\"on\":", "'on':"].iter().any(|key| line.starts_with(key)));
    start.map_or("", |(line, _)| blocks::block(text, line))
}
