//! Compiled lenses on disk. Loading a tampered one would be code execution, so each is sealed.

use std::hash::{DefaultHasher, Hash, Hasher};

use prism_core::Digest;
use prism_storage::{Home, Sealed};
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::compiled::Code;
use crate::fault::Fault;

pub(crate) struct CompileCache {
    entries: Sealed,
    /// Differs between wasmtime versions, settings and processors.
    compatibility: u64,
}

impl CompileCache {
    pub fn new(home: &Home, engine: &Engine) -> CompileCache {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        CompileCache { entries: Sealed::open(home, "compiled"), compatibility: hasher.finish() }
    }

    /// `compile` must return what `Engine::precompile_component` made of the component.
    pub fn load(
        &self,
        engine: &Engine,
        digest: &Digest,
        compile: impl FnOnce() -> Result<Vec<u8>, Fault>,
    ) -> Result<Code, Fault> {
        // The name is authenticated too, so no other entry can pass for this one.
        let name = format!("{}-{:016x}", digest.hex(), self.compatibility);
        #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
        if let Some(pages) =
            self.entries.read_into(&name, name.as_bytes(), crate::in_place::Mapping::new)
        {
            // SAFETY: these bytes carry the tag that only `Sealed::write` can make, as below.
            #[expect(unsafe_code, reason = "wasmtime cannot check compiled code itself")]
            return unsafe { pages.load(engine) }.map_err(Fault::unloadable);
        }
        let compiled = match self.entries.read(&name, name.as_bytes()) {
            Some(compiled) => compiled,
            None => compile().inspect(|code| self.entries.write(&name, name.as_bytes(), code))?,
        };
        // SAFETY: these bytes are wasmtime's own output: either fresh from `compile`, or read
        // into memory and there found to carry the tag that only `Sealed::write` can make.
        #[allow(unsafe_code, reason = "wasmtime cannot check compiled code itself")]
        unsafe { Component::deserialize(engine, compiled) }
            .map(Code::from)
            .map_err(Fault::unloadable)
    }
}
