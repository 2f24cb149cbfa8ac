//! One cycle of Citadel: each lens prosecutes, a defender answers it, and code arbitrates.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::context::{Context, search};
use super::fence::fence;
use super::room::Room;
use super::triage::Seat;
use super::{Pass, Planned};
use crate::domain::{Claim, Dispatch, Finding, Globs, Kind, Role, Side, Source, Span, one_line};
use crate::error::Result;
use crate::model::{Failure, Gateway};
use crate::sandbox::Checked;
use crate::subject::View;

pub(super) const LENSES: [&str; 8] = [
    "correctness",
    "portability",
    "security",
    "performance",
    "regression",
    "concurrency",
    "testing",
    "maintainability",
];

const PROSECUTOR: &str = include_str!("../../prompts/prosecutor.md");
/// Of a cycle's 17 dispatches, one is Probe's.
const MOST_DISPATCHES: usize = 16;
const TESTS: [&str; 2] = ["*{test,Test}*", "*{.spec,_spec}.*"];
const SPECIFICATIONS: [&str; 1] = ["*.{md,markdown,mdx,rst,adoc}"];
const MOST_NAMES: usize = 40;
const MARGIN: u32 = 15;

impl Pass<'_> {
    /// The prosecutors see code and tests, and no document that is not itself under review.
    pub(super) async fn prosecutions(
        &self,
        gateway: &Gateway,
        seats: &mut [Seat],
        checked: &[Checked],
    ) -> Vec<Planned> {
        seats.iter_mut().for_each(|seat| seat.view = seat.view.withholding(Kind::Doc));
        let mut planned = self.requests(gateway, seats, checked).await;
        let room = Room::of(gateway, planned.iter().map(|planned| &planned.model));
        let mut known: Vec<(&View, Context)> = Vec::new();
        for planned in &mut planned {
            let view = &seats[planned.seat].view;
            let index = known.iter().position(|(other, _)| other.same_grants(view));
            let index = index.unwrap_or_else(|| {
                known.push((view, mentions(view, &TESTS, room)));
                known.len() - 1
            });
            let tests = &known[index].1;
            if !tests.text.is_empty() {
                let block = format!("# Tests\n\n{}", fence("tests", &tests.text));
                planned.request.shared.push(block.into());
                planned.request.files.extend(tests.paths());
                planned.read.extend(tests.spans.iter().map(Span::to_string));
            }
            planned.request.own.push_str(&format!("\n{PROSECUTOR}"));
        }
        planned
    }

    /// Gives every counted claim of a model, however small, to its lens's defender, who sees code
    /// and specifications. Returns the defenders' dispatches, and warnings.
    pub(super) async fn defend(
        &self,
        gateway: &Gateway,
        seats: &mut [Seat],
        claims: &mut [Claim],
        findings: &[Finding],
        prosecutors: usize,
    ) -> Result<(Vec<Dispatch>, Vec<String>)> {
        let Some(model) = self.defender() else { return Ok(Default::default()) };
        let room = Room::of(gateway, [model]);
        let is_contested = |claim: &Claim| {
            claim.author.source == Source::Model
                && claim.verified
                && findings.iter().any(|f| f.counted && f.authors.contains(&claim.author))
        };
        let mut cases = Vec::new();
        for (index, seat) in seats.iter_mut().enumerate() {
            let own: Vec<_> = (0..claims.len())
                .filter(|i| claims[*i].author.lens == seat.name() && is_contested(&claims[*i]))
                .collect();
            let is_cited = |path: &str| own.iter().any(|i| claims[*i].cited.at.path == path);
            let tests =
                self.snapshot.files.iter().filter(|file| {
                    file.kinds.contains(&Kind::Test) && !is_cited(file.path.as_str())
                });
            let hidden = Globs::new(tests.map(|file| Globs::literal(file.path.as_str())));
            seat.view = seat.view.withholding(Kind::Test).hiding(&hidden.unwrap_or_default());
            cases.extend((!own.is_empty()).then_some((index, own)));
        }
        let stands =
            |lens: &str, why: &str| format!("The findings of {lens} stand undefended: {why}");
        let unheard = cases.split_off(cases.len().min(MOST_DISPATCHES.saturating_sub(prosecutors)));
        let mut warnings: Vec<_> = unheard
            .iter()
            .map(|(seat, _)| stands(seats[*seat].name(), "a cycle has only 17 dispatches."))
            .collect();

        let (seats, unruled) = (&*seats, &*claims);
        let trials = cases.iter().map(async |(seat, own)| {
            let (name, specifications) =
                (seats[*seat].name(), mentions(&seats[*seat].view, &SPECIFICATIONS, room));
            let mut hearings =
                tokio::task::block_in_place(|| self.hearings(seats, unruled, own, room));
            for hearing in hearings.iter_mut().filter(|_| !specifications.text.is_empty()) {
                let text = fence("specifications", &specifications.text);
                hearing.request.shared.push(format!("# Specifications\n\n{text}").into());
                hearing.request.files.extend(specifications.paths());
            }
            let rulings = (1..).zip(&hearings).map(|(number, hearing)| {
                let part = if hearings.len() > 1 {
                    format!(" {number}/{}", hearings.len())
                } else {
                    String::new()
                };
                self.hear(gateway, format!("defender of {name}{part}"), model, hearing)
            });
            let rulings = join_all(rulings).await;
            (name, own, hearings, rulings)
        });
        let mut dispatches = Vec::new();
        for (name, own, hearings, rulings) in join_all(trials).await {
            let mut failed = None;
            for (hearing, rulings) in hearings.iter().zip(rulings) {
                match rulings {
                    Ok(rulings) => rulings.iter().for_each(|ruling| hearing.apply(ruling, claims)),
                    Err(Failure::Waiting) => return Err(gateway.waiting()),
                    Err(failure) => failed = Some(one_line(&failure.to_string(), 300)),
                }
            }
            warnings.extend(failed.iter().map(|why| stands(name, why)));
            let refuted = own.iter().filter(|i| claims[**i].refutation.is_some()).count();
            dispatches.push(Dispatch {
                role: Role::Defender,
                lens: name.to_owned(),
                failed: failed.is_some(),
                outcome: failed.unwrap_or(format!("refuted {refuted} of {}", own.len())),
            });
        }
        Ok((dispatches, warnings))
    }
}

/// The passages of the files that match `globs` which name a file or definition under review.
fn mentions(view: &View, globs: &[&str], room: Room) -> Context {
    let code = view.files().filter(|file| file.kinds.contains(&Kind::Code));
    let names = code.flat_map(|file| {
        let definitions = file.text(Side::After).into_iter().flat_map(|text| {
            file.hunks
                .iter()
                .flat_map(|hunk| text.definitions_at(hunk.after.start + 1, hunk.after.end))
        });
        let stem = file.path.name().split('.').next().unwrap_or_default().to_owned();
        definitions.map(|definition| definition.name.clone()).chain([stem])
    });
    let names: BTreeSet<_> = names.filter(|name| name.len() >= 4).collect();
    let names: Vec<_> = names.iter().take(MOST_NAMES).map(|name| regex::escape(name)).collect();
    let mut context = Context::default();
    if names.is_empty() {
        return context;
    }
    let pattern = format!(r"\b(?:{})\b", names.join("|"));
    let hits = tokio::task::block_in_place(|| search(view, pattern, Globs::fixed(globs)));
    for at in hits.iter().map(|hit| &hit.at).filter(|at| view.snapshot.file(&at.path).is_none()) {
        if !context.spans.iter().any(|other| other.overlaps(at)) {
            context.add(view, &at.widened(MARGIN), "names code under review", room.context);
        }
    }
    context
}
