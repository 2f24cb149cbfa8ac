//! Money in binary floating point.

use std::collections::BTreeSet;

use prism_lens::prelude::*;

use crate::has_word;

const FLOAT_COLUMN: Rule = Rule {
    id: "money-in-float",
    severity: Minor,
    title: "`{name}` stores money as a floating-point number",
    detail: "Most amounts have no exact binary form, so sums drift and comparisons fail.",
    fix: "Use a decimal column, or whole minor units in an integer.",
};

const TRUNCATED: Rule = Rule {
    id: "truncated-cents",
    severity: Major,
    title: "Truncating `{name} * 100` can lose a cent",
    detail: "In floating point 19.99 * 100 is 1998.9999…, which truncates to 1998.",
    fix: "Round to the nearest integer, or keep the amount in minor units.",
};

const INEXACT: Rule = Rule {
    id: "inexact-decimal",
    severity: Minor,
    title: "A decimal is built from the float {number}",
    detail: "It keeps the float's binary error, so it is not exactly {number} and can round the wrong way.",
    fix: "Pass the string \"{number}\".",
};

const MONEY: &str =
    "price subtotal fee salary wage refund payout payment invoice tax usd eur dollars";
/// Money only where the file says so.
const PERHAPS_MONEY: &str = "amount balance total cost";
const NOT_AN_AMOUNT: &str =
    "rate ratio percent percentage pct factor multiplier score weight change count time token";

const COLUMNS: &[(&[&str], &str)] = &[
    (
        globs::PYTHON,
        r"\b(?<name>\w+)(?:: [\w\[\]]+)? = (?:models\.FloatField\(|(?:\w+\.)?(?:Column|mapped_column)\((?:\w+\.)?Float\b)",
    ),
    (globs::RUBY, r#"\bt\.float [:"](?<name>\w+)"#),
    (globs::RUBY, r"\badd_column :\w+, :(?<name>\w+), :float\b"),
    (&["*.{js,ts,php}"], r#"(?:\.|->)(?:float|double)\(["'](?<name>\w+)["']"#),
    (
        &["*.{js,ts}"],
        r"\b(?<name>\w+): (?:\{\s*type: )?(?:DataTypes|Sequelize)\.(?:FLOAT|DOUBLE)\b",
    ),
    (&["*.ts"], r#"@Column\([^()\n]*["'](?:float|double|real)\b[^()\n]*\)\s*(?<name>\w+)"#),
    (globs::GO, r#"^[ \t]*(?<name>\w+) +\*?float(?:32|64) +`[^`\n]*\b(?:gorm|db):"[^-]"#),
    (&["*.prisma"], r"^[ \t]*(?<name>\w+) +Float\b"),
    (&["*.sql"], r#"(?i)\b(?<name>\w+)["`]? +(?:float[48]?|real|double)\b"#),
];

/// Fields that are columns if their file has the mark of a mapped class.
const FIELDS: &[(&[&str], &str, &str)] = &[
    (&["*.java"], "@Entity", r"^[ \t]*(?:private|protected) (?:[dD]ouble|[fF]loat) (?<name>\w+);"),
    (globs::CSHARP, "[Table(", r"\bpublic (?:double|float)\?? (?<name>\w+) \{ get; set;"),
    (globs::PYTHON, "table=True", r"^    (?<name>\w+): float(?: \| None)?(?: = Field\(|$)"),
    (globs::PYTHON, "Mapped[", r"^    (?<name>\w+): Mapped\[float\](?: = mapped_column\(\))?$"),
];

/// Where `*` and the conversion show that the amount is a float.
const TRUNCATIONS: &[(&[&str], &str)] = &[
    (
        globs::SCRIPT,
        r"\b(?:Math\.(?:floor|trunc)|parseInt)\((?:parseFloat\(|Number\()?(?<name>[\w.]+)\)? \* 100\)(?<next>.{0,3})",
    ),
    (
        &["*.{java,php}"],
        r"(?:\((?:int|long)\) ?|intval)\((?<name>[\w.$>-]+(?:\(\))?) \* 100\)(?<next>.{0,3})",
    ),
    (globs::PYTHON, r"\bint\(float\((?<name>[^()\n]+)\) \* 100\)(?<next>.{0,3})"),
    (globs::RUBY, r"\((?<name>[\w.@:\[\]]+)\.to_f \* 100\)\.to_i(?<next>.{0,3})"),
];

fn is_money(review: &Review, hit: &Hit) -> bool {
    let name = hit.get("name");
    let about_money = || {
        let around = review.lines(&hit.at.widen(15, 15)).to_ascii_lowercase();
        ["currency", "invoice", "payment", "stripe", "cents"]
            .iter()
            .any(|word| around.contains(word))
    };
    !has_word(name, NOT_AN_AMOUNT)
        && (has_word(name, MONEY) || (has_word(name, PERHAPS_MONEY) && about_money()))
}

pub fn stored_as_float(review: &Review) -> Result {
    for (files, column) in COLUMNS {
        review.report(&FLOAT_COLUMN, new_amounts(review, files, column)?)?;
    }
    Ok(())
}

pub fn float_fields(review: &Review) -> Result {
    for (files, mark, field) in FIELDS {
        let mut hits = new_amounts(review, files, field)?;
        hits.retain(|hit| {
            let above = review.lines(&hit.at.widen(2, 0));
            review.text(&hit.at.path, After).is_some_and(|text| text.as_str().contains(mark))
                && !["Transient", "NotMapped", "decimal", "DECIMAL", "Numeric"]
                    .iter()
                    .any(|word| above.contains(word))
        });
        review.report(&FLOAT_COLUMN, hits)?;
    }
    Ok(())
}

/// Declarations of money, except those that the change only rewrites.
fn new_amounts(review: &Review, files: &[&str], declaration: &str) -> Result<Vec<Hit>> {
    let mut hits = review.added().code().globs(files).regex(declaration)?;
    hits.retain(|hit| is_money(review, hit));
    if !hits.is_empty() {
        let old = review.removed().globs(files).regex(declaration)?;
        hits.retain(|hit| !old.iter().any(|old| old.get("name") == hit.get("name")));
    }
    Ok(hits)
}

pub fn truncated_cents(review: &Review) -> Result {
    let find = |files, pattern| -> Result<Vec<Hit>> {
        let mut hits = review.added().code().globs(files).regex(pattern)?;
        // Dividing again cuts to two places, which is a choice.
        hits.retain(|hit| is_money(review, hit) && !hit.get("next").contains('/'));
        Ok(hits)
    };
    for (files, conversion) in TRUNCATIONS {
        review.report(&TRUNCATED, find(files, conversion)?)?;
    }
    // These conversions are also written for integers and decimals.
    let conversion = r"\bint(?:32|64)?\((?<name>[\w.]+) ?\* ?100\)(?<next>.{0,3})";
    let (floats, untyped): (Vec<_>, _) = find(&["*.{go,py}"], conversion)?
        .into_iter()
        .partition(|hit| is_declared_float(review, hit));
    review.report(&TRUNCATED, floats)?;
    review.leads("If `{name}` is a float, this loses a cent on amounts such as 19.99.", untyped)
}

fn is_declared_float(review: &Review, hit: &Hit) -> bool {
    let name = hit.get("name").rsplit('.').next().unwrap_or_default();
    let Some(text) = review.text(&hit.at.path, After) else { return false };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let types = text.as_str().match_indices(name).filter_map(|(at, _)| {
        let (before, after) = (&text.as_str()[..at], &text.as_str()[at + name.len()..]);
        let kind = after.strip_prefix([':', ' '])?.trim_start_matches(' ');
        let kind = ["float", "int", "Decimal"].into_iter().find(|known| kind.starts_with(known));
        kind.filter(|_| !before.ends_with(is_word))
    });
    types.collect::<BTreeSet<_>>() == BTreeSet::from(["float"])
}

pub fn inexact_decimals(review: &Review) -> Result {
    let sources = review.added().code().globs(&["*.{py,java,kt}"]);
    let mut hits = sources.regex(r"\b(?:Big)?Decimal\((?<number>\d+\.(?<fraction>\d+))\)")?;
    // A fraction of n digits is exact in binary if 5^n divides it.
    hits.retain(|hit| {
        let fraction = hit.get("fraction");
        let divisor = 5u64.checked_pow(fraction.len() as u32);
        fraction
            .parse::<u64>()
            .ok()
            .zip(divisor)
            .is_some_and(|(digits, divisor)| digits % divisor != 0)
    });
    review.report(&INEXACT, hits)
}
