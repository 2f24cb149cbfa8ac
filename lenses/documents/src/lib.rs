//! Does the document hold together, and does what it points at exist?

mod anchors;
mod content;
mod links;
mod markdown;
mod markup;
mod sections;
mod tree;

use prism_lens::prelude::*;

use anchors::Anchors;
use markdown::Markdown;
use tree::Tree;

lens!(check);

fn check(review: &Review) -> Result {
    let tree = Tree::new(review);
    let mut anchors = Anchors::new(review);
    for file in review.files().iter().filter(|file| is_reviewed(file)) {
        let Some(text) = review.text(&file.path, After) else { continue };
        let markdown = Markdown::parse(&text);
        let document = Document { review, file, markdown: &markdown };
        anchors.note_lost(&document);
        if text.is_complete() {
            links::check(&document, &tree, &mut anchors)?;
            links::references(&document)?;
            sections::check(&document)?;
            markup::check(&document)?;
        }
        content::check(&document, text.is_complete())?;
    }
    anchors.report_lost()
}

/// Templates are left out: their blanks are meant, and their links resolve somewhere else.
fn is_reviewed(file: &File) -> bool {
    let path = file.path.to_lowercase();
    let is_template = path.contains("template") || path.contains("{{");
    let is_markdown = file.language.as_deref() == Some("markdown") || markdown::is_markdown(&path);
    is_markdown && !is_template && !file.is("test") && file.status != Status::Deleted
}

/// One Markdown file as it is after the change. Whatever it reports is limited to changed lines.
struct Document<'a> {
    review: &'a Review<'a>,
    file: &'a File,
    markdown: &'a Markdown<'a>,
}

impl Document<'_> {
    fn hit(&self, line: u32) -> Hit {
        Hit::new(Span::line(&self.file.path, After, line))
    }

    fn is_new(&self, line: u32) -> bool {
        self.file.touches(&self.hit(line).at)
    }

    fn report(&self, rule: &Rule, hit: Hit) -> Result {
        self.review.report(rule, self.file.touches(&hit.at).then_some(hit))
    }

    fn lead(&self, line: u32, note: &str) -> Result {
        self.review.leads(note, self.is_new(line).then(|| self.hit(line)))
    }
}
