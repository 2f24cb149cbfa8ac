//! Counters in Prometheus's text format. They need no token, so they name no token or topic.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use prism_core::{Basis, Report, Usage, Verdict, locked};

use super::admission::Admission;

pub(super) const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";
/// In seconds: from pre-checks alone to a deep model's slowest.
const BUCKETS: [f64; 10] = [0.05, 0.25, 1.0, 2.5, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0];

#[derive(Default)]
pub(super) struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    answers: BTreeMap<(&'static str, u16), u64>,
    reviews: BTreeMap<(Verdict, Basis), u64>,
    /// How many reviews took no longer than each bucket.
    within: [u64; BUCKETS.len()],
    seconds: f64,
    usage: Usage,
}

impl Metrics {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        locked(&self.0)
    }

    pub fn answered(&self, route: &'static str, status: u16) {
        *self.counts().answers.entry((route, status)).or_default() += 1;
    }

    pub fn reviewed(&self, report: &Report, took: Duration) {
        let (mut counts, seconds) = (self.counts(), took.as_secs_f64());
        *counts.reviews.entry((report.verdict, report.basis)).or_default() += 1;
        for (count, most) in counts.within.iter_mut().zip(BUCKETS) {
            *count += u64::from(seconds <= most);
        }
        counts.seconds += seconds;
        counts.usage += report.usage;
    }

    pub fn render(&self, admission: &Admission) -> String {
        let counts = self.counts();
        let answers = counts.answers.iter().map(|((route, status), count)| {
            sample(format!(r#"{{route="{route}",status="{status}"}}"#), count)
        });
        let reviews = counts.reviews.iter().map(|((verdict, basis), count)| {
            sample(format!(r#"{{verdict="{verdict}",basis="{basis}"}}"#), count)
        });
        let total: u64 = counts.reviews.values().sum();
        let buckets = BUCKETS.iter().zip(counts.within);
        let durations = buckets
            .map(|(most, count)| sample(format!(r#"_bucket{{le="{most}"}}"#), count))
            .chain([
                sample(r#"_bucket{le="+Inf"}"#, total),
                sample("_sum", counts.seconds),
                sample("_count", total),
            ]);
        let tokens = [
            sample(r#"{direction="input"}"#, counts.usage.input_tokens),
            sample(r#"{direction="output"}"#, counts.usage.output_tokens),
        ];
        let version = sample(format!(r#"{{version="{}"}}"#, env!("CARGO_PKG_VERSION")), 1);
        let (running, waiting) = (sample("", admission.running()), sample("", admission.waiting()));
        let calls = sample("", counts.usage.calls);
        [
            family("build_info", "gauge", "The version of prism.", [version]),
            family("http_requests_total", "counter", "Requests that were answered.", answers),
            family("reviews_total", "counter", "Reviews that ended in a report.", reviews),
            family("review_duration_seconds", "histogram", "Time out of the queue.", durations),
            family("reviews_running", "gauge", "Reviews under way.", [running]),
            family("reviews_waiting", "gauge", "Requests in the queue.", [waiting]),
            family("model_calls_total", "counter", "Calls that models answered.", [calls]),
            family("model_tokens_total", "counter", "Tokens that models counted.", tokens),
        ]
        .concat()
    }
}

/// A line, less its family's name.
fn sample(suffix: impl Display, value: impl Display) -> String {
    format!("{suffix} {value}\n")
}

fn family(name: &str, kind: &str, help: &str, samples: impl IntoIterator<Item = String>) -> String {
    let lines: String = samples.into_iter().map(|line| format!("prism_{name}{line}")).collect();
    format!("# HELP prism_{name} {help}\n# TYPE prism_{name} {kind}\n{lines}")
}
