//! Opens buckets of object storage, and sends their requests where the policy allows.
//!
//! These requests are not in the audit log one by one, since the log may lie in a bucket itself.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use http_body_util::BodyExt;
use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
};
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::{BackoffConfig, ClientConfigKey, ClientOptions, ObjectStore, RetryConfig};
use prism_core::{Error, Result, locked};
use prism_storage::bucket::{self, Bucket};
use prism_storage::{Store, variable};
use reqwest::{Client, Url};

use crate::address::{is_direct, is_loopback, origin};
use crate::client::{client, root_cause};
use crate::policy::Policy;
use crate::tls;

/// How long a store that does not answer is waited for.
const PATIENCE: Duration = Duration::from_secs(30);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// A cloud machine is the last to be asked for a key, and answers at once if this is one.
const METADATA_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(crate) struct Buckets {
    policy: Arc<Policy>,
    open: Mutex<HashMap<(String, String), Arc<Bucket>>>,
}

impl Buckets {
    pub fn new(policy: Arc<Policy>) -> Buckets {
        Buckets { policy, open: Mutex::default() }
    }

    /// The store that `path` lies in. It sends nothing yet.
    pub fn store_of(&self, path: &Path) -> Result<Store> {
        if !bucket::is_address(path) {
            return Ok(Store::Disk);
        }
        let (scheme, name) = bucket::scheme_and_name(path)?;
        let mut open = locked(&self.open);
        let key = (scheme.to_owned(), name.to_owned());
        if !open.contains_key(&key) {
            let objects = self.connect(scheme, name).map_err(|it| Error::file("open", path, it))?;
            open.insert(key.clone(), Arc::new(Bucket::new(objects)));
        }
        Ok(Store::Bucket(open[&key].clone()))
    }

    /// Addresses and keys come from each vendor's usual environment variables.
    fn connect(&self, scheme: &str, name: &str) -> object_store::Result<Arc<dyn ObjectStore>> {
        let backoff = BackoffConfig { max_backoff: Duration::from_secs(1), ..Default::default() };
        let retry = RetryConfig { backoff, max_retries: usize::MAX, retry_timeout: PATIENCE };
        let connector = Connector(self.policy.clone());
        Ok(match scheme {
            "s3" => {
                let builder = AmazonS3Builder::from_env().with_bucket_name(name);
                Arc::new(builder.with_retry(retry).with_http_connector(connector).build()?)
            }
            "gs" => {
                let builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(name);
                Arc::new(builder.with_retry(retry).with_http_connector(connector).build()?)
            }
            _ => {
                let builder = MicrosoftAzureBuilder::from_env().with_container_name(name);
                Arc::new(builder.with_retry(retry).with_http_connector(connector).build()?)
            }
        })
    }
}

#[derive(Debug)]
struct Connector(Arc<Policy>);

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let allows_http =
            options.get_config_value(&ClientConfigKey::AllowHttp).is_some_and(|it| it == "true");
        let sender = Sender { policy: self.0.clone(), allows_http, clients: Default::default() };
        Ok(HttpClient::new(sender))
    }
}

/// Sends to the store, and to the services that give out its keys.
#[derive(Debug)]
struct Sender {
    policy: Arc<Policy>,
    allows_http: bool,
    /// One that heeds a proxy, and one that does not.
    clients: [OnceLock<Result<Client>>; 2],
}

impl Sender {
    fn admit(&self, address: &str) -> Result<(&Client, Url)> {
        let url = Url::parse(address).map_err(Error::input)?;
        self.policy.admit_endpoint(&url)?;
        let is_direct = is_direct(&url);
        if url.scheme() != "https" && !is_loopback(&url) && !self.allows_http {
            return Err(Error::input(format!("{} has no TLS", origin(&url))).help(
                "use https, or on a private network set AWS_ALLOW_HTTP or AZURE_ALLOW_HTTP to true",
            ));
        }
        let ca_file = variable("PRISM_CA_FILE").map(PathBuf::from);
        let slot = &self.clients[usize::from(is_direct)];
        let made = slot.get_or_init(|| client(ca_file.as_deref(), None, is_direct));
        Ok((made.as_ref().map_err(Clone::clone)?, url))
    }
}

#[async_trait::async_trait]
impl HttpService for Sender {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let (head, body) = request.into_parts();
        let (client, url) = (self.admit(&head.uri.to_string()))
            .map_err(|refusal| HttpError::new(HttpErrorKind::InvalidRequest, refusal))?;
        let (place, is_metadata) = (origin(&url), is_direct(&url) && !is_loopback(&url));
        // Each write is conditional or can be repeated, so any request may be sent again.
        let broke = |cause: reqwest::Error| {
            let cause = root_cause(&cause);
            let error = Error::aborted(format!("cannot reach {place}: {cause}"));
            let no_key = is_metadata.then_some("set the store's key in the environment");
            match no_key.or(tls::remedy(&cause, false)) {
                Some(help) => HttpError::new(HttpErrorKind::Unknown, error.help(help)),
                None => HttpError::new(HttpErrorKind::Request, error),
            }
        };
        let request = client.request(head.method, url).headers(head.headers);
        let timeout = if is_metadata { METADATA_TIMEOUT } else { REQUEST_TIMEOUT };
        let request = request.body(body.collect().await?.to_bytes()).timeout(timeout);
        let response = request.send().await.map_err(broke)?;
        let (head, body) = http::Response::from(response).into_parts();
        Ok(HttpResponse::from_parts(head, body.collect().await.map_err(broke)?.to_bytes().into()))
    }
}
