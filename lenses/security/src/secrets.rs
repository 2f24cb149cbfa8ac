//! Judges the secrets that the host found and masked.

use prism_lens::prelude::*;

use crate::words::{has_fragment, listed};

const PRIVATE_KEY: Rule = Rule {
    id: "private-key",
    severity: Critical,
    title: "A private key is committed",
    detail: "Anyone who can read the repository or its history can use it.",
    fix: "Replace the key, and load the new one from a secret store. Deleting it leaves it in history.",
};
const SAMPLE_KEY: Rule = Rule {
    severity: Minor,
    title: "A private key is committed with tests or examples",
    detail: "It is harmless only as long as nothing real trusts it.",
    fix: "Generate the key when it is needed, or confirm that it is used nowhere else.",
    ..PRIVATE_KEY
};
const TOKEN: Rule = Rule {
    id: "provider-token",
    title: "A credential ({kind}) is committed",
    fix: "Revoke it, and read the new one from the environment. Deleting it leaves it in history.",
    ..PRIVATE_KEY
};
const PASSWORD: Rule = Rule {
    id: "password",
    severity: Minor,
    title: "What looks like a password is written into the file",
    fix: "Read it from the environment, and change it if it is real.",
    ..PRIVATE_KEY
};

const PROVIDERS: &str = "aws-access-key aws-secret-key github-token gitlab-token slack-token \
    slack-webhook stripe-key google-api-key anthropic-key openai-key npm-token pypi-token sendgrid-key";
const SAMPLES: &str =
    "test tests testdata fixture fixtures __fixtures__ example examples _examples sample samples";

pub fn check(review: &Review) -> Result {
    let mut keys: Vec<Hit> = Vec::new();
    for hit in review.added().regex("⟦secret:(?<kind>[a-z-]+)⟧")? {
        let Some(file) = review.file(&hit.at.path) else { continue };
        let production = file.is_production() && !is_sample(file);
        match hit.get("kind") {
            "private-key" => match keys.last_mut() {
                Some(key) if key.at.widen(0, 2).overlaps(&hit.at) => {
                    key.at.last_line = hit.at.last_line
                }
                _ => keys.push(hit),
            },
            kind if listed(PROVIDERS, kind) && production => review.report(&TOKEN, [hit])?,
            kind if listed(PROVIDERS, kind) && !is_sample(file) => {
                review.report(&Rule { severity: Minor, ..TOKEN }, [hit])?;
            }
            kind if listed(PROVIDERS, kind) => {
                review.leads("This has the form of a real credential ({kind}). Is it used against the real service?", [hit])?;
            }
            _ if !production => {}
            "password" | "url-password" if !is_local(review, &hit) => {
                review.report(&PASSWORD, [hit])?
            }
            _ => review.leads(
                "A possible secret ({kind}) is written here. Does it open anything real?",
                [hit],
            )?,
        }
    }
    for key in keys {
        let sample = review.file(&key.at.path).is_some_and(is_sample);
        review.report(if sample { &SAMPLE_KEY } else { &PRIVATE_KEY }, [key])?;
    }
    Ok(())
}

fn is_sample(file: &File) -> bool {
    // Folders below `java` or `kotlin` name packages, as in `com/example`.
    let mut folders = file.path.split('/').take_while(|folder| !listed("java kotlin", folder));
    file.is("test")
        || folders.any(|folder| listed(SAMPLES, folder))
        || file.name().split('.').skip(1).any(|part| listed("example sample", part))
}

fn is_local(review: &Review, hit: &Hit) -> bool {
    has_fragment(&hit.at.path, "compose dev local .github/")
        || has_fragment(&review.lines(&hit.at), "localhost 127.0.0.1 example @db @postgres: public")
}
