//! A connection to one cluster, renewed when its credentials expire.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Uri;
use jiff::Timestamp;
use kube::config::AuthInfo;
use tokio::sync::{Mutex, OnceCell};

use super::credentials;
use super::kubeconfig::{self, Target};
use crate::cli::connection::ConnectionArgs;
use crate::model::kind::Kind;
use crate::net::client::CONNECT_TIMEOUT;
use crate::net::proxy;

pub struct Cluster {
    target: Target,
    server: Uri,
    session: Mutex<Option<Session>>,
    pub(super) request_timeout: Option<Duration>,
    /// A failed connection is retried only after a first answer. Before that, the address is probably wrong.
    pub(super) has_answered: AtomicBool,
    pub(super) served: OnceCell<Vec<ServedKind>>,
}

/// A kind that the server lists in its discovery documents.
pub(super) struct ServedKind {
    pub kind: Kind,
    pub short_names: Vec<String>,
}

struct Session {
    client: kube::Client,
    expires: Option<Timestamp>,
}

impl Cluster {
    /// Reads the kubeconfig. Nothing is run or sent until the first request.
    pub fn new(flags: &ConnectionArgs) -> Result<Self> {
        let target = kubeconfig::resolve(flags)?;
        let address = target.cluster.server.as_deref().unwrap_or_default();
        let address = if address.contains("://") { address.to_owned() } else { format!("https://{address}") };
        Ok(Self {
            server: address.parse().context("the cluster's server address is not a URL")?,
            target,
            session: Mutex::new(None),
            request_timeout: flags.request_timeout.filter(|timeout| !timeout.is_zero()),
            has_answered: AtomicBool::new(false),
            served: OnceCell::new(),
        })
    }

    pub fn context(&self) -> &str {
        &self.target.context
    }

    pub fn default_namespace(&self) -> &str {
        &self.target.namespace
    }

    pub(super) fn scheme(&self) -> &str {
        self.server.scheme_str().unwrap_or("https")
    }

    /// Host and port, without any password that the URL holds.
    pub fn address(&self) -> &str {
        self.server.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default()
    }

    pub(super) async fn client(&self) -> Result<kube::Client> {
        let mut session = self.session.lock().await;
        if let Some(current) =
            session.as_ref().filter(|session| session.expires.is_none_or(|end| Timestamp::now() < end))
        {
            return Ok(current.client.clone());
        }
        let (user, expires) = credentials::resolve(&self.target.user, &self.target.cluster).await?;
        // kube's errors repeat their causes, so only the outermost is shown.
        let client = kube::Client::try_from(self.config(user)?)
            .map_err(|error| anyhow!("cannot use the credentials of context {}: {error}", self.context()))?;
        Ok(session.insert(Session { client, expires }).client.clone())
    }

    /// Makes the next request ask for credentials again. False if they cannot change.
    pub(super) async fn forget_credentials(&self) -> bool {
        *self.session.lock().await = None;
        self.target.user.exec.is_some() || self.target.user.token_file.is_some()
    }

    fn config(&self, mut user: AuthInfo) -> Result<kube::Config> {
        if self.server.scheme_str() == Some("http") && !proxy::is_loopback(&self.server) {
            (user.token, user.password, user.auth_provider) = (None, None, None);
        }
        let mut cluster = self.target.cluster.clone();
        let proxy =
            cluster.proxy_url.take().filter(|url| !url.is_empty()).or_else(|| proxy::from_environment(&self.server));
        let proxy: Option<Uri> = proxy.map(|url| url.parse()).transpose().context("the proxy address is not a URL")?;
        let mut config = kube::Config::new(self.server.clone());
        config.root_cert = root_certificates(&cluster)?;
        config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
        config.tls_server_name = cluster.tls_server_name;
        // Compressing costs the server more than loopback saves.
        let local = proxy.is_none() && proxy::is_loopback(&self.server);
        config.disable_compression = cluster.disable_compression.unwrap_or(local);
        config.proxy_url = proxy;
        config.auth_info = user;
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        config.default_retry = false;
        Ok(config)
    }
}

fn root_certificates(cluster: &kube::config::Cluster) -> Result<Option<Vec<Vec<u8>>>> {
    let pem = match (&cluster.certificate_authority_data, &cluster.certificate_authority) {
        (Some(data), _) if !data.is_empty() => {
            let data: String = data.split_whitespace().collect();
            BASE64_STANDARD.decode(data).context("certificate-authority-data is not base64")?
        }
        (_, Some(path)) if !path.is_empty() => std::fs::read(path).with_context(|| format!("cannot read {path}"))?,
        _ => return Ok(None),
    };
    let blocks = pem::parse_many(pem).context("the certificate authority is not PEM")?;
    Ok(Some(blocks.into_iter().filter(|block| block.tag() == "CERTIFICATE").map(pem::Pem::into_contents).collect()))
}
