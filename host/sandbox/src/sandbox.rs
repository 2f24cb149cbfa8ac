//! Compiles and links lenses.

use std::sync::OnceLock;
use std::time::Duration;

use prism_core::{Digest, Result};
use prism_storage::Home;
use wasmtime::Engine;
use wasmtime::component::{HasSelf, Linker};

use crate::bindings::LensPre;
use crate::cache::CompileCache;
use crate::engine::engine;
use crate::fault::Fault;
use crate::host::wasi;
use crate::loaded::Loaded;
use crate::{bindings, built_in, compiler, imports};

/// How often a running lens looks at its deadline.
const TICK: Duration = Duration::from_millis(100);

pub struct Sandbox {
    engine: Engine,
    cache: OnceLock<CompileCache>,
    home: Home,
    ticker: OnceLock<()>,
}

/// Who made a component, which decides where it is compiled.
#[derive(Clone, Copy)]
pub enum Maker {
    Prism,
    Stranger,
}

impl Sandbox {
    pub fn new(home: &Home) -> Result<Sandbox> {
        let (cache, ticker) = Default::default();
        Ok(Sandbox { engine: engine()?, cache, home: home.clone(), ticker })
    }

    /// Compiles `component`, unless prism or its cache has the result, and checks that it is a lens.
    /// `digest` must be the component's, which the caller has worked out already.
    pub fn load(&self, component: &[u8], digest: &Digest, maker: Maker) -> Result<Loaded, Fault> {
        let compile = || match maker {
            Maker::Prism => self.engine.precompile_component(component).map_err(Fault::unloadable),
            Maker::Stranger => compiler::compile_in_child(&self.home, component),
        };
        let code = match built_in::load(&self.engine, digest) {
            Some(component) => component.into(),
            None => {
                let cache = self.cache.get_or_init(|| CompileCache::new(&self.home, &self.engine));
                cache.load(&self.engine, digest, compile)?
            }
        };
        let component = &code.component;
        imports::check(component)?;
        let mut linker = Linker::new(&self.engine);
        bindings::Lens::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)
            .and_then(|()| wasi::add_to_linker(&mut linker, component))
            .map_err(Fault::unloadable)?;
        let lens =
            linker.instantiate_pre(component).and_then(LensPre::new).map_err(Fault::unloadable)?;
        self.ticker.get_or_init(|| self.start_ticking());
        Ok(Loaded::new(lens, code))
    }

    fn start_ticking(&self) {
        let engine = self.engine.weak();
        std::thread::spawn(move || {
            while let Some(engine) = engine.upgrade() {
                engine.increment_epoch();
                drop(engine);
                std::thread::sleep(TICK);
            }
        });
    }
}
