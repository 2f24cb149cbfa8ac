//! Finding the tests in a file. Indentation delimits them in every language, at no cost in parsing.

use prism_lens::prelude::*;

/// One test, from its heading to its last line.
pub struct Test<'a> {
    pub at: Span,
    /// The line that names it, trimmed.
    pub heading: &'a str,
    /// The lines below the heading.
    pub body: &'a str,
    /// The line on which the class or block around it starts; 0 at the top level.
    pub scope: u32,
    /// Whether a decorator or attribute other than the plain test marker stands above it.
    pub decorated: bool,
}

const MARKERS: &[&str] =
    &["@Test", "[Fact]", "[Test]", "[TestMethod]", "#[test]", "#[tokio::test]"];

/// Fixtures are input for tests, and may be wrong on purpose.
pub fn is_suite(file: &File) -> bool {
    let is_data =
        |folder| matches!(folder, "fixtures" | "__fixtures__" | "testdata" | "snapshots" | "cases");
    let languages = [
        "python",
        "javascript",
        "typescript",
        "tsx",
        "go",
        "rust",
        "ruby",
        "java",
        "kotlin",
        "csharp",
        "php",
    ];
    file.is("test")
        && file.changed_on(After).next().is_some()
        && file.language.as_deref().is_some_and(|language| languages.contains(&language))
        && !file.path.split('/').any(is_data)
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

pub fn find<'a>(file: &File, text: &'a Text) -> Vec<Test<'a>> {
    let python = file.path.ends_with(".py");
    let (mut tests, mut scopes) = (Vec::new(), Vec::<(usize, u32)>::new());
    let (mut number, mut quoted) = (1, false);
    while number <= text.line_count() {
        let line = text.line(number);
        let (heading, above) = (line.trim(), text.line(number - 1).trim());
        if !heading.is_empty() && !quoted {
            scopes.truncate(scopes.partition_point(|(depth, _)| *depth < indent(line)));
            if is_heading(heading, above) {
                let last_line = end(text, number, python);
                let at =
                    Span { path: file.path.clone(), side: After, first_line: number, last_line };
                let body = text.slice(&Span { first_line: number + 1, ..at.clone() });
                let marks = [above, text.line(number.saturating_sub(2)).trim()];
                let decorated = above == ")"
                    || marks
                        .iter()
                        .any(|mark| mark.starts_with(['@', '[', '#']) && !MARKERS.contains(mark));
                tests.push(Test {
                    at,
                    heading,
                    body,
                    scope: scopes.last().map_or(0, |scope| scope.1),
                    decorated,
                });
                number = last_line + 1;
                continue;
            }
            scopes.push((indent(line), number));
        }
        quoted ^= toggles_string(line);
        number += 1;
    }
    tests
}

fn is_heading(line: &str, above: &str) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with(prefix));
    starts(&["def test_", "async def test_", "public function test"])
        || (line.starts_with("func Test") && line.ends_with("(t *testing.T) {"))
        || (starts(&["it(", "test("]) && (line.ends_with("=> {") || line.ends_with("() {")))
        || (starts(&["it '", "it \"", "test '", "test \""]) && line.ends_with(" do"))
        || (MARKERS.contains(&above) && !starts(&["@", "[", "#"]))
}

fn toggles_string(line: &str) -> bool {
    (line.matches("\"\"\"").count() + line.matches("'''").count()) % 2 == 1
}

/// The last line of the block that starts on `first`.
fn end(text: &Text, first: u32, python: bool) -> u32 {
    let depth = indent(text.line(first));
    let (mut last, mut quoted) = (first, false);
    for number in first + 1..=text.line_count() {
        let line = text.line(number);
        let code = line.trim();
        let outside = !code.is_empty() && indent(line) <= depth && !quoted;
        if python && outside && !code.starts_with([')', '#']) {
            break;
        }
        if !python && outside && indent(line) == depth && matches!(code, "}" | "});" | "})" | "end")
        {
            return number;
        }
        if !python && outside && is_heading(code, text.line(number - 1).trim()) {
            break;
        }
        quoted ^= if python { toggles_string(line) } else { line.matches('`').count() % 2 == 1 };
        last = if code.is_empty() { last } else { number };
    }
    last
}
