//! Layers, trust rules, `prism config` and `prism init`.

use super::*;

/// The value and origin that `prism config` shows for `key`.
#[track_caller]
fn setting(run: &Run, key: &str) -> String {
    let rows = run.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let mut rows = rows.filter(|row| row[0] == key);
    rows.next().map(|row| row[1..].join(" from ")).unwrap_or_default()
}

#[test]
fn each_layer_overrides_the_one_below_and_config_says_which() {
    let mut project = Project::new();
    project.configure(
        "mode = 'panel'\ntimeout = 5\nmodel = 'ollama/mine'\n[lenses.security]\nweight = 2\ntier = 'deep'\n\
         [providers.own]\nheaders = { x-token = 'not for showing' }\n",
    );
    project.write("prism.toml", "mode = 'standard'\n[lenses.security]\nweight = 3\n");
    project.set_env("PRISM_MODEL", "ollama/other");
    let run = project.prism(&["config"]);
    let own = project.home.join("config.toml").display().to_string();
    for (key, expected) in [
        ("concurrency", "24 from default".into()),
        ("timeout", format!("5 from {own}")),
        ("lenses.security.tier", format!("\"deep\" from {own}")),
        ("lenses.security.weight", "3 from prism.toml".into()),
        ("mode", "\"standard\" from prism.toml".into()),
        ("model", "\"ollama/other\" from PRISM_MODEL".into()),
        ("providers.own.headers.x-token", format!("(hidden) from {own}")),
    ] {
        assert_eq!(setting(run.exits(0), key), expected);
    }
    let flagged = check(&project, &["--dry-run", "--model", "ollama/flag"]);
    assert_eq!(flagged.json["requests"][0]["model"], "ollama/flag");
    assert_eq!(
        (flagged.json["lenses"].as_array().unwrap().len(), &flagged.lens("security")["weight"]),
        (3, &3.0.into())
    );
}

#[test]
fn a_repository_cannot_choose_where_code_goes_or_what_is_spent() {
    let project = Project::new();
    for (key, line) in [
        ("model", "model = 'ollama/theirs'"),
        ("tiers", "tiers.deep = 'ollama/theirs'"),
        ("challenger", "challenger = 'ollama/theirs'"),
        ("second", "second = ['ollama/theirs']"),
        ("providers", "providers.theirs.command = ['true']"),
        ("providers", "providers.openai.key-variable = 'HOME'"),
        ("ca-file", "ca-file = 'theirs.pem'"),
        ("max-cost", "max-cost = 1000"),
    ] {
        let run = project.write("prism.toml", line).review(&["--dry-run"]);
        run.exits(2).says(&format!("prism.toml may not set `{key}`")).says("config.toml");
    }
}

#[test]
fn a_mistake_is_named_by_file_and_line() {
    let project = Project::new();
    for (toml, cause, remedy) in [
        ("\nfailon = 'major'", "prism.toml:2: unknown key `failon`", "did you mean `fail-on`?"),
        ("mode = 'panle'", "prism.toml:1: unknown value `panle`", "did you mean `panel`?"),
        ("[lenses.security]\nwieght = 2", "prism.toml:2: unknown key", "did you mean `weight`?"),
        ("[lenses.secuirty]\nweight = 2", "unknown lens `secuirty`", "did you mean `security`?"),
        ("ignore = 'dist'", "prism.toml:1: invalid type", "expected a list"),
        ("ignore = ['!dist']", "prism.toml:1: the glob `!dist`", "not supported"),
        ("block-threshold = 50", "prism.toml: `block-threshold`", "at most 1"),
        ("# é\nmode = “panel”", "prism.toml:2: ", "quoted"),
    ] {
        project.write("prism.toml", toml).prism(&["config"]).exits(2).says(cause).says(remedy);
    }
    project.write("prism.toml", "");
    for (toml, cause) in [
        ("model = 'gpt'", "config.toml:1: `gpt` is not a model: write PROVIDER/NAME"),
        ("providers.own.context-tokens = 100", "`context-tokens` must be from 4096"),
        ("providers.own.key-variable = 'pasted-key'", "not the key"),
        ("concurrency = 0", "`concurrency` must be from 1"),
    ] {
        let run = project.configure(toml).prism(&["config"]);
        assert!(!run.exits(2).says(cause).stderr.contains("pasted-key"));
    }
    project.configure("").review(&["--timeout", "0"]).exits(2).says("--timeout: `timeout` must be");
}

#[test]
fn files_saved_on_windows_give_the_same_settings() {
    let project = Project::new();
    let toml = "[lenses.security]\nquestions = ['''Is the café\nopen?''']\n";
    let shown = |bytes: &[u8]| {
        std::fs::write(project.home.join("config.toml"), bytes).unwrap();
        let own = project.write("prism.toml", "").prism(&["config"]);
        let both = project.write("prism.toml", bytes).prism(&["config"]);
        own.exits(0).says("café").stdout.clone() + &both.exits(0).stdout
    };
    let clean = shown(toml.as_bytes());
    assert_eq!(shown(&utf16(toml)), clean);
    assert_eq!(shown(format!("\u{feff}{}", toml.replace('\n', "\r\n")).as_bytes()), clean);
}

#[test]
fn tuning_applies_by_path() {
    let project = Project::new();
    let toml = "[lenses.security]\nextra-questions = ['Asked everywhere?']\n\
                [[paths]]\nglobs = ['billing/']\nlenses.security.extra-red-lines = ['Cents are floats']\n";
    project.write("prism.toml", toml).commit();
    let elsewhere = prompt(project.write("shop/a.py", HARMLESS), &[]);
    assert!(elsewhere.contains("Asked everywhere?") && !elsewhere.contains("Cents are floats"));
    let in_billing = prompt(project.write("billing/a.py", HARMLESS), &[]);
    assert!(in_billing.contains("Asked everywhere?") && in_billing.contains("Cents are floats"));
}

#[test]
fn init_writes_a_valid_file_at_the_root_and_never_overwrites() {
    let mut project = Project::new();
    project.write("deep/a.py", HARMLESS);
    project.root.push("deep");
    project.prism(&["init"]).exits(0).says("prism review");
    project.root.pop();
    assert_eq!(setting(project.prism(&["config"]).exits(0), "mode"), "\"auto\" from prism.toml");

    let template = project.read("prism.toml");
    let is_example = |line: &&str| line.starts_with('[') || line.contains(" = ");
    let lines = template.lines().map(|line| line.trim_start_matches("# ")).filter(is_example);
    let examples = Vec::from_iter(lines).join("\n");
    project.write("prism.toml", &examples).prism(&["config"]).exits(0).says("billing/**");
    project.prism(&["init"]).exits(2).says("exists already");
    assert_eq!(project.read("prism.toml"), examples);
}
