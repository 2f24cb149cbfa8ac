//! A component with its digests, which are slow to work out for one of tens of megabytes.

use std::borrow::Cow;

use prism_core::{Digest, Result};
use prism_storage::{Home, Sealed};
use ring::digest::{Context, SHA256};

use super::{Lens, Origin};
use crate::package;

pub struct Hashed {
    component: Cow<'static, [u8]>,
    pub digest: Digest,
    code: (usize, Digest),
}

impl Hashed {
    pub fn new(component: Vec<u8>) -> Hashed {
        let (code, manifest) = component.split_at(package::code_length(&component));
        let mut context = Context::new(&SHA256);
        context.update(code);
        let code = (code.len(), context.clone().finish().into());
        context.update(manifest);
        Hashed { digest: context.finish().into(), code, component: component.into() }
    }

    /// A component that was hashed as prism was built.
    pub fn known(component: &'static [u8], digest: Digest) -> Hashed {
        Hashed { code: (component.len(), digest.clone()), digest, component: component.into() }
    }

    /// Like [`Hashed::new`], but keeps the result sealed to these very bytes, under the name of the
    /// digest that they should have. Checking the seal reads every byte too, many times faster.
    pub fn remembered(home: &Home, component: Vec<u8>, expected: &Digest) -> Hashed {
        let kept = Sealed::open(home, "digests");
        let about = kept.condense(&component);
        let known = kept.read(expected.hex(), &about);
        if let Some((digest, code)) = known.and_then(|json| serde_json::from_slice(&json).ok()) {
            return Hashed { component: component.into(), digest, code };
        }
        let hashed = Hashed::new(component);
        let json = serde_json::to_vec(&(&hashed.digest, &hashed.code)).expect("plain data");
        if hashed.digest == *expected {
            kept.write(expected.hex(), &about, &json);
        }
        hashed
    }

    /// The lens, with all that it asks for. `name` stands for it in errors.
    pub fn into_lens(self, name: &str, origin: Origin) -> Result<Lens> {
        let Hashed { component, digest, code } = self;
        let manifest = package::manifest(name, &component)?;
        Ok(Lens { grants: manifest.asks.clone(), manifest, component, digest, origin, code })
    }
}
