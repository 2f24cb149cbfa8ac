//! Money in binary floating point.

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
    (&["*.prisma"], r"^[ \t]*(?<name>\w+) +Float\b"),
    (&["*.sql"], r#"(?i)\b(?<name>\w+)["`]? +(?:float[48]?|real|double)\b"#),
];

/// Where `*` and the conversion show that the amount is a float.
const TRUNCATIONS: &[(&[&str], &str)] = &[
    (
        globs::SCRIPT,
        r"\b(?:Math\.(?:floor|trunc)|parseInt)\((?:parseFloat\(|Number\()?(?<name>[\w.]+)\)? \* 100\)(?<next>.{0,3})",
    ),
    (globs::GO, r"\bint(?:32|64)?\((?<name>[\w.]+) ?\* ?100\)(?<next>.{0,3})"),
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
        let mut hits = review.added().code().globs(files).regex(column)?;
        hits.retain(|hit| is_money(review, hit));
        if !hits.is_empty() {
            let old = review.removed().globs(files).regex(column)?;
            hits.retain(|hit| !old.iter().any(|old| old.get("name") == hit.get("name")));
            review.report(&FLOAT_COLUMN, hits)?;
        }
    }
    Ok(())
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
    let untyped = find(globs::PYTHON, r"\bint\((?<name>[\w.]+) \* 100\)")?;
    review.leads("If `{name}` is a float, this loses a cent on amounts such as 19.99.", untyped)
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
