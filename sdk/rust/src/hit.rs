//! Conveniences for places and search results.

use crate::{Capture, Hit, Side, Span};

impl Span {
    /// One line.
    pub fn line(path: &str, side: Side, line: u32) -> Span {
        Span { path: path.into(), side, first_line: line, last_line: line }
    }

    /// The first line alone.
    pub fn start(&self) -> Span {
        Span::line(&self.path, self.side, self.first_line)
    }

    /// The same place with `above` and `below` more lines.
    pub fn widen(&self, above: u32, below: u32) -> Span {
        Span {
            first_line: self.first_line.saturating_sub(above).max(1),
            last_line: self.last_line.saturating_add(below),
            ..self.clone()
        }
    }

    /// Whether the two share a line of one text.
    pub fn overlaps(&self, other: &Span) -> bool {
        self.side == other.side
            && self.first_line <= other.last_line
            && other.first_line <= self.last_line
            && self.path == other.path
    }

    /// Whether all of `other` lies within these lines.
    pub fn contains(&self, other: &Span) -> bool {
        self.overlaps(other)
            && self.first_line <= other.first_line
            && other.last_line <= self.last_line
    }
}

impl Hit {
    /// A place that no search found, for [`Review::report`](crate::Review::report).
    pub fn new(at: Span) -> Hit {
        Hit { at, text: String::new(), captures: Vec::new() }
    }

    /// The text of a named group or of a `$NAME` variable; empty if it did not take part.
    pub fn get(&self, name: &str) -> &str {
        self.captures.iter().find(|c| c.name == name).map_or("", |c| &c.text)
    }

    /// Sets a capture, for `{name}` in a rule's words.
    pub fn with(mut self, name: &str, text: impl Into<String>) -> Hit {
        self.captures.retain(|c| c.name != name);
        self.captures.push(Capture { name: name.into(), text: text.into() });
        self
    }

    /// Replaces each `{name}` that names a capture; other braces stay.
    pub fn fill(&self, template: &str) -> String {
        let mut pieces = template.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once('}') {
                Some((name, rest)) if self.captures.iter().any(|c| c.name == name) => {
                    filled.push_str(&one_short_line(self.get(name)));
                    filled.push_str(rest);
                }
                _ => {
                    filled.push('{');
                    filled.push_str(piece);
                }
            }
        }
        filled
    }
}

fn one_short_line(text: &str) -> String {
    const LONGEST: usize = 80;
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
