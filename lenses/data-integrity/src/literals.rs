//! Finds the SQL in a file: all of a `.sql` file, and the string literals of any other.

pub struct Literal<'a> {
    pub line: u32,
    pub text: &'a str,
    /// False where more text may be joined to its end.
    pub is_whole: bool,
    /// Whether it is handed straight to a call that runs SQL.
    pub is_executed: bool,
}

pub fn read<'a>(path: &str, source: &'a str) -> Vec<Literal<'a>> {
    let ending = path.rsplit('.').next().unwrap_or_default();
    if ending == "sql" {
        return vec![Literal { line: 1, text: source, is_whole: true, is_executed: true }];
    }
    let hash_comments = crate::among("py rb php ex exs", ending);
    let has_characters = crate::among("rs go java kt cs c cpp", ending);
    let long_strings = crate::among("rs php cs rb", ending);
    let (mut literals, mut at, mut line) = (Vec::new(), 0, 1);
    while let Some(skipped) = source[at..].find(['"', '\'', '`', '#', '/', '<', '\n']) {
        let start = at + skipped;
        let rest = &source[start..];
        let first_line = || rest.split('\n').next().unwrap_or_default();
        let mut quoted = None;
        let length = match rest.as_bytes()[0] {
            b'#' if hash_comments => first_line().len(),
            b'/' if rest.starts_with("//") => first_line().len(),
            b'/' if rest.starts_with("/*") => rest.find("*/").unwrap_or(rest.len()).max(1),
            b'\'' if has_characters => 1 + usize::from(rest.starts_with("'\"'")),
            b'#' | b'/' | b'\n' => 1,
            mark => {
                quoted = if mark == b'<' { heredoc(rest) } else { quotes(rest, long_strings) };
                quoted.map_or(1, |(_, _, end)| end)
            }
        };
        at = start + length;
        if let Some((from, to, _)) = quoted {
            let next = source[at..].trim_start_matches('#').trim_start();
            literals.push(Literal {
                line: line + u32::from(rest[..from].contains('\n')),
                text: &rest[from..to],
                is_whole: !next.starts_with(['+', '"', '\'', '`', '.', '\\', '%']),
                is_executed: next.starts_with([')', ',']) && is_execution(&source[..start]),
            });
        }
        line += rest[..length].matches('\n').count() as u32;
    }
    literals
}

/// Where the contents start and stop, and where the literal ends.
type Extent = (usize, usize, usize);

fn quotes(text: &str, long_strings: bool) -> Option<Extent> {
    let is_triple = text.starts_with("\"\"\"") || text.starts_with("'''");
    let mark = &text[..if is_triple { 3 } else { 1 }];
    let spans_lines = is_triple || mark == "`" || (long_strings && mark == "\"");
    let bytes = text.as_bytes();
    let mut at = mark.len();
    while at < bytes.len() && (spans_lines || bytes[at] != b'\n') {
        if bytes[at..].starts_with(mark.as_bytes()) {
            return Some((mark.len(), at, at + mark.len()));
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    None
}

fn heredoc(text: &str) -> Option<Extent> {
    let label = text.strip_prefix("<<")?.trim_start_matches(['<', '~', '-', '\'', '"']);
    label.starts_with("SQL").then_some(())?;
    let from = text.find('\n')? + 1;
    let lines = text[from..].split_inclusive('\n');
    let to = from
        + lines
            .take_while(|line| !line.trim_start().starts_with("SQL"))
            .map(str::len)
            .sum::<usize>();
    Some((from, to, to))
}

fn is_execution(before: &str) -> bool {
    let call = before.trim_end_matches(['r', 'f', '#', '@']).trim_end();
    let call = call.strip_suffix("ctx,").unwrap_or(call);
    let Some(call) = call.strip_suffix('(') else { return false };
    let name = crate::names(call.rsplit([' ', '\n']).next().unwrap_or_default()).last();
    let name = name.unwrap_or_default().to_lowercase();
    ["exec", "query", "run", "raw", "prepare", "statement", "text", "update", "delete"]
        .iter()
        .any(|verb| name.starts_with(verb))
}
