//! Runs the built-in lenses' code where it lies in prism's own executable. Copying it takes a tenth
//! of a small review. Other systems forbid this, or need their caches of instructions flushed.

use std::ptr::NonNull;
use std::sync::Mutex;

use prism_core::locked;
use rustix::mm::{MprotectFlags, mprotect};
use wasmtime::component::Component;
use wasmtime::{CustomCodeMemory, Engine, Result};

use crate::built_in::Pages;

/// Does for all code what wasmtime by itself does only for its own copies.
pub(crate) struct Publisher;

impl CustomCodeMemory for Publisher {
    fn required_alignment(&self) -> usize {
        align_of::<Pages<u8>>()
    }

    #[expect(unsafe_code, reason = "only a system call makes memory executable")]
    fn publish_executable(&self, start: *const u8, length: usize) -> Result<()> {
        let flags = MprotectFlags::READ | MprotectFlags::EXEC;
        // SAFETY: wasmtime passes whole pages of compiled code, which are read-only already.
        Ok(unsafe { mprotect(start.cast_mut().cast(), length, flags) }?)
    }

    /// A copy is unmapped next, and the executable's own pages must not become writable.
    fn unpublish_executable(&self, _: *const u8, _: usize) -> Result<()> {
        Ok(())
    }
}

/// # Safety
///
/// `code` must be wasmtime's own output.
#[expect(unsafe_code, reason = "wasmtime cannot check compiled code itself")]
pub(crate) unsafe fn load(engine: &Engine, code: &'static Pages<[u8]>) -> Option<Component> {
    // wasmtime knows code by its address, and refuses to have the same twice.
    static TAKEN: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    {
        let (mut taken, address) = (locked(&TAKEN), code.0.as_ptr().addr());
        if taken.contains(&address) {
            return None;
        }
        taken.push(address);
    }
    // SAFETY: the caller vouches for the bytes, which never change or go away.
    unsafe { Component::deserialize_raw(engine, NonNull::from(&code.0)) }.ok()
}
