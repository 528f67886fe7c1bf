//! Says why a TLS handshake failed, and which certificate is at fault.

use std::fmt;

use openssl::error::ErrorStack;
use openssl::x509::{X509Ref, X509StoreContextRef};
use openssl_sys as code;

use super::certificate;

/// A handshake that failed for another reason than the network.
#[derive(Clone, Debug)]
pub struct TlsFailure {
    pub cause: Cause,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    UnknownAuthority,
    WrongName,
    OutOfDate,
    UnfitCertificate,
    /// The server refused our certificate, or wants one.
    ClientCertificate,
    /// The two sides have no version or cipher in common, or the server does not speak TLS.
    Protocol,
}

impl fmt::Display for TlsFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for TlsFailure {}

impl TlsFailure {
    /// Finds the failure among the causes of a transport error. In TLS 1.3, the server's verdict on the client
    /// certificate arrives after the handshake, as the error of the first read.
    pub fn behind(error: &(dyn std::error::Error + 'static), client_certificate: Option<&str>) -> Option<Self> {
        std::iter::successors(Some(error), |error| error.source()).find_map(|error| {
            let Some(stack) = error.downcast_ref::<ErrorStack>() else { return error.downcast_ref::<Self>().cloned() };
            let reason = stack.errors().iter().find_map(|error| error.reason())?;
            let is_alert = reason.contains("alert");
            let is_about_us = is_alert && (reason.contains("certificate") || reason.contains("unknown ca"));
            let (cause, message) = match client_certificate {
                Some(name) if is_about_us => {
                    (Cause::ClientCertificate, format!("it refuses the client certificate {name} ({reason})"))
                }
                None if is_about_us => (Cause::ClientCertificate, format!("it wants a client certificate ({reason})")),
                _ if reason.contains("wrong version number") || reason.contains("packet length too long") => {
                    (Cause::Protocol, format!("it does not answer in TLS ({reason})"))
                }
                _ if is_alert || reason.contains("unsupported protocol") => {
                    (Cause::Protocol, format!("no TLS version and cipher could be agreed on ({reason})"))
                }
                _ => return None,
            };
            Some(Self { cause, message })
        })
    }
}

/// `trusted` says where the trusted authorities come from.
pub(super) fn explain(chain: &X509StoreContextRef, host: &str, trusted: &str) -> TlsFailure {
    let reason = chain.error().error_string();
    let Some(current) = chain.current_cert() else {
        return TlsFailure { cause: Cause::UnfitCertificate, message: format!("its certificate is refused: {reason}") };
    };
    let (cause, what) = match chain.error().as_raw() {
        code::X509_V_ERR_HOSTNAME_MISMATCH | code::X509_V_ERR_IP_ADDRESS_MISMATCH => {
            match certificate::hosts(current) {
                Some(hosts) => (Cause::WrongName, format!("is for {hosts}, not for {host}")),
                None => (Cause::UnfitCertificate, format!("has no subject alternative name, so it is not for {host}")),
            }
        }
        code::X509_V_ERR_CERT_HAS_EXPIRED | code::X509_V_ERR_CERT_NOT_YET_VALID => {
            (Cause::OutOfDate, certificate::lapse(current).unwrap_or_else(|| format!("is refused: {reason}")))
        }
        code::X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT | code::X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN => {
            (Cause::UnknownAuthority, format!("is self-signed, and is not in {trusted}"))
        }
        code::X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT
        | code::X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY
        | code::X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE
        | code::X509_V_ERR_CERT_SIGNATURE_FAILURE => {
            let issuer = certificate::issuer(current);
            (Cause::UnknownAuthority, format!("is signed by an authority that is not in {trusted}: {issuer}"))
        }
        _ => (Cause::UnfitCertificate, format!("is refused: {reason}")),
    };
    about(chain, current, cause, &what)
}

pub(super) fn unfit(chain: &X509StoreContextRef, current: &X509Ref, what: &str) -> TlsFailure {
    about(chain, current, Cause::UnfitCertificate, what)
}

fn about(chain: &X509StoreContextRef, current: &X509Ref, cause: Cause, what: &str) -> TlsFailure {
    let whose = if chain.error_depth() == 0 { "its certificate" } else { "its authority's certificate" };
    TlsFailure { cause, message: format!("{whose} {} {what}", certificate::subject(current)) }
}
