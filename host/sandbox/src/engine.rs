//! How wasmtime is set up.

use prism_core::{Error, Result};
use wasmtime::Engine;

use crate::settings;

pub(crate) fn engine() -> Result<Engine> {
    let mut config = settings::config(cfg!(windows));
    // Gigabytes of reserved addresses for each memory save its bounds checks, if they can be had.
    if is_address_space_limited() {
        config.memory_reservation(0).memory_guard_size(64 << 10);
        config.memory_reservation_for_growth(32 << 20);
    }
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    config.with_custom_code_memory(Some(std::sync::Arc::new(crate::in_place::Publisher)));
    Engine::new(&config)
        .map_err(|cause| Error::aborted(format!("cannot start the sandbox: {cause}")))
}

/// As by `ulimit -v`.
fn is_address_space_limited() -> bool {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::As).current.is_some();
    #[cfg(not(unix))]
    false
}
