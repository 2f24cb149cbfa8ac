//! Opening tags and their attributes.

use crate::scanner::{DEEPEST, Dialect, Scanner};
use crate::{Attribute, Element, Repeat};

const VOID: &str = "area base br col embed hr img input link meta source track wbr";
const LOOPS: &str = "v-for x-for *ngfor each ng-repeat";
const CONDITIONS: &str = "v-if v-else v-else-if x-if *ngif if unless ng-if";
const CONTENT: &str = "v-text v-html v-t x-text x-html text utext innerhtml innertext textcontent \
    dangerouslysetinnerhtml children data-i18n data-bind ng-bind set:html";

impl<'a> Scanner<'a> {
    /// Reads the opening tag at the cursor. Returns whether content follows.
    pub fn opening_tag(&mut self) -> bool {
        let start = self.at;
        self.at += 1;
        let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte));
        if self.dialect == Dialect::Jsx && self.sees("<") {
            self.take_bracketed(b'<', b'>');
        }
        let (index, parent) = (self.elements.len(), self.open.last().copied());
        // JSX attributes hold elements of their own, which need their parent to be in place.
        self.elements.push(Element { name, parent, ..Element::default() });
        self.open.push(index);
        let mut element = Element { name, parent, ..Element::default() };
        let self_closing = self.attributes(&mut element);
        element.tag = start..self.at.min(self.source.len());
        element.filled = element.has(CONTENT);

        let inherited = parent.map_or(Repeat::Once, |up| self.elements[up].repeat_by_attribute);
        let looping = element.has(LOOPS) || element.is("c:forEach For");
        let repeat = if looping { Repeat::Always } else { inherited };
        let conditional = element.has(CONDITIONS) || element.is("c:if c:when Show");
        element.repeat_by_attribute = if conditional { repeat.min(Repeat::Maybe) } else { repeat };
        element.repeat = element.repeat_by_attribute.max(self.context().repeat);

        let void = element.is(VOID) && self.dialect != Dialect::Jsx;
        self.elements[index] = element;
        if self_closing || void {
            self.close(name);
        } else if self.open.len() > DEEPEST {
            self.open.pop();
        }
        self.open.last() == Some(&index)
    }

    /// Reads up to the end of the tag. Returns whether it ends in `/>`.
    fn attributes(&mut self, element: &mut Element<'a>) -> bool {
        loop {
            self.skip_space();
            if self.eat("/>") {
                return true;
            }
            if self.eat(">") {
                return false;
            }
            let offset = self.at;
            if self.dialect == Dialect::Jsx && self.skip_comment() {
                continue;
            }
            if self.sees("{") && matches!(self.dialect, Dialect::Jsx | Dialect::Svelte) {
                let value = self.take_bracketed(b'{', b'}').trim();
                element.spread |= value.starts_with("...");
                let name = value.to_ascii_lowercase();
                element.attributes.push(Attribute {
                    name,
                    written: value,
                    value,
                    dynamic: true,
                    offset,
                });
            } else if let Some(code) = self.embedded_code() {
                element.branching = true;
                element.spread |= !crate::blocks::is_control(code);
            } else if self.peek().is_none_or(|byte| byte == b'<') {
                // The tag never ends, as at the edge of a hunk.
                element.spread = true;
                return false;
            } else {
                self.attribute(element);
            }
        }
    }

    fn attribute(&mut self, element: &mut Element<'a>) {
        let offset = self.at;
        let server_side = self.sees("@") && matches!(self.dialect, Dialect::Razor | Dialect::Blade);
        let written = self.take_while(|byte| {
            !(byte.is_ascii_whitespace()
                || b"=<>{/\"'".contains(&byte)
                || (server_side && byte == b'('))
        });
        if written.is_empty() {
            self.at += 1;
            return;
        }
        self.skip_space();
        let (value, computed) = if self.eat("=") { self.attribute_value() } else { ("", false) };
        if server_side && value.is_empty() {
            if self.sees("(") {
                self.take_bracketed(b'(', b')');
            }
            (element.branching, element.spread) = (true, true);
        }
        element.spread |= matches!(written, "v-bind" | "x-bind" | "@attributes" | "th:attr");
        let (name, bound) = html_name(written);
        element.attributes.push(Attribute {
            name,
            written,
            value,
            dynamic: computed || bound,
            offset,
        });
    }

    /// The value, and whether it is computed.
    fn attribute_value(&mut self) -> (&'a str, bool) {
        self.skip_space();
        if self.dialect == Dialect::Jsx && self.eat("{") {
            let start = self.at;
            self.script();
            let code = self.since(start);
            return (code.strip_suffix('}').unwrap_or(code).trim(), true);
        }
        let quote = self.peek().filter(|byte| matches!(byte, b'"' | b'\''));
        self.at += usize::from(quote.is_some());
        let (start, mut computed) = (self.at, false);
        while let Some(byte) = self.peek() {
            let bare_end = byte.is_ascii_whitespace() || byte == b'>' || self.sees("/>");
            if quote.map_or(bare_end, |quote| quote == byte) {
                break;
            }
            if self.embedded_code().is_some() {
                computed = true;
            } else if byte == b'@' && matches!(self.dialect, Dialect::Razor | Dialect::Blade) {
                self.at_expression();
                computed = true;
            } else {
                self.at += 1;
            }
        }
        let value = self.since(start);
        self.at += usize::from(quote.is_some());
        let braced = value.strip_prefix('{').and_then(|value| value.strip_suffix('}'));
        let value = braced.filter(|_| self.dialect == Dialect::Svelte).unwrap_or(value);
        (value, computed || value.contains("${"))
    }
}

/// An attribute's name in HTML, and whether the spelling binds it to an expression.
fn html_name(written: &str) -> (String, bool) {
    let name = written.to_ascii_lowercase();
    let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
    let stem = |rest: &str| rest.split(['.', '|', ')', ']', ':']).next().unwrap_or("").to_owned();
    if let Some(event) = after(&["@on", "@", "v-on:", "x-on:", "on:", "("]) {
        return (format!("on{}", stem(event)), true);
    }
    if let Some(bound) = after(&[":", "v-bind:", "x-bind:", "bind:", "th:", "[attr.", "["]) {
        return (stem(bound), true);
    }
    match name.as_str() {
        "htmlfor" => ("for".into(), false),
        "classname" => ("class".into(), false),
        "wire:click" | "ng-click" => ("onclick".into(), true),
        _ => (name, false),
    }
}
