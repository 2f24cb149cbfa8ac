//! The host calls that read the subject and its repository.

use prism_core::{Globs, Side, Sources};
use prism_subject::{Defined, Imported, Refusal, View};
use prism_syntax::{Text, language_named};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::{Answer, HostState};
use crate::bindings::prism::lens::{host, types as wit};
use crate::{bindings, code, tree};

/// What a call that starts a git process costs, and one that asks the index.
const PROCESS_COST: u64 = 2_000_000;
const INDEX_COST: usize = 1_000_000;
/// Parsing a byte takes as long as scanning this many.
const PARSE_COST: u64 = 50;

type Handle = Resource<host::Subject>;

fn tree_cost(tree: &wit::Tree) -> usize {
    tree.text.len() + tree.nodes.len() * 40
}

impl HostState {
    fn find(&mut self, query: wit::Query, language: Option<String>) -> Answer<Vec<wit::Hit>> {
        let hits = bindings::query(query, language)
            .and_then(|query| self.searcher.search(&self.call.view, &query));
        let work = std::mem::take(&mut self.searcher.work);
        self.answer(work as usize, hits.map(|hits| hits.into_iter().map(Into::into).collect()))
    }

    fn listed<T, W: From<T>>(
        &mut self,
        work: usize,
        items: Result<Vec<T>, Refusal>,
    ) -> Answer<Vec<W>> {
        let work = work + items.as_ref().map_or(0, Vec::len) * 200;
        self.answer(work, items.map(|items| items.into_iter().map(W::from).collect()))
    }

    fn of_text<T, W: From<T>>(
        &mut self,
        path: &str,
        side: wit::Side,
        list: impl FnOnce(&str, Side, &Text) -> Vec<T>,
    ) -> Answer<Vec<W>> {
        let (view, side) = (&self.call.view, side.into());
        let items =
            view.text_to_parse(path, side).map(|text| list(&view.current_path(path), side, &text));
        self.listed(0, items)
    }

    fn look_up<T, W: From<T>>(
        &mut self,
        globs: Vec<String>,
        find: impl FnOnce(&View, &Globs) -> Result<Vec<T>, Refusal>,
    ) -> Answer<Vec<W>> {
        let found =
            Globs::new(globs).map_err(Refusal::Invalid).and_then(|it| find(&self.call.view, &it));
        self.listed(INDEX_COST, found)
    }
}

impl host::HostSubject for HostState {
    /// Paths are relative to the repository, and a renamed file goes by its new path on both sides.
    /// Whole files are `unchanged`, have no side `before`, and all their lines count as added.
    /// Links and submodules are files of one line, in the languages `symlink` and `submodule`. A
    /// notebook is its cells, in their own language.
    fn files(&mut self, _: Handle) -> Result<Vec<wit::File>> {
        let view = self.call.view.clone();
        self.list(view.files().collect())
    }

    fn files_without_lines(&mut self, _: Handle) -> Result<Vec<wit::File>> {
        self.list(self.call.view.files().map(bindings::without_lines).collect())
    }

    /// Text has `\n` line ends and no byte-order mark. A secret is masked as `⟦secret:KIND⟧` on
    /// each line that it filled; KIND is `private-key`, a vendor's such as `github-token`, or the
    /// less certain `jwt`, `url-password` and `password`. `⟦hidden⟧` is no evidence of a secret.
    ///
    /// A bare diff has no text outside its hunks: this call, `paths` and repository searches answer
    /// `unavailable`, and the others see only the hunks. Asking for a path outside the repository,
    /// in `.git`, in the archive or behind a link that leads out stops the lens.
    fn read(&mut self, _: Handle, path: String, side: wit::Side) -> Answer<String> {
        let text = self.call.view.text(&path, side.into());
        let text = text.and_then(|text| {
            text.is_complete().then(|| text.as_str().to_owned()).ok_or(Refusal::Unavailable)
        });
        self.answer(text.as_ref().map_or(0, String::len), text)
    }

    fn paths(&mut self, _: Handle, glob: String) -> Answer<Vec<String>> {
        let paths = Globs::new([glob]).map_err(Refusal::Invalid).and_then(|globs| {
            Ok(self.call.view.paths(&globs)?.iter().map(ToString::to_string).collect::<Vec<_>>())
        });
        self.answer(paths.as_ref().map_or(0, Vec::len) * 200, paths)
    }

    fn age_days(&mut self, _: Handle, path: String) -> Answer<u32> {
        let age = self.call.view.age_days(&path);
        self.answer(PROCESS_COST as usize, age)
    }

    /// The syntax is that of Rust's `regex` crate. `^` and `$` match at each line; `\w`, `\d`, `\s`
    /// and `\b` are ASCII. Named groups are the captures. Over changed lines it runs on each run of
    /// them. A pattern whose literal words are absent is skipped without being compiled.
    fn search(&mut self, _: Handle, query: wit::Query) -> Answer<Vec<wit::Hit>> {
        self.find(query, None)
    }

    /// A rule is YAML that starts with `rule:` and may have `constraints:` and `utils:`. `$NAME`
    /// and `$$$NAME` are the captures. Over changed lines, a match counts if any of its lines
    /// changed.
    fn search_syntax(
        &mut self,
        _: Handle,
        language: String,
        query: wit::Query,
    ) -> Answer<Vec<wit::Hit>> {
        self.find(query, Some(language))
    }

    /// Parentheses and like wrappers are left out, so `(x)` reads as `x`. A text that is nested too
    /// deeply, or takes too long to parse, has no tree.
    fn tree(
        &mut self,
        _: Handle,
        path: String,
        side: wit::Side,
        bodies: wit::Bodies,
    ) -> Answer<wit::Tree> {
        let (view, side) = (&self.call.view, side.into());
        let file = view.snapshot.file_once_named(&path).filter(|_| bodies == wit::Bodies::Changed);
        let tree = view
            .text_to_parse(&path, side)
            .and_then(|text| tree::of(&text, file.map(|it| (it, side))));
        self.answer(tree.as_ref().map_or(0, tree_cost), tree)
    }

    fn parse(&mut self, _: Handle, language: String, text: String) -> Answer<wit::Tree> {
        self.charge(text.len() as u64 * PARSE_COST)?;
        let text = language_named(&language).map(|language| Text::new(text, Some(language), None));
        let tree = text.map_err(Refusal::Invalid).and_then(|text| tree::of(&text, None));
        self.answer(tree.as_ref().map_or(0, tree_cost), tree)
    }

    /// Block and flow style give the same result. A key that is given twice comes twice.
    fn values(&mut self, _: Handle, path: String, side: wit::Side) -> Answer<wit::Values> {
        let values = self.call.view.text(&path, side.into()).and_then(|text| code::values(&text));
        let cost = |values: &wit::Values| values.items.iter().map(|it| 200 + it.text.len()).sum();
        self.answer(values.as_ref().map_or(0, cost), values)
    }

    fn outline(
        &mut self,
        _: Handle,
        path: String,
        side: wit::Side,
    ) -> Answer<Vec<wit::Definition>> {
        self.of_text(&path, side, |path, side, text| {
            text.outline().definitions.iter().map(|it| Defined::new(path, side, it)).collect()
        })
    }

    fn enclosing(&mut self, _: Handle, at: wit::Span) -> Answer<Vec<wit::Definition>> {
        self.of_text(&at.path, at.side, |path, side, text| {
            let mut around = text.definitions_at(at.first_line, at.first_line);
            around.retain(|it| at.last_line <= it.last_line);
            around.into_iter().map(|it| Defined::new(path, side, it)).collect()
        })
    }

    fn imports(&mut self, _: Handle, path: String, side: wit::Side) -> Answer<Vec<wit::Import>> {
        self.of_text(&path, side, |path, side, text| {
            text.facts().imports.iter().map(|it| Imported::new(path, side, it)).collect()
        })
    }

    fn hunks(&mut self, _: Handle, path: String) -> Answer<Vec<wit::Hunk>> {
        let view = &self.call.view;
        let file = view.snapshot.file(&path).filter(|file| view.shows(file));
        let hunks = file.map(code::hunks).ok_or(Refusal::NotFound);
        self.answer(hunks.as_ref().map_or(0, Vec::len) * 20, hunks)
    }

    /// There are at most 250, with their messages masked. Uncommitted work, whole files and a bare
    /// diff have none, and a blind lens gets none.
    fn commits(&mut self, _: Handle) -> Result<Vec<wit::Commit>> {
        self.charge(PROCESS_COST)?;
        let commits = self.call.sees_commits.then(|| self.call.view.snapshot.commits());
        self.list(commits.unwrap_or_default())
    }

    /// Without a `read` grant, or in a bare diff, they answer from the subject alone and do not
    /// fail, so an empty answer does not prove that a name is unused. They pass over ignored,
    /// generated and installed files outside the subject. Each call has a fixed cost, so ask once
    /// for all names.
    fn definitions(
        &mut self,
        _: Handle,
        names: Vec<String>,
        globs: Vec<String>,
    ) -> Answer<Vec<wit::Definition>> {
        self.look_up(globs, |view, globs| view.definitions(&names, globs))
    }

    /// Comments do not count, and a call under an import's alias is found only at the import.
    fn references(
        &mut self,
        _: Handle,
        names: Vec<String>,
        globs: Vec<String>,
    ) -> Answer<Vec<wit::Reference>> {
        self.look_up(globs, |view, globs| view.references(&names, globs, false))
    }

    fn keys(
        &mut self,
        _: Handle,
        names: Vec<String>,
        globs: Vec<String>,
    ) -> Answer<Vec<wit::Reference>> {
        self.look_up(globs, |view, globs| view.references(&names, globs, true))
    }

    fn importers(
        &mut self,
        _: Handle,
        path: String,
        globs: Vec<String>,
    ) -> Answer<Vec<wit::Import>> {
        self.look_up(globs, |view, globs| view.importers(&path, globs))
    }

    fn drop(&mut self, _: Handle) -> Result<()> {
        Ok(())
    }
}
