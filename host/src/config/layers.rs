//! Defaults, the user's file, the repository's, the environment and flags, lowest to highest.

use std::collections::BTreeMap;

use toml::{Table, Value};

use super::{Config, REPOSITORY_KEYS};
use crate::error::{Error, Result};
use crate::files;
use crate::home::{Home, variable};
use crate::subject::Steering;

pub const REPOSITORY_FILE: &str = "prism.toml";

const VARIABLES: [(&str, &str); 2] = [("PRISM_MODEL", "model"), ("PRISM_CA_FILE", "ca-file")];

/// The settings that name models.
const MODEL_KEYS: [&str; 4] = ["model", "tiers", "challenger", "second"];

/// Each setting by its key's parts, with its value and where that came from.
pub struct Layers {
    settings: BTreeMap<Vec<String>, (Value, String)>,
}

/// The settings that flags make.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    /// Each flag, with the top-level key that it sets.
    settings: Vec<(&'static str, &'static str, serde_json::Value)>,
    /// Forget every model that a lower layer names.
    pub no_model: bool,
    /// The run asks the `second` models. Any other run needs no key for them.
    pub asks_second: bool,
}

impl Overrides {
    /// Sets `key`, if the flag was given.
    pub fn set(
        &mut self,
        flag: &'static str,
        key: &'static str,
        value: Option<impl serde::Serialize>,
    ) {
        self.settings.extend(value.map(|value| (flag, key, serde_json::json!(value))));
    }
}

impl Layers {
    /// Every layer but the flags.
    pub fn read(home: &Home, steering: &Steering) -> Result<Layers> {
        let mut layers = Layers { settings: BTreeMap::new() };
        layers.add(
            "default",
            Table::try_from(Config::default()).expect("the defaults are a table"),
            &[],
        );
        let user_file = home.config_file();
        if let Some(text) = files::read_optional(&user_file)? {
            let origin = user_file.display().to_string();
            let mut table = parse(&origin, &text)?;
            // Relative to the working folder, it would be the repository's to supply.
            if let Some(Value::String(path)) = table.get_mut("ca-file") {
                *path = home.config.join(&*path).display().to_string();
            }
            layers.add(&origin, table, &[]);
        }
        if let Some(text) = steering.get(REPOSITORY_FILE) {
            refuse_user_keys(&files::parse_toml(REPOSITORY_FILE, text)?, home)?;
            layers.add(REPOSITORY_FILE, parse(REPOSITORY_FILE, text)?, &[]);
        }
        for (name, key) in VARIABLES {
            layers.set(name, key, variable(name))?;
        }
        Ok(layers)
    }

    pub fn overridden(mut self, overrides: &Overrides) -> Result<Layers> {
        for (flag, key, value) in &overrides.settings {
            self.set(flag, key, Some(value))?;
        }
        self.settings.retain(|key, _| overrides.asks_second || key[0] != "second");
        if overrides.no_model {
            self.settings.retain(|key, _| !MODEL_KEYS.contains(&key[0].as_str()));
        }
        Ok(self)
    }

    /// Sets a top-level key from a flag or variable named `origin`, if it was given.
    fn set(&mut self, origin: &str, key: &str, value: Option<impl serde::Serialize>) -> Result<()> {
        let Some(value) = value else { return Ok(()) };
        let invalid = |cause: &str| Error::input(format!("{origin}: {cause}"));
        let value = Value::try_from(value).map_err(|cause| invalid(&cause.to_string()))?;
        let table = Table::from_iter([(key.to_owned(), value)]);
        table
            .clone()
            .try_into::<Config>()
            .map_err(|cause| invalid(cause.message()))?
            .validate(origin)?;
        // Whoever names a local model for one run must not find some tier still sent elsewhere.
        if key == "model" {
            self.settings.retain(|key, (_, from)| {
                !MODEL_KEYS.contains(&key[0].as_str()) || from.starts_with("--")
            });
        }
        self.add(origin, table, &[]);
        Ok(())
    }

    fn add(&mut self, origin: &str, table: Table, parents: &[String]) {
        for (name, value) in table {
            let key = [parents, &[name]].concat();
            match value {
                Value::Table(table) => self.add(origin, table, &key),
                value => self.settings.extend([(key, (value, origin.to_owned()))]),
            }
        }
    }

    pub fn config(&self) -> Result<Config> {
        let mut root = Table::new();
        for (key, (value, _)) in &self.settings {
            insert(&mut root, key, value.clone());
        }
        root.try_into().map_err(|cause: toml::de::Error| {
            Error::input(format!("the configuration is invalid: {}", cause.message()))
        })
    }

    /// Each setting's key, value and origin. Headers may hold credentials, so they are not shown.
    pub fn explain(&self) -> Vec<[String; 3]> {
        let quoted = |part: &String| match part
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
        {
            true => part.clone(),
            false => format!("{part:?}"),
        };
        let row = |(key, (value, origin)): (&Vec<String>, &(Value, String))| {
            let is_header =
                key[0] == "providers" && key.get(2).is_some_and(|part| part == "headers");
            let value = if is_header { "(hidden)".into() } else { value.to_string() };
            [key.iter().map(quoted).collect::<Vec<_>>().join("."), value, origin.clone()]
        };
        self.settings.iter().map(row).collect()
    }
}

fn insert(table: &mut Table, key: &[String], value: Value) {
    match key {
        [] => {}
        [name] => table.extend([(name.clone(), value)]),
        [name, rest @ ..] => {
            if let Value::Table(inner) = table.entry(name).or_insert(Table::new().into()) {
                insert(inner, rest, value);
            }
        }
    }
}

fn parse(origin: &str, text: &str) -> Result<Table> {
    files::parse_toml::<Config>(origin, text)?.validate(origin)?;
    files::parse_toml(origin, text)
}

fn refuse_user_keys(table: &Table, home: &Home) -> Result<()> {
    let known = serde_json::to_value(Config::default()).expect("settings are plain data");
    match table
        .keys()
        .find(|key| known.get(key).is_some() && !REPOSITORY_KEYS.contains(&key.as_str()))
    {
        None => Ok(()),
        Some(key) => {
            Err(Error::input(format!("{REPOSITORY_FILE} may not set `{key}`")).help(format!(
                "a repository cannot choose where its code is sent or what is spent; set it in {}",
                home.config_file().display()
            )))
        }
    }
}
