//! The imports that surely mean a file. The host lists all that can.

use prism_lens::Import;
use prism_lens::prelude::*;

use crate::{is_history, path};

/// Those in the files that match `globs`, or in all.
pub fn of(subject: &Subject, file: &str, globs: &[&str]) -> Vec<Import> {
    let mut imports = subject.importers(file, globs).unwrap_or_default();
    imports.retain(|it| !is_history(&it.at.path) && is_own(subject, it, file));
    imports
}

/// Whether it means `file`, and not a library whose name ends alike.
fn is_own(subject: &Subject, import: &Import, file: &str) -> bool {
    let (module, user) = (import.module.as_str(), import.at.path.as_str());
    let home = path::folder(path::module(file));
    let has = |folder, name| subject.text(&path::join(folder, name)?, After);
    match path::family(user) {
        _ if module.starts_with('.') => true,
        "go" => path::ancestors(file).any(|root| {
            let name = module.strip_suffix(&path::folder(file)[root.len()..]).unwrap_or(module);
            let declared = format!("module {}\n", name.trim_end_matches('/'));
            has(root, "go.mod").is_some_and(|it| it.as_str().contains(&declared))
        }),
        "rs" => {
            ["crate::", "super::", "self::"].iter().any(|it| module.starts_with(it))
                && file.split("src/").next() == user.split("src/").next()
        }
        "py" => {
            // The first step of the import must be a top-level package or module.
            let first = module.split('.').next().unwrap_or(module);
            let mut places = [path::module(file)].into_iter().chain(path::ancestors(file));
            places.any(|place| {
                let root = path::folder(place);
                path::name(place) == first
                    && (matches!(path::name(root), "" | "src") || user.starts_with(root))
                    && has(root, "__init__.py").is_none()
            })
        }
        "js" => ["@/", "~/", "$lib/", "src/"].iter().any(|it| module.starts_with(it)),
        "java" | "php" => !import.names.is_empty(),
        _ => module.contains('/') || home == path::folder(user),
    }
}

/// The imports of the deleted or renamed `file` that nothing else satisfies.
pub fn broken(subject: &Subject, file: &str) -> Vec<Import> {
    const MOST_NAMESAKES: usize = 20;
    // A folder is still a package without that one file.
    let is_package = file.ends_with(".go") || file.ends_with("__init__.py");
    if is_package && subject.exists(path::folder(file)) != Ok(Some(false)) {
        return Vec::new();
    }
    let (mut imports, name) = (of(subject, file, &[]), path::name(path::module(file)));
    if imports.is_empty() {
        return Vec::new();
    }
    // `a.js` may have become `a.ts`, `a.d.ts` or `a/index.js`.
    let glob = format!("**{}{{.*,/**}}", globs::literal(name));
    let mut namesakes = subject.paths(&glob).ok().flatten().unwrap_or_default();
    namesakes.retain(|it| path::name(path::module(it)).split('.').next() == name.split('.').next());
    let is_built =
        |it: &String| it.starts_with(file) || it.ends_with(".d.ts") || it.ends_with(".pyx");
    if namesakes.len() > MOST_NAMESAKES || namesakes.iter().any(is_built) {
        return Vec::new();
    }
    for other in namesakes {
        let satisfied = subject.importers(&other, &[]).unwrap_or_default();
        imports.retain(|it| !satisfied.contains(it));
    }
    let mut heirs = subject.definitions(&[name], &[]).unwrap_or_default();
    heirs.retain(|it| it.owner.is_empty() && path::family(&it.at.path) == path::family(file));
    imports.truncate(MOST_NAMESAKES);
    imports.retain(|import| {
        !heirs.iter().any(|heir| declares_package(subject, &heir.at.path, import))
            && !is_passed_on(subject, file, import)
            && !is_optional(subject, &import.at)
    });
    imports
}

/// Java, Kotlin and PHP go by the package that a file declares, which need not match its folder.
fn declares_package(subject: &Subject, file: &str, import: &Import) -> bool {
    let Some((package, _)) = import.module.rsplit_once(['.', '\\']) else { return false };
    let top = subject.tree(file, After).into_iter().flat_map(Node::children);
    let declarations = top.filter(|it| it.is(Role::Module) || it.kind().starts_with("package"));
    declarations.flat_map(Node::children).any(|it| it.text() == package)
}

/// Whether the module above now has something of that name, as `from package import name` allows.
fn is_passed_on(subject: &Subject, file: &str, import: &Import) -> bool {
    let (folder, name) = (path::folder(path::module(file)), path::name(path::module(file)));
    let above = match path::family(file) {
        "py" if !import.module.ends_with(name) => vec![format!("{folder}/__init__.py")],
        "rs" => ["/mod.rs", "/lib.rs", "/main.rs", ".rs"].map(|it| folder.to_owned() + it).into(),
        _ => Vec::new(),
    };
    let mut trees = above.iter().filter_map(|it| subject.tree(it.trim_start_matches('/'), After));
    trees.any(|root| root.walk().any(|it| it.text() == name || it.text() == "*"))
}

/// Whether the line lies in a `try`, where an import is allowed to fail.
pub fn is_optional(subject: &Subject, at: &Span) -> bool {
    let root = subject.tree(&at.path, After);
    root.is_none_or(|root| root.find(Role::Try).any(|it| it.at().contains(at)))
}
