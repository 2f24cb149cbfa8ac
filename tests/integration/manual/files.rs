//! A TOML example loads as the file that its first line names, and a JSON example is JSON.

use serde_json::Value;

use super::*;

fn load(block: &Block) -> Result<(), String> {
    let (project, text) = (Project::new(), &block.text);
    let file = block.file().ok_or("its first line must name its file, as in `# prism.toml`")?;
    let run = match file.rsplit('/').next().unwrap() {
        _ if file.starts_with(".prism/lenses/") => {
            project.write(file, text).prism(&["lens", "build", file])
        }
        "prism.toml" => project.write("prism.toml", text).prism(&["config"]),
        "config.toml" => project.configure(text).prism(&["config"]),
        "policy.toml" => {
            project.write("policy.toml", text).prism(&["policy", "check", "--policy=policy.toml"])
        }
        "lens.toml" => manifest(&project, text),
        "prism.lock" => {
            // A lock that is read well can still only say that its lens has not been fetched.
            let run = project.write("prism.lock", text).prism(&["lens", "list"]);
            return if run.stderr.contains("prism lens sync") { Ok(()) } else { Err(run.stderr) };
        }
        _ => return Err(format!("tests/integration/manual/files.rs cannot load a {file}")),
    };
    if run.code == 0 { Ok(()) } else { Err(run.stderr) }
}

/// A whole manifest, or an addition to that of a new lens.
fn manifest(project: &Project, text: &str) -> Run {
    let is_rules = text.contains("\nmatch.");
    let language = if is_rules { "rules" } else { "c" };
    project.prism(&["lens", "new", "example", "--lang", language]).exits(0);
    let start =
        if text.contains("\nformat =") { String::new() } else { project.read("example/lens.toml") };
    project.write("example/lens.toml", start + text);
    // Any component will do in place of code that would need a toolchain.
    let component = format!("--component={CHECKOUT}/lenses/dist/tenancy.wasm");
    let code = if is_rules { None } else { Some(&*component) };
    project.prism(&["lens", "pack", "example"].into_iter().chain(code).collect::<Vec<_>>())
}

#[test]
fn every_toml_example_loads_as_what_it_claims_to_be() {
    let blocks = Block::all(&["toml"]).into_iter();
    let checks = blocks.map(|block| load(&block).map_err(|why| format!("{}: {why}", block.place)));
    assert_all_hold(10, checks);
}

#[test]
fn every_json_example_is_json() {
    let checks = Block::all(&["json"]).into_iter().map(|block| {
        let mut values = serde_json::Deserializer::from_str(&block.text).into_iter::<Value>();
        values
            .try_for_each(|value| value.map(drop).map_err(|why| format!("{}: {why}", block.place)))
    });
    assert_all_hold(3, checks);
}
