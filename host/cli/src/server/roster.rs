//! The tokens that stand for CI jobs. A job's own token does not name one, so all must be looked
//! at, and reading them all for each request would be too slow.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use prism_core::{Result, locked};

use super::folder::Folder;
use super::oidc::Rule;
use super::tokens::Token;

/// How long a new token may go unnoticed.
const LIST_TIME: Duration = Duration::from_secs(1);
/// How long an edit that lets more jobs in may go unnoticed.
const READ_TIME: Duration = Duration::from_secs(30);

/// By the name of their token.
pub(super) type Rules = Arc<Vec<(String, Rule)>>;

#[derive(Default)]
pub(super) struct Roster(Mutex<State>);

#[derive(Default)]
struct State {
    listed: Option<(Instant, Result<Rules>)>,
    read: BTreeMap<String, (Instant, Option<Rule>)>,
}

impl Roster {
    /// Fails if any token is broken, since a laxer one must not stand in for it. Blocks its thread.
    pub fn rules(&self, folder: &Folder) -> Result<Rules> {
        let mut state = locked(&self.0);
        if let Some((_, rules)) = state.listed.as_ref().filter(|(at, _)| at.elapsed() < LIST_TIME) {
            return rules.clone();
        }
        let rules = state.list(folder);
        state.listed = Some((Instant::now(), rules.clone()));
        rules
    }
}

impl State {
    fn list(&mut self, folder: &Folder) -> Result<Rules> {
        let mut names = Token::names(folder)?;
        self.read.retain(|name, (at, _)| names.contains(name) && at.elapsed() < READ_TIME);
        names.retain(|name| !self.read.contains_key(name));
        let tokens = Token::find_all(folder, &names)?.into_iter();
        self.read.extend(tokens.map(|token| (token.name, (Instant::now(), token.oidc))));
        let rules = self.read.iter().filter_map(|(name, it)| Some((name.clone(), it.1.clone()?)));
        Ok(Arc::new(rules.collect()))
    }
}
