//! The places in one file that certainly mean a given definition.

use prism_lens::prelude::*;

use crate::Language::*;
use crate::imports::module_path;
use crate::{Code, Placed, Token, path};

/// Uses of `target` in `code`, the import included. A use that only shares its name is left out.
pub fn references<'a>(subject: &Subject, code: &'a Code, target: &Placed) -> Vec<Token<'a>> {
    let (name, home) = (target.definition.name.as_str(), target.path.as_str());
    let (mut found, mut bare, mut qualifiers) = (Vec::new(), Vec::new(), Vec::new());
    match (code.language, &target.definition.owner) {
        (Python | Script, None) if code.path == home => bare.push(name),
        (Python | Script, None) => {
            for import in code.imports().into_iter().filter(|import| import.means(home)) {
                qualifiers.extend(import.alias);
                for binding in import.names.iter().filter(|binding| binding.name.is(name)) {
                    found.push(binding.name);
                    bare.push(binding.local);
                }
            }
        }
        (Go, None) if path::folder(&code.path) == path::folder(home) && !is_external_test(code) => {
            bare.push(name)
        }
        (Go, None) => {
            let package = go_package(subject, home, &code.path);
            qualifiers.extend(
                code.imports()
                    .iter()
                    .filter(|import| Some(&import.module) == package.as_ref())
                    .filter_map(|import| import.alias),
            );
        }
        (Rust, None) if is_rust_module(code, home) => {
            qualifiers.push(path::name(module_path(home)))
        }
        (Rust | Java | CSharp | Php, Some(owner)) if !imports_namesake(code, owner, home) => {
            qualifiers.push(owner)
        }
        _ => {}
    }
    bare.retain(|name| !is_rebound(code, name));
    qualifiers.retain(|name| !is_rebound(code, name));
    found.extend(code.tokens().filter(|token| {
        if token.is_member() {
            let qualifier = token.step(-2);
            token.is(name) && qualifier.is_any(&qualifiers) && !qualifier.previous().is(".")
        } else {
            token.is_any(&bare) && is_plain_use(*token)
        }
    }));
    found
}

/// A bare name may also be a field, label or declaration; a call or a selection is a use.
fn is_plain_use(name: Token) -> bool {
    let after = name.next().over();
    let declares = name.previous().is_any(&["def", "func", "function", "class", ")"])
        && !name.starts_line()
        || (name.code.language == Script && name.next().is("(") && after.is_any(&["{", ":"]))
        || name.parent().is_some_and(|body| body.previous().is("interface"));
    name.next().is_any(&["(", "."]) && !declares
}

/// Whether a variable or parameter of this file may hide `name`.
fn is_rebound(code: &Code, name: &str) -> bool {
    code.tokens().filter(|token| token.is(name) && !token.is_member()).any(|token| {
        let is_parameter = token.parent().is_some_and(|list| {
            list.is("(")
                && token.previous().is_any(&["(", ","])
                && !token.next().is_any(&[".", "(", "::"])
                && (list.step(-2).is_any(&["def", "function"])
                    || list.over().is("=>")
                    || (code.language == Go
                        && (token.next().is_word() || token.next().is_any(&["*", "["]))))
        });
        let is_assigned = token.next().is(":=")
            || (token.next().is(",") && token.step(3).is(":="))
            || (token.next().is("=") && token.indent() > 0)
            || token.previous().is("var") && token.indent() > 0;
        is_parameter || is_assigned
    })
}

fn imports_namesake(code: &Code, owner: &str, home: &str) -> bool {
    code.imports().iter().any(|import| path::name(&import.module) == owner && !import.means(home))
}

fn is_external_test(code: &Code) -> bool {
    code.tokens().nth(1).is_some_and(|package| package.text().ends_with("_test"))
}

/// Whether the file's own crate has the module at `home`, and no library lends it that name.
fn is_rust_module(code: &Code, home: &str) -> bool {
    let module = path::name(module_path(home));
    let same_crate = home
        .split_once("src/")
        .is_some_and(|(root, _)| code.path.starts_with(&format!("{root}src/")));
    let mut mentions = code.tokens().filter(|token| token.is(module));
    same_crate
        && mentions.any(|token| {
            token.previous().is("mod")
                || (token.previous().is("::") && token.step(-2).is_any(&["crate", "super"]))
        })
}

/// The import path of the package of `file`, if `user` belongs to the same module.
fn go_package(subject: &Subject, file: &str, user: &str) -> Option<String> {
    let module_of = |file| {
        path::ancestors(file)
            .find_map(|root| Some((root, subject.text(&path::join(root, "go.mod")?, After)?)))
    };
    let (root, manifest) = module_of(file)?;
    let module = manifest.as_str().lines().find_map(|line| line.strip_prefix("module "))?;
    path::join(module.trim(), path::folder(file).strip_prefix(root)?)
        .filter(|_| module_of(user).is_some_and(|(own, _)| own == root))
}
