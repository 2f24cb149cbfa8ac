//! `prism doctor`.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use super::{Exit, output, running};
use crate::catalog::Catalog;
use crate::config::{Config, Layers, ModelId, Overrides};
use crate::domain::count;
use crate::error::{Error, Result};
use crate::files;
use crate::home::Home;
use crate::model::{Conversation, Request, json_answer};
use crate::progress::Progress;
use crate::review::{Session, Wiring};
use crate::sandbox::Sandbox;
use crate::subject::{Git, Steering, Workspace};

static SCHEMA: LazyLock<Value> = LazyLock::new(
    || json!({"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"], "additionalProperties": false}),
);

#[derive(clap::Args)]
pub struct Args {
    /// Check this model instead of the configured ones
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<ModelId>,
}

pub fn run(home: &Home, args: Args) -> Result<Exit> {
    let workspace = Workspace::current()?;
    let steering = Steering::of_workspace(&workspace);
    let mut overrides = Overrides::default();
    overrides.asks_second = true;
    overrides.set("--model", "model", args.model);
    let config = steering
        .as_ref()
        .map_err(Clone::clone)
        .and_then(|steering| Layers::read(home, steering)?.overridden(&overrides)?.config());
    let catalog = steering.and_then(|steering| Catalog::open(home, &steering));
    let config = config.and_then(|config| {
        catalog.iter().try_for_each(|catalog| catalog.check_tuned(&config)).map(|()| config)
    });
    let version = Git::at(&workspace.root)
        .run(&["--version"])
        .map(|version| files::decode(&version).trim().to_owned());
    let mut checks = vec![
        ("git".to_owned(), version),
        (
            "configuration".into(),
            config.clone().map(|_| format!("valid; yours is {}", home.config_file().display())),
        ),
        ("cache".into(), writable(&home.cache)),
        ("state".into(), writable(&home.state)),
        ("lenses".into(), catalog.clone().and_then(|catalog| compile(home, &catalog))),
    ];
    if let (Ok(config), Ok(catalog)) = (&config, &catalog) {
        let models: BTreeSet<_> = config.models().collect();
        let ask_each = async |progress: Arc<Progress>| {
            let asking = models.iter().map(async |model| {
                (model.to_string(), ask(home, config, catalog, model, &progress).await)
            });
            Ok(futures::future::join_all(asking).await)
        };
        checks.extend(running::run(home, "doctor", ask_each, |_| "done".into())?);
        if models.is_empty() {
            let none = "none is named, so only pre-checks run".into();
            checks.push(("model".into(), home.policy.admit_no_model(true).map(|()| none)));
        }
    }
    let row = |(name, result): &(String, Result<String>)| match result {
        Ok(found) => ["ok".into(), name.clone(), found.clone()],
        Err(error) => [
            "FAILED".into(),
            name.clone(),
            [Some(&error.message), error.help.as_ref()]
                .into_iter()
                .flatten()
                .cloned()
                .collect::<Vec<_>>()
                .join("; "),
        ],
    };
    output::table(["", "Check", "Result"], checks.iter().map(row))?;
    Ok(if checks.iter().all(|(_, result)| result.is_ok()) { Exit::Passed } else { Exit::BadInput })
}

fn writable(folder: &Path) -> Result<String> {
    let probe = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    probe
        .map(|_| folder.display().to_string())
        .map_err(|cause| Error::file("write to", folder, cause))
}

/// This also fills the compile cache, so that the next review is quick.
fn compile(home: &Home, catalog: &Catalog) -> Result<String> {
    home.policy.admit_catalog(catalog)?;
    let sandbox = Sandbox::new(home)?;
    for lens in catalog.lenses() {
        lens.load(&sandbox).map_err(|fault| Error::input(format!("{}: {fault}", lens.name())))?;
    }
    Ok(format!("{} load", count(catalog.lenses().count(), "lens")))
}

/// One tiny request, which holds nothing of the repository.
async fn ask(
    home: &Home,
    config: &Config,
    catalog: &Catalog,
    model: &ModelId,
    progress: &Arc<Progress>,
) -> Result<String> {
    let mut config = config.clone();
    config.forget_models();
    config.model = Some(model.clone());
    let session = Session::new(
        home,
        config,
        catalog.clone(),
        Wiring { progress: progress.clone(), ..Wiring::default() },
    )?;
    let gateway = session.gateway.as_ref().expect("a model is named");
    let request = Request::new(
        "This is a connection test.",
        &SCHEMA,
        Vec::new(),
        r#"Reply with {"ok": true} and nothing else."#.into(),
    );
    let mut talk = Conversation::new(
        gateway,
        &model.to_string(),
        model,
        session.config.timeout.min(120),
        request,
    );
    talk.answer(json_answer::<Value>).await.map_err(Error::input)?;
    let price =
        if session.config.prices.contains_key(model) { "" } else { "; no price is configured" };
    Ok(format!("{} answered at {}{price}", talk.served, gateway.provider(model).destination()))
}
