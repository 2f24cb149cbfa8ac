//! Rubrics: the configuration files of a review, kept by the server. They are read for every request.
//! One that cannot be used stops its reviews: no default and no earlier version stands in, so all
//! replicas agree, whenever they were started.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use prism_catalog::{Catalog, house};
use prism_core::{Error, RepoPath, Result, locked};
use prism_engine::archive::dismissals;
use prism_engine::settings::{Layers, Overrides, REPOSITORY_FILE};
use prism_engine::{ModelOptions, Session};
use prism_guard::Environment;
use prism_storage::bucket::{Bucket, Object};
use prism_storage::files::{self, Readers};
use prism_subject::{RepoConfigFiles, Workspace};

use super::folder::Folder;

pub const DEFAULT_RUBRIC: &str = "default";
const STARTER: &str = "\
# How the server reviews. It takes all that a repository's prism.toml does, and edits apply at once.

mode = \"auto\"
";

/// Half of a file can be valid, so an edit is taken once it has stood still for this long.
const DEBOUNCE: Duration = Duration::from_millis(200);
const TRIES: usize = 10;

pub struct Rubric {
    pub(super) source: Source,
    /// Reviews copy its settings and share its compiled lenses.
    pub(super) session: Session,
}

#[derive(PartialEq)]
pub(super) struct Source {
    pub config_files: RepoConfigFiles,
    /// The server's `config.toml`.
    settings: Option<String>,
}

/// A rubric's files in a bucket, as they were listed when they were last read.
type Fetched = (Vec<Object>, RepoConfigFiles);

pub struct Rubrics {
    env: Environment,
    folder: Folder,
    /// Whether a model was named at the start.
    pub has_model: bool,
    loaded: Mutex<HashMap<String, Arc<Rubric>>>,
    fetched: Mutex<HashMap<String, Fetched>>,
}

impl Rubrics {
    pub fn new(env: &Environment, folder: &Folder) -> Result<Rubrics> {
        let config = Layers::read(env, &RepoConfigFiles::default())?.config()?;
        Ok(Rubrics {
            env: env.clone(),
            folder: folder.clone(),
            has_model: config.has_model(),
            loaded: Mutex::default(),
            fetched: Mutex::default(),
        })
    }

    /// Fails unless the rubric exists. A folder that has never had one gets the default rubric.
    pub fn provide(folder: &Folder, name: &str) -> Result<()> {
        let file = folder.rubrics().join(name).join(REPOSITORY_FILE);
        let is_new = match folder.store.bucket() {
            Some(_) => folder.names(&folder.rubrics(), "")?.is_empty(),
            None => !folder.rubrics().exists(),
        };
        if name == DEFAULT_RUBRIC && is_new {
            folder.store.create(&file, STARTER.as_bytes(), Readers::Everyone)?;
        }
        match folder.store.read(&file)?.is_some() {
            true => Ok(()),
            false => Err(Error::input(format!("there is no rubric `{name}`"))
                .help(format!("write {} first", file.display()))),
        }
    }

    pub fn names(&self) -> Result<Vec<String>> {
        self.folder.names(&self.folder.rubrics(), "")
    }

    /// The rubric as its files are now.
    pub fn current(&self, name: &str) -> Result<Arc<Rubric>> {
        let loaded = || locked(&self.loaded);
        for _ in 0..TRIES {
            let source = self.read(name)?;
            let is_current = |rubric: &&Arc<Rubric>| rubric.source == source;
            if let Some(rubric) = loaded().get(name).filter(is_current) {
                return Ok(rubric.clone());
            }
            let session = self.open(&source.config_files);
            std::thread::sleep(DEBOUNCE);
            if self.read(name)? != source {
                continue;
            }
            // Requests that met the edit together must still compile each lens only once.
            let mut loaded = loaded();
            let rubric = match loaded.get(name).filter(is_current) {
                Some(rubric) => rubric.clone(),
                None => Arc::new(Rubric { session: session?, source }),
            };
            loaded.insert(name.to_owned(), rubric.clone());
            return Ok(rubric);
        }
        Err(Error::input("its files keep changing"))
    }

    fn read(&self, name: &str) -> Result<Source> {
        let folder = self.folder.rubrics().join(name);
        let config_files = match self.folder.store.bucket() {
            Some(bucket) => self.fetch(bucket, name, &folder)?,
            None => self.read_disk(&folder)?,
        };
        if config_files.get(REPOSITORY_FILE).is_none_or(|text| text.trim().is_empty()) {
            return Err(Error::input(format!("its {REPOSITORY_FILE} is missing or empty"))
                .help("for the defaults, write `mode = \"auto\"` in it"));
        }
        Ok(Source { config_files, settings: files::read_optional(&self.env.home.config_file())? })
    }

    fn read_disk(&self, folder: &Path) -> Result<RepoConfigFiles> {
        // The folder itself may be a link, which lets a whole rubric be swapped in one step.
        let workspace = Workspace::plain(folder)?;
        // A repository's review goes on without house lenses that it cannot list.
        let house_lenses = workspace.root.join(house::FOLDER);
        files::refuse_links(&workspace.root, &house_lenses)?;
        self.folder.names(&house_lenses, ".toml")?;
        RepoConfigFiles::of_workspace(&workspace)
    }

    /// One listing says whether any of the files must be read again.
    fn fetch(&self, bucket: &Bucket, name: &str, folder: &Path) -> Result<RepoConfigFiles> {
        let fetched = || locked(&self.fetched);
        let mut listed = bucket.walk(folder)?;
        listed
            .retain(|it| RepoPath::new(&it.path).is_some_and(|it| RepoConfigFiles::includes(&it)));
        if let Some((_, known)) = fetched().get(name).filter(|(known, _)| *known == listed) {
            return Ok(known.clone());
        }
        let names = Vec::from_iter(listed.iter().map(|object| object.path.clone()));
        let paths = names.iter().filter_map(|name| RepoPath::new(name));
        let config_files = RepoConfigFiles::of_bytes(paths.zip(bucket.read_all(folder, &names)?))?;
        fetched().insert(name.to_owned(), (listed, config_files.clone()));
        Ok(config_files)
    }

    /// Also fails for what would otherwise stop each review only once it had begun.
    fn open(&self, config_files: &RepoConfigFiles) -> Result<Session> {
        let env = &self.env;
        let config =
            Layers::read(env, config_files)?.overridden(&Overrides::default())?.config()?;
        let session =
            Session::new(env, config, Catalog::open(env, config_files)?, ModelOptions::default())?;
        session.catalog.admit(&env.policy)?;
        dismissals::read(config_files, &mut Vec::new())?;
        if self.has_model && session.gateway.is_none() {
            return Err(Error::input("the server was started with a model, and none is named now")
                .help("name it again, or restart the server to go on without one"));
        }
        Ok(session)
    }
}
