//! The cursor and the tree under construction. The cursor only moves forward, and text is cut
//! only at ASCII delimiters.

use crate::blocks::Context;
use crate::{Element, Literal};

/// Bounds recursion and every walk up the tree.
pub(crate) const DEEPEST: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Jsx,
    /// Expressions in single braces; Astro too.
    Svelte,
    Razor,
    Blade,
    /// HTML with any of `{{ }}`, `{% %}`, `<% %>` and `<? ?>`; Vue and Angular too.
    Template,
}

pub(crate) struct Scanner<'a> {
    pub source: &'a str,
    pub dialect: Dialect,
    pub at: usize,
    pub elements: Vec<Element<'a>>,
    pub literals: Vec<Literal<'a>>,
    pub open: Vec<usize>,
    pub blocks: Vec<Context>,
    pub depth: usize,
}

impl<'a> Scanner<'a> {
    pub fn scan(source: &'a str, dialect: Dialect) -> Self {
        let mut scanner = Scanner {
            source,
            dialect,
            at: 0,
            elements: Vec::new(),
            literals: Vec::new(),
            open: Vec::new(),
            blocks: Vec::new(),
            depth: 0,
        };
        while scanner.peek().is_some() {
            if dialect == Dialect::Jsx { scanner.script() } else { scanner.template() }
        }
        scanner
    }

    pub fn rest(&self) -> &'a [u8] {
        self.source.as_bytes().get(self.at..).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub fn sees(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        if found {
            self.at += text.len();
        }
        found
    }

    pub fn since(&self, start: usize) -> &'a str {
        self.source.get(start..self.at.min(self.source.len())).unwrap_or_default()
    }

    pub fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        self.at += self.rest().iter().take_while(|byte| keep(**byte)).count();
        self.since(start)
    }

    pub fn skip_space(&mut self) {
        self.take_while(|byte| byte.is_ascii_whitespace());
    }

    /// Moves past `end` and returns what came before it.
    pub fn take_until(&mut self, end: &str) -> &'a str {
        let rest = self.source.get(self.at..).unwrap_or_default();
        let taken = rest.split(end).next().unwrap_or_default();
        self.at += taken.len() + end.len();
        taken
    }

    /// Moves past a string. Only a backtick spans lines, so a stray quote does little harm.
    pub fn skip_string(&mut self, quote: u8) {
        self.at += 1;
        while let Some(byte) = self.peek() {
            self.at += if byte == b'\\' { 2 } else { 1 };
            if byte == quote || (byte == b'\n' && quote != b'`') {
                return;
            }
        }
    }

    /// Moves from an opening bracket past its partner, and returns what they enclose.
    pub fn take_bracketed(&mut self, open: u8, close: u8) -> &'a str {
        let (start, mut depth) = (self.at + 1, 0);
        while let Some(byte) = self.peek() {
            if matches!(byte, b'"' | b'\'' | b'`') {
                self.skip_string(byte);
                continue;
            }
            depth += i32::from(byte == open) - i32::from(byte == close);
            if depth == 0 {
                break;
            }
            self.at += 1;
        }
        let inside = self.since(start);
        self.at += 1;
        inside
    }

    /// Records the text from `start` to the cursor.
    pub fn literal(&mut self, start: usize) {
        let raw = self.since(start);
        let text = raw.trim();
        if text.is_empty() {
            return;
        }
        self.fill();
        if !self.context().translated {
            let offset = start + raw.len() - raw.trim_start().len();
            self.literals.push(Literal { text, offset, parent: self.open.last().copied() });
        }
    }

    /// Notes that the innermost open element has content.
    pub fn fill(&mut self) {
        if let Some(&index) = self.open.last() {
            self.elements[index].filled = true;
        }
    }

    /// Ends the innermost open element of this name, and abandons those opened inside it.
    pub fn close(&mut self, name: &str) {
        let named = |index: &usize| self.elements[*index].name.eq_ignore_ascii_case(name);
        let Some(depth) = self.open.iter().rposition(named) else { return };
        let (index, end) = (self.open[depth], self.elements.len());
        self.elements[index].closed = true;
        self.elements[index].descendants = index + 1..end;
        self.open.truncate(depth);
    }
}
