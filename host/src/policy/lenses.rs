//! The lenses that must review, and all that could silence or outvote them.

use std::iter::once;

use serde::Deserialize;

use super::outcome::is_by_a_model;
use super::rules::Rules;
use super::{Policy, PolicyFile};
use crate::catalog::{Catalog, LOCK_FILE, Origin};
use crate::config::{Config, Layers, Tuning};
use crate::domain::{LensReport, Report};
use crate::error::{Result, closest};

const RULE: &str = "required-lenses";
/// The weight of the heaviest built-in lenses, which a policy leaves as they are.
const BUILT_IN_WEIGHT: f64 = 2.0;

/// What a required lens must at least be.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Required {
    pub veto: bool,
    pub min_weight: f64,
}

impl Rules {
    /// The most that any other lens may weigh, or a minimum weight would mean nothing.
    fn heaviest_other(&self) -> Option<f64> {
        let least = self.required_lenses.values().map(|required| required.min_weight);
        least.filter(|weight| *weight > 0.0).reduce(f64::max).map(|it| it.max(BUILT_IN_WEIGHT))
    }
}

impl Policy {
    /// The most that any file asks of `lens`, if one requires it.
    pub fn requires(&self, lens: &str) -> Option<Required> {
        let all = self.rules().filter_map(|rules| rules.required_lenses.get(lens).copied());
        all.reduce(|a, b| Required {
            veto: a.veto || b.veto,
            min_weight: a.min_weight.max(b.min_weight),
        })
    }

    /// What `lens` weighs, if its grant and the settings say `wished`.
    pub fn weight(&self, lens: &str, wished: f64) -> f64 {
        let limiting = self.rules().filter(|rules| !rules.required_lenses.contains_key(lens));
        let limited = limiting.filter_map(Rules::heaviest_other).fold(wished, f64::min);
        self.requires(lens).map_or(limited, |required| limited.max(required.min_weight))
    }

    /// A later file may not outvote an earlier one's lenses with its own.
    pub(super) fn admit_minimum_weights(&self) -> Result<()> {
        for (index, earlier) in self.files.iter().enumerate() {
            let Some(most) = earlier.rules.heaviest_other() else { continue };
            for later in &self.files[index + 1..] {
                let own = &earlier.rules.required_lenses;
                let mut added = later.rules.required_lenses.iter();
                if let Some((name, _)) =
                    added.find(|(name, it)| it.min_weight > most && !own.contains_key(*name))
                {
                    let what = format!("the weight of `{name}` in {}", later.path.display());
                    return Err(earlier.refuse(RULE, what));
                }
            }
        }
        Ok(())
    }

    pub fn admit_skipping(&self, lens: &str) -> Result<()> {
        self.admit(RULE, format!("--skip-lens {lens}"), |r| !r.required_lenses.contains_key(lens))
    }

    pub fn admit_advisory(&self) -> Result<()> {
        self.admit(RULE, "--advisory", |rules| rules.required_lenses.is_empty())
    }

    /// Each required lens must be there, and be the real one.
    pub fn admit_catalog(&self, catalog: &Catalog) -> Result<()> {
        for lens in catalog.lenses().filter(|lens| lens.origin == Origin::Trial) {
            self.admit_signature(lens.name(), None)?;
        }
        // The signers of a later file could be anyone's.
        let mut has_signers = false;
        for file in &self.files {
            has_signers |= file.rules.signers.is_some();
            for name in file.rules.required_lenses.keys() {
                let lens = catalog.get(name).map_err(|_| {
                    let close = closest(name, catalog.lenses().map(|lens| lens.name()));
                    let slip = close.map(|close| format!(", perhaps a misspelling of `{close}`"));
                    let what =
                        format!("a review without the lens `{name}`{}", slip.unwrap_or_default());
                    file.refuse(RULE, what).help("install it with `prism lens add`")
                })?;
                let withheld = lens.manifest.asks.beyond(&lens.grants);
                let what = match (lens.origin, withheld.first()) {
                    (Origin::House, _) => format!("a house lens in place of `{name}`"),
                    (Origin::Trial, _) => format!("--try in place of the lens `{name}`"),
                    (Origin::Installed, _) if !has_signers => {
                        format!(
                            "a lens `{name}` that anyone could have made, as it has no `signers`"
                        )
                    }
                    (_, Some(power)) => {
                        format!("denying `{name}` its `{}` in {LOCK_FILE}", power.name())
                    }
                    (_, None) => continue,
                };
                return Err(file.refuse(RULE, what));
            }
        }
        Ok(())
    }

    /// For a report that a server made, under a policy of its own.
    pub fn admit_report(&self, report: &Report) -> Result<()> {
        self.admit("require-model", "a review that the server made without a model", |rules| {
            let is_all_withheld = !report.coverage.withheld.is_empty()
                && report.coverage.withheld == report.coverage.reviewed;
            !rules.require_model || is_all_withheld || is_by_a_model(report)
        })?;
        let is_dismissed = report.findings.iter().any(|finding| finding.dismissal.is_some());
        self.admit("allow-dismissals", "a review in which the server dismissed a finding", |it| {
            it.allow_dismissals || !is_dismissed
        })?;
        for file in &self.files {
            for (name, required) in &file.rules.required_lenses {
                let meets = |lens: &LensReport| {
                    lens.name == *name
                        && lens.by_policy
                        && lens.veto >= required.veto
                        && lens.weight >= required.min_weight
                };
                if !report.lenses.iter().any(meets) {
                    let what = format!("a review by a server that asks less of `{name}`");
                    return Err(file.refuse(RULE, what).help("give the server the same policy"));
                }
            }
        }
        Ok(())
    }
}

impl PolicyFile {
    pub(super) fn admit_tuning(&self, layers: &Layers, config: &Config) -> Result<()> {
        let by_path = config.paths.iter().map(|entry| (true, &entry.lenses));
        for (is_by_path, lenses) in once((false, &config.lenses)).chain(by_path) {
            for (name, tuning) in lenses {
                let Some((rule, key)) = self.rules.fault_of(name, tuning) else { continue };
                return match layers.origin(&["paths"]).filter(|_| is_by_path) {
                    Some(from) => {
                        Err(self.refuse(rule, format!("`paths.lenses.{name}.{key}` from {from}")))
                    }
                    None => self.refuse_setting(rule, layers, &["lenses", name, key]),
                };
            }
        }
        if self.rules.required_lenses.is_empty() {
            return Ok(());
        }
        let is_allowed = |glob: &&String| self.rules.allow_ignore.written().contains(glob);
        if let Some(glob) = config.ignore.written().iter().find(|glob| !is_allowed(glob)) {
            let from = layers.origin(&["ignore"]).unwrap_or_default();
            return Err(self.refuse("allow-ignore", format!("`{glob}` in `ignore` from {from}")));
        }
        let weakened = [
            ("kinds", !config.kinds.is_empty()),
            ("block-threshold", config.block_threshold > Config::default().block_threshold),
            ("block-on-evidence", !config.block_on_evidence),
        ];
        match weakened.iter().find(|(_, is_weakened)| *is_weakened) {
            Some((key, _)) => self.refuse_setting(RULE, layers, &[key]),
            None => Ok(()),
        }
    }
}

impl Rules {
    /// The policy's key that `tuning` goes against, and the key of the tuning that does.
    fn fault_of(&self, lens: &str, tuning: &Tuning) -> Option<(&'static str, &'static str)> {
        if self.max_timeout.is_some_and(|most| tuning.timeout > Some(most)) {
            return Some(("max-timeout", "timeout"));
        }
        let Some(required) = self.required_lenses.get(lens) else {
            let outweighs = self.heaviest_other().is_some_and(|most| tuning.weight > Some(most));
            return outweighs.then_some((RULE, "weight"));
        };
        let weakened = [
            ("enabled", tuning.enabled == Some(false)),
            ("required", tuning.required == Some(false)),
            ("veto", required.veto && tuning.veto == Some(false)),
            ("weight", tuning.weight.is_some_and(|weight| weight < required.min_weight)),
            ("questions", tuning.questions.is_some()),
            ("red-lines", tuning.red_lines.is_some()),
            ("settings", !tuning.settings.is_empty()),
        ];
        weakened.into_iter().find(|(_, is_weakened)| *is_weakened).map(|(key, _)| (RULE, key))
    }
}
