//! Generates the contract's bindings, and compiles the built-in lenses so that no first run has to.

#[path = "src/settings.rs"]
mod settings;

use std::path::PathBuf;
use std::{env, fs};

use sha2::{Digest, Sha256};
use wasmparser::BinaryReader;
use wasmtime::{Engine, Result};

const HEADER_BYTES: usize = 8;
const CUSTOM_SECTION: u8 = 0;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let folder = PathBuf::from(env::var("OUT_DIR")?);

    // `bindgen!` takes the contract as a literal or a path, and only its text comes with `prism-wit`.
    // The values are generated apart, so that one of them can be replaced.
    let values = format!("{}\nworld plain {{ import types; }}", prism_wit::WIT);
    let values = format!(r#"inline: {values:?}, world: "plain""#);
    let with = r#"with: { "prism:lens/types": crate::bindings::values }"#;
    let calls = format!("inline: {:?}, imports: {{ default: trappable }}, {with}", prism_wit::WIT);
    for (file, options) in [("types.rs", values), ("bindings.rs", calls)] {
        fs::write(folder.join(file), format!("wasmtime::component::bindgen!({{ {options} }});"))?;
    }

    let mut entries = String::new();
    if let Some(engine) = engine(&env::var("TARGET")?) {
        let components = prism_lenses::BUILT_IN.iter().map(|(.., component)| *component);
        for component in components.chain([prism_lenses::RULES_RUNNER]) {
            let digests = [component, without_manifest(component)?].map(hex_digest);
            let file = folder.join(&digests[0]);
            fs::write(&file, engine.precompile_component(component)?)?;
            entries += &format!("({digests:?}, &Pages(*include_bytes!({file:?}))),");
        }
    }
    Ok(fs::write(folder.join("compiled.rs"), format!("&[{entries}]"))?)
}

fn hex_digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The manifest is the last section. Every house lens is the runner of rules with another.
fn without_manifest(component: &[u8]) -> Result<&[u8]> {
    let (mut reader, mut length) = (BinaryReader::new(component, 0), component.len());
    reader.read_bytes(HEADER_BYTES)?;
    while !reader.eof() {
        let (start, id) = (reader.current_position(), reader.read_u8()?);
        reader.read_reader()?;
        length = if id == CUSTOM_SECTION { start } else { component.len() };
    }
    Ok(&component[..length])
}

/// With a target named, the code suits its oldest processor and not only the builder's.
fn engine(target: &str) -> Option<Engine> {
    let mut config = settings::config(target.contains("windows"));
    let engine = config.target(target).and_then(|config| Engine::new(config));
    // wasmtime is built with a compiler for the builder's architecture alone.
    let warn =
        |cause: &_| println!("cargo::warning=prism will compile its lenses as it runs: {cause}");
    engine.inspect_err(warn).ok()
}
