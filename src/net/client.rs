//! An HTTP client for a service other than the API server.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use http::Uri;

use super::proxy;

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
pub const USER_AGENT: &str = concat!("kubectl-nodeagent/", env!("CARGO_PKG_VERSION"));

/// Returns a client that trusts the system's certificate authorities and uses the environment's proxy.
/// It holds none of the cluster's credentials, and leaves retries to [`super::retry`].
pub fn without_credentials(endpoint: Uri) -> Result<kube::Client> {
    let host = endpoint.host().unwrap_or_default().to_owned();
    let proxy_url = proxy::from_environment(&endpoint).map(|url| url.parse()).transpose();
    let mut config = kube::Config::new(endpoint);
    config.proxy_url = proxy_url.context("the proxy address is not a URL")?;
    config.connect_timeout = Some(CONNECT_TIMEOUT);
    config.default_retry = false;
    config.try_into().map_err(|error| anyhow!("cannot set up a connection to {host}: {error}"))
}

/// The innermost cause of a transport error. The outer ones only name the layers of the client.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
