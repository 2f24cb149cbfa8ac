//! The lenses that there are: built in, or installed and pinned in `prism.lock`.

mod calls;
mod grants;
mod hashed;
pub mod house;
mod lock;
mod manifest;
pub mod oci;
pub mod package;
mod preview;
mod signature;
mod signers;
mod source;
mod store;
mod web;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use include_dir::{Dir, include_dir};
use rayon::prelude::*;

pub use self::grants::Power;
use self::hashed::Hashed;
pub use self::lock::{LOCK_FILE, Lock, Locked};
pub use self::manifest::{Manifest, Powers, is_name};
pub use self::signature::Signature;
pub use self::signers::Signers;
pub use self::source::Source;
use crate::config::Config;
use crate::domain::Digest;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::sandbox::{Fault, Loaded, Maker, Sandbox};
use crate::subject::Steering;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/lenses/dist");

/// A line for each of them, with its digest and its file's name.
const BUILT_IN_DIGESTS: &str = include_str!(concat!(env!("OUT_DIR"), "/lens-digests"));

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
    pub component: Cow<'static, [u8]>,
    pub digest: Digest,
    pub origin: Origin,
    /// What it was granted, before configuration tunes it.
    pub grants: Powers,
    /// The length and digest of the component less its manifest. Lenses that differ only in their
    /// manifests, as all rules lenses do, are compiled once.
    code: (usize, Digest),
}

impl Lens {
    fn new(name: &str, component: Cow<'static, [u8]>, origin: Origin) -> Result<Lens> {
        Hashed::new(component).into_lens(name, origin)
    }

    /// A packed lens with all that it asks for, as its author runs it.
    pub fn on_trial(path: &Path) -> Result<Lens> {
        Lens::new(&path.display().to_string(), package::read(path)?.into(), Origin::Trial)
    }

    pub fn load(&self, sandbox: &Sandbox) -> Result<Loaded, Fault> {
        let maker = match self.origin {
            Origin::BuiltIn | Origin::House => Maker::Prism,
            Origin::Installed | Origin::Trial => Maker::Stranger,
        };
        let (length, digest) = &self.code;
        sandbox.load(&self.component[..*length], digest, maker)
    }

    pub fn name(&self) -> &str {
        &self.manifest.name
    }
}

#[derive(Clone)]
pub struct Catalog {
    lenses: BTreeMap<String, Arc<Lens>>,
}

impl Catalog {
    pub fn built_in() -> Result<Catalog> {
        static CATALOG: LazyLock<Result<Catalog>> = LazyLock::new(|| {
            let mut catalog = Catalog { lenses: BTreeMap::new() };
            let listed = BUILT_IN_DIGESTS.lines().filter_map(|line| line.split_once(' '));
            for (digest, name) in listed.filter(|(_, name)| *name != RULES_RUNNER) {
                let component = BUILT_IN.get_file(name).expect("it was hashed").contents();
                let digest = Digest::try_from(digest.to_owned()).map_err(Error::aborted)?;
                catalog.add(Hashed::known(component, digest).into_lens(name, Origin::BuiltIn)?)?;
            }
            Ok(catalog)
        });
        CATALOG.clone()
    }

    /// Fails if `config` tunes a lens that is not here.
    pub fn check_tuned(&self, config: &Config) -> Result<()> {
        config.tuned_lenses().try_for_each(|name| self.get(name).map(drop)).map_err(|error| Error {
            message: format!("the configuration tunes an {error}"),
            ..error
        })
    }

    /// The built-in lenses and the repository's own.
    pub fn open(home: &Home, steering: &Steering) -> Result<Catalog> {
        let lock = Lock::parse(steering.get(LOCK_FILE))?;
        let installed = lock.lenses.par_iter().map(|(name, it)| Lens::locked(home, name, it));
        let (installed, catalog) = rayon::join(|| installed.collect::<Vec<_>>(), Catalog::built_in);
        let mut catalog = catalog?;
        installed.into_iter().try_for_each(|lens| catalog.add(lens?))?;
        house::lenses(steering)?.into_iter().try_for_each(|lens| catalog.add(lens))?;
        Ok(catalog)
    }

    /// Fails if a built-in or house lens has this name.
    pub fn refuse_taken(steering: &Steering, name: &str) -> Result<()> {
        let owner = if Catalog::built_in()?.lenses.contains_key(name) {
            "built-in"
        } else if house::lenses(steering)?.iter().any(|lens| lens.name() == name) {
            "house"
        } else {
            return Ok(());
        };
        Err(Error::input(format!(
            "`{name}` is the name of a {owner} lens, which no other can take"
        ))
        .help("its publisher must rename it"))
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
