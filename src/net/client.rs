//! The HTTP client, for the API server and for other services.

use std::time::Duration;

use anyhow::{Context, Result};
use http::{HeaderValue, Uri};
use hyper_timeout::TimeoutConnector;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{Body, ConfigExt};
use openssl::error::ErrorStack;
use tower::{BoxError, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

use super::tls::{Settings, Tls, Trust};
use super::{connector, proxy};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
pub const USER_AGENT: &str = concat!("kubectl-nodeagent/", env!("CARGO_PKG_VERSION"));

/// Takes the address, the proxy, compression and the headers from `config`. The client never retries; that is
/// left to [`super::retry`].
pub fn new(config: &kube::Config, settings: Settings) -> Result<kube::Client> {
    let proxy = config.proxy_url.as_ref();
    let needs_tls = proxy.into_iter().chain([&config.cluster_url]).any(|url| url.scheme_str() == Some("https"));
    let tls = needs_tls.then(|| Tls::new(settings)).transpose()?;
    let mut connector = TimeoutConnector::new(connector::new(proxy, tls)?);
    connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!config.disable_compression))
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build::<_, Body>(connector));
    Ok(kube::Client::new(service, "default"))
}

/// Returns a client that uses the environment's proxy, and holds none of the cluster's credentials.
pub fn without_credentials(endpoint: Uri, trust: Trust) -> Result<kube::Client> {
    let host = endpoint.host().unwrap_or_default().to_owned();
    let proxy_url = proxy::choose(None, &endpoint)?;
    let mut config = kube::Config::new(endpoint);
    config.proxy_url = proxy_url;
    new(&config, Settings { trust, ..Settings::default() })
        .with_context(|| format!("cannot set up a connection to {host}"))
}

/// A header value that is never logged.
pub fn secret_header(text: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_bytes(text.as_bytes())?;
    value.set_sensitive(true);
    Ok(value)
}

/// Whether no connection was made, so that nothing was sent.
pub fn is_connect_error(error: &kube::Error) -> bool {
    let kube::Error::Service(inner) = error else { return false };
    inner.downcast_ref::<hyper_util::client::legacy::Error>().is_some_and(|error| error.is_connect())
}

/// The innermost cause of a transport error. The outer ones only name the layers of the client.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let innermost = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    // OpenSSL's own text is mostly codes and the names of its source files.
    let reason = innermost.downcast_ref::<ErrorStack>().and_then(|stack| stack.errors().first()?.reason());
    reason.map_or_else(|| innermost.to_string(), str::to_owned)
}
