//! Finding elements in HTML with embedded template code.

use crate::blocks::Block;
use crate::scanner::{Dialect, Scanner};

const COMMENTS: &[(&str, &str)] = &[
    ("<!--", "-->"),
    ("{{--", "--}}"),
    ("{{!--", "--}}"),
    ("{# ", "#}"),
    ("{#\n", "#}"),
    ("{#-", "#}"),
    ("{% comment", "endcomment %}"),
    ("<%#", "%>"),
    ("<%--", "--%>"),
    ("@*", "*@"),
    ("<!", ">"),
];
const DELIMITERS: &[(&str, &str)] =
    &[("{{", "}}"), ("{%", "%}"), ("{!!", "!!}"), ("<%", "%>"), ("<?", "?>")];

impl<'a> Scanner<'a> {
    /// Reads one comment, tag, piece of code or run of text.
    pub fn template(&mut self) {
        if let Some((_, end)) = COMMENTS.iter().find(|(start, _)| self.eat(start)) {
            self.take_until(end);
        } else if let Some(code) = self.embedded_code() {
            self.follow(code);
        } else if self.eat("</") {
            let name = self.take_until(">").trim();
            self.close(name);
        } else if self.sees("<") && self.rest().get(1).is_some_and(u8::is_ascii_alphabetic) {
            self.tag_with_raw_text();
        } else if !self.directive() {
            let start = self.at;
            self.at += 1;
            self.take_while(|byte| !matches!(byte, b'<' | b'{' | b'}' | b'@'));
            self.literal(start);
        }
    }

    /// Moves past template code at the cursor, and returns it with its opening delimiter.
    pub fn embedded_code(&mut self) -> Option<&'a str> {
        let start = self.at;
        match self.dialect {
            _ if !matches!(self.peek(), Some(b'{' | b'<')) => return None,
            Dialect::Jsx | Dialect::Razor => return None,
            Dialect::Svelte if self.sees("{") => self.take_bracketed(b'{', b'}'),
            _ => {
                let (_, end) = DELIMITERS.iter().find(|(open, _)| self.eat(open))?;
                self.take_until(end)
            }
        };
        Some(self.since(start))
    }

    /// Moves past `@name.member(arguments)`, and returns the name.
    pub fn at_expression(&mut self) -> &'a str {
        self.at += 1;
        let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        loop {
            match self.peek() {
                Some(b'(') => self.take_bracketed(b'(', b')'),
                Some(b'[') => self.take_bracketed(b'[', b']'),
                Some(b'.') => {
                    self.take_while(|byte| byte.is_ascii_alphanumeric() || b"._".contains(&byte))
                }
                _ => return name,
            };
        }
    }

    fn tag_with_raw_text(&mut self) {
        let has_content = self.opening_tag();
        let raw = self.elements.last().filter(|element| element.is("script style textarea"));
        if let Some(name) = raw.map(|element| element.name).filter(|_| has_content) {
            self.take_until(&format!("</{name}>"));
            self.close(name);
        }
    }

    /// Reads a directive of Blade or Razor, or one of Razor's braces.
    fn directive(&mut self) -> bool {
        let razor = self.dialect == Dialect::Razor;
        if razor && self.eat("{") {
            self.enter(Block::Condition);
        } else if razor && self.eat("}") {
            self.blocks.pop();
        } else if self.sees("@") && (razor || self.dialect == Dialect::Blade) {
            let name = self.at_expression();
            let block = match name {
                "for" | "foreach" | "forelse" | "while" => Some(Block::Loop),
                "if" | "unless" | "isset" | "switch" | "once" => Some(Block::Condition),
                _ => None,
            };
            self.skip_space();
            if self.sees("(") {
                self.take_bracketed(b'(', b')');
                self.skip_space();
            }
            match (name, block) {
                (_, Some(block)) if !razor || self.eat("{") => self.enter(block),
                ("" | "code" | "functions", _) if razor && self.sees("{") => {
                    self.take_bracketed(b'{', b'}');
                }
                ("empty", _) => self.otherwise(),
                ("endfor" | "endforeach" | "endforelse" | "endwhile", _)
                | ("endif" | "endunless" | "endisset" | "endswitch" | "endonce", _) => {
                    self.blocks.pop();
                }
                _ => self.fill(),
            }
        } else {
            return false;
        }
        true
    }
}
