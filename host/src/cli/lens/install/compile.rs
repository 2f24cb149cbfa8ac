//! The child process in which the sandbox compiles a stranger's lens.

use std::io::{Read, Write};

use crate::cli::Exit;
use crate::error::{Error, Result};
use crate::sandbox::compile_confined;

pub fn run() -> Result<Exit> {
    let mut component = Vec::new();
    std::io::stdin().read_to_end(&mut component).map_err(Error::aborted)?;
    let (compiled, mut stdout) = (compile_confined(&component)?, std::io::stdout());
    stdout.write_all(&compiled).and_then(|()| stdout.flush()).map_err(Error::aborted)?;
    Ok(Exit::Passed)
}
