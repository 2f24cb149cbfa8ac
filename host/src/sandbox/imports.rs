//! What a lens may import.

use wasmtime::Engine;
use wasmtime::component::Component;

use super::Fault;

const ALLOWED: [&str; 2] = ["prism:lens/host@1.", "prism:lens/types@1."];

pub(super) fn check(engine: &Engine, component: &Component) -> Result<(), Fault> {
    let shape = component.component_type();
    let names = shape.imports(engine).map(|(name, _)| name);
    let refused: Vec<_> =
        names.filter(|name| !ALLOWED.iter().any(|allowed| name.starts_with(allowed))).collect();
    match refused.is_empty() {
        true => Ok(()),
        false => {
            Err(Fault::Stopped(format!("it imports {}, which no lens may use", refused.join(", "))))
        }
    }
}
