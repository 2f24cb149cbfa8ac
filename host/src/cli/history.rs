//! `prism history`.

use serde_json::json;

use super::{Exit, output};
use crate::archive::{Archive, Fate, Fates, Trend, dismissals};
use crate::domain::{PriorReview, Topic, words};
use crate::error::{Error, Result};
use crate::subject::{Steering, Workspace};

words!(Listing { Terminal = "terminal", Json = "json" });

#[derive(clap::Args)]
pub struct Args {
    /// One topic's reviews and open findings, instead of all topics
    topic: Option<String>,
    #[arg(long, default_value = "terminal")]
    format: Listing,
}

pub fn run(args: Args) -> Result<Exit> {
    let workspace = Workspace::current()?;
    let (archive, mut warnings) = (Archive::at(&workspace.root), Vec::new());
    let dismissed = dismissals::read(&Steering::of_workspace(&workspace)?, &mut warnings)?;
    let mut topics = archive.topics();
    if let Some(wanted) = args.topic.as_deref().map(Topic::new) {
        if !topics.contains(&wanted) {
            let error =
                Error::unknown("topic", wanted.as_str(), topics.iter().map(Topic::as_str).take(50));
            return Err(if topics.is_empty() {
                error.help("no review has been saved here yet")
            } else {
                error
            });
        }
        topics = vec![wanted];
    }
    let trends = topics
        .into_iter()
        .map(|topic| Ok((archive.trend(&topic, &dismissed, &mut warnings)?, topic)));
    let trends: Vec<_> = trends.collect::<Result<_>>()?;
    output::warn(&warnings);
    let mut fates = Fates::default();
    trends.iter().for_each(|(trend, _)| fates.add(trend));
    match &trends[..] {
        _ if args.format == Listing::Json => {
            let topic = |(trend, topic): &(Trend, Topic)| json!({"topic": topic, "reviews": trend.reviews, "open": trend.open().collect::<Vec<_>>()});
            output::json(
                &json!({"format": 1, "topics": trends.iter().map(topic).collect::<Vec<_>>(), "lenses": fates.lenses, "tiers": fates.tiers}),
            )?;
            return Ok(Exit::Passed);
        }
        [] => output::print("No review has been saved here yet.")?,
        [(trend, _)] if args.topic.is_some() => show_topic(trend)?,
        _ => show_all(&trends)?,
    }
    show_fates(&fates).map(|()| Exit::Passed)
}

fn verdict(review: &PriorReview) -> String {
    review.verdict.map_or("unknown", |verdict| verdict.as_str()).into()
}

fn show_all(trends: &[(Trend, Topic)]) -> Result<()> {
    let rows = trends.iter().filter_map(|(trend, topic)| {
        let (last, recent) =
            (trend.reviews.last()?, &trend.reviews[trend.reviews.len().saturating_sub(8)..]);
        let open: Vec<_> = recent.iter().map(|review| review.open.to_string()).collect();
        let fixed: u32 = trend.reviews.iter().map(|review| review.fixed).sum();
        Some([
            topic.to_string(),
            trend.reviews.len().to_string(),
            last.date.to_string(),
            verdict(last),
            fixed.to_string(),
            open.join(" → "),
        ])
    });
    output::table(["Topic", "Reviews", "Last", "Verdict", "Fixed", "Open"], rows)
}

fn show_topic(trend: &Trend) -> Result<()> {
    let rows = (1..).zip(&trend.reviews).map(|(number, review): (u32, _)| {
        let bar =
            "█".repeat(review.open.min(30) as usize) + &"░".repeat(review.fixed.min(30) as usize);
        [
            number.to_string(),
            review.date.to_string(),
            verdict(review),
            review.open.to_string(),
            review.fixed.to_string(),
            bar,
        ]
    });
    output::table(["#", "Date", "Verdict", "Open", "Fixed", ""], rows)?;
    if trend.open().next().is_none() {
        return Ok(());
    }
    output::print("")?;
    let rows = trend.open().map(|f| {
        [
            f.id.clone(),
            f.severity.to_string(),
            f.times_flagged.to_string(),
            f.at.to_string(),
            f.title.clone(),
        ]
    });
    output::table(["Open finding", "Severity", "Flagged", "Place", "Title"], rows)
}

fn show_fates(fates: &Fates) -> Result<()> {
    if fates.tiers.is_empty() {
        return Ok(());
    }
    let row = |(name, fate): (String, &Fate)| {
        let all = fate.open + fate.fixed + fate.dismissed;
        let share = |part: u32| format!("{part} ({}%)", 100 * part / all);
        [name, all.to_string(), share(fate.fixed), share(fate.dismissed)]
    };
    let lenses = fates.lenses.iter().map(|(lens, fate)| (lens.clone(), fate));
    output::print("")?;
    output::table(
        ["Found by", "Findings", "Fixed", "Dismissed"],
        lenses
            .chain(fates.tiers.iter().map(|(tier, fate)| (format!("tier {tier}"), fate)))
            .map(row),
    )
}
