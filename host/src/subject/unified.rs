//! Parses unified diffs, as git, GNU diff, mail programs and editors leave them.

use crate::domain::RepoPath;
use crate::error::{Error, Result};

/// No file that is reviewed has more lines, and a bare diff's text is padded out to its hunks.
const LAST_LINE: u32 = 4_000_000;

#[derive(Debug, Default, PartialEq)]
pub(super) struct FileDiff {
    /// `None` for an added file.
    pub old: Option<RepoPath>,
    /// `None` for a deleted file.
    pub new: Option<RepoPath>,
    pub binary: bool,
    /// Git's mode, where the header gives one.
    pub mode: String,
    pub hunks: Vec<DiffHunk>,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct DiffHunk {
    pub old: Lines,
    pub new: Lines,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Lines {
    /// How many lines of the file come before these.
    pub skipped: u32,
    pub lines: Vec<String>,
}

pub(super) fn parse(text: &str) -> Result<Vec<FileDiff>> {
    let lines = text.lines().map(|line| line.trim_end_matches('\r')).collect();
    let mut parser = Parser { lines, next: 0 };
    let mut files = Vec::new();
    while let Some(line) = parser.peek() {
        if line.starts_with("diff --git ") || parser.at_file_names() {
            files.push(parser.file()?);
        } else if line.starts_with("diff --cc ") || line.starts_with("diff --combined ") {
            return Err(parser
                .error("this is a combined diff of a merge")
                .help("diff the merge against one parent, or use --commit"));
        } else if line.starts_with("@@ -") {
            return Err(parser.error("a hunk belongs to no file").help(DAMAGED));
        } else if let Some(names) =
            line.strip_prefix("Binary files ").and_then(|l| l.strip_suffix(" differ"))
        {
            let (old, new) = names.split_once(" and ").unwrap_or((names, names));
            let (old, new) = parser.paths(old, new)?;
            files.push(FileDiff { old, new, binary: true, ..FileDiff::default() });
            parser.next += 1;
        } else {
            parser.next += 1;
        }
    }
    if files.is_empty() && !text.trim().is_empty() {
        return Err(Error::input("the input is not a unified diff: it has no file headers")
            .help("make one with `git diff --no-color` or `diff -u`; to review a file as it is, leave out --diff"));
    }
    Ok(files)
}

const DAMAGED: &str = "the diff is damaged or cut off; export it again";

struct Parser<'a> {
    lines: Vec<&'a str>,
    next: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<&'a str> {
        self.lines.get(self.next).copied()
    }

    fn error(&self, problem: &str) -> Error {
        Error::input(format!(
            "line {} of the diff: {problem}",
            (self.next + 1).min(self.lines.len())
        ))
    }

    fn at_file_names(&self) -> bool {
        matches!(self.lines[self.next.min(self.lines.len())..], [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "))
    }

    fn file(&mut self) -> Result<FileDiff> {
        let mut file = FileDiff::default();
        if let Some(names) = self.peek().and_then(|line| line.strip_prefix("diff --git ")) {
            self.git_header(names, &mut file)?;
        }
        if self.at_file_names() {
            if file.old.is_none() || file.new.is_none() || file.old == file.new {
                (file.old, file.new) =
                    self.paths(&self.lines[self.next][4..], &self.lines[self.next + 1][4..])?;
            }
            self.next += 2;
            file.hunks.push(self.hunk(None)?);
            while let Some(blank) = self.blanks_before_hunk() {
                self.next += blank;
                let hunk = self.hunk(file.hunks.last())?;
                file.hunks.push(hunk);
            }
            self.end_of_hunks()?;
        } else if self.peek().is_some_and(|line| line.starts_with("---") && line.len() > 3) {
            return Err(self.error("the diff ends inside a file's header").help(DAMAGED));
        }
        Ok(file)
    }

    fn blanks_before_hunk(&self) -> Option<usize> {
        let blank = self.lines[self.next..].iter().take_while(|line| line.is_empty()).count();
        self.lines.get(self.next + blank)?.starts_with("@@ -").then_some(blank)
    }

    /// Added lines past a hunk's count would otherwise go unreviewed.
    fn end_of_hunks(&self) -> Result<()> {
        match self.peek() {
            Some(line) if line.starts_with('+') => {
                Err(self.error("a hunk has more lines than its header says").help(DAMAGED))
            }
            _ => Ok(()),
        }
    }

    fn git_header(&mut self, names: &str, file: &mut FileDiff) -> Result<()> {
        let (old, new) = split_names(names);
        (file.old, file.new) = self.paths(old, new)?;
        self.next += 1;
        while let Some(line) = self.peek() {
            let value = |prefix: &str| line.strip_prefix(prefix);
            if let Some(name) = value("rename from ") {
                file.old = Some(self.path(&unquote(name))?);
            } else if let Some(name) = value("rename to ").or(value("copy to ")) {
                file.new = Some(self.path(&unquote(name))?);
            } else if value("copy from ").is_some() {
                file.old = None;
            } else if let Some(mode) = value("new file mode ") {
                (file.old, file.mode) = (None, mode.to_owned());
            } else if let Some(mode) = value("deleted file mode ") {
                (file.new, file.mode) = (None, mode.to_owned());
            } else if let Some(index) = value("index ") {
                index.split_once(' ').into_iter().for_each(|(_, mode)| file.mode = mode.to_owned());
            } else if value("Binary files ").or(value("GIT binary patch")).is_some() {
                file.binary = true;
            } else if !["old mode", "new mode", "similarity", "dissimilarity"]
                .iter()
                .any(|p| line.starts_with(p))
            {
                break;
            }
            self.next += 1;
        }
        Ok(())
    }

    fn hunk(&mut self, previous: Option<&DiffHunk>) -> Result<DiffHunk> {
        let Some([(old_start, old_count), (new_start, new_count)]) =
            self.peek().and_then(hunk_header)
        else {
            return Err(self
                .error("expected a hunk header such as `@@ -1,2 +1,3 @@`")
                .help(DAMAGED));
        };
        let side = |start: u32, count: u32| Lines {
            skipped: start.saturating_sub(count.min(1)),
            lines: vec![],
        };
        let mut hunk =
            DiffHunk { old: side(old_start, old_count), new: side(new_start, new_count) };
        let overlaps =
            |a: &Lines, b: &Lines| (b.skipped as usize) < a.skipped as usize + a.lines.len();
        if previous.is_some_and(|p| overlaps(&p.old, &hunk.old) || overlaps(&p.new, &hunk.new)) {
            return Err(self.error("a hunk starts before the one above it ends").help(DAMAGED));
        }
        let header = self.next + 1;
        self.next += 1;
        loop {
            let old_left = hunk.old.lines.len() < old_count as usize;
            let new_left = hunk.new.lines.len() < new_count as usize;
            let line = self.peek();
            // Mail programs and editors strip the space from an empty context line.
            let (old, new) = match line.map(|line| line.bytes().next().unwrap_or(b' ')) {
                Some(b'\\') => (false, false),
                _ if !old_left && !new_left => return Ok(hunk),
                Some(b' ') if old_left && new_left => (true, true),
                Some(b'-') if old_left => (true, false),
                Some(b'+') if new_left => (false, true),
                _ => {
                    let problem = format!("the hunk that starts at line {header} is cut off");
                    return Err(self.error(&problem).help(DAMAGED));
                }
            };
            let content = line
                .and_then(|line| line.get(1..))
                .unwrap_or_default()
                .trim_start_matches('\u{feff}');
            hunk.old.lines.extend(old.then(|| content.to_owned()));
            hunk.new.lines.extend(new.then(|| content.to_owned()));
            self.next += 1;
        }
    }

    /// The two names of a header, less dates and the prefixes that diff programs add.
    fn paths(&self, old: &str, new: &str) -> Result<(Option<RepoPath>, Option<RepoPath>)> {
        let name = |written: &str| Some(unquote(written)).filter(|name| name != "/dev/null");
        let (old, new) = (name(old), name(new));
        let split = |name: &Option<String>| {
            name.as_deref()?.split_once('/').map(|(a, b)| (a.to_owned(), b.to_owned()))
        };
        let is_prefix = |first: &str| matches!(first, "a" | "b" | "c" | "i" | "o" | "w");
        let (old, new) = match (split(&old), split(&new)) {
            (Some((a, old)), Some((b, new)))
                if a != b && (old == new || is_prefix(&a) && is_prefix(&b)) =>
            {
                (Some(old), Some(new))
            }
            (Some((a, rest)), None) if new.is_none() && is_prefix(&a) => (Some(rest), None),
            (None, Some((b, rest))) if old.is_none() && is_prefix(&b) => (None, Some(rest)),
            // `diff -u file.orig file` compares two names of one file.
            _ if old.is_some() && new.is_some() => (new.clone(), new),
            _ => (old, new),
        };
        if old.is_none() && new.is_none() {
            return Err(self.error("a header names no file").help(DAMAGED));
        }
        Ok((
            old.map(|name| self.path(&name)).transpose()?,
            new.map(|name| self.path(&name)).transpose()?,
        ))
    }

    fn path(&self, name: &str) -> Result<RepoPath> {
        RepoPath::new(name).filter(|path| !path.is_git_internal()).ok_or_else(|| {
            self.error(&format!("`{name}` is not a path inside a repository"))
                .help("make the diff from the project's root, with relative paths")
        })
    }
}

/// The start and count of each side.
fn hunk_header(line: &str) -> Option<[(u32, u32); 2]> {
    let (old, new) = line.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    let range = |text: &str| {
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        Some((start.parse().ok()?, count.parse().ok()?))
            .filter(|(s, c)| *s <= LAST_LINE && *c <= LAST_LINE)
    };
    Some([range(old)?, range(new)?])
}

/// The two names after `diff --git`. They may hold spaces, but unless the file was renamed, in
/// which case other lines name it, they are equally long.
fn split_names(names: &str) -> (&str, &str) {
    let middle = names.len() / 2;
    match names.as_bytes().get(middle) {
        Some(b' ') => (&names[..middle], &names[middle + 1..]),
        _ => names
            .split_once(" \"")
            .map(|(old, _)| (old, &names[old.len() + 1..]))
            .or(names.rsplit_once(' '))
            .unwrap_or((names, names)),
    }
}

/// A name in git's C-style quotes, or a plain one up to the tab before its date.
fn unquote(written: &str) -> String {
    let Some(quoted) = written.strip_prefix('"') else {
        return written.split('\t').next().unwrap_or(written).trim_end().to_owned();
    };
    let (mut bytes, mut name) = (quoted.bytes(), Vec::new());
    while let Some(byte) = bytes.next().filter(|byte| *byte != b'"') {
        name.push(match if byte == b'\\' { bytes.next() } else { None } {
            None => byte,
            Some(first @ b'0'..=b'3') => {
                bytes.by_ref().take(2).fold(first & 7, |n, digit| n << 3 | digit & 7)
            }
            Some(letter) => {
                b"abtnvfr".iter().position(|l| *l == letter).map_or(letter, |i| i as u8 + 7)
            }
        });
    }
    String::from_utf8_lossy(&name).into_owned()
}
