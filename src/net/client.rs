//! An HTTP client for a service other than the API server.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use http::Uri;

use super::proxy;

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
pub const USER_AGENT: &str = concat!("kubectl-nodeagent/", env!("CARGO_PKG_VERSION"));

/// Returns a client that uses the environment's proxy, and trusts these DER certificates or else the system's.
/// It holds none of the cluster's credentials, and leaves retries to [`super::retry`].
pub fn without_credentials(endpoint: Uri, authorities: Option<Vec<Vec<u8>>>) -> Result<kube::Client> {
    let host = endpoint.host().unwrap_or_default().to_owned();
    let proxy_url = proxy::from_environment(&endpoint).map(|url| url.parse()).transpose();
    let mut config = kube::Config::new(endpoint);
    config.proxy_url = proxy_url.context("the proxy address is not a URL")?;
    config.root_cert = authorities;
    config.connect_timeout = Some(CONNECT_TIMEOUT);
    config.default_retry = false;
    config.try_into().map_err(|error| anyhow!("cannot set up a connection to {host}: {error}"))
}

/// Whether no connection was made, so that nothing was sent.
pub fn is_connect_error(error: &kube::Error) -> bool {
    let kube::Error::Service(inner) = error else { return false };
    inner.downcast_ref::<hyper_util::client::legacy::Error>().is_some_and(|error| error.is_connect())
}

/// The innermost cause of a transport error. The outer ones only name the layers of the client.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
