//! Reads certificates and keys, and names them in messages.

use std::cmp::Ordering;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use foreign_types::ForeignTypeRef;
use openssl::asn1::Asn1Time;
use openssl::pkey::{PKey, Private};
use openssl::x509::{X509, X509NameRef, X509Ref};

use crate::error::problem;
use crate::model::words::some_of;

/// The certificate authorities that a server's certificate must come from.
#[derive(Clone)]
pub struct Authorities {
    pub(super) certificates: Vec<X509>,
    /// Where they come from, such as a file's name.
    pub(super) origin: String,
}

impl Authorities {
    pub fn from_pem(pem: &[u8], origin: &str) -> Result<Self> {
        Ok(Self { certificates: certificates(pem, origin)?, origin: origin.to_owned() })
    }

    /// Returns the certificates whose subject another has too.
    pub(super) fn namesakes(&self) -> Vec<X509> {
        let named = |one: &X509| {
            let same = |other: &&X509| other.subject_name().try_cmp(one.subject_name()).is_ok_and(Ordering::is_eq);
            self.certificates.iter().filter(same).count()
        };
        self.certificates.iter().filter(|one| named(one) > 1).cloned().collect()
    }

    pub(super) fn of_system() -> Self {
        let found = rustls_native_certs::load_native_certs().certs;
        let certificates = found.iter().filter_map(|der| X509::from_der(der).ok()).collect();
        Self { certificates, origin: "this system's trust store".into() }
    }
}

/// A client certificate, any intermediate certificates after it, and its key.
pub struct Identity {
    pub(super) leaf: X509,
    pub(super) intermediates: Vec<X509>,
    pub(super) key: PKey<Private>,
}

impl Identity {
    /// Each argument is PEM text and where it comes from.
    pub fn from_pem((chain, chain_origin): (&[u8], &str), (key, key_origin): (&[u8], &str)) -> Result<Self> {
        let mut intermediates = certificates(chain, chain_origin)?;
        let leaf = intermediates.remove(0);
        // Without this callback, OpenSSL would ask for a passphrase on the terminal.
        let key = PKey::private_key_from_pem_callback(key, |_| Ok(0)).map_err(|_| {
            problem(format!("{key_origin} holds no private key that can be read"), "give it in PEM, with no passphrase")
        })?;
        let public_key = leaf.public_key().with_context(|| format!("{chain_origin} has a key of an unknown type"))?;
        ensure!(
            public_key.public_eq(&key),
            "the key in {key_origin} does not belong to the client certificate {} in {chain_origin}",
            subject(&leaf)
        );
        Ok(Self { leaf, intermediates, key })
    }

    pub fn name(&self) -> String {
        subject(&self.leaf)
    }

    /// Says why a server would refuse this certificate today, whoever issued it.
    pub fn lapse(&self) -> Option<String> {
        Some(format!("the client certificate {} {}", self.name(), lapse(&self.leaf)?))
    }
}

/// Returns at least one certificate. As in kubectl, a block that cannot be read does not spoil the others.
fn certificates(pem: &[u8], origin: &str) -> Result<Vec<X509>> {
    let text = String::from_utf8_lossy(pem);
    let blocks = text.split_inclusive("-----END CERTIFICATE-----");
    let found: Vec<X509> = blocks.filter_map(|block| X509::from_pem(block.as_bytes()).ok()).collect();
    if found.is_empty() {
        let hint = "give it in PEM, which starts with -----BEGIN CERTIFICATE-----";
        return Err(problem(format!("{origin} holds no certificate"), hint));
    }
    Ok(found)
}

pub(super) fn subject(certificate: &X509Ref) -> String {
    quoted(certificate.subject_name())
}

pub(super) fn issuer(certificate: &X509Ref) -> String {
    quoted(certificate.issuer_name())
}

fn quoted(name: &X509NameRef) -> String {
    let parts = name.entries().filter_map(|entry| {
        Some(format!("{}={}", entry.object().nid().short_name().ok()?, entry.data().to_string().ok()?))
    });
    format!("{:?}", parts.collect::<Vec<_>>().join(", "))
}

/// Returns the end of a sentence about a certificate that is not valid today.
pub(super) fn lapse(certificate: &X509Ref) -> Option<String> {
    let now = Asn1Time::days_from_now(0).ok()?;
    if certificate.not_after() < now {
        Some(format!("expired on {}", certificate.not_after()))
    } else {
        (certificate.not_before() > now).then(|| format!("is not valid before {}", certificate.not_before()))
    }
}

/// Says why a certificate has no place in a server's chain. A certificate without an extended key usage has them all.
pub(super) fn misuse(certificate: &X509Ref, is_issuer: bool) -> Option<&'static str> {
    use openssl_sys::{EXFLAG_CA, EXFLAG_V1, XKU_ANYEKU, XKU_SSL_SERVER};
    let pointer = certificate.as_ptr();
    // SAFETY: The pointer comes from a live reference, and OpenSSL does not keep it.
    let (usage, flags) =
        unsafe { (openssl_sys::X509_get_extended_key_usage(pointer), openssl_sys::X509_get_extension_flags(pointer)) };
    if is_issuer && flags & (EXFLAG_CA | EXFLAG_V1) == 0 {
        Some("is not marked as an authority")
    } else {
        (usage & (XKU_SSL_SERVER | XKU_ANYEKU) == 0).then_some("has an extended key usage that leaves out servers")
    }
}

/// Lists the host names and addresses that a certificate is for.
pub(super) fn hosts(certificate: &X509Ref) -> Option<String> {
    let address = |bytes: &[u8]| {
        let v4 = <[u8; 4]>::try_from(bytes).map(std::net::IpAddr::from);
        v4.or_else(|_| <[u8; 16]>::try_from(bytes).map(std::net::IpAddr::from)).ok().map(|ip| ip.to_string())
    };
    let names = certificate.subject_alt_names()?;
    let hosts =
        names.iter().filter_map(|name| name.dnsname().map(str::to_owned).or_else(|| address(name.ipaddress()?)));
    Some(some_of(hosts.collect::<Vec<_>>()))
}

/// Returns the bytes of a kubeconfig's `FIELD-data` or of the file `FIELD`, and a name for where they come from.
pub fn read_pem(field: &str, data: Option<&str>, path: Option<&str>) -> Result<Option<(Vec<u8>, String)>> {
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
