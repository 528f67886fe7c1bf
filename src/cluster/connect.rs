//! A connection to one cluster, renewed when its credentials expire.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Context, Result};
use http::header::AUTHORIZATION;
use http::{HeaderValue, Uri};
use jiff::Timestamp;
use tokio::sync::{Mutex, OnceCell};

use super::credentials::{self, Credentials};
use super::kubeconfig::{self, Target};
use super::oidc;
use super::options::ConnectionArgs;
use crate::error::problem;
use crate::model::kind::Kind;
use crate::net::certificate::Identity;
use crate::net::tls::{Settings, Trust};
use crate::net::{client, proxy, url};
use crate::output;

pub struct Cluster {
    target: Target,
    server: Uri,
    session: Mutex<Option<Session>>,
    oidc: Mutex<Option<oidc::Tokens>>,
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

#[derive(Clone)]
pub(super) struct Session {
    pub client: kube::Client,
    /// The subject of the certificate that it presents.
    pub client_certificate: Option<String>,
    /// The server's address, and the proxy's if there is one, since either may be at fault in an error.
    pub route: String,
    authorization: Option<HeaderValue>,
    expires: Option<Timestamp>,
}

impl Cluster {
    /// Reads the kubeconfig. Nothing is run or sent until the first request.
    pub fn new(flags: &ConnectionArgs) -> Result<Self> {
        let target = kubeconfig::resolve(flags)?;
        let address = target.cluster.server.as_deref().unwrap_or_default();
        // As in kubectl, an address without a scheme is plain HTTP, which is what `kubectl proxy` speaks.
        let address = if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
        let server = url::parse(&address).filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let no_url = || problem("the cluster's server address is not a URL", "write it as https://HOST:PORT");
        Ok(Self {
            server: server.ok_or_else(no_url)?,
            target,
            session: Mutex::new(None),
            oidc: Mutex::new(None),
            request_timeout: flags.request_timeout.filter(|timeout| !timeout.is_zero()),
            has_answered: AtomicBool::new(false),
            served: OnceCell::new(),
        })
    }

    /// A cluster whose requests go to `client`, with no kubeconfig.
    #[cfg(test)]
    pub fn with_client(client: kube::Client) -> Self {
        let (context, namespace) = ("test".into(), client.default_namespace().into());
        Self {
            server: Uri::default(),
            target: Target { context, namespace, cluster: <_>::default(), user: <_>::default(), files: Vec::new() },
            session: Mutex::new(Some(Session {
                client,
                client_certificate: None,
                route: String::new(),
                authorization: None,
                expires: None,
            })),
            oidc: Mutex::new(None),
            request_timeout: None,
            has_answered: AtomicBool::new(false),
            served: OnceCell::new(),
        }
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

    pub fn address(&self) -> &str {
        url::address(&self.server)
    }

    pub(super) async fn session(&self) -> Result<Session> {
        let mut session = self.session.lock().await;
        if let Some(current) =
            session.as_ref().filter(|session| session.expires.is_none_or(|end| Timestamp::now() < end))
        {
            return Ok(current.clone());
        }
        Ok(session.insert(self.new_session().await?).clone())
    }

    /// The `Authorization` header, if the context logs in with a token.
    pub async fn bearer_token(&self) -> Result<Option<HeaderValue>> {
        Ok(self.session().await?.authorization.filter(|value| value.as_bytes().starts_with(b"Bearer ")))
    }

    /// Makes the next request ask for credentials again. False if they cannot change.
    pub(super) async fn forget_credentials(&self) -> bool {
        *self.session.lock().await = None;
        self.target.user.exec.is_some() || self.target.user.token_file.is_some()
    }

    async fn new_session(&self) -> Result<Session> {
        let Target { cluster, user, .. } = &self.target;
        let is_encrypted = self.scheme() == "https";
        let trust = if is_encrypted { credentials::trust(cluster)? } else { Trust::System };
        let Credentials { authorization, identity, expires } = match is_encrypted || self.is_named_loopback() {
            true => credentials::resolve(&self.target, &self.server, &mut *self.oidc.lock().await).await?,
            false => Credentials::default(),
        };
        if let Some(lapse) = identity.as_ref().and_then(Identity::lapse) {
            output::warn(lapse);
        }
        let mut config = kube::Config::new(self.server.clone());
        config.proxy_url = proxy::choose(cluster.proxy_url.as_deref(), &self.server)?;
        let through = config.proxy_url.as_ref().map(|proxy| format!(" through the proxy {}", url::address(proxy)));
        let route = format!("{}{}", self.address(), through.unwrap_or_default());
        // Compressing costs the server more than loopback saves.
        let is_local = config.proxy_url.is_none() && proxy::is_loopback(&self.server);
        config.disable_compression = cluster.disable_compression.unwrap_or(is_local);
        config.headers = credentials::impersonation(user)?;
        config.headers.extend(authorization.clone().map(|value| (AUTHORIZATION, value)));
        let client_certificate = identity.as_ref().map(Identity::name);
        let client = client::new(&config, Settings { trust, identity, server_name: cluster.tls_server_name.clone() })
            .with_context(|| format!("cannot use context {}", self.context()))?;
        Ok(Session { client, client_certificate, route, authorization, expires })
    }

    /// Whether the user asked for plain HTTP to this machine in so many words. Only then do tokens go unencrypted.
    fn is_named_loopback(&self) -> bool {
        proxy::is_loopback(&self.server) && self.target.cluster.server.as_ref().is_some_and(|url| url.contains("://"))
    }
}
