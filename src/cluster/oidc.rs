//! The `oidc` auth provider: an ID token in the kubeconfig, which a refresh token renews.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::header::{AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http_body_util::{BodyExt, Limited};
use jiff::{SignedDuration, Timestamp};
use kube::config::AuthProviderConfig;
use serde_json::Value;

use super::kubeconfig::save;
use crate::error::problem;
use crate::model::object::Json;
use crate::net::client::{self, root_cause, secret_header};
use crate::net::tls::Trust;
use crate::net::{proxy, url};
use crate::output;

/// A token counts as expired this long before its end, so that it does not expire on the way.
const MARGIN: SignedDuration = SignedDuration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(30);
const LARGEST_ANSWER: usize = 1 << 20;

/// Each is empty if there is none.
#[derive(Clone)]
pub struct Tokens {
    id: String,
    refresh: String,
}

impl Tokens {
    pub fn of(provider: &AuthProviderConfig) -> Self {
        let [id, refresh] =
            ["id-token", "refresh-token"].map(|key| provider.config.get(key).cloned().unwrap_or_default());
        Self { id, refresh }
    }

    /// Returns a valid ID token, and the time at which to ask again.
    pub async fn current(&mut self, provider: &AuthProviderConfig, files: &[PathBuf]) -> Result<(String, Timestamp)> {
        if self.expiry().is_none_or(|end| end <= Timestamp::now()) {
            // Renewing uses the refresh token up, so it does not start if the new one could not be saved.
            save::require_unlocked(files).await?;
            let renewed = self.refreshed(&provider.config).await.map_err(|cause| {
                problem(format!("cannot renew the OIDC token: {cause:#}"), "log in again with your cluster's provider")
            })?;
            if let Err(error) = save::tokens(files, [&self.refresh, &renewed.refresh], [&self.id, &renewed.id]).await {
                output::warn(format!(
                    "the renewed OIDC token was not saved, so you may have to log in again: {error:#}"
                ));
            }
            *self = renewed;
        }
        Ok((self.id.clone(), self.expiry().context("the OIDC issuer's ID token has no time of expiry")?))
    }

    fn expiry(&self) -> Option<Timestamp> {
        let claims: Value =
            serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(self.id.split('.').nth(1)?).ok()?).ok()?;
        Timestamp::from_second(claims["exp"].as_f64()? as i64).unwrap_or(Timestamp::MAX).checked_sub(MARGIN).ok()
    }

    async fn refreshed(&self, config: &HashMap<String, String>) -> Result<Self> {
        let setting = |key: &str| config.get(key).map(String::as_str);
        let (Some(issuer), Some(client_id), false) =
            (setting("idp-issuer-url"), setting("client-id"), self.refresh.is_empty())
        else {
            bail!("the kubeconfig lacks its refresh-token, idp-issuer-url or client-id");
        };
        let field = "idp-certificate-authority";
        let trust = Trust::from_kubeconfig(field, setting("idp-certificate-authority-data"), setting(field))?;
        let discovery = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
        let discovered = call(&discovery, &trust, http::Request::get("/"), String::new()).await?;
        let endpoint = discovered.text(&["token_endpoint"]);

        let post = || http::Request::post("/").header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let form = |more: &[(&str, &str)]| {
            let grant = [("grant_type", "refresh_token"), ("refresh_token", self.refresh.as_str())];
            form_urlencoded::Serializer::new(String::new()).extend_pairs(grant.iter().chain(more)).finish()
        };
        let answer = match setting("client-secret") {
            None => call(endpoint, &trust, post(), form(&[("client_id", client_id)])).await?,
            // An issuer takes the secret either in a header or in the form. kubectl tries them in this order too.
            Some(secret) => {
                let login = [client_id, secret].map(|part| form_urlencoded::byte_serialize(part.as_bytes()).collect());
                let with_header = post().header(AUTHORIZATION, secret_header(&url::basic_authorization(login))?);
                match call(endpoint, &trust, with_header, form(&[])).await {
                    Ok(answer) => answer,
                    Err(_) => {
                        call(endpoint, &trust, post(), form(&[("client_id", client_id), ("client_secret", secret)]))
                            .await?
                    }
                }
            }
        };
        let id = answer["id_token"].as_str().context("the issuer's answer has no id_token")?;
        let refresh = answer["refresh_token"].as_str().filter(|token| !token.is_empty()).unwrap_or(&self.refresh);
        Ok(Self { id: id.to_owned(), refresh: refresh.to_owned() })
    }
}

/// No error quotes an answer beyond its error code, since it may hold a token.
async fn call(address: &str, trust: &Trust, request: http::request::Builder, body: String) -> Result<Value> {
    let url = url::parse(address).context("the issuer or its token endpoint is not a URL")?;
    let (host, path) = (url::address(&url), url.path_and_query().map_or("/", |path| path.as_str()));
    if url.scheme_str() == Some("http") && !proxy::is_loopback(&url) {
        bail!("{host} is addressed over plain HTTP, and would get the refresh token unencrypted");
    }
    let http = client::without_credentials(
        format!("{}://{host}", url.scheme_str().unwrap_or("https")).parse()?,
        trust.clone(),
    )?;
    let request = request.uri(path).header(USER_AGENT, client::USER_AGENT).body(body.into_bytes().into())?;
    let exchange = async {
        let (head, body) = http.send(request).await.map_err(|error| anyhow!(root_cause(&error)))?.into_parts();
        let body = Limited::new(body, LARGEST_ANSWER).collect().await.map_err(|error| anyhow!(root_cause(&*error)))?;
        anyhow::Ok((head.status, serde_json::from_slice::<Value>(&body.to_bytes()).unwrap_or_default()))
    };
    let answer = tokio::time::timeout(TIMEOUT, exchange).await.map_err(anyhow::Error::from).flatten();
    match answer.with_context(|| format!("no answer from {host}"))? {
        (status, answer) if status.is_success() => Ok(answer),
        (status, answer) => bail!("{host} answered {status} {}", answer.text(&["error"])),
    }
}
