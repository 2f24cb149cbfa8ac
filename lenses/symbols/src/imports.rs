//! Import statements, and which file each one means.

use crate::Language::{self, *};
use crate::{Code, Run, Token, path};

/// One name that an import brings in.
pub struct Binding<'a> {
    pub name: Token<'a>,
    /// What the importing file calls it.
    pub local: &'a str,
}

pub struct Import<'a> {
    pub at: Token<'a>,
    /// As written, but with `/` between the parts, and relative ones starting with `.`.
    pub module: String,
    /// What the importing file calls the module itself.
    pub alias: Option<&'a str>,
    pub names: Vec<Binding<'a>>,
    /// A guess: in Python, `from a import b` may name the module `a/b`.
    pub implied: bool,
}

impl Code {
    /// The file's imports, in order.
    pub fn imports(&self) -> Vec<Import<'_>> {
        let mut found = Vec::new();
        for token in self.tokens().filter(|token| !token.is_member()) {
            match (self.language, token.text()) {
                (Python, "from" | "import") if token.starts_line() => python(token, &mut found),
                (Script, "from" | "import" | "require") => found.extend(script(token)),
                (Go, "import") => go(token, &mut found),
                (Java | Kotlin, "import") | (Php, "use") if token.parent().is_none() => {
                    found.push(Import::new(token, dotted(token.next()).0));
                }
                (Ruby, "require_relative") => found.extend(
                    token.next().string().map(|file| Import::new(token, format!("./{file}"))),
                ),
                _ => {}
            }
        }
        found
    }
}

impl<'a> Import<'a> {
    fn new(at: Token<'a>, module: String) -> Self {
        Import { at, module, alias: None, names: Vec::new(), implied: false }
    }

    /// Whether this imports the file at `target`. Go imports folders, and is not answered here.
    pub fn means(&self, target: &str) -> bool {
        let (importer, language) = (&self.at.code.path, self.at.code.language);
        let is_above_importer = |root: &str| path::ancestors(importer).any(|folder| folder == root);
        let is_source_root =
            |root: &str| is_above_importer(path::without_tail(root, "src").unwrap_or(root));
        let module = match Language::of(&self.module) {
            Some(Script) if language == Script => path::stem(&self.module),
            _ => &self.module,
        };
        [path::stem(target), module_path(target)].into_iter().any(|target| {
            if module.starts_with('.') {
                return path::join(path::folder(importer), module)
                    .is_some_and(|file| file == target);
            }
            match language {
                // A lone name below the root is as likely to be a library's.
                Python => path::without_tail(target, module).is_some_and(|root| {
                    is_source_root(root) && (module.contains('/') || matches!(root, "" | "src"))
                }),
                Script => ["@/", "~/"]
                    .iter()
                    .find_map(|alias| path::without_tail(target, module.strip_prefix(alias)?))
                    .is_some_and(is_source_root),
                Java | Kotlin => {
                    module.contains('/') && path::without_tail(target, module).is_some()
                }
                Php => module
                    .strip_prefix("App/")
                    .and_then(|rest| path::without_tail(target, rest))
                    .is_some_and(|root| path::name(root) == "app" || path::name(root) == "src"),
                _ => false,
            }
        })
    }
}

/// The path by which a file is imported.
pub(crate) fn module_path(file: &str) -> &str {
    let stem = path::stem(file);
    let stem = stem.strip_suffix(".d").unwrap_or(stem);
    ["index", "__init__", "mod"]
        .iter()
        .find_map(|entry| path::without_tail(stem, entry))
        .unwrap_or(stem)
}

/// Reads `a.b.c` as `a/b/c`, and returns the token after it.
fn dotted(mut token: Token) -> (String, Token) {
    let mut parts = Vec::new();
    while token.is_word() && !token.is("import") {
        parts.push(token.text());
        token = token.next();
        if !token.is_any(&[".", "\\"]) {
            break;
        }
        token = token.next();
    }
    (parts.join("/"), token)
}

fn bindings(list: Run) -> Vec<Binding> {
    let binding = |item: Run<'_>| item.first.is("type") && item.len().is_multiple_of(2);
    let named = list.items().into_iter().map(|item| Binding {
        name: if binding(item) { item.first.next() } else { item.first },
        local: item.last().text(),
    });
    named.filter(|binding| binding.name.is_word()).collect()
}

fn python<'a>(keyword: Token<'a>, found: &mut Vec<Import<'a>>) {
    let rest_of_line = |from: Token<'a>| {
        from.until(from.onwards().take_while(|t| !t.starts_line()).last().map_or(from, Token::over))
    };
    if keyword.is("import") {
        for item in rest_of_line(keyword.next()).items() {
            let (module, after) = dotted(item.first);
            let alias = (after.is("as") || item.len() == 1).then(|| item.last().text());
            found.push(Import { alias, ..Import::new(keyword, module) });
        }
        return;
    }
    let dots: Vec<_> =
        keyword.next().onwards().take_while(|t| t.is_any(&[".", "..", "..."])).collect();
    let (module, after) = dotted(dots.last().unwrap_or(&keyword).next());
    if !after.is("import") {
        return;
    }
    let module = match dots.iter().map(|dot| dot.text().len()).sum() {
        0 => module,
        levels => format!("./{}{module}", "../".repeat(levels - 1)),
    };
    let names = bindings(after.next().inside().unwrap_or_else(|| rest_of_line(after.next())));
    found.extend(names.iter().map(|binding| Import {
        alias: Some(binding.local),
        implied: true,
        ..Import::new(binding.name, format!("{module}/{}", binding.name.text()))
    }));
    found.push(Import { names, ..Import::new(keyword, module) });
}

fn script(keyword: Token) -> Option<Import> {
    let literal = keyword
        .next()
        .inside()
        .filter(|_| keyword.next().is("("))
        .map_or(keyword.next(), |arguments| arguments.first);
    let mut import =
        Import::new(literal, literal.string().filter(|_| !literal.next().is("+"))?.into());
    let target = match keyword.text() {
        "from" => keyword.previous(),
        "require" if keyword.previous().is("=") && !keyword.next().over().is_any(&[".", "("]) => {
            keyword.step(-2)
        }
        _ => return Some(import),
    };
    if let Some(list) = target.partner().and_then(Token::inside) {
        import.names = bindings(list);
    } else if target.previous().is("as") || keyword.is("require") {
        import.alias = Some(target.text());
    }
    Some(import)
}

fn go<'a>(keyword: Token<'a>, found: &mut Vec<Import<'a>>) {
    let specs = keyword.next().inside().unwrap_or(keyword.next().until(keyword.step(3)));
    for literal in specs.tokens() {
        let Some(module) = literal.string() else { continue };
        let named = Some(literal.previous()).filter(|word| word.is_word() && !word.is("import"));
        found.push(Import {
            alias: Some(named.map_or(path::name(module), Token::text)),
            ..Import::new(literal, module.into())
        });
    }
}
