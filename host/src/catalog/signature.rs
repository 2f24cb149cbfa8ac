//! Signatures in the format of `ssh-keygen -Y sign`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ssh_key::public::KeyData;
use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

use crate::error::{Error, Result};
use crate::files;
use crate::home::variable;

/// Keeps a signature made for something else, such as a commit, from vouching for a lens.
pub(super) const NAMESPACE: &str = "prism-lens";
/// What a signature's file or address adds to the lens's.
pub(super) const SUFFIX: &str = ".sig";
const PASSPHRASE: &str = "PRISM_KEY_PASSPHRASE";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Signature(SshSig);

impl Signature {
    pub fn make(key_file: &Path, component: &[u8]) -> Result<Signature> {
        let otherwise = format!("`ssh-keygen -Y sign -n {NAMESPACE} -f KEY FILE`");
        let unusable = |cause: &dyn std::fmt::Display| {
            Error::file("sign with", key_file, cause).help(format!(
                "name an OpenSSH private key; for one in an agent or a token, run {otherwise}"
            ))
        };
        let mut key = PrivateKey::from_openssh(tidy(&files::read_text(key_file)?))
            .map_err(|cause| unusable(&cause))?;
        if key.is_encrypted() {
            let locked = |problem: &str| {
                Error::file("sign with", key_file, problem)
                    .help(format!("set {PASSPHRASE}, or be asked for it by {otherwise}"))
            };
            // Spaces around a passphrase are part of it.
            let passphrase = variable(PASSPHRASE).and_then(|_| std::env::var(PASSPHRASE).ok());
            let passphrase = passphrase.ok_or_else(|| locked("it has a passphrase"))?;
            key = key.decrypt(passphrase).map_err(|_| locked("the passphrase is wrong"))?;
        }
        let signed = key.sign(NAMESPACE, HashAlg::Sha512, component);
        signed.map(Signature).map_err(|cause| unusable(&cause))
    }

    pub fn file_of(lens: &Path) -> PathBuf {
        let mut name = lens.as_os_str().to_owned();
        name.push(SUFFIX);
        name.into()
    }

    /// The signature that lies beside a lens's file, if one does.
    pub fn beside(lens: &Path) -> Result<Option<Signature>> {
        let file = Signature::file_of(lens);
        let text = files::read_optional(&file)?;
        text.map(|text| Signature::parse(&file.display().to_string(), &text)).transpose()
    }

    /// `origin` names the text in errors.
    pub(super) fn parse(origin: &str, text: &str) -> Result<Signature> {
        Signature::try_from(text.to_owned()).map_err(|problem| {
            Error::input(format!("{origin}: {problem}"))
                .help("its publisher makes one with `prism lens sign`")
        })
    }

    /// Whether the key inside the signature signed these bytes, whoever holds that key.
    pub fn verify(&self, origin: &str, component: &[u8]) -> Result<()> {
        if self.0.namespace() != NAMESPACE {
            let other = self.0.namespace();
            return Err(Error::input(format!("the signature of {origin} was made for `{other}`"))
                .help(format!("a lens is signed in the namespace `{NAMESPACE}`")));
        }
        PublicKey::from(self.key().clone()).verify(NAMESPACE, component, &self.0).map_err(|_| {
            Error::input(format!("the signature of {origin} does not match it"))
                .help("it has changed since it was signed; only its publisher can sign it again")
        })
    }

    pub fn key(&self) -> &KeyData {
        self.0.public_key()
    }

    /// The key as `ssh-keygen -l` shows it.
    pub fn fingerprint(&self) -> String {
        self.key().fingerprint(HashAlg::Sha256).to_string()
    }
}

/// PEM text less what editors and mail add to it.
fn tidy(text: &str) -> String {
    text.trim().lines().flat_map(|line| [line.trim(), "\n"]).collect()
}

impl TryFrom<String> for Signature {
    type Error = String;

    fn try_from(text: String) -> Result<Signature, String> {
        let parsed = SshSig::from_pem(tidy(&text));
        parsed.map(Signature).map_err(|cause| format!("it is not an SSH signature ({cause})"))
    }
}

impl From<Signature> for String {
    fn from(signature: Signature) -> String {
        signature.0.to_pem(LineEnding::LF).expect("a signature can be encoded")
    }
}
