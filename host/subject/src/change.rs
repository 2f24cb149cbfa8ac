//! One file's bytes before and after, as they were read. They are not masked.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;

use prism_core::{RepoPath, decode, replace_all};

use crate::limits::{MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES};
use crate::notebook;

/// One side of one file.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Blob {
    Bytes(Arc<[u8]>),
    /// The lines that a bare diff shows, by number.
    Partial(BTreeMap<u32, String>),
    /// Its bytes are not kept, or a diff leaves them out.
    Binary,
    TooLarge {
        binary: bool,
    },
    /// A symbolic link, with its target.
    Link(String),
    /// With its commit, where that is known.
    Submodule(String),
    Unreadable(String),
    /// Its bytes are not wanted.
    Unread(Unread),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unread {
    /// By configuration.
    Ignored,
    Vendored,
    Generated,
    Encrypted,
}

impl Blob {
    /// How much of an oversized file is read, to tell text from binary.
    const SNIFFED: u64 = 8192;

    pub fn read(source: impl Read, size: u64) -> io::Result<Blob> {
        let (mut source, mut bytes) = (source.take(size), Vec::new());
        if size > MAX_FILE_BYTES {
            source.by_ref().take(Blob::SNIFFED).read_to_end(&mut bytes)?;
            let start = decode(&bytes);
            if size > MAX_NOTEBOOK_BYTES || !notebook::starts_like_one(&start) {
                return Ok(Blob::TooLarge { binary: start.contains('\0') });
            }
        }
        bytes.reserve(size as usize);
        source.read_to_end(&mut bytes)?;
        if size > MAX_FILE_BYTES && !notebook::has_little_code(&decode(&bytes)) {
            return Ok(Blob::TooLarge { binary: false });
        }
        Ok(Blob::Bytes(bytes.into()))
    }

    pub fn of_bytes(bytes: &[u8]) -> Blob {
        Blob::read(bytes, bytes.len() as u64).expect("memory can be read")
    }

    pub fn is_binary(&self) -> bool {
        match self {
            // UTF-16 is full of zero bytes, and is told by its byte-order mark.
            Blob::Bytes(bytes) if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
                decode(bytes).contains('\0')
            }
            Blob::Bytes(bytes) => bytes.contains(&0),
            Blob::TooLarge { binary } => *binary,
            Blob::Binary => true,
            _ => false,
        }
    }

    /// The whole text, with `\n` line ends.
    pub fn text(&self) -> Option<String> {
        match self {
            Blob::Bytes(bytes) => Some(replace_all(&decode(bytes), "\r\n", "\n").into_owned()),
            _ => None,
        }
    }

    /// All that can be shown of it. The lines that a bare diff lacks are empty.
    pub fn plain(&self) -> String {
        match self {
            Blob::Link(target) => format!("Symbolic link to {}\n", target.replace('\n', "␊")),
            Blob::Submodule(commit) => format!("Subproject commit {commit}\n"),
            Blob::Partial(lines) => {
                let last = lines.keys().next_back().copied().unwrap_or(0);
                let line = |number| lines.get(&number).map_or("", String::as_str);
                (1..=last).flat_map(|number| [line(number), "\n"]).collect()
            }
            _ => self.text().unwrap_or_default(),
        }
    }

    /// Its first kilobyte, where a `#!` line or a generator's signature would be.
    pub fn start(&self) -> String {
        match self {
            Blob::Bytes(bytes) => decode(&bytes[..bytes.len().min(1024)]).into_owned(),
            _ => String::new(),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Change {
    pub path: RepoPath,
    pub previous_path: Option<RepoPath>,
    /// The file whose text a diff copies into this one.
    pub copied_from: Option<RepoPath>,
    pub before: Option<Blob>,
    pub after: Option<Blob>,
    /// Git does not track it, so it is the user's own and may be prism's output.
    pub untracked: bool,
    /// The user has named it although git ignores it.
    pub is_git_ignored: bool,
    /// It holds only the lines with credentials of the file `copied_from`.
    pub is_for_secrets_only: bool,
}

impl Change {
    pub fn new(path: RepoPath, before: Option<Blob>, after: Option<Blob>) -> Change {
        Change {
            path,
            previous_path: None,
            copied_from: None,
            before,
            after,
            untracked: false,
            is_git_ignored: false,
            is_for_secrets_only: false,
        }
    }

    /// The name that says what kind of file it is.
    pub fn real_path(&self) -> &RepoPath {
        match &self.copied_from {
            Some(source) if self.is_for_secrets_only => source,
            _ => &self.path,
        }
    }

    /// Its name, and the one that it had before a rename.
    pub fn names(&self) -> impl Iterator<Item = &RepoPath> {
        self.previous_path.iter().chain([self.real_path()])
    }

    pub fn sides(&self) -> impl Iterator<Item = &Blob> {
        self.before.iter().chain(&self.after)
    }

    /// The side after the change, or that of a deleted file.
    pub fn latest(&self) -> Option<&Blob> {
        self.after.as_ref().or(self.before.as_ref())
    }
}
