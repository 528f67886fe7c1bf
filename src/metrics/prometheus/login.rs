//! What a store is sent beside the query: the user's headers, and a token, a password or a signature.

use anyhow::{Context, Result};
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue, Uri};
use jiff::Timestamp;

use super::aws::{self, Signer};
use super::issuer;
use crate::cluster::Cluster;
use crate::error::problem;
use crate::metrics::options::{UsageArgs, is_secret_header};
use crate::metrics::source::Step;
use crate::model::object::MASK;
use crate::net::client::secret_header;
use crate::net::{proxy, url};

pub const TENANT: &str = "X-Scope-OrgID";
/// The tenant of a Mimir whose series were written without one.
pub const ANONYMOUS: &str = "anonymous";
/// A shorter header value is no credential, and hiding it would garble the store's messages.
const SHORTEST_SECRET: usize = 6;

#[derive(Clone, Default)]
pub struct Login {
    pub headers: HeaderMap,
    signer: Option<Signer>,
    /// Whether the tenant is our guess, and not the user's choice.
    pub is_anonymous: bool,
}

impl Login {
    /// The user's headers alone.
    pub fn with_headers(args: &UsageArgs) -> Result<Self> {
        let mut headers = HeaderMap::new();
        for (index, text) in args.prometheus_header.iter().enumerate() {
            let parse = |(name, value): (&str, &str)| {
                name.trim().parse::<HeaderName>().ok().zip(secret_header(value.trim()).ok())
            };
            let (name, value) = text.split_once([':', '=']).and_then(parse).ok_or_else(|| {
                let message = format!("--prometheus-header number {} is not a header", index + 1);
                problem(message, "write it like 'X-Scope-OrgID: prod'")
            })?;
            headers.append(name, value);
        }
        Ok(Self { headers, ..Self::default() })
    }

    /// Adds the token that the flags name, if they name one.
    pub async fn with_token(mut self, args: &UsageArgs, cluster: Option<&Cluster>) -> Result<Self> {
        let (origin, text) = match (&args.prometheus_token_file, &args.prometheus_token_command) {
            (Some(file), _) => (file.to_string(), file.text()?),
            (None, Some(command)) => ("the output of --prometheus-token-command".to_owned(), run(command).await?),
            (None, None) if args.prometheus_cluster_token => {
                self.headers.insert(AUTHORIZATION, cluster_token(cluster).await?);
                return Ok(self);
            }
            (None, None) => return Ok(self),
        };
        if text.trim().is_empty() {
            return Err(problem(format!("{origin} is empty"), "it should hold the token and nothing else"));
        }
        let header = secret_header(&format!("Bearer {}", text.trim())).context("the token is not one line of text")?;
        self.headers.insert(AUTHORIZATION, header);
        Ok(self)
    }

    /// Everything for a URL. `basic` is the header for the user and the password that it had.
    pub async fn for_url(
        url: &Uri,
        basic: Option<String>,
        args: &UsageArgs,
        cluster: Option<&Cluster>,
    ) -> Result<Self> {
        let mut login = Self::with_headers(args)?;
        let has_token = args.prometheus_token_file.is_some()
            || args.prometheus_token_command.is_some()
            || args.prometheus_cluster_token;
        let is_authorized = has_token || basic.is_some() || login.has_authorization();
        let region = aws::region_of(url.host().unwrap_or_default()).filter(|_| !is_authorized);
        let region = args.prometheus_aws_region.as_deref().or(region);
        let is_unencrypted = url.scheme_str() == Some("http") && !proxy::is_loopback(url);
        if is_unencrypted && (is_authorized || region.is_some() || login.has_secret()) && !args.prometheus_allow_http {
            return Err(problem(
                format!("the credentials for http://{} would be sent unencrypted", url::address(url)),
                "use an https:// URL or NAMESPACE/SERVICE:PORT, or pass --prometheus-allow-http",
            ));
        }
        if let Some(basic) = basic {
            login.headers.insert(AUTHORIZATION, secret_header(&basic)?);
        }
        if let Some(region) = region {
            login.signer = Some(Signer::new(region).await?);
        }
        login.with_token(args, cluster).await
    }

    pub fn has_authorization(&self) -> bool {
        self.headers.contains_key(AUTHORIZATION)
    }

    pub fn has_secret(&self) -> bool {
        self.headers.keys().any(|name| is_secret_header(name.as_str()))
    }

    pub fn is_signed(&self) -> bool {
        self.signer.is_some()
    }

    /// The same for Mimir's default tenant, unless a tenant has been chosen.
    pub fn as_anonymous(&self) -> Option<Self> {
        let mut login = Self { is_anonymous: true, ..self.clone() };
        login.headers.insert(TENANT, HeaderValue::from_static(ANONYMOUS)).is_none().then_some(login)
    }

    /// The headers for one request below this URL.
    pub fn headers_for(&self, root: &Uri, path_and_query: &str) -> Result<HeaderMap> {
        let mut headers = self.headers.clone();
        let Some(signer) = &self.signer else { return Ok(headers) };
        let whole = format!("{}{path_and_query}", root.path().trim_end_matches('/'));
        for (name, value) in signer.headers(url::address(root), &whole, Timestamp::now()) {
            headers.insert(name, secret_header(&value).context("the credentials for AWS are not plain text")?);
        }
        Ok(headers)
    }

    /// The text without any credential that it repeats.
    pub fn hide(&self, text: &str) -> String {
        let secrets = self.headers.iter().filter(|(name, _)| is_secret_header(name.as_str()));
        let words = secrets.filter_map(|(_, value)| value.to_str().ok()?.rsplit(' ').next());
        let words = words.chain(self.signer.as_ref().and_then(Signer::session_token));
        words.filter(|word| word.len() >= SHORTEST_SECRET).fold(text.to_owned(), |text, word| text.replace(word, MASK))
    }
}

async fn cluster_token(cluster: Option<&Cluster>) -> Result<HeaderValue> {
    let no_cluster = || problem("--prometheus-cluster-token needs a live cluster", "leave out --snapshot and --demo");
    cluster.ok_or_else(no_cluster)?.bearer_token().await?.ok_or_else(|| {
        Step::LoggingIn.failed(
            "this context has no token to send, since it logs in with a certificate or a password",
            "log in with a token, as `oc login` does, or pass --prometheus with --prometheus-token-command",
        )
    })
}

async fn run(command: &str) -> Result<String> {
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut shell = tokio::process::Command::new(shell);
    let token =
        issuer::run(shell.args([flag, command]), "--prometheus-token-command", "run it by hand to see why").await?;
    Ok(String::from_utf8_lossy(&token).into_owned())
}
