//! Finding message catalogues, and telling which language each is in.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use prism_lens::prelude::*;

use crate::formats::{self, Message};

const FOLDERS: &[&str] = &[
    "locale",
    "locales",
    "lang",
    "langs",
    "languages",
    "i18n",
    "l10n",
    "intl",
    "translations",
    "messages",
];

/// What a catalogue's path says about it.
pub struct Name {
    /// The path without its locale, which all translations of one catalogue share.
    pub family: String,
    /// Empty for the default bundle of Java, .NET or Android.
    pub locale: String,
}

impl Name {
    pub fn of(path: &str) -> Option<Name> {
        let (stem, extension) = path.rsplit_once('.')?;
        if !matches!(
            extension,
            "json" | "yml" | "yaml" | "php" | "properties" | "po" | "arb" | "resx" | "xml"
        ) {
            return None;
        }
        let (folder, file) = stem.rsplit_once('/').unwrap_or(("", stem));
        let without = |locale: &str, place: String| {
            Some(Name { family: path.replacen(&place, "", 1), locale: locale.into() })
        };
        let folders: Vec<_> = folder.split('/').collect();
        if extension == "xml" {
            let qualifier = folders.last()?.strip_prefix("values").filter(|_| file == "strings")?;
            return without(qualifier.trim_start_matches('-'), format!("values{qualifier}"));
        }
        if let Some(pair) =
            folders.windows(2).find(|pair| FOLDERS.contains(&pair[0]) && is_locale(pair[1]))
        {
            return without(pair[1], format!("/{}/", pair[1]));
        }
        let bundle =
            extension == "resx" || (extension == "properties" && file.starts_with("messages"));
        if !bundle
            && !matches!(extension, "po" | "arb")
            && !folders.iter().any(|name| FOLDERS.contains(name))
        {
            return None;
        }
        let starts = [0].into_iter().chain(file.match_indices(['.', '_']).map(|(at, _)| at + 1));
        let locale = starts.map(|at| &file[at..]).find(|rest| is_locale(rest));
        let base = file.strip_suffix(locale.unwrap_or(""))?.trim_end_matches(['.', '_']);
        (bundle || locale.is_some()).then(|| Name {
            family: format!("{folder}/{base}.{extension}"),
            locale: locale.unwrap_or("").into(),
        })
    }

    /// English is taken to be the language that the others are translated from.
    pub fn is_source(&self) -> bool {
        matches!(self.locale.as_str(), "" | "en" | "en-US" | "en_US")
    }
}

fn is_locale(text: &str) -> bool {
    let mut parts = text.split(['-', '_']);
    parts.next().is_some_and(|language| {
        language.len() == 2 && language.bytes().all(|b| b.is_ascii_lowercase())
    }) && parts.all(|part| (2..=4).contains(&part.len()) && !part.starts_with(char::is_lowercase))
}

/// One side of one catalogue.
#[derive(Default)]
pub struct Catalog {
    /// By key, with the levels of nested keys joined by dots.
    pub messages: BTreeMap<String, Message>,
    /// Each key that is defined again, with the lines of its two definitions.
    pub repeats: Vec<(String, [u32; 2])>,
}

/// The repository's catalogues, each read when it is first needed.
pub struct Catalogs<'a> {
    subject: &'a Subject<'a>,
    names: OnceCell<Vec<(String, Name)>>,
    parsed: RefCell<BTreeMap<(String, Side), Rc<Catalog>>>,
}

impl<'a> Catalogs<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        Catalogs { subject, names: OnceCell::new(), parsed: RefCell::default() }
    }

    /// Every catalogue's path and name; none for a bare diff.
    pub fn all(&self) -> &[(String, Name)] {
        self.names.get_or_init(|| {
            let paths =
                self.subject.paths("*.{json,yml,yaml,php,properties,arb,resx,xml}").ok().flatten();
            let foreign = |path: &String| {
                path.split('/').any(|folder| {
                    matches!(folder, "node_modules" | "test" | "tests" | "fixtures" | "testdata")
                })
            };
            let own = paths.into_iter().flatten().filter(|path| !foreign(path));
            own.filter_map(|path| Name::of(&path).map(|name| (path, name))).collect()
        })
    }

    /// The path of the catalogue that this one is translated from.
    pub fn source_of(&self, name: &Name) -> Option<&str> {
        let source =
            self.all().iter().find(|(_, other)| other.family == name.family && other.is_source());
        source.map(|(path, _)| path.as_str())
    }

    /// Empty where the whole text cannot be read.
    pub fn read(&self, path: &str, side: Side) -> Rc<Catalog> {
        let parse = || {
            let mut catalog = Catalog::default();
            let text = self.subject.text(path, side).filter(|text| text.is_complete());
            let root = Name::of(path).map(|name| name.locale + ".").unwrap_or_default();
            for (key, message) in text.map(|text| formats::parse(path, &text)).unwrap_or_default() {
                // Rails nests a whole catalogue under its locale.
                let (key, line) =
                    (key.strip_prefix(&root).unwrap_or(&key).to_owned(), message.line);
                if let Some(earlier) = catalog.messages.insert(key.clone(), message) {
                    catalog.repeats.push((key, [earlier.line, line]));
                }
            }
            Rc::new(catalog)
        };
        self.parsed.borrow_mut().entry((path.into(), side)).or_insert_with(parse).clone()
    }
}
