//! Git's plumbing, run so that no setting or attribute changes what it says.

mod foreign;
mod partial;
mod remotes;
mod trunk;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::string::FromUtf8Error;
use std::sync::{Mutex, OnceLock};

use prism_core::{Error, Result, locked};

pub use self::foreign::{Foreign, ForeignEntry};
pub use self::remotes::Remote;
use crate::change::Blob;

/// A repository, with or without a working tree.
pub struct Git {
    folder: PathBuf,
    /// One is started for each thread that reads at the same time as the others.
    objects: [Mutex<Option<CatFile>>; 8],
    promisors: OnceLock<Vec<String>>,
}

pub struct Commit {
    pub id: String,
    /// The first, if there are several.
    pub parent: Option<String>,
    pub is_merge: bool,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
}

impl Git {
    pub fn at(folder: &Path) -> Git {
        Git { folder: folder.to_owned(), objects: Default::default(), promisors: OnceLock::new() }
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.folder).stdin(Stdio::null());
        command.args(["-c", "core.fsmonitor=false", "--literal-pathspecs"]);
        // A partial clone would otherwise fetch missing objects over the network. Older releases
        // of git know only the second variable.
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")]);
        command.envs([("GIT_OPTIONAL_LOCKS", "0"), ("LC_ALL", "C")]);
        command
    }

    /// What git prints, or its standard error as an error.
    pub fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        stdout_of(args, self.command().args(args).output()).map_err(|error| self.explain(error))
    }

    /// What git prints when it is given `input`.
    pub(crate) fn run_with_input(&self, args: &[&str], input: &str) -> Result<String> {
        let output = stdout_of(args, output_for(self.command().args(args), input));
        Ok(String::from_utf8_lossy(&output.map_err(|error| self.explain(error))?).into_owned())
    }

    pub(crate) fn text(&self, args: &[&str]) -> Result<String> {
        let lossy =
            |invalid: FromUtf8Error| String::from_utf8_lossy(invalid.as_bytes()).into_owned();
        Ok(String::from_utf8(self.run(args)?).unwrap_or_else(lossy))
    }

    /// The one line that git prints, where it succeeds and prints one.
    pub fn line(&self, args: &[&str]) -> Option<String> {
        let line = self.text(args).ok()?.trim().to_owned();
        (!line.is_empty()).then_some(line)
    }

    /// NUL-separated output.
    pub fn records(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.text(args)?.split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn find_commit(&self, revision: &str) -> Result<Option<Commit>> {
        if revision.contains(['\n', '\r']) {
            return Ok(None);
        }
        let mut found = self.objects(&[&format!("{revision}^{{commit}}")])?;
        let Some((id, Blob::Bytes(bytes))) = found.pop() else { return Ok(None) };
        let text = String::from_utf8_lossy(&bytes);
        let headers = text.lines().take_while(|line| !line.is_empty());
        let header = |name: &str| headers.clone().find_map(|line| line.strip_prefix(name));
        let time = header("committer ").and_then(|line| line.rsplit(' ').nth(1)?.parse().ok());
        Ok(Some(Commit {
            id,
            parent: header("parent ").map(str::to_owned),
            is_merge: text.matches("\nparent ").count() > 1,
            time: time.unwrap_or(0),
        }))
    }

    pub fn commit(&self, revision: &str) -> Result<Commit> {
        // Git gives up altogether on some names, such as `@{upstream}` where there is none.
        self.find_commit(revision).ok().flatten().ok_or_else(|| {
            Error::input(format!("`{revision}` is not a commit of this repository"))
                .help(self.help_for(revision))
        })
    }

    /// For the usual ways in which `revision` names no commit.
    fn help_for(&self, revision: &str) -> String {
        let exists = |name: &str| matches!(self.find_commit(name), Ok(Some(_)));
        let other_trunk = match revision.strip_suffix("main") {
            Some(remote) => format!("{remote}master"),
            None => revision.replace("master", "main"),
        };
        let meant =
            [format!("origin/{revision}"), other_trunk.clone(), format!("origin/{other_trunk}")];
        match meant.iter().find(|name| exists(name)) {
            Some(name) => format!("did you mean `{name}`?"),
            None if revision.contains("..") => "for a range, write --base A --head B".into(),
            None if exists("HEAD") => {
                "check the spelling, or fetch it first with `git fetch`".into()
            }
            None => "there is no commit yet; `prism review` takes the uncommitted files".into(),
        }
    }

    pub fn merge_base(&self, base: &str, head: &str) -> Result<String> {
        let (base_id, Commit { id: head_id, parent, .. }) =
            (self.commit(base)?.id, self.commit(head)?);
        if parent.as_ref() == Some(&base_id) {
            return Ok(base_id);
        }
        self.line(&["merge-base", &base_id, &head_id]).ok_or_else(|| {
            let error = Error::input(format!("`{base}` and `{head}` have no merge base"));
            match self.line(&["rev-parse", "--is-shallow-repository"]).as_deref() {
                Some("true") => error.help(SHALLOW_HELP),
                _ => error.help("their histories are unrelated; choose another --base"),
            }
        })
    }

    /// The name of the tree with no files, which depends on the repository's hash function.
    pub fn empty_tree(&self) -> Result<String> {
        Ok(self.text(&["hash-object", "-t", "tree", "--stdin"])?.trim().to_owned())
    }

    pub fn branch(&self) -> Option<String> {
        self.line(&["symbolic-ref", "--quiet", "--short", "HEAD"])
    }

    /// The content of each object, in order.
    pub(crate) fn blobs(&self, names: &[&str]) -> Result<Vec<Blob>> {
        let explained = |(_, blob)| match blob {
            Blob::Unreadable(why) => Blob::Unreadable(self.with_remedy(&why)),
            blob => blob,
        };
        Ok(self.objects(names)?.into_iter().map(explained).collect())
    }

    /// Each with its name. Why one is missing is not looked into, which takes another process.
    pub(crate) fn objects(&self, names: &[&str]) -> Result<Vec<(String, Blob)>> {
        let mut slot = self.objects.iter().find_map(|it| it.try_lock().ok()).unwrap_or_else(|| {
            let turn = rayon::current_thread_index().unwrap_or(0) % self.objects.len();
            locked(&self.objects[turn])
        });
        let objects = match &mut *slot {
            Some(objects) => objects,
            empty => empty.insert(CatFile::start(self.command()).map_err(cannot_run)?),
        };
        objects.read(names).map_err(|cause| {
            *slot = None;
            Error::input(format!("git could not read `{}`: {cause}", names[0]))
        })
    }
}

pub(crate) const SHALLOW_HELP: &str = "this clone is shallow: run `git fetch --unshallow`, or in \
    CI check out with full history (`fetch-depth: 0`, `GIT_DEPTH: 0`)";

/// The mode and object name of the old and the new side, from a `--raw` record less its colon.
pub(crate) fn raw_sides(record: &str) -> Option<[(&str, &str); 2]> {
    let [old_mode, new_mode, old_id, new_id, ..] = record.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    Some([(old_mode, old_id), (new_mode, new_id)])
}

fn output_for(git: &mut Command, input: &str) -> io::Result<Output> {
    let mut child =
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output()
    })
}

fn stdout_of(args: &[&str], output: io::Result<Output>) -> Result<Vec<u8>> {
    let output = output.map_err(cannot_run)?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let command = args.iter().find(|arg| !arg.starts_with('-')).unwrap_or(&args[0]);
        return Err(Error::input(format!("git {command} failed: {}", stderr.trim())));
    }
    Ok(output.stdout)
}

fn cannot_run(cause: io::Error) -> Error {
    Error::input(format!("cannot run git: {cause}"))
        .help("install git, or name files and folders to review them without it")
}

/// A `git cat-file` process, which lasts for the whole run.
struct CatFile {
    child: Child,
    output: BufReader<std::process::ChildStdout>,
}

impl CatFile {
    fn start(mut git: Command) -> io::Result<CatFile> {
        git.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = git.stderr(Stdio::null()).spawn()?;
        let output =
            BufReader::with_capacity(64 << 10, child.stdout.take().expect("stdout is piped"));
        Ok(CatFile { child, output })
    }

    fn read(&mut self, names: &[&str]) -> io::Result<Vec<(String, Blob)>> {
        let mut objects = Vec::with_capacity(names.len());
        // So few names fit in any pipe, so writing them cannot block while git waits for us.
        for chunk in names.chunks(48) {
            let input = self.child.stdin.as_mut().expect("stdin is piped");
            input.write_all((chunk.join("\n") + "\n").as_bytes())?;
            for _ in chunk {
                objects.push(self.next()?);
            }
        }
        Ok(objects)
    }

    fn next(&mut self) -> io::Result<(String, Blob)> {
        let mut header = String::new();
        if self.output.read_line(&mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let id = header.split(' ').next().unwrap_or_default().to_owned();
        let Some(size) = header.trim_end().rsplit(' ').next().and_then(|s| s.parse::<u64>().ok())
        else {
            return Ok((id, Blob::Unreadable("its content is missing from this clone".into())));
        };
        // A line break follows the content.
        let mut object = (&mut self.output).take(size + 1);
        let blob = Blob::read(&mut object, size)?;
        io::copy(&mut object, &mut io::sink())?;
        Ok((id, blob))
    }
}

impl Drop for CatFile {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
