//! A lens as one file: a component with its manifest in a custom section.

use std::ops::Range;

use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{Chunk, Parser, Payload};
use wit_component::ComponentEncoder;

use super::Manifest;
use crate::error::{Error, Result};
use crate::files;

const SECTION: &str = "prism-lens";

/// Packs a component, or a core module with embedded component types, with its manifest.
pub fn pack(wasm: &[u8], manifest: &str) -> Result<Vec<u8>> {
    let mut component = if Parser::is_core_wasm(wasm) {
        let encoded = ComponentEncoder::default()
            .validate(true)
            .module(wasm)
            .and_then(|encoder| encoder.encode());
        encoded.map_err(|cause| {
            Error::input(format!("cannot make a component of the module: {cause:#}"))
        })?
    } else {
        wasm.to_vec()
    };
    if let Some((section, _)) = find_manifest(&component)? {
        component.drain(section);
    }
    let data = manifest.replace("\r\n", "\n").into_bytes().into();
    CustomSection { name: SECTION.into(), data }.append_to_component(&mut component);
    Ok(component)
}

/// Reads the manifest without running or compiling anything. `origin` names the file in errors.
pub fn manifest(origin: &str, component: &[u8]) -> Result<Manifest> {
    let found = find_manifest(component)
        .map_err(|error| Error { message: format!("{origin}: {error}"), ..error })?;
    let Some((_, text)) = found else {
        return Err(Error::input(format!("{origin} has no manifest"))
            .help("add one with `prism lens pack`"));
    };
    Manifest::parse(&format!("the manifest of {origin}"), &files::decode(text))
}

/// The whole section's bytes, and the text in it. Nested modules are stepped over.
fn find_manifest(component: &[u8]) -> Result<Option<(Range<usize>, &[u8])>> {
    if !Parser::is_component(component) {
        return Err(Error::input("it is not a WebAssembly component"));
    }
    let damaged = || Error::input("the component is truncated or damaged");
    let (mut parser, mut start) = (Parser::new(0), 0);
    loop {
        let rest = component.get(start..).ok_or_else(damaged)?;
        let Ok(Chunk::Parsed { consumed, payload }) = parser.parse(rest, true) else {
            return Err(damaged());
        };
        start += consumed;
        match payload {
            Payload::CustomSection(section) if section.name() == SECTION => {
                return Ok(Some((start - consumed..start, section.data())));
            }
            Payload::ModuleSection { unchecked_range, .. }
            | Payload::ComponentSection { unchecked_range, .. } => {
                start += (unchecked_range.end - unchecked_range.start) as usize;
            }
            Payload::End(_) => return Ok(None),
            _ => {}
        }
    }
}
