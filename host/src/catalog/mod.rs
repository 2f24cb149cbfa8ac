//! The lenses that there are: built in, or installed and pinned in `prism.lock`.

mod grants;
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
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use rayon::prelude::*;
use ring::digest::{Context, SHA256};

pub use self::grants::Power;
pub use self::lock::{LOCK_FILE, Lock, Locked};
pub use self::manifest::{Manifest, Powers, is_name};
pub use self::signature::Signature;
pub use self::signers::Signers;
pub use self::source::Source;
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
    pub component: Cow<'static, [u8]>,
    pub digest: Digest,
    pub origin: Origin,
    /// What it was granted, before configuration tunes it.
    pub grants: Powers,
    /// The length and digest of the component less its manifest. Lenses that differ only in their
    /// manifests, as all rules lenses do, are compiled once.
    code: (usize, Digest),
}

/// A component with its digests, from one pass over what may be tens of megabytes.
struct Hashed {
    component: Cow<'static, [u8]>,
    digest: Digest,
    code: (usize, Digest),
}

impl Hashed {
    fn new(component: Cow<'static, [u8]>) -> Hashed {
        let (code, manifest) = component.split_at(package::code_length(&component));
        let mut context = Context::new(&SHA256);
        context.update(code);
        let code = (code.len(), context.clone().finish().into());
        context.update(manifest);
        Hashed { digest: context.finish().into(), code, component }
    }

    /// The lens, with all that it asks for. `name` stands for it in errors.
    fn into_lens(self, name: &str, origin: Origin) -> Result<Lens> {
        let Hashed { component, digest, code } = self;
        let manifest = package::manifest(name, &component)?;
        Ok(Lens { grants: manifest.asks.clone(), manifest, component, digest, origin, code })
    }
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
        let lock = Lock::parse(steering.get(LOCK_FILE))?;
        // Hashing is most of what a large lens adds to a review, so all are hashed at once.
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
