//! Reads what a kubeconfig points to: the authorities to trust, and the user's token and certificate.

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use jiff::{SignedDuration, Timestamp};
use kube::config::{AuthInfo, Cluster};
use secrecy::ExposeSecret;

use super::exec_plugin;
use crate::error::problem;
use crate::net::certificate::{Authorities, Identity};
use crate::net::tls::Trust;

/// A token file is read again after this long, because projected tokens rotate on disk.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_mins(1);

pub struct Credentials {
    /// What kube turns into headers: a token, a password or an auth provider, and whom to impersonate.
    pub headers: AuthInfo,
    pub identity: Option<Identity>,
    pub expires: Option<Timestamp>,
}

impl Credentials {
    pub fn impersonation_only(user: &AuthInfo) -> Self {
        let headers = AuthInfo {
            impersonate: user.impersonate.clone(),
            impersonate_uid: user.impersonate_uid.clone(),
            impersonate_groups: user.impersonate_groups.clone(),
            impersonate_user_extra: user.impersonate_user_extra.clone(),
            ..AuthInfo::default()
        };
        Self { headers, identity: None, expires: None }
    }
}

pub async fn resolve(user: &AuthInfo, cluster: &Cluster) -> Result<Credentials> {
    let Credentials { mut headers, mut expires, .. } = Credentials::impersonation_only(user);
    let mut token = user.token.as_ref().map(|token| token.expose_secret().to_owned());
    if let Some(path) = &user.token_file {
        // As in kubectl, a token beside the file stands in while the file cannot be read.
        token = Some(read_token(path).or_else(|error| token.ok_or(error))?);
        expires = Some(Timestamp::now() + TOKEN_FILE_LIFE);
    }
    let mut identity = identity(user)?;
    let has_static_credential = token.is_some() || user.username.is_some() || identity.is_some();
    if let Some(plugin) = user.exec.as_ref().filter(|_| !has_static_credential) {
        let issued = exec_plugin::run(plugin, cluster).await?;
        let origin = "the credential plugin's output";
        let read =
            |(chain, key): (String, String)| Identity::from_pem((chain.as_bytes(), origin), (key.as_bytes(), origin));
        identity = issued.client_certificate_data.zip(issued.client_key_data).map(read).transpose()?;
        (token, expires) = (issued.token, issued.expiration_timestamp);
    }
    if token.as_deref().is_some_and(|token| HeaderValue::from_str(token).is_err()) {
        return Err(problem("the token holds a line break or another control character", "write it on one line"));
    }
    headers.token = token.map(Into::into);
    headers.username = user.username.clone();
    headers.password = user.username.as_ref().map(|_| user.password.clone().unwrap_or_default());
    // kubectl lets a token or a password win over the provider.
    headers.auth_provider = user.auth_provider.clone().filter(|_| headers.token.is_none() && user.username.is_none());
    Ok(Credentials { headers, identity, expires })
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
    Ok(match read_pem("certificate-authority", data, path)? {
        Some((pem, origin)) => Trust::Only(Authorities::from_pem(&pem, &origin)?),
        None => Trust::System,
    })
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

/// Returns the bytes of `FIELD-data` or of the file `FIELD`, and a name for where they come from.
fn read_pem(field: &str, data: Option<&str>, path: Option<&str>) -> Result<Option<(Vec<u8>, String)>> {
    match (data, path) {
        (Some(data), _) => {
            let origin = format!("the kubeconfig's {field}-data");
            let pem = BASE64_STANDARD.decode(data.replace(['\r', '\n'], ""));
            let hint = "encode the PEM text with `base64 -w0`";
            Ok(Some((pem.map_err(|_| problem(format!("{origin} is not base64"), hint))?, origin)))
        }
        (None, Some(path)) => {
            let pem = std::fs::read(path).with_context(|| format!("cannot read the {field} file {path}"))?;
            Ok(Some((pem, path.to_owned())))
        }
        (None, None) => Ok(None),
    }
}
