//! `prism config`.

use super::{Exit, output};
use crate::config::Layers;
use crate::error::Result;
use crate::home::Home;
use crate::subject::{Steering, Workspace};

pub fn run(home: &Home) -> Result<Exit> {
    let layers = Layers::read(home, &Steering::of_workspace(&Workspace::current()?)?)?;
    let config = layers.config()?;
    output::table(["Setting", "Value", "From"], layers.explain())?;
    let model = if config.models().next().is_none() {
        " No model is named, so only pre-checks run."
    } else {
        ""
    };
    output::note(&format!("your own settings go in {}.{model}", home.config_file().display()));
    Ok(Exit::Passed)
}
