//! What configuration says about one lens.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Config;
use crate::catalog::Powers;
use crate::domain::{Globs, Severity, Tier};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Tuning {
    /// True adds the lens to every mode; false takes it out.
    pub enabled: Option<bool>,
    pub weight: Option<f64>,
    /// Whether its critical findings reject.
    pub veto: Option<bool>,
    /// Whether the review is incomplete without it.
    pub required: Option<bool>,
    pub tier: Option<Tier>,
    /// Seconds from its first request.
    pub timeout: Option<u64>,
    pub fail_on: Option<Severity>,
    /// Replaces the manifest's questions.
    pub questions: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub extra_questions: Vec<String>,
    /// Replaces the manifest's red lines.
    pub red_lines: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub extra_red_lines: Vec<String>,
    /// Values for the lens's own code.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, serde_json::Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PathTuning {
    pub globs: Globs,
    pub fail_on: Option<Severity>,
    #[serde(default)]
    pub lenses: BTreeMap<String, Tuning>,
}

impl Tuning {
    fn overlaid(self, over: &Tuning) -> Tuning {
        let over = over.clone();
        Tuning {
            enabled: over.enabled.or(self.enabled),
            weight: over.weight.or(self.weight),
            veto: over.veto.or(self.veto),
            required: over.required.or(self.required),
            tier: over.tier.or(self.tier),
            timeout: over.timeout.or(self.timeout),
            fail_on: over.fail_on.or(self.fail_on),
            questions: over.questions.or(self.questions),
            extra_questions: [self.extra_questions, over.extra_questions].concat(),
            red_lines: over.red_lines.or(self.red_lines),
            extra_red_lines: [self.extra_red_lines, over.extra_red_lines].concat(),
            settings: self.settings.into_iter().chain(over.settings).collect(),
        }
    }
}

impl Config {
    /// How `lens` is tuned for one file.
    pub fn tuning(&self, lens: &str, path: &str) -> Tuning {
        let by_path = self.paths.iter().filter(|entry| entry.globs.matches(path));
        let layers = self
            .lenses
            .get(lens)
            .into_iter()
            .chain(by_path.filter_map(|entry| entry.lenses.get(lens)));
        layers.fold(Tuning::default(), Tuning::overlaid)
    }

    /// One tuning for a lens that reviews files with these: the strongest powers of any of them.
    pub fn strongest_tuning<'a>(
        &self,
        lens: &str,
        grants: &Powers,
        by_file: impl Iterator<Item = &'a Tuning>,
    ) -> Tuning {
        let stronger = |mut all: Tuning, other: &Tuning| {
            let unseen = |known: &[String], more: &[String]| {
                more.iter().filter(|item| !known.contains(item)).cloned().collect::<Vec<_>>()
            };
            all.extra_questions.extend(unseen(&all.extra_questions, &other.extra_questions));
            all.extra_red_lines.extend(unseen(&all.extra_red_lines, &other.extra_red_lines));
            Tuning {
                enabled: all.enabled.max(other.enabled),
                weight: Some(
                    all.weight.unwrap_or(grants.weight).max(other.weight.unwrap_or(grants.weight)),
                ),
                veto: Some(all.veto.unwrap_or(grants.veto) || other.veto.unwrap_or(grants.veto)),
                required: all.required.max(other.required),
                tier: all.tier.max(other.tier),
                timeout: all.timeout.max(other.timeout),
                questions: all.questions.or_else(|| other.questions.clone()),
                red_lines: all.red_lines.or_else(|| other.red_lines.clone()),
                settings: other.settings.clone().into_iter().chain(all.settings).collect(),
                ..all
            }
        };
        let mut by_file = by_file.peekable();
        let first = by_file.peek().copied().or(self.lenses.get(lens)).cloned().unwrap_or_default();
        by_file.fold(first, stronger)
    }

    /// Every lens that is tuned anywhere.
    pub fn tuned_lenses(&self) -> impl Iterator<Item = &String> {
        self.lenses.keys().chain(self.paths.iter().flat_map(|entry| entry.lenses.keys()))
    }
}
