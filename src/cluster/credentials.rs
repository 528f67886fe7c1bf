//! Reads what a kubeconfig points to: the authorities to trust, and the user's token and certificate.

use anyhow::{Context, Result, ensure};
use http::{HeaderName, HeaderValue, Uri};
use jiff::{SignedDuration, Timestamp};
use kube::config::{AuthInfo, Cluster};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::ExposeSecret;

use super::kubeconfig::Target;
use super::{exec_plugin, oidc};
use crate::error::problem;
use crate::net::certificate::{Identity, read_pem};
use crate::net::client::secret_header;
use crate::net::tls::Trust;
use crate::net::url;

/// A token file is read again after this long, because projected tokens rotate on disk.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_mins(1);

#[derive(Default)]
pub struct Credentials {
    pub authorization: Option<HeaderValue>,
    pub identity: Option<Identity>,
    pub expires: Option<Timestamp>,
}

pub async fn resolve(target: &Target, server: &Uri, oidc: &mut Option<oidc::Tokens>) -> Result<Credentials> {
    let Target { user, cluster, files, .. } = target;
    let (mut token, mut expires) = (user.token.as_ref().map(|token| token.expose_secret().to_owned()), None);
    if let Some(path) = &user.token_file {
        // As in kubectl, a token beside the file stands in while the file cannot be read.
        token = Some(read_token(path).or_else(|error| token.ok_or(error))?);
        expires = Some(Timestamp::now() + TOKEN_FILE_LIFE);
    }
    let mut identity = identity(user)?;
    let has_header = token.is_some() || user.username.is_some();
    if let Some(plugin) = user.exec.as_ref().filter(|_| !has_header && identity.is_none()) {
        let issued = exec_plugin::run(plugin, cluster).await?;
        let origin = "the credential plugin's output";
        let read =
            |(chain, key): (String, String)| Identity::from_pem((chain.as_bytes(), origin), (key.as_bytes(), origin));
        identity = issued.client_certificate_data.zip(issued.client_key_data).map(read).transpose()?;
        // A time that is too far off to be represented is as good as never.
        (token, expires) = (issued.token, issued.expiration_timestamp.and_then(|time| time.parse().ok()));
    }
    if let Some(provider) = user.auth_provider.as_ref().filter(|provider| !has_header && provider.name == "oidc") {
        let tokens = oidc.get_or_insert_with(|| oidc::Tokens::of(provider));
        let (id_token, end) = tokens.current(provider, files).await?;
        (token, expires) = (Some(id_token), Some(end));
    }
    let password = user.password.as_ref().map_or("", ExposeSecret::expose_secret);
    let login = user.username.as_ref().map(|name| [name.clone(), password.to_owned()]).or_else(|| url::login(server));
    let authorization = token.map(|token| format!("Bearer {token}")).or(login.map(url::basic_authorization));
    let authorization = authorization
        .map(|text| secret_header(&text))
        .transpose()
        .map_err(|_| problem("the token holds a line break or another control character", "write it on one line"))?;
    Ok(Credentials { authorization, identity, expires })
}

/// The headers that say whom the user acts as.
pub fn impersonation(user: &AuthInfo) -> Result<Vec<(HeaderName, HeaderValue)>> {
    let mut texts = Vec::new();
    texts.extend(user.impersonate.iter().map(|name| ("user".to_owned(), name)));
    texts.extend(user.impersonate_uid.iter().map(|uid| ("uid".to_owned(), uid)));
    texts.extend(user.impersonate_groups.iter().flatten().map(|group| ("group".to_owned(), group)));
    for (key, values) in user.impersonate_user_extra.iter().flatten() {
        let name = format!("extra-{}", utf8_percent_encode(key, NON_ALPHANUMERIC));
        texts.extend(values.iter().map(|value| (name.clone(), value)));
    }
    let header = |(name, value): (String, &String)| {
        let bytes =
            HeaderValue::from_bytes(value.as_bytes()).with_context(|| format!("cannot impersonate {value:?}"))?;
        Ok((format!("impersonate-{name}").parse()?, bytes))
    };
    texts.into_iter().map(header).collect()
}

fn read_token(path: &str) -> Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read the token file {path}"))?;
    ensure!(!text.trim().is_empty(), "the token file {path} is empty");
    Ok(text.trim().to_owned())
}

pub fn trust(cluster: &Cluster) -> Result<Trust> {
    if cluster.insecure_skip_tls_verify == Some(true) {
        return Ok(Trust::Anyone);
    }
    let (data, path) = (cluster.certificate_authority_data.as_deref(), cluster.certificate_authority.as_deref());
    Trust::from_kubeconfig("certificate-authority", data, path)
}

/// A key without a certificate is ignored.
fn identity(user: &AuthInfo) -> Result<Option<Identity>> {
    let chain =
        read_pem("client-certificate", user.client_certificate_data.as_deref(), user.client_certificate.as_deref())?;
    let Some((chain, chain_origin)) = chain else { return Ok(None) };
    let key_data = user.client_key_data.as_ref().map(ExposeSecret::expose_secret);
    let (key, key_origin) = read_pem("client-key", key_data, user.client_key.as_deref())?.ok_or_else(|| {
        problem(format!("the client certificate in {chain_origin} has no key"), "add client-key or client-key-data")
    })?;
    Identity::from_pem((&chain, &chain_origin), (&key, &key_origin)).map(Some)
}
