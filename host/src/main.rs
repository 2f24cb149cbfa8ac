#![allow(dead_code, unused_imports)]
mod authoring; mod catalog; mod domain; mod error; mod files; mod home; mod sandbox; mod subject;
use std::path::Path; use std::sync::Arc;
fn main() { if let Err(e) = run() { eprintln!("{e} {:?}", e.help); std::process::exit(2) } }
fn run() -> error::Result<()> {
    let a: Vec<String> = std::env::args().collect();
    let sandbox = sandbox::Sandbox::new(&home::Home::locate()?)?;
    match a[1].as_str() {
        "pack" => { let m = files::read_text(Path::new(&a[3]))?; catalog::Manifest::parse(&a[3], &m)?; files::replace(Path::new(&a[4]), &catalog::package::pack(&std::fs::read(&a[2]).unwrap(), &m)?).unwrap(); }
        "test" => { let s = authoring::run_suite(&sandbox, &catalog::Lens::on_trial(Path::new(&a[2]))?, Path::new(&a[3]))?;
            for (n, p) in &s.cases { for p in p { println!("FAIL {n}: {p}") } } for g in &s.gaps { println!("GAP {g}") } println!("{} cases, {} failed", s.cases.len(), s.cases.iter().filter(|c| !c.1.is_empty()).count()); }
        _ => {
            let lenses: Vec<_> = a[3..].iter().map(|p| { let l = catalog::Lens::on_trial(Path::new(p)).unwrap(); let c = sandbox.load(&l.component).unwrap(); (l, c) }).collect();
            for line in files::read_text(Path::new(&a[2]))?.lines() {
                let c: serde_json::Value = serde_json::from_str(line).unwrap(); let s = |k: &str| c[k].as_str().unwrap().to_owned();
                let git = Arc::new(subject::Git::at(Path::new(&format!("/work/.mirror/{}/repo", s("repo").replace('/', "+")))));
                let paths: Vec<String> = serde_json::from_value(c["paths"].clone()).unwrap_or_default();
                let raw = match subject::Raw::between(&git, &s("base"), &s("head"), &paths) { Ok(r) => r, Err(e) => { println!("{} {e}", s("id")); continue } };
                let snap = Arc::new(subject::Snapshot::new(raw, &Default::default())); let view = subject::View::widest(&snap);
                if c["kind"].is_string() { println!("== {} {} {}", s("id"), s("kind"), c["locations"]); }
                for (l, code) in &lenses { if !snap.files.iter().any(|f| l.manifest.triggers.match_file(f)) { continue }
                    let o = code.check(&sandbox::Call { view: view.clone(), rules: l.manifest.rules.iter().map(|r| r.id.clone()).collect(), settings: Default::default(), limits: sandbox::Limits::for_subject(snap.bytes()), eager: false });
                    let q = |at: &domain::Span| view.text(&at.path, at.side).map(|t| domain::one_line(t.slice(at.first_line, at.last_line), 160)).unwrap_or_default();
                    if let Some(f) = o.fault { println!("FAULT {} {} {f}", s("id"), l.name()) }
                    for f in o.value.findings { println!("FINDING {} {}/{} {} {} {} | {}", s("id"), l.name(), f.rule, f.severity, f.at, f.title, q(&f.at)) }
                    for f in o.value.leads { println!("LEAD {} {} {} {} | {}", s("id"), l.name(), f.at, domain::one_line(&f.note, 70), q(&f.at)) }
                }
            }
        }
    }
    Ok(())
}
