//! The one way out to the network.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::{ACCEPT, LOCATION};
use reqwest::{Certificate, Client, Request, Response, Url, redirect};

use crate::config::Config;
use crate::error::{Error, Result};
use crate::home::variable;

const MOST_REDIRECTS: usize = 5;

/// Every outgoing request passes here, so that proxies and a private certificate authority are
/// set up once for all clients. It follows no redirect by itself.
pub struct Egress {
    ca_file: Option<PathBuf>,
    /// Made on first use: a review without a model opens nothing.
    client: OnceLock<Result<Client>>,
}

impl Egress {
    pub fn new(config: &Config) -> Egress {
        Egress { ca_file: config.ca_file.clone(), client: OnceLock::new() }
    }

    /// Fails now, rather than at the first request, if the settings are unusable.
    pub fn prepare(&self) -> Result<()> {
        self.client().map(drop)
    }

    fn client(&self) -> Result<&Client> {
        self.client.get_or_init(|| client(self.ca_file.as_deref())).as_ref().map_err(Clone::clone)
    }

    /// An [`ErrorKind::Aborted`](crate::error::ErrorKind) is a fault on the way, which may pass.
    pub async fn send(&self, request: Request) -> Result<Response> {
        let place = origin(request.url());
        self.client()?.execute(request).await.map_err(|cause| {
            let cause = root_cause(&cause);
            let error =
                Error::aborted(format!("cannot reach {place}{}: {cause}", proxy_note(&place)));
            match cause.contains("certificate") {
                true => Error::input(error)
                    .help("for a private certificate authority, set PRISM_CA_FILE"),
                false => error,
            }
        })
    }

    /// Sends a GET and follows its redirects, asking `admit` about every address before it is
    /// reached. Credentials stay with the origin that they were meant for.
    pub async fn follow(
        &self,
        mut request: Request,
        admit: impl Fn(&Url) -> Result<()>,
    ) -> Result<Response> {
        for _ in 0..=MOST_REDIRECTS {
            admit(request.url())?;
            let mut next = request.try_clone().expect("a GET has no streamed body");
            let response = self.send(request).await?;
            let location =
                response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            let Some(target) = location.and_then(|to| next.url().join(to.to_str().ok()?).ok())
            else {
                return Ok(response);
            };
            if next.url().scheme() == "https" && target.scheme() != "https" {
                return Err(Error::input(format!(
                    "{} redirects to an address without TLS",
                    origin(next.url())
                )));
            }
            if target.origin() != next.url().origin() {
                let accept = next.headers_mut().remove(ACCEPT);
                *next.headers_mut() = accept.map(|types| (ACCEPT, types)).into_iter().collect();
            }
            *next.url_mut() = target;
            request = next;
        }
        Err(Error::input(format!(
            "{} redirects more than {MOST_REDIRECTS} times",
            origin(request.url())
        )))
    }
}

/// The whole body, unless it is larger than `most` bytes.
pub async fn body(mut response: Response, most: usize) -> Result<Vec<u8>> {
    let (place, mut bytes) = (origin(response.url()), Vec::new());
    let broke = |cause: reqwest::Error| {
        Error::aborted(format!("the connection to {place} broke: {}", root_cause(&cause)))
    };
    while let Some(chunk) = response.chunk().await.map_err(broke)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > most {
            return Err(Error::input(format!("{place} sent more than {} KiB", most >> 10)));
        }
    }
    Ok(bytes)
}

/// A proxy's fault looks like the server's, so the error says that there may be one.
fn proxy_note(place: &str) -> String {
    let own = if place.starts_with("https") { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let mut names =
        [own, "ALL_PROXY"].into_iter().flat_map(|name| [name.into(), name.to_lowercase()]);
    names
        .find(|name: &String| variable(name).is_some())
        .map_or_else(String::new, |name| format!(" (with {name} set)"))
}

fn client(ca_file: Option<&Path>) -> Result<Client> {
    // Fails only where a provider is installed already.
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder()
        .user_agent(concat!("prism/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(Duration::from_secs(30))
        .tls_certs_merge(ca_file.map(certificates).transpose()?.unwrap_or_default());
    builder
        .build()
        .map_err(|cause| Error::input(format!("cannot set up HTTPS: {}", root_cause(&cause))))
}

fn certificates(path: &Path) -> Result<Vec<Certificate>> {
    let found =
        Certificate::from_pem_bundle(crate::files::read_text(path)?.as_bytes()).unwrap_or_default();
    if found.is_empty() {
        return Err(Error::file("use", path, "it holds no PEM certificate"));
    }
    Ok(found)
}

/// Scheme, host and port: the part of an address that is safe to show.
pub fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
