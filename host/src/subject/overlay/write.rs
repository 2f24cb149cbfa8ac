//! Applies an overlay to the working tree: all of it, or none.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::NamedTempFile;

use super::{Overlay, Patched, bytes, plain};
use crate::domain::RepoPath;
use crate::error::{Error, Result};
use crate::files;
use crate::subject::disk::Disk;
use crate::subject::raw::Blob;

struct Pending {
    file: PathBuf,
    /// What is there now; `None` for a new file.
    found: Option<Arc<[u8]>>,
    bytes: Vec<u8>,
}

impl Overlay {
    /// # Errors
    /// If a file is not what was reviewed, or cannot be written. Nothing has changed then.
    pub fn write(&self, root: &Path) -> Result<()> {
        let disk = Disk::open(root)?;
        let pending = self.files.iter().map(|(path, file)| Pending::new(&disk, root, path, file));
        let pending = pending.collect::<Result<Vec<_>>>()?;
        let failed = |file: &Pending, cause| Error::file("write", &file.file, cause);
        let staged =
            pending.iter().map(|file| file.stage(&file.bytes).map_err(|cause| failed(file, cause)));
        for (index, staged) in staged.collect::<Result<Vec<_>>>()?.into_iter().enumerate() {
            if let Err(cause) = staged.persist(&pending[index].file) {
                for written in &pending[..index] {
                    written.undo().map_err(|cause| Error::file("restore", &written.file, cause))?;
                }
                return Err(failed(&pending[index], cause.error));
            }
        }
        Ok(())
    }
}

impl Pending {
    fn new(disk: &Disk, root: &Path, path: &RepoPath, patched: &Patched) -> Result<Pending> {
        let file = root.join(path.as_str());
        files::refuse_links(root, &file)?;
        let changed = || {
            Error::input(format!("nothing was written: {path} is not what prism read"))
                .help("it has changed since, or the reviewed version is not the one checked out; run prism on the files as they are now")
        };
        let (found, bytes) = match (disk.read(path), &patched.original) {
            (None, None) if !file.exists() => (None, patched.bytes.to_vec()),
            // A checkout may have other line ends than the commit or diff that was reviewed.
            (Some(Blob::Bytes(found)), Some(original))
                if found == *original
                    || (plain(&found) == plain(original)
                        && !plain(&found).contains('\u{fffd}')) =>
            {
                let bytes = bytes::rewrite(&found, &plain(original), &plain(&patched.bytes));
                (Some(found), bytes.map_err(|why| Error::file("write", &file, why))?)
            }
            _ => return Err(changed()),
        };
        Ok(Pending { file, found, bytes })
    }

    /// `bytes` in a file beside this one, with its permissions.
    fn stage(&self, bytes: &[u8]) -> io::Result<NamedTempFile> {
        let folder = self.file.parent().expect("the file lies below the root");
        std::fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        if self.found.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let mut staged = builder.prefix(files::STAGING_PREFIX).tempfile_in(folder)?;
        staged.write_all(bytes)?;
        if self.found.is_some() {
            staged.as_file().set_permissions(self.file.metadata()?.permissions())?;
        }
        staged.as_file().sync_data()?;
        Ok(staged)
    }

    fn undo(&self) -> io::Result<()> {
        match &self.found {
            Some(found) => self.stage(found)?.persist(&self.file).map(drop).map_err(|e| e.error),
            None => std::fs::remove_file(&self.file),
        }
    }
}
