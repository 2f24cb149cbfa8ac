//! The places that mean a definition. The index matches words, so each is proved in its tree.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use prism_lens::prelude::*;
use prism_lens::{Definition, Import, Reference};

use crate::{imports, is_distinctive, is_history, is_listed, path};

/// A lens's fuel grows with the subject, and not with the other files that it reads.
const MOST_BYTES: usize = 2_000_000;
const MOST_FILES: usize = 25;
const MOST_GLOBS: usize = 5_000;
/// The languages in which any file can mean a definition without importing it.
const SHARE_NAMES: &str = "java c cs swift rb php";

/// A definition, which may be gone.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// Its file.
    pub home: &'a str,
    /// Its type; or empty.
    pub owner: &'a str,
    /// Its own name.
    pub name: &'a str,
}

/// What the index knows of some targets.
pub struct Usages<'a> {
    subject: &'a Subject<'a>,
    definitions: Vec<Definition>,
    references: Vec<Reference>,
    /// The imports of each file that was asked about.
    imports: RefCell<BTreeMap<String, Rc<[Import]>>>,
    bytes_read: Cell<usize>,
}

impl<'a> Usages<'a> {
    /// `None` without a target, or without a repository to look in.
    pub fn of(subject: &'a Subject<'a>, targets: &[Target]) -> Option<Usages<'a>> {
        subject.exists(targets.first()?.home).ok()??;
        let names: Vec<_> = targets.iter().map(|it| it.name).collect();
        let mut references = subject.references(&names, &[]).ok()?;
        let files = references.chunk_by(|a, b| a.at.path == b.at.path).map(|it| &it[0].at.path);
        let history: BTreeSet<_> = files.filter(|it| is_history(it)).cloned().collect();
        references.retain(|it| !history.contains(&it.at.path));
        references.sort_by(|a, b| a.name.cmp(&b.name));
        let mut definitions = subject.definitions(&names, &[]).ok()?;
        let used = targets.iter().filter(|it| !named(&references, it.name).is_empty());
        let members = used.filter(|it| !it.owner.is_empty() && !names.contains(&it.owner));
        let (owners, globs): (BTreeSet<_>, BTreeSet<_>) =
            members.filter_map(|it| Some((it.owner, reach(it.home)?))).unzip();
        let globs = Vec::from_iter(globs.iter().map(String::as_str));
        definitions.extend(subject.definitions(&Vec::from_iter(owners), &globs).ok()?);
        let (imports, bytes_read) = Default::default();
        Some(Usages { subject, definitions, references, imports, bytes_read })
    }

    /// The definitions of its name in its language.
    pub fn namesakes(&self, target: Target) -> Vec<&Definition> {
        let named = self.definitions.iter().filter(|it| it.name == target.name);
        let family = path::family(target.home);
        named.filter(|it| path::family(&it.at.path) == family).collect()
    }

    /// The mentions of its name in its language.
    pub fn references(&self, target: Target) -> Vec<&Reference> {
        let named = named(&self.references, target.name).iter();
        let family = path::family(target.home);
        named.filter(|it| path::family(&it.at.path) == family).collect()
    }

    /// The identifiers that may be uses, by file, each with whether it surely is one.
    pub fn uses(&self, target: Target) -> Vec<(Node, bool)> {
        let mut files = self.references(target);
        files.retain(|it| !matches!(it.usage.as_str(), "key" | "definition"));
        files.dedup_by_key(|it| &it.at.path);
        if files.is_empty() || self.bytes_read.get() > MOST_BYTES {
            return Vec::new();
        }
        let imports = self.imports_of(target.home);
        let importers: BTreeSet<_> = imports.iter().map(|it| it.at.path.as_str()).collect();
        let is_near = |file: &str| {
            path::folder(file) == path::folder(target.home) || importers.contains(file)
        };
        let (near, far): (Vec<_>, Vec<_>) =
            files.iter().map(|it| &it.at.path).partition(|it| is_near(it));
        let files = near.into_iter().chain(far.into_iter().filter(|_| is_distinctive(target.name)));
        let mut found = Vec::new();
        for file in files.take(MOST_FILES).take_while(|_| self.bytes_read.get() <= MOST_BYTES) {
            let Some(root) = self.subject.tree(file, After) else { continue };
            self.bytes_read.set(self.bytes_read.get() + root.source().len());
            let imports: Vec<_> = imports.iter().filter(|it| it.at.path == *file).collect();
            let aliases = imports.iter().flat_map(|it| &it.names);
            let alias = aliases.filter(|it| it.name == target.name).map(|it| &*it.local).next();
            let named = root.find(Role::Identifier).filter(|it| {
                (it.text() == target.name || Some(it.text()) == alias) && !is_declared(*it)
            });
            found.extend(named.take(100).map(|it| (it, self.means(it, target, &imports))));
        }
        found
    }

    /// A module's name is often a common word, so only the files that name a target are asked.
    fn imports_of(&self, file: &str) -> Rc<[Import]> {
        let ask = || {
            let users: BTreeSet<_> = self.references.iter().map(|it| &it.at.path).collect();
            let users = users.iter().filter(|_| users.len() <= MOST_GLOBS);
            let globs: Vec<_> = users.map(|it| globs::literal(it)).collect();
            imports::of(self.subject, file, &Vec::from_iter(globs.iter().map(String::as_str)))
        };
        self.imports.borrow_mut().entry(file.into()).or_insert_with(|| ask().into()).clone()
    }

    fn means(&self, word: Node, target: Target, imports: &[&Import]) -> bool {
        let (file, family) = (word.path(), path::family(target.home));
        let object = word.parent().filter(|_| word.part() == Part::Name).and_then(Node::receiver);
        // The arguments of a macro of Rust are bare tokens.
        let joint = word.preceding().next().filter(|it| it.text() == "::");
        let object = object.or_else(|| joint?.preceding().next());
        if !target.owner.is_empty() {
            let owner = Target { owner: "", name: target.owner, ..target };
            let is_inside = file == target.home && word.scope().owner() == target.owner;
            return match object {
                Some(object) if is_listed(object.text(), "self this $this static cls") => is_inside,
                Some(object) => type_of(object)
                    .is_some_and(|it| it.name() == owner.name && self.means(it, owner, imports)),
                None if word.part() == Part::Other => false,
                None => is_inside && is_listed(family, "java cs swift rb") && is_free(word),
            };
        }
        let module = path::name(path::module(target.home));
        let binds = |name: &str, local: &str| {
            imports.iter().flat_map(|it| &it.names).any(|it| it.name == name && it.local == local)
        };
        let is_reexport = word.ancestors().take(2).any(|it| it.get(Part::Module).is_some());
        if is_reexport || word.inside(Role::Import).is_some() {
            let statement = word.inside(Role::Import).or(word.inside(Role::Export)).unwrap_or(word);
            let mut here = imports.iter().filter(|it| it.at.first_line == statement.line());
            return word.part() != Part::Alias
                && here.any(|it| it.names.iter().any(|it| it.name == word.text()));
        }
        match object {
            Some(object) if object.bindings().next().is_some() => false,
            Some(object) if family == "rs" && object.imported().is_none() => {
                let is_declared = |it: Node| it.is(Role::Module) && it.name() == module;
                let root = word.ancestors().last().unwrap_or(word);
                object.text() == module
                    && path::folder(path::module(target.home)) == path::folder(file)
                    && root.children().any(is_declared)
            }
            Some(object) => {
                let is_whole = |it: &&Import| it.names.is_empty() && family != "js";
                binds("*", object.text())
                    || family != "js" && binds(module, object.text())
                    || imports.iter().copied().filter(is_whole).any(|it| {
                        it.module == object.text() || family == "go" && module == object.text()
                    })
            }
            None if word.imported().is_some() => binds(target.name, word.text()),
            None => is_free(word) && self.is_in_reach(file, target),
        }
    }

    /// Whether a file means the target by its bare name, with no import.
    fn is_in_reach(&self, file: &str, target: Target) -> bool {
        let family = path::family(file);
        let is_only = self.namesakes(target).iter().all(|it| it.at.path == target.home);
        match family {
            _ if file == target.home => true,
            "go" => {
                let defines = |it: &&Definition| it.at.path == file;
                path::folder(file) == path::folder(target.home)
                    && !self.namesakes(target).iter().any(defines)
            }
            _ => is_only && is_listed(family, SHARE_NAMES),
        }
    }
}

/// The glob of the files whose namesakes matter to [`Usages::is_in_reach`].
fn reach(home: &str) -> Option<String> {
    match (path::family(home), path::folder(home)) {
        ("go", "") => Some("/*.go".into()),
        ("go", folder) => Some(globs::literal(folder) + "/*.go"),
        (family, _) => is_listed(family, SHARE_NAMES).then(|| "**".into()),
    }
}

fn named<'r>(sorted: &'r [Reference], name: &str) -> &'r [Reference] {
    let rest = &sorted[sorted.partition_point(|it| it.name.as_str() < name)..];
    &rest[..rest.partition_point(|it| it.name == name)]
}

fn is_declared(word: Node) -> bool {
    use Role::{Assignment, Class, Field, Function, Pair, Parameter, Variable};
    matches!(
        (word.parent().map(Node::role), word.part()),
        (Some(Function | Class | Field | Parameter), Part::Name)
            | (Some(Variable | Assignment), Part::Target)
            | (Some(Pair), Part::Key)
    )
}

/// Whether it stands by itself, and no variable of a function hides it.
fn is_free(word: Node) -> bool {
    word.is_variable() && word.bindings().all(|it| it.inside(Role::Function).is_none())
}

/// The identifier that names a variable's type, or the type itself in `Type.member`.
fn type_of(object: Node) -> Option<Node> {
    let class = object.inside(Role::Class).and_then(|it| it.get(Part::Body));
    let is_own = object.receiver().is_none_or(|it| is_listed(it.text(), "self this $this"));
    let mut fields = class.into_iter().flat_map(Node::children).take(200).filter(|_| is_own);
    let field = || fields.find(|it| it.is(Role::Field) && it.name() == object.name());
    let declared = object.bindings().last().or_else(field).and_then(|it| it.get(Part::Type));
    let written = declared.unwrap_or(object.resolved()).bare();
    let inner = match written.role() {
        Role::Call => written.get(Part::Callee)?,
        Role::Map => written.get(Part::Type)?,
        _ => written,
    };
    Some(inner.get(Part::Name).unwrap_or(inner)).filter(|it| it.is(Role::Identifier))
}

/// Whether a type has no members but those that it spells out: no base, mixin or generator.
pub fn is_closed(root: Node, name: &str) -> bool {
    const DYNAMIC: &str = "include extend prepend __call __callStatic __getattr__ method_missing";
    root.find(Role::Class).find(|it| it.name() == name).is_some_and(|class| {
        let is_plain = |it: Node| {
            matches!(it.part(), Part::Name | Part::Body)
                || ["interface", "primary_constructor"].iter().any(|kind| it.kind().contains(kind))
        };
        let adds_members = |it: Node| {
            let is_embedded = it.is(Role::Field) && it.get(Part::Name).is_none();
            is_embedded || it.kind() == "use_declaration" || is_listed(it.name(), DYNAMIC)
        };
        class.children().all(is_plain)
            && class.decorators().next().is_none()
            && !class.has_keyword("partial")
            && !class.all(Part::Body).flat_map(Node::children).any(adds_members)
    })
}
