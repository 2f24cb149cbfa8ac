//! Finding elements in JavaScript.

use crate::blocks::Block;
use crate::scanner::{DEEPEST, Scanner};

impl Scanner<'_> {
    /// Reads code, up to and including a `}` that it did not open.
    pub fn script(&mut self) {
        if self.depth >= DEEPEST {
            self.at = self.source.len();
            return;
        }
        self.depth += 1;
        let outer = self.blocks.len();
        // For each open bracket, the number of blocks outside it.
        let mut brackets = Vec::new();
        let (mut word, mut value_expected) = ("", true);
        while let Some(byte) = self.peek() {
            if byte.is_ascii_whitespace() {
                self.at += 1;
                continue;
            }
            if self.skip_comment() {
                continue;
            }
            let previous = std::mem::take(&mut word);
            let expected = std::mem::replace(&mut value_expected, false);
            match byte {
                b'"' | b'\'' | b'`' => self.skip_string(byte),
                b'/' if expected => self.skip_string(byte),
                b'<' if expected && self.sees_element() => self.element(),
                _ if is_word(byte) => {
                    word = self.take_while(is_word);
                    value_expected = matches!(word, "return" | "default" | "yield");
                    if matches!(word, "if" | "switch") {
                        self.enter(Block::Condition);
                    }
                }
                b')' | b'}' => {
                    self.at += 1;
                    match brackets.pop() {
                        Some(blocks) => self.blocks.truncate(blocks),
                        None if byte == b'}' => break,
                        None => {}
                    }
                }
                _ => {
                    if matches!(byte, b'(' | b'{') {
                        brackets.push(self.blocks.len());
                    }
                    if byte == b'(' && matches!(previous, "map" | "flatMap") {
                        self.enter(Block::Loop);
                    } else if self.sees("&&") || self.sees("? ") {
                        self.enter(Block::Condition);
                    }
                    value_expected = !matches!(byte, b']' | b'<');
                    self.at += 1;
                }
            }
        }
        self.blocks.truncate(outer);
        self.depth -= 1;
    }

    pub fn skip_comment(&mut self) -> bool {
        let end = if self.eat("//") {
            "\n"
        } else if self.eat("/*") {
            "*/"
        } else {
            return false;
        };
        self.take_until(end);
        true
    }

    /// Tells a tag from type parameters such as `<T,>` and `<T>(value: T)`.
    fn sees_element(&self) -> bool {
        let rest = &self.rest()[1..];
        let (name, after) = rest.split_at(rest.iter().take_while(|byte| is_word(**byte)).count());
        match name.first() {
            None => after.starts_with(b">"),
            Some(first) if first.is_ascii_uppercase() => ![",", " extends ", " = ", ">("]
                .iter()
                .any(|sign| after.starts_with(sign.as_bytes())),
            Some(first) => first.is_ascii_lowercase(),
        }
    }

    /// Reads one element with all that is in it.
    fn element(&mut self) {
        let outside = self.open.len();
        self.opening_tag();
        while self.open.len() > outside && self.peek().is_some() {
            if self.eat("</") {
                let name = self.take_until(">").trim();
                self.close(name);
            } else if self.sees("<") {
                self.opening_tag();
            } else if self.eat("{") {
                if !self.sees("/*") {
                    self.fill();
                }
                self.script();
            } else {
                let start = self.at;
                self.take_while(|byte| !matches!(byte, b'<' | b'{'));
                self.literal(start);
            }
        }
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}
