//! The roles around Probe: Trace, Gauntlet, Bastion and Debrief.

use std::sync::LazyLock;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::bench::{Bench, Script, instructions, section};
use crate::domain::{
    Citation, Digest, Globs, Lesson, PatchStatus, Role, Vote, count, one_line, word,
};
use crate::error::Result;
use crate::model::json::{list_of, object, or_default, typed};
use crate::model::{Failure, json_answer};
use crate::review::{Cited, lessons, optional_citation, shown_path};
use crate::synthesis::Evidence;

const MOST_PLACES: usize = 15;
const MOST_LESSONS: usize = 3;
const RULE_TYPES: [&str; 4] = ["review", "test", "lint", "process"];

fn remarks(words: &str) -> Value {
    list_of(object([(words, typed("string")), ("at", optional_citation())]))
}

static TRACE: LazyLock<Value> =
    LazyLock::new(|| object([("summary", typed("string")), ("dependents", remarks("relation"))]));
static GAUNTLET: LazyLock<Value> = LazyLock::new(|| object([("breaks", remarks("scenario"))]));
static BASTION: LazyLock<Value> = LazyLock::new(|| {
    let verdict = json!({"type": "string", "enum": ["pass", "block"]});
    object([("verdict", verdict), ("reason", typed("string"))])
});
static DEBRIEF: LazyLock<Value> = LazyLock::new(|| {
    let lesson = object([
        ("finding", typed("integer")),
        ("rule_type", json!({"type": "string", "enum": RULE_TYPES})),
        ("target_paths", list_of(typed("string"))),
        ("title", typed("string")),
        ("prevention", typed("string")),
    ]);
    object([("lessons", list_of(lesson))])
});

/// Words about one place in the code.
#[derive(Deserialize)]
struct Remark {
    #[serde(alias = "scenario")]
    relation: String,
    at: Option<Cited>,
}

#[derive(Deserialize)]
struct Traced {
    #[serde(default, deserialize_with = "or_default")]
    summary: String,
    dependents: Vec<Remark>,
}

#[derive(Deserialize)]
struct Broken {
    breaks: Vec<Remark>,
}

#[derive(Deserialize)]
struct Judged {
    verdict: String,
    #[serde(default, deserialize_with = "or_default")]
    reason: String,
}

#[derive(Deserialize)]
struct Learned {
    lessons: Vec<Taught>,
}

#[derive(Deserialize)]
struct Taught {
    finding: usize,
    #[serde(default, deserialize_with = "or_default")]
    rule_type: String,
    #[serde(default, deserialize_with = "or_default")]
    target_paths: Vec<String>,
    title: String,
    prevention: String,
}

impl Bench<'_> {
    async fn ask<T: DeserializeOwned>(&self, script: Script) -> Result<T, Failure> {
        self.talk(&script, &self.view, "").answer(json_answer::<T>).await
    }

    /// The remarks whose quotes are real: as a list in words, and their places.
    fn verified(&self, remarks: &[Remark]) -> (String, Vec<Citation>) {
        let evidence = Evidence::new(&self.view);
        let located = remarks.iter().filter_map(|remark| {
            let place = evidence.locate(&remark.at.as_ref()?.quoted())?;
            let (path, words) = (shown_path(&place.at.path), one_line(&remark.relation, 600));
            Some((format!("{path}:{}: {words}\n", place.at.first_line), place))
        });
        located.take(MOST_PLACES).unzip()
    }

    pub async fn trace(&mut self) -> Result<()> {
        let script =
            Script { role: Role::Trace, instructions: instructions!("trace"), schema: &TRACE };
        let answer = self.ask::<Traced>(script).await.map(|traced| {
            let (list, places) = self.verified(&traced.dependents);
            let summary = one_line(&traced.summary, 600);
            let outcome = format!("{}. {summary}", count(places.len(), "dependent"));
            ((format!("{summary}\n{list}"), places), outcome)
        });
        self.reach = self.settle(Role::Trace, answer)?.unwrap_or_default();
        Ok(())
    }

    /// How the patch can be broken; empty if it holds.
    pub async fn gauntlet(&mut self) -> Result<String> {
        let script = Script {
            role: Role::Gauntlet,
            instructions: instructions!("gauntlet"),
            schema: &GAUNTLET,
        };
        let answer = self.ask::<Broken>(script).await.map(|broken| {
            let (list, places) = self.verified(&broken.breaks);
            let outcome = match broken.breaks.len() {
                0 => "the patch holds".into(),
                claimed if places.is_empty() => {
                    format!("{} dropped: no such quote", count(claimed, "break"))
                }
                _ => format!("broke it: {list}"),
            };
            (list, outcome)
        });
        Ok(self.settle(Role::Gauntlet, answer)?.unwrap_or_default())
    }

    /// Rules on the patch, and returns the reason for a block. `breaks` are Gauntlet's.
    pub async fn bastion(&mut self, breaks: &str) -> Result<Option<String>> {
        let script = Script {
            role: Role::Bastion,
            instructions: instructions!("bastion"),
            schema: &BASTION,
        };
        let parse = |text: &str| {
            let Judged { verdict, reason } = json_answer(text)?;
            let vote = word(&verdict).filter(|vote| *vote != Vote::Warn);
            Ok((vote.ok_or("`verdict` must be pass or block")?, one_line(&reason, 1_200)))
        };
        let more =
            section("How Gauntlet broke this patch, or an earlier form of it", "breaks", breaks)
                + &section("What Probe did not fix", "left", &self.left_in_words().join("\n"));
        let answer = self.talk(&script, &self.view, &more).answer(parse).await;
        let answer =
            answer.map(|(vote, reason)| ((vote, reason.clone()), format!("{vote}: {reason}")));
        match self.settle(Role::Bastion, answer)? {
            Some((Vote::Block, reason)) => {
                let reason = format!("Bastion blocked it: {reason}");
                self.rule(PatchStatus::Blocked, &reason);
                return Ok(Some(reason));
            }
            Some(_) => self.rule(PatchStatus::Passed, "Bastion passed it"),
            None => self.rule(PatchStatus::Unchecked, "Bastion did not answer"),
        }
        Ok(None)
    }

    pub async fn debrief(&mut self) -> Result<()> {
        let script = Script {
            role: Role::Debrief,
            instructions: instructions!("debrief"),
            schema: &DEBRIEF,
        };
        let answer = self.ask::<Learned>(script).await.map(|learned| {
            let lessons = learned.lessons.iter().filter_map(|taught| self.lesson(taught));
            let lessons: Vec<_> = lessons.take(MOST_LESSONS).collect();
            let outcome = count(lessons.len(), "lesson");
            (lessons, outcome)
        });
        self.record().lessons = self.settle(Role::Debrief, answer)?.unwrap_or_default();
        Ok(())
    }

    fn lesson(&self, taught: &Taught) -> Option<Lesson> {
        let finding = self.targets.get(taught.finding.wrapping_sub(1))?;
        let is_glob = |glob: &&String| (1..200).contains(&glob.len()) && Globs::new([glob]).is_ok();
        let mut target_paths: Vec<_> =
            taught.target_paths.iter().filter(is_glob).take(8).cloned().collect();
        if target_paths.is_empty() {
            target_paths.push(Globs::literal(&finding.at.path));
        }
        let title = one_line(&taught.title, 160);
        let rule_type =
            RULE_TYPES.iter().find(|known| known.eq_ignore_ascii_case(&taught.rule_type));
        Some(Lesson {
            format: lessons::FORMAT,
            id: Digest::of_parts([&finding.id, &title]).short().to_owned(),
            timestamp: Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            category: finding.class.to_string(),
            severity: finding.severity.to_string(),
            rule_type: rule_type.unwrap_or(&RULE_TYPES[0]).to_string(),
            target_paths,
            title,
            finding: format!("{}: {}", finding.at, finding.title),
            prevention: one_line(&taught.prevention, 300),
            subject: self.course.report.provenance.subject.clone(),
        })
    }
}
