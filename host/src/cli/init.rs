//! `prism init`.

use super::{Exit, output};
use crate::config::REPOSITORY_FILE;
use crate::error::{Error, Result};
use crate::files;
use crate::home::Home;
use crate::subject::Workspace;

pub fn run(home: &Home) -> Result<Exit> {
    let file = Workspace::current()?.root.join(REPOSITORY_FILE);
    if file.symlink_metadata().is_ok() {
        return Err(Error::input(format!("{} exists already", files::shown(&file)))
            .help("edit it, and check it with `prism config`"));
    }
    files::create(&file, include_bytes!("../../templates/prism.toml"), 0o666)
        .map_err(|cause| Error::file("write", &file, cause))?;
    output::print(&format!(
        "Wrote {}.\n\nNext:\n  prism review                          pre-checks on your uncommitted work\n  \
         prism review --model PROVIDER/NAME    the same with a model\n\nTo keep a model, put `model = \"PROVIDER/NAME\"` in {}.",
        files::shown(&file),
        home.config_file().display()
    ))?;
    Ok(Exit::Passed)
}
