//! Compiled code, and the memory that it lies in.

use wasmtime::component::Component;

/// Starts on a page of its own.
#[repr(C, align(4096))]
pub(crate) struct Pages<T: ?Sized>(pub T);

/// A compiled component. It must outlive all that is made from it.
pub(crate) struct Code {
    pub component: Component,
    /// Where its code lies, unless wasmtime has a copy. It is dropped last.
    pub _memory: Option<Box<dyn Send + Sync>>,
}

impl From<Component> for Code {
    fn from(component: Component) -> Code {
        Code { component, _memory: None }
    }
}
