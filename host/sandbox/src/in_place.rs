//! Runs compiled code where it lies: in prism's own executable, or where the cache was read to.
//!
//! Copying the built-in lenses takes a tenth of a small review, and a Python lens more than all of
//! it. Other systems forbid this, or need their caches of instructions flushed.

use std::io::{self, Write};
use std::ptr::NonNull;
use std::sync::Mutex;

use prism_core::locked;
use rustix::mm::{self, Advice, MapFlags, MprotectFlags, ProtFlags, mprotect};
use wasmtime::component::Component;
use wasmtime::{CustomCodeMemory, Engine, Result};

use crate::compiled::{Code, Pages};

const HUGE_PAGE_BYTES: usize = 2 << 20;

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

/// Memory for one compiled lens, in huge pages where the system has them. Taking tens of megabytes
/// in small ones, and giving them back, takes longer than reading and authenticating them.
pub(crate) struct Mapping {
    pages: NonNull<[u8]>,
    written: usize,
}

// SAFETY: nothing else owns its pages, and they are written only through `&mut`.
#[expect(unsafe_code, reason = "it holds a pointer")]
unsafe impl Send for Mapping {}
// SAFETY: as above.
#[expect(unsafe_code, reason = "as above")]
unsafe impl Sync for Mapping {}

#[expect(unsafe_code, reason = "only system calls give whole pages")]
impl Mapping {
    pub fn new(bytes: usize) -> Option<Mapping> {
        // Linux aligns a mapping of whole huge pages to them. A small lens would waste most of one.
        let is_large = bytes >= HUGE_PAGE_BYTES;
        let length = if is_large { bytes.next_multiple_of(HUGE_PAGE_BYTES) } else { bytes };
        let flags = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: the system chooses the address, so these are new pages.
        let start =
            unsafe { mm::mmap_anonymous(std::ptr::null_mut(), length, flags, MapFlags::PRIVATE) }
                .ok()?;
        // SAFETY: this advice changes no content.
        let _ = unsafe { mm::madvise(start, length, Advice::LinuxHugepage) };
        let pages = NonNull::slice_from_raw_parts(NonNull::new(start.cast())?, length);
        Some(Mapping { pages, written: 0 })
    }

    /// # Safety
    ///
    /// What was written must be wasmtime's own output.
    pub unsafe fn load(self, engine: &Engine) -> Result<Code> {
        let code = NonNull::slice_from_raw_parts(self.pages.cast(), self.written);
        // SAFETY: the pages are its own, nothing writes them again, and `Code` keeps them mapped.
        let component = unsafe {
            mprotect(self.pages.as_ptr().cast(), self.pages.len(), MprotectFlags::READ)?;
            Component::deserialize_raw(engine, code)?
        };
        Ok(Code { component, _memory: Some(Box::new(self)) })
    }
}

impl Write for Mapping {
    #[expect(unsafe_code, reason = "it holds a pointer")]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the pages are its own, and stay writable until `load` takes it.
        let mut rest = &mut unsafe { self.pages.as_mut() }[self.written..];
        rest.write(bytes).inspect(|count| self.written += count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Mapping {
    #[expect(unsafe_code, reason = "only a system call gives pages back")]
    fn drop(&mut self) {
        // SAFETY: `new` mapped them, and nothing that runs from them outlives its `Code`.
        let _ = unsafe { mm::munmap(self.pages.as_ptr().cast(), self.pages.len()) };
    }
}
