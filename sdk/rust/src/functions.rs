//! Finding the function around a place.

use std::rc::Rc;

use crate::{Hit, Result, Side, Span, Subject, globs};

fn function_kinds(language: &str) -> Option<&'static str> {
    Some(match language {
        "python" | "c" | "cpp" | "shell" => "function_definition",
        "javascript" | "typescript" | "tsx" => {
            "function_declaration function_expression arrow_function method_definition"
        }
        "go" => "function_declaration method_declaration",
        "rust" => "function_item",
        "ruby" => "method singleton_method",
        "java" | "csharp" => "method_declaration constructor_declaration",
        "php" => "function_definition method_declaration",
        _ => return None,
    })
}

impl Subject<'_> {
    /// Every function and method of one file of the subject, with its name captured as `NAME`
    /// where it has one. Python's decorators lie above the hit.
    pub fn functions(&self, path: &str, side: Side) -> Result<Rc<[Hit]>> {
        let key = (path.to_owned(), side);
        if let Some(known) = self.functions.borrow().get(&key) {
            return Ok(known.clone());
        }
        let language = self.file(path).and_then(|file| file.language.as_deref()).unwrap_or("");
        let Some(kinds) = function_kinds(language) else { return Ok(Rc::new([])) };
        let kinds: Vec<_> = kinds.split(' ').map(|kind| format!("{{kind: {kind}}}")).collect();
        let rule = format!(
            "rule:\n  all:\n  - any: [{}]\n  - any: [{{has: {{field: name, pattern: $NAME}}}}, {{regex: ''}}]",
            kinds.join(", ")
        );
        let hits = self.whole(side).globs(&[&globs::literal(path)]).syntax(&[language], &rule)?;
        Ok(self.functions.borrow_mut().entry(key).or_insert(hits.into()).clone())
    }

    /// The functions around `at`, outermost first.
    pub fn enclosing_functions(&self, at: &Span) -> Result<Vec<Hit>> {
        let functions = self.functions(&at.path, at.side)?;
        let mut around: Vec<_> = functions.iter().filter(|f| f.at.contains(at)).cloned().collect();
        around.sort_by_key(|function| std::cmp::Reverse(function.text.len()));
        Ok(around)
    }

    /// The outermost function around `at`.
    pub fn enclosing_function(&self, at: &Span) -> Result<Option<Hit>> {
        Ok(self.enclosing_functions(at)?.into_iter().next())
    }
}
