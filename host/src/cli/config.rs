//! `prism config`.

use super::{Exit, output};
use crate::catalog::Catalog;
use crate::config::{Config, Layers, Overrides};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::subject::{Steering, Workspace};

pub fn run(home: &Home) -> Result<Exit> {
    let steering = Steering::of_workspace(&Workspace::current()?)?;
    let mut overrides = Overrides::default();
    overrides.asks_second = true;
    let layers = Layers::read(home, &steering)?.overridden(&overrides)?;
    let config = layers.config()?;
    // Lenses that cannot be opened are no fault of the settings.
    Catalog::open(home, &steering)
        .iter()
        .try_for_each(|catalog| check_tuned_lenses(&config, catalog))?;
    output::table(["Setting", "Value", "From"], layers.explain())?;
    let model = if config.models().next().is_none() {
        " No model is named, so only pre-checks run."
    } else {
        ""
    };
    output::note(&format!("your own settings go in {}.{model}", home.config_file().display()));
    Ok(Exit::Passed)
}

/// A review would refuse to start, so settings with such a name must not look valid.
pub fn check_tuned_lenses(config: &Config, catalog: &Catalog) -> Result<()> {
    let found = config.tuned_lenses().try_for_each(|name| catalog.get(name).map(drop));
    found.map_err(|error| Error { message: format!("the configuration tunes an {error}"), ..error })
}
