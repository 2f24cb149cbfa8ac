//! Compiled lenses on disk. Loading a tampered one would be code execution, so each is
//! authenticated with a key that is kept outside the cache.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use ring::hmac;
use ring::rand::{SecureRandom, SystemRandom};
use wasmtime::Engine;
use wasmtime::component::Component;

use super::Fault;
use crate::domain::Digest;
use crate::files;
use crate::home::Home;

const TAG_BYTES: usize = 32;

pub(super) struct CompileCache {
    folder: PathBuf,
    /// Differs between wasmtime versions, settings and processors.
    compatibility: u64,
    /// Without a key, as in a read-only home, nothing is cached.
    key: Option<hmac::Key>,
}

impl CompileCache {
    pub fn new(home: &Home, engine: &Engine) -> CompileCache {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        let key = secret(&home.state.join("compile-cache.key"))
            .map(|key| hmac::Key::new(hmac::HMAC_SHA256, &key));
        CompileCache { folder: home.cache.join("compiled"), compatibility: hasher.finish(), key }
    }

    /// `compile` must return what `Engine::precompile_component` made of the component.
    pub fn load(
        &self,
        engine: &Engine,
        digest: &Digest,
        compile: impl FnOnce() -> Result<Vec<u8>, Fault>,
    ) -> Result<Component, Fault> {
        // The name is authenticated too, so one lens's entry cannot pass for another's.
        let name = format!("{}-{:016x}", digest.hex(), self.compatibility);
        let compiled = match self.read(&name) {
            Some(compiled) => compiled,
            None => compile().inspect(|compiled| self.write(&name, compiled))?,
        };
        // SAFETY: these bytes are wasmtime's own output: either fresh from `compile`, or read
        // into memory and there found to carry the tag that only `write` can make.
        #[allow(unsafe_code, reason = "wasmtime cannot check compiled code itself")]
        unsafe { Component::deserialize(engine, compiled) }.map_err(Fault::unloadable)
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        let mut entry = std::fs::read(self.folder.join(name)).ok()?;
        let tag = entry.split_off(entry.len().checked_sub(TAG_BYTES)?);
        hmac::verify(self.key.as_ref()?, signed(name, &entry).hex().as_bytes(), &tag).ok()?;
        Some(entry)
    }

    /// A cache that cannot be written only costs time.
    fn write(&self, name: &str, compiled: &[u8]) {
        if let Some(key) = &self.key {
            let tag = hmac::sign(key, signed(name, compiled).hex().as_bytes());
            let _ =
                files::replace_private(&self.folder.join(name), &[compiled, tag.as_ref()].concat());
        }
    }
}

fn signed(name: &str, compiled: &[u8]) -> Digest {
    Digest::of_parts([name.as_bytes(), compiled])
}

fn secret(path: &Path) -> Option<Vec<u8>> {
    let read = || std::fs::read(path).ok().filter(|key| key.len() == TAG_BYTES);
    read().or_else(|| {
        let mut key = [0; TAG_BYTES];
        SystemRandom::new().fill(&mut key).ok()?;
        // Of several first runs at once, one writes the key and all read it.
        let _ = files::create(path, &key, 0o600);
        read()
    })
}
