//! Subjects that many tests review, and made-up secrets.

use ssh_key::PrivateKey;
use ssh_key::private::Ed25519Keypair;

/// Code in which no pre-check finds anything.
pub const HARMLESS: &str = "def total(prices):\n    subtotal = sum(prices)\n    return subtotal\n";

/// The faulty line of [`UNSCOPED_ROUTE`].
pub const UNSCOPED_LOOKUP: &str = "invoice = Invoice.query.get(invoice_id)";

pub const UNSCOPED_ROUTE: &str = r#"from flask import jsonify
from flask_login import login_required

from .app import app
from .models import Invoice


@app.route("/invoices/<int:invoice_id>")
@login_required
def show_invoice(invoice_id):
    invoice = Invoice.query.get(invoice_id)
    return jsonify(invoice.as_dict())
"#;

/// Looks like a private key. It is put together here so that no scanner flags the repository.
pub fn private_key() -> String {
    const ALPHABET: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    let row = |row: usize| {
        (0..64).map(|at| ALPHABET[(row * 31 + at * at * 7 + at) % 62] as char).collect::<String>()
            + "\n"
    };
    let label = ["RSA", "PRIVATE", "KEY"].join(" ");
    format!(
        "-----BEGIN {label}-----\n{}-----END {label}-----\n",
        (0..12).map(row).collect::<String>()
    )
}

/// Looks like a GitHub token, and is different for each `seed`.
pub fn github_token(seed: char) -> String {
    format!("gh{}_{seed}{}", 'p', "q7Xw2Lp9Zr4T".repeat(3))
}

/// A signing key that is the same for the same `seed`.
pub fn ssh_key(seed: u8) -> PrivateKey {
    Ed25519Keypair::from_seed(&[seed; 32]).into()
}
