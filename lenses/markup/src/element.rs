//! What the scanner finds.

use std::ops::Range;

/// Whether a loop renders something more than once.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repeat {
    /// Outside any loop.
    #[default]
    Once,
    /// In a loop, under a condition that may hold for one item only.
    Maybe,
    /// Rendered for every item.
    Always,
}

/// One attribute of an opening tag.
pub struct Attribute<'a> {
    /// The name in HTML: `htmlFor` is `for`, `:alt` is `alt` and `@click.stop` is `onclick`.
    pub name: String,
    /// The name as it stands in the source.
    pub written: &'a str,
    /// The value, without its quotes or braces.
    pub value: &'a str,
    /// Whether any part of the value is computed.
    pub dynamic: bool,
    /// Where the name starts, in bytes.
    pub offset: usize,
}

/// An HTML element or a component.
#[derive(Default)]
pub struct Element<'a> {
    /// The name as written; empty for a JSX fragment.
    pub name: &'a str,
    /// Its attributes, in order.
    pub attributes: Vec<Attribute<'a>>,
    /// The bytes of the opening tag.
    pub tag: Range<usize>,
    /// Whether a spread or a template expression may add attributes.
    pub spread: bool,
    /// Whether template logic chooses among the attributes.
    pub branching: bool,
    /// Whether text or an expression stands directly inside.
    pub filled: bool,
    /// Whether the end of the element was found.
    pub closed: bool,
    /// Whether a loop repeats it.
    pub repeat: Repeat,
    /// The part of `repeat` that comes from attributes such as `v-for`.
    pub(crate) repeat_by_attribute: Repeat,
    pub(crate) parent: Option<usize>,
    pub(crate) descendants: Range<usize>,
}

impl<'a> Element<'a> {
    /// Whether the name is one of these, separated by spaces.
    pub fn is(&self, names: &str) -> bool {
        names.split(' ').any(|name| name == self.name)
    }

    /// A component can render anything, so its name promises nothing.
    pub fn is_component(&self) -> bool {
        self.name.contains(|c: char| c.is_ascii_uppercase() || "-.:".contains(c))
            || self.is("slot component")
    }

    /// The attribute of this name.
    pub fn attribute(&self, name: &str) -> Option<&Attribute<'a>> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// Whether it has any of these attributes, separated by spaces.
    pub fn has(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.attribute(name).is_some())
    }

    /// An attribute's value, fixed or computed; empty if there is none.
    pub fn value(&self, name: &str) -> &'a str {
        self.attribute(name).map_or("", |attribute| attribute.value)
    }

    /// An attribute's value, if it is fixed.
    pub fn fixed(&self, name: &str) -> Option<&'a str> {
        self.attribute(name).filter(|attribute| !attribute.dynamic).map(|found| found.value)
    }
}

/// Text between tags that is shown as written.
pub struct Literal<'a> {
    /// The text, trimmed.
    pub text: &'a str,
    /// Where it starts, in bytes.
    pub offset: usize,
    /// The index of the element around it.
    pub parent: Option<usize>,
}
