//! Installing, publishing and signing lenses.
