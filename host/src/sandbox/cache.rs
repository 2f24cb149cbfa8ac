//! Compiled lenses on disk. Loading a tampered one would be code execution, so each is
//! authenticated with a key that is kept outside the cache.
//!
//! An entry is sealed with AES-GCM, for speed and not for secrecy: a compiled Python lens has
//! tens of megabytes, and an HMAC of them would take longer than the rest of a review.

use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SecureRandom, SystemRandom};
use wasmtime::Engine;
use wasmtime::component::Component;

use super::Fault;
use crate::domain::Digest;
use crate::files;
use crate::home::Home;

const KEY_BYTES: usize = 32;
/// Every build of a Python or JavaScript lens adds tens of megabytes.
const MOST_BYTES: u64 = 1 << 30;

pub(super) struct CompileCache {
    folder: PathBuf,
    /// Differs between wasmtime versions, settings and processors.
    compatibility: u64,
    /// Without a key, as in a read-only home, nothing is cached.
    key: Option<LessSafeKey>,
}

impl CompileCache {
    pub fn new(home: &Home, engine: &Engine) -> CompileCache {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        let key = secret(&home.state.join("compile-cache.key"))
            .and_then(|key| UnboundKey::new(&AES_256_GCM, &key).ok())
            .map(LessSafeKey::new);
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
            None => compile().inspect(|compiled| _ = self.write(&name, compiled))?,
        };
        // SAFETY: these bytes are wasmtime's own output: either fresh from `compile`, or read
        // into memory and there found to carry the tag that only `write` can make.
        #[allow(unsafe_code, reason = "wasmtime cannot check compiled code itself")]
        unsafe { Component::deserialize(engine, compiled) }.map_err(Fault::unloadable)
    }

    /// An entry is the sealed code, its tag and its nonce.
    fn read(&self, name: &str) -> Option<Vec<u8>> {
        let mut entry = std::fs::read(self.folder.join(name)).ok()?;
        let nonce = entry.split_off(entry.len().checked_sub(NONCE_LEN)?);
        let nonce = Nonce::try_assume_unique_for_key(&nonce).ok()?;
        let code = self.key.as_ref()?.open_in_place(nonce, Aad::from(name), &mut entry).ok()?.len();
        entry.truncate(code);
        Some(entry)
    }

    /// A cache that cannot be written only costs time.
    fn write(&self, name: &str, compiled: &[u8]) -> Option<()> {
        let (key, nonce, mut entry) = (self.key.as_ref()?, random()?, compiled.to_vec());
        let unique = Nonce::assume_unique_for_key(nonce);
        key.seal_in_place_append_tag(unique, Aad::from(name), &mut entry).ok()?;
        entry.extend(nonce);
        files::replace_private(&self.folder.join(name), &entry).ok()?;
        self.trim()
    }

    /// Keeps the newest entries that fit.
    fn trim(&self) -> Option<()> {
        let entries = std::fs::read_dir(&self.folder).ok()?.flatten().filter_map(|entry| {
            let file = entry.metadata().ok()?;
            Some((Reverse(file.modified().ok()?), file.len(), entry.path()))
        });
        let (mut entries, mut total) = (Vec::from_iter(entries), 0);
        entries.sort();
        for (_, bytes, path) in entries {
            total += bytes;
            if total > MOST_BYTES {
                let _ = std::fs::remove_file(path);
            }
        }
        Some(())
    }
}

fn random<const N: usize>() -> Option<[u8; N]> {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).ok().map(|()| bytes)
}

fn secret(path: &Path) -> Option<Vec<u8>> {
    let read = || std::fs::read(path).ok().filter(|key| key.len() == KEY_BYTES);
    read().or_else(|| {
        // Of several first runs at once, one writes the key and all read it.
        let _ = files::create(path, &random::<KEY_BYTES>()?, 0o600);
        read()
    })
}
