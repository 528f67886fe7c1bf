//! From the user's flags to a store: its address, its headers and its credentials.

use std::process::Stdio;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, Uri};
use percent_encoding::percent_decode_str;

use super::options::{UsageArgs, is_secret_header};
use super::store::{Store, Transport};
use crate::cluster::Cluster;
use crate::cluster::request::Path;
use crate::error::problem;
use crate::files::input::Input;
use crate::model::kind;
use crate::model::selector::is_dns_subdomain;
use crate::net::certificate::Authorities;
use crate::net::client::secret_header;
use crate::net::tls::Trust;
use crate::net::{client, proxy, url};

/// A Service in the cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct ServiceAddress {
    pub namespace: String,
    pub name: String,
    /// A number or a name.
    pub port: String,
    /// What comes before `/api/v1`, such as `/prometheus`.
    pub prefix: String,
}

impl ServiceAddress {
    fn parse(text: &str) -> Option<Self> {
        let (namespace, rest) = text.split_once('/')?;
        let (service, prefix) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (name, port) = service.split_once(':')?;
        let [namespace, name, port, prefix] = [namespace, name, port, prefix].map(str::to_owned);
        [&namespace, &name, &port].iter().all(|part| is_dns_subdomain(part)).then_some(Self {
            namespace,
            name,
            port,
            prefix,
        })
    }

    pub fn open<'a>(&self, cluster: &'a Cluster, args: &UsageArgs) -> Result<Store<'a>> {
        let headers = headers(args)?;
        if has_token(args) || headers.contains_key(AUTHORIZATION) || args.prometheus_ca.is_some() {
            let message =
                "the API server's proxy passes no credentials on to a Service, and takes no certificate authority";
            return Err(problem(message, "give the store's URL with --prometheus; `kubectl port-forward` makes one"));
        }
        let Self { namespace, name, port, prefix } = self;
        let root = Path::object(&kind::SERVICE, namespace, &format!("{name}:{port}")).join("proxy");
        let root = prefix.split('/').filter(|segment| !segment.is_empty()).fold(root, Path::join);
        let name = format!("{namespace}/{name}:{port}{prefix}");
        // The API server reaches the Service over plain HTTP.
        refuse_unencrypted(&name, has_secret(&headers), args)?;
        Ok(Store::new(name, Transport::Proxy(cluster, root), headers, args.prometheus_timeout))
    }
}

/// The store that `--prometheus` names. No error repeats the address, since it may hold a password.
pub async fn open<'a>(address: &str, args: &UsageArgs, cluster: Option<&'a Cluster>) -> Result<Store<'a>> {
    let malformed = || {
        let hint = "write a URL such as https://prometheus.example.com, or NAMESPACE/SERVICE:PORT";
        problem("--prometheus is not the address of a store", hint)
    };
    let Some((scheme, rest)) = address.split_once("://") else {
        let service = ServiceAddress::parse(address).ok_or_else(malformed)?;
        let cluster = cluster.ok_or_else(|| problem("a Service needs a live cluster", "give --prometheus a URL"))?;
        return service.open(cluster, args);
    };
    let (user, rest) = rest.rsplit_once('@').map_or((None, rest), |(user, rest)| (Some(user), rest));
    let name = format!("{scheme}://{}", rest.trim_end_matches('/'));
    let is_plain = |url: &Uri| {
        matches!(scheme, "http" | "https") && url.host().is_some_and(|host| !host.is_empty()) && url.query().is_none()
    };
    let url = url::parse(&name).filter(is_plain).ok_or_else(malformed)?;

    let mut headers = headers(args)?;
    if scheme == "http" && !proxy::is_loopback(&url) {
        refuse_unencrypted(&name, user.is_some() || has_token(args) || has_secret(&headers), args)?;
    }
    let basic = user.map(|user| format!("Basic {}", BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(user)))));
    let trust = trust(args.prometheus_ca.as_deref())?;
    if let Some(credential) = token(args).await?.map(|token| format!("Bearer {token}")).or(basic) {
        headers.insert(AUTHORIZATION, secret_header(&credential).context("the token is not one line of text")?);
    }
    let http = client::without_credentials(url, trust)?;
    Ok(Store::new(name, Transport::Direct(http), headers, args.prometheus_timeout))
}

fn has_token(args: &UsageArgs) -> bool {
    args.prometheus_token_file.is_some() || args.prometheus_token_command.is_some()
}

fn has_secret(headers: &HeaderMap) -> bool {
    headers.keys().any(|name| is_secret_header(name.as_str()))
}

fn refuse_unencrypted(store: &str, has_credential: bool, args: &UsageArgs) -> Result<()> {
    if has_credential && !args.prometheus_allow_http {
        return Err(problem(
            format!("the credentials for {store} would be sent unencrypted"),
            "use an https:// URL or a port-forward, or pass --prometheus-allow-http",
        ));
    }
    Ok(())
}

fn headers(args: &UsageArgs) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (index, text) in args.prometheus_header.iter().enumerate() {
        let parse =
            |(name, value): (&str, &str)| name.trim().parse::<HeaderName>().ok().zip(secret_header(value.trim()).ok());
        let (name, value) = text.split_once([':', '=']).and_then(parse).ok_or_else(|| {
            problem(
                format!("--prometheus-header number {} is not a header", index + 1),
                "write it like 'X-Scope-OrgID: prod'",
            )
        })?;
        headers.append(name, value);
    }
    Ok(headers)
}

fn trust(file: Option<&std::path::Path>) -> Result<Trust> {
    let Some(input) = file.map(|file| Input(file.to_owned())) else { return Ok(Trust::System) };
    Ok(Trust::Only(Authorities::from_pem(input.text()?.as_bytes(), &input.to_string())?))
}

async fn token(args: &UsageArgs) -> Result<Option<String>> {
    let (origin, text) = match (&args.prometheus_token_file, &args.prometheus_token_command) {
        (Some(file), _) => (file.to_string(), file.text()?),
        (None, Some(command)) => ("the output of --prometheus-token-command".to_owned(), run(command).await?),
        (None, None) => return Ok(None),
    };
    match text.trim() {
        "" => Err(problem(format!("{origin} is empty"), "it should hold the token and nothing else")),
        token => Ok(Some(token.to_owned())),
    }
}

async fn run(command: &str) -> Result<String> {
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let child =
        tokio::process::Command::new(shell).args([flag, command]).stdout(Stdio::piped()).kill_on_drop(true).spawn();
    let output = child.context("cannot run --prometheus-token-command")?.wait_with_output().await?;
    if !output.status.success() {
        return Err(problem(
            format!("--prometheus-token-command failed ({})", output.status),
            "run it by hand to see why",
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
