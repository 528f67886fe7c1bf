//! TLS through OpenSSL, set up to give the verdicts of Go's library, which kubectl uses.

use std::net::IpAddr;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use hyper::rt::{Read, Write};
use hyper_openssl::SslStream;
use openssl::ssl::{Ssl, SslContext, SslMethod, SslMode, SslVerifyMode, SslVersion};
use openssl::x509::store::X509StoreBuilder;
use openssl::x509::verify::{X509CheckFlags, X509VerifyFlags};
use openssl::x509::{X509, X509StoreContextRef};
use tower::BoxError;

use super::certificate::{self, Authorities, Identity};
use super::tls_failure::{Cause, TlsFailure, explain, unfit};

/// Like Go, this level takes RSA keys from 1,024 bits, and no certificate that is signed with SHA-1 or MD5.
const SECURITY_LEVEL: u32 = 1;
/// The ciphers for TLS 1.2. Those of TLS 1.3 need no choice.
const CIPHERS: &str = "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES+SHA1";

#[derive(Clone, Default)]
pub enum Trust {
    #[default]
    System,
    Only(Authorities),
    /// `insecure-skip-tls-verify`.
    Anyone,
}

impl Trust {
    /// `data` and `path` are the kubeconfig's `FIELD-data` and `FIELD`.
    pub fn from_kubeconfig(field: &str, data: Option<&str>, path: Option<&str>) -> Result<Self> {
        Ok(match certificate::read_pem(field, data, path)? {
            Some((pem, origin)) => Self::Only(Authorities::from_pem(&pem, &origin)?),
            None => Self::System,
        })
    }
}

#[derive(Default)]
pub struct Settings {
    pub trust: Trust,
    pub identity: Option<Identity>,
    /// The name that the server's certificate must have, if not the host's.
    pub server_name: Option<String>,
}

pub struct Tls {
    context: SslContext,
    /// Where the trusted authorities come from. None if the server is not verified.
    trusted: Option<String>,
    /// The trusted authorities that share their name with another.
    namesakes: Vec<X509>,
    server_name: Option<String>,
}

impl Tls {
    pub fn new(settings: Settings) -> Result<Self> {
        let mut context = SslContext::builder(SslMethod::tls_client())?;
        context.set_min_proto_version(Some(SslVersion::TLS1_2))?;
        context.set_cipher_list(CIPHERS)?;
        context.set_mode(SslMode::AUTO_RETRY | SslMode::ACCEPT_MOVING_WRITE_BUFFER | SslMode::ENABLE_PARTIAL_WRITE);
        context.set_read_ahead(true);
        if let Some(identity) = settings.identity {
            // It is for the server to judge the client's certificate, so no level applies while it is loaded.
            context.set_security_level(0);
            let name = identity.name();
            let Identity { leaf, intermediates, key } = identity;
            context
                .set_certificate(&leaf)
                .and_then(|()| context.set_private_key(&key))
                .and_then(|()| intermediates.into_iter().try_for_each(|next| context.add_extra_chain_cert(next)))
                .with_context(|| format!("cannot use the client certificate {name}"))?;
        }
        context.set_security_level(SECURITY_LEVEL);
        let authorities = match settings.trust {
            Trust::System => Some(Authorities::of_system()),
            Trust::Only(authorities) => Some(authorities),
            Trust::Anyone => None,
        };
        for certificate in authorities.iter().flat_map(|authorities| &authorities.certificates) {
            context.cert_store_mut().add_cert(certificate.clone())?;
        }
        // Any certificate that the user trusts ends a chain, even if it is not self-signed.
        context.verify_param_mut().set_flags(X509VerifyFlags::PARTIAL_CHAIN | X509VerifyFlags::POLICY_CHECK)?;
        let namesakes = authorities.as_ref().map(Authorities::namesakes).unwrap_or_default();
        let trusted = authorities.map(|authorities| authorities.origin);
        Ok(Self { context: context.build(), trusted, namesakes, server_name: settings.server_name })
    }

    /// While a cluster's authority is being replaced, two of one name are trusted. Unless the certificates carry key
    /// identifiers, OpenSSL tries only the first, so the others each get a connection of their own.
    pub async fn connect<S, F>(&self, host: &str, open: impl Fn() -> F) -> Result<SslStream<S>, BoxError>
    where
        S: Read + Write + Unpin,
        F: Future<Output = Result<S, BoxError>>,
    {
        let mut namesakes = self.namesakes.iter();
        let mut only = None;
        loop {
            let error = match self.handshake(host, open().await?, only).await {
                Ok(stream) => return Ok(stream),
                Err(error) => error,
            };
            let is_unknown =
                error.downcast_ref().is_some_and(|found: &TlsFailure| found.cause == Cause::UnknownAuthority);
            only = Some(namesakes.next().filter(|_| is_unknown).ok_or(error)?);
        }
    }

    /// With `only`, that one authority is trusted.
    pub async fn handshake<S>(&self, host: &str, stream: S, only: Option<&X509>) -> Result<SslStream<S>, BoxError>
    where
        S: Read + Write + Unpin,
    {
        let name = self.server_name.as_deref().unwrap_or(host).trim_matches(['[', ']']);
        let name = name.strip_suffix('.').unwrap_or(name);
        let mut ssl = Ssl::new(&self.context)?;
        if let Some(authority) = only {
            let mut store = X509StoreBuilder::new()?;
            store.add_cert(authority.clone())?;
            ssl.set_verify_cert_store(store.build())?;
        }
        ssl.param_mut().set_hostflags(X509CheckFlags::NO_PARTIAL_WILDCARDS | X509CheckFlags::NEVER_CHECK_SUBJECT);
        match name.parse::<IpAddr>() {
            Ok(address) => ssl.param_mut().set_ip(address.to_canonical())?,
            // To OpenSSL, an empty name turns the check off, and a leading dot matches every subdomain.
            Err(_) if name.is_empty() || name.starts_with('.') => {
                return Err(format!("{name:?} is no host name").into());
            }
            Err(_) => ssl.param_mut().set_host(name).and_then(|()| ssl.set_hostname(name))?,
        }
        let rejection = Arc::new(OnceLock::new());
        if let Some(trusted) = self.trusted.clone() {
            let (rejection, name) = (Arc::clone(&rejection), name.to_owned());
            ssl.set_verify_callback(SslVerifyMode::PEER, move |is_valid, chain| {
                let failure = verdict(is_valid, chain, &name, &trusted);
                failure.map(|failure| rejection.get_or_init(|| failure)).is_none()
            });
        }
        let mut stream = SslStream::new(ssl, stream)?;
        match Pin::new(&mut stream).connect().await {
            Ok(()) => Ok(stream),
            Err(error) => Err(rejection.get().map_or_else(|| error.into(), |failure| failure.clone().into())),
        }
    }
}

/// OpenSSL calls this for each fault that it finds, and once more for each certificate of the chain. Go has its own
/// idea of what a certificate may be used for, so that one question is answered here. Every other fault stands.
fn verdict(is_valid: bool, chain: &X509StoreContextRef, host: &str, trusted: &str) -> Option<TlsFailure> {
    let is_about_purpose = chain.error().as_raw() == openssl_sys::X509_V_ERR_INVALID_PURPOSE;
    match chain.current_cert() {
        Some(current) if is_valid || is_about_purpose => {
            certificate::misuse(current, chain.error_depth() > 0).map(|what| unfit(chain, current, what))
        }
        _ => (!is_valid).then(|| explain(chain, host, trusted)),
    }
}
