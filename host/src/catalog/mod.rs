//! The lenses that there are: built in, or installed and pinned in `prism.lock`.

pub mod house;
mod lock;
mod manifest;
pub mod package;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, include_dir};

pub use self::lock::{LOCK_FILE, Lock, Locked};
pub use self::manifest::{Manifest, Powers, is_name};
use crate::domain::Digest;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::sandbox::{Fault, Loaded, Maker, Sandbox};
use crate::subject::Steering;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/lenses/dist");

/// The component that runs lenses written as rules. It is no lens by itself.
const RULES_RUNNER: &str = "rules.wasm";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    BuiltIn,
    Installed,
    /// Rules in the repository's `.prism/lenses/`.
    House,
    /// A file that its author is trying out.
    Trial,
}

pub struct Lens {
    pub manifest: Manifest,
    /// Borrowed where it is embedded in prism. If it is owned, `digest` must be its own.
    pub component: Cow<'static, [u8]>,
    pub digest: Digest,
    pub origin: Origin,
    /// What it was granted, before configuration tunes it.
    pub grants: Powers,
}

impl Lens {
    fn new(name: &str, component: Cow<'static, [u8]>, origin: Origin) -> Result<Lens> {
        Lens::hashed(name, Digest::of(&component), component, origin)
    }

    fn hashed(
        name: &str,
        digest: Digest,
        component: Cow<'static, [u8]>,
        origin: Origin,
    ) -> Result<Lens> {
        let manifest = package::manifest(name, &component)?;
        Ok(Lens { digest, grants: manifest.asks.clone(), manifest, component, origin })
    }

    /// A packed lens with all that it asks for, as its author runs it.
    pub fn on_trial(path: &Path) -> Result<Lens> {
        Lens::new(&path.display().to_string(), package::read(path)?.into(), Origin::Trial)
    }

    fn locked(home: &Home, name: &str, locked: &Locked) -> Result<Lens> {
        let mend =
            format!("run `prism lens sync` to fetch it again, or `prism lens remove {name}`");
        let broken = |state: &str| {
            Error::input(format!("the lens `{name}` of {LOCK_FILE} is {state}")).help(&mend)
        };
        let component =
            std::fs::read(stored(home, &locked.digest)).map_err(|_| broken("missing"))?;
        if Digest::of(&component) != locked.digest {
            return Err(broken("altered: its digest does not match"));
        }
        let lens = Lens::hashed(name, locked.digest.clone(), component.into(), Origin::Installed)?;
        if lens.name() != name {
            return Err(broken(&format!("really `{}`", lens.name())));
        }
        Ok(Lens { grants: locked.grants.clone(), ..lens })
    }

    pub fn load(&self, sandbox: &Sandbox) -> Result<Loaded, Fault> {
        match (&self.component, self.origin) {
            (Cow::Borrowed(embedded), Origin::BuiltIn) => {
                sandbox.load(embedded, &self.digest, Maker::Prism)
            }
            // Lenses of rules share one component, and the digest of each is that of its rules.
            (Cow::Borrowed(runner), _) => sandbox.load(runner, &Digest::of(runner), Maker::Prism),
            (Cow::Owned(component), _) => sandbox.load(component, &self.digest, Maker::Stranger),
        }
    }

    pub fn name(&self) -> &str {
        &self.manifest.name
    }
}

/// Where an installed lens is kept.
fn stored(home: &Home, digest: &Digest) -> PathBuf {
    home.state.join("lenses").join(format!("{}.wasm", digest.hex()))
}

#[derive(Clone)]
pub struct Catalog {
    lenses: BTreeMap<String, Arc<Lens>>,
}

impl Catalog {
    pub fn built_in() -> Result<Catalog> {
        let mut catalog = Catalog { lenses: BTreeMap::new() };
        for file in BUILT_IN.files().filter(|file| !file.path().ends_with(RULES_RUNNER)) {
            catalog.add(Lens::new(
                &file.path().to_string_lossy(),
                file.contents().into(),
                Origin::BuiltIn,
            )?)?;
        }
        Ok(catalog)
    }

    /// The built-in lenses and the repository's own.
    pub fn open(home: &Home, steering: &Steering) -> Result<Catalog> {
        let mut catalog = Catalog::built_in()?;
        for (name, locked) in &Lock::parse(steering.get(LOCK_FILE))?.lenses {
            catalog.add(Lens::locked(home, name, locked)?)?;
        }
        house::lenses(steering)?.into_iter().try_for_each(|lens| catalog.add(lens))?;
        Ok(catalog)
    }

    /// Only a lens on trial may stand in for another of its name.
    pub fn add(&mut self, lens: Lens) -> Result<()> {
        if lens.origin != Origin::Trial && self.lenses.contains_key(lens.name()) {
            return Err(Error::input(format!("there is already a lens named `{}`", lens.name()))
                .help("a lens cannot take the name of another; rename or remove it"));
        }
        self.lenses.insert(lens.name().to_owned(), Arc::new(lens));
        Ok(())
    }

    pub fn get(&self, name: &str) -> Result<&Arc<Lens>> {
        self.lenses
            .get(name)
            .ok_or_else(|| Error::unknown("lens", name, self.lenses.keys().map(String::as_str)))
    }

    /// Every lens, by name.
    pub fn lenses(&self) -> impl Iterator<Item = &Arc<Lens>> {
        self.lenses.values()
    }
}
