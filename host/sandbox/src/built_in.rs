//! The built-in lenses and the runner of rules, as the build script compiled them. They are linked,
//! limited and run like any other lens.

use prism_core::Digest;
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::compiled::Pages;

/// Each component's digest with and without its manifest, and its compiled code.
static COMPILED: &[([&str; 2], &Pages<[u8]>)] = include!(concat!(env!("OUT_DIR"), "/compiled.rs"));

/// `None` for any other component, and where the engine has other settings, as under `ulimit -v`.
#[expect(unsafe_code, reason = "wasmtime cannot check compiled code itself")]
pub(crate) fn load(engine: &Engine, digest: &Digest) -> Option<Component> {
    let (_, code) = COMPILED.iter().find(|(known, _)| known.contains(&digest.hex()))?;
    // SAFETY: these bytes are wasmtime's own output, and part of this very program.
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    if let Some(component) = unsafe { crate::in_place::load(engine, code) } {
        return Some(component);
    }
    // SAFETY: as above.
    unsafe { Component::deserialize(engine, &code.0) }.ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_lens_loads_twice_at_once_without_being_compiled() {
        let engine = crate::engine::engine().unwrap();
        let components = prism_lenses::BUILT_IN.iter().map(|(.., component)| *component);
        for component in components.chain([prism_lenses::RULES_RUNNER]) {
            let both = [(); 2].map(|()| load(&engine, &Digest::of(component)));
            assert!(both.iter().all(Option::is_some));
        }
    }
}
