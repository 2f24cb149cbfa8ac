//! Assertions that cannot fail, and those that a change took away.

use prism_lens::prelude::*;

use crate::tests::is_suite;

const VACUOUS: Rule = Rule {
    id: "vacuous-assertion",
    severity: Major,
    title: "This assertion cannot fail",
    detail: "{why}",
    fix: "{fix}",
};

const TAUTOLOGY: Rule = Rule {
    severity: Minor,
    detail: "It holds whatever the code under test does.",
    fix: "Compare the result with a value written in the test.",
    ..VACUOUS
};

const UNAWAITED: Rule = Rule {
    id: "unawaited-assertion",
    severity: Minor,
    title: "Nothing waits for this assertion",
    detail: "The test can end, and pass, before the promise settles.",
    fix: "Put `await` before `expect`.",
};

const SWALLOWED: Rule = Rule {
    id: "swallowed-assertion",
    severity: Major,
    title: "A failure of this assertion is caught and dropped",
    detail: "The handler also catches `AssertionError`, so the test passes either way.",
    fix: "Move the assertion out of the `try`, or use `pytest.raises` for the expected error.",
};

/// A statement that looks like an assertion and checks nothing.
struct Inert {
    files: &'static [&'static str],
    pattern: &'static str,
    why: &'static str,
    fix: &'static str,
}

const INERT: &[Inert] = &[
    Inert {
        files: globs::PYTHON,
        pattern: r#"^[ \t]*assert ?\([^()\[\n]+(?:\([^()\n]*\)[^()\[\n]*)*, f?["'][^"'\n]*["']\)$"#,
        why: "The parentheses make a tuple, which is always true.",
        fix: "Remove the outer parentheses.",
    },
    Inert {
        files: globs::PYTHON,
        pattern: r"^[ \t]*[\w.]+\.(?:assert_(?:not_)?(?:called|awaited)\w*$|called_(?:once|with|once_with)\()",
        why: "A mock accepts any attribute, and this line calls none of its assertion methods.",
        fix: "Call the method whose name starts with `assert_`.",
    },
    Inert {
        files: globs::PYTHON,
        pattern: r"^[ \t]*self\.assertTrue\([\w.]+(?:\([\w.]*\))?, \d+\)$",
        why: "The second argument of `assertTrue` is the failure message, so the two are never compared.",
        fix: "Use `assertEqual`.",
    },
    Inert {
        files: globs::SCRIPT,
        pattern: r"^[ \t]*expect\(.*\)(?:\.not)?\.to(?:Be|Have|Throw)\w*;?$",
        why: "The matcher is named but not called.",
        fix: "Add `()`.",
    },
    Inert {
        files: &["*.{js,jsx,ts,tsx,mjs,java}"],
        pattern: r"^[ \t]*(?:expect|assertThat)\([^(),\n]*(?:\([^()\n]*\)[^(),\n]*)*\);$",
        why: "No matcher follows, so the value is never checked.",
        fix: "Add the matcher that says what the value should be.",
    },
];

const COMPARISON: &str = concat!(
    r"^[ \t]*(?:(?:self\.|\$this->|Assert\.|assert\.|require\.)?(?:assertEquals?|assertSame|Equal|AreEqual|assert_eq!)\((?:t, )?",
    r#"|expect\()(?<left>[\w.$"']+)(?:, |\)\.(?:toBe|toEqual|to eq)\()(?<right>[\w.$"']+)\);?$"#,
);

const UNAWAITED_STATEMENT: &str = r"rule:
  kind: expression_statement
  regex: '^expect\((?s:.*)\)\s*\.(rejects|resolves)\.'
  has: {kind: call_expression, has: {field: function, regex: '\.(rejects|resolves)(\.not)?\.\w+$'}}";

const CAUGHT_ASSERTION: &str = r"rule:
  kind: assert_statement
  inside:
    kind: block
    inside:
      kind: try_statement
      has:
        kind: except_clause
        regex: '^except( (Exception|BaseException|AssertionError)( as \w+)?)?:\s*pass$'
      not:
        inside: {stopBy: end, any: [{kind: for_statement}, {kind: while_statement}]}";

pub fn check(review: &Review) -> Result {
    let added = review.added().kind("test");
    let in_suites = |mut hits: Vec<Hit>| {
        hits.retain(|hit| review.file(&hit.at.path).is_some_and(is_suite));
        hits
    };
    for inert in INERT {
        let rule = Rule { detail: inert.why, fix: inert.fix, ..VACUOUS };
        let mut hits = in_suites(added.clone().globs(inert.files).regex(inert.pattern)?);
        hits.retain(|hit| {
            !review.lines(&hit.at.widen(1, 0)).contains("=>") && !is_own_expect(review, hit)
        });
        review.report(&rule, hits)?;
    }
    let mut comparisons = in_suites(added.regex(COMPARISON)?);
    // A test of equality itself compares a value with itself on purpose.
    comparisons.retain(|hit| {
        hit.get("left") == hit.get("right")
            && !["equality", "reflexiv", "_eq(self", "hash"]
                .iter()
                .any(|word| review.lines(&hit.at.widen(8, 3)).to_ascii_lowercase().contains(word))
    });
    review.report(&TAUTOLOGY, comparisons)?;
    if !added.regex(r"\.(?:rejects|resolves)\.")?.is_empty() {
        review.report(
            &UNAWAITED,
            in_suites(added.syntax(globs::SCRIPT_LANGUAGES, UNAWAITED_STATEMENT)?),
        )?;
    }
    if !review
        .whole(After)
        .kind("test")
        .globs(globs::PYTHON)
        .regex(r"except\b.*:\s*pass$")?
        .is_empty()
    {
        review.report(&SWALLOWED, in_suites(added.syntax(&["python"], CAUGHT_ASSERTION)?))?;
    }
    weakened(review)
}

/// Some suites define an `expect` of their own, which takes a condition.
fn is_own_expect(review: &Review, hit: &Hit) -> bool {
    let defines = |text: &str| {
        ["function expect(", "const expect =", "void assertThat(", "EasyMock"]
            .iter()
            .any(|own| text.contains(own))
    };
    review.text(&hit.at.path, After).is_some_and(|text| defines(text.as_str()))
}

/// An exact comparison that gave way to a check of mere presence.
fn weakened(review: &Review) -> Result {
    let loose = r"\.(?:toBeDefined|toBeTruthy|assertIsNotNone|NotNil|NotNull)\(|\bassertNotNull\(|^\s*assert .* is not None$";
    let mut hits = review.added().kind("test").regex(loose)?;
    hits.retain(|hit| {
        let Some(file) = review.file(&hit.at.path) else { return false };
        let was = Span::line(&file.path, Before, file.counterpart(After, hit.at.first_line));
        file.touches(&was)
            && ["Equal", "toBe(", " == "].iter().any(|exact| review.lines(&was).contains(exact))
    });
    review.leads(
        "An exact assertion seems to have become a looser one. Does that hide a fault?",
        hits,
    )
}
