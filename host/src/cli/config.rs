//! `prism config`.

use super::{Exit, output};
use crate::catalog::Catalog;
use crate::config::{Layers, Overrides};
use crate::error::Result;
use crate::home::Home;
use crate::subject::{Steering, Workspace};

pub fn run(home: &Home) -> Result<Exit> {
    let steering = Steering::of_workspace(&Workspace::current()?)?;
    let mut overrides = Overrides::default();
    overrides.asks_second = true;
    let layers = Layers::read(home, &steering)?.overridden(&overrides)?;
    let config = layers.config()?;
    // Lenses that cannot be opened are no fault of the settings.
    Catalog::open(home, &steering).iter().try_for_each(|catalog| catalog.check_tuned(&config))?;
    output::table(["Setting", "Value", "From"], layers.explain())?;
    let model = if config.models().next().is_none() {
        " No model is named, so only pre-checks run."
    } else {
        ""
    };
    output::note(&format!("your own settings go in {}.{model}", home.config_file().display()));
    Ok(Exit::Passed)
}
