//! The repository whose lenses a command works on.

use std::path::PathBuf;

use crate::audit::Purpose;
use crate::catalog::{LOCK_FILE, Lens, Lock, Locked};
use crate::cli::{output, running};
use crate::config::Layers;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::net::Egress;
use crate::sandbox::{Loaded, Sandbox};
use crate::subject::{Steering, Workspace};

const SLOW_TO_COMPILE: usize = 4 << 20;

pub struct Place {
    pub root: PathBuf,
    pub steering: Steering,
    pub lock: Lock,
}

impl Place {
    pub fn current() -> Result<Place> {
        Place::at(None)
    }

    /// With the steering files of `revision`, or else of the working tree.
    pub fn at(revision: Option<&str>) -> Result<Place> {
        let workspace = Workspace::current()?;
        let steering = match revision {
            Some(revision) => Steering::of_revision(&workspace, revision)?,
            None => Steering::of_workspace(&workspace)?,
        };
        Ok(Place { lock: Lock::parse(steering.get(LOCK_FILE))?, root: workspace.root, steering })
    }

    pub fn locked(&self, name: &str) -> Result<&Locked> {
        self.lock.lenses.get(name).ok_or_else(|| match self.lock.lenses.is_empty() {
            true => Error::input(format!("no lens `{name}` is installed here"))
                .help(format!("installed lenses are those of the repository's {LOCK_FILE}")),
            false => {
                Error::unknown("installed lens", name, self.lock.lenses.keys().map(String::as_str))
            }
        })
    }
}

/// Runs `work` with the user's network settings.
pub fn online<T>(home: &Home, work: impl AsyncFnOnce(&Egress) -> Result<T>) -> Result<T> {
    let config = Layers::read(home, &Steering::default())?.config()?;
    let egress = Egress::new(home, &config, Purpose::Registry);
    running::block_on(work(&egress))
}

/// Compiles the lens, which proves that it fits and spares its first review the wait.
pub fn compiled(home: &Home, lens: &Lens) -> Result<Loaded> {
    if lens.component.len() > SLOW_TO_COMPILE {
        output::note(&format!("preparing {}, which takes a while the first time", lens.name()));
    }
    lens.load(&Sandbox::new(home)?).map_err(|fault| {
        Error::input(format!("the lens `{}` is refused: {fault}", lens.name()))
            .help("only its publisher can mend that")
    })
}
