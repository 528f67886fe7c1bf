//! Certificates of every kind that clusters have, good and bad.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use openssl::asn1::{Asn1Integer, Asn1Time};
use openssl::bn::BigNum;
use openssl::ec::{EcGroup, EcKey};
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::pkey::{Id, PKey, Private};
use openssl::rsa::Rsa;
use openssl::x509::extension::{BasicConstraints, ExtendedKeyUsage, KeyUsage, SubjectAlternativeName};
use openssl::x509::{X509, X509Name};

pub fn curve(name: Nid) -> PKey<Private> {
    PKey::from_ec_key(EcKey::generate(&EcGroup::from_curve_name(name).unwrap()).unwrap()).unwrap()
}

pub fn rsa(bits: u32) -> PKey<Private> {
    PKey::from_rsa(Rsa::generate(bits).unwrap()).unwrap()
}

pub fn encoded(pem: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(pem)
}

/// What to put in a certificate. The default is a sound one for 127.0.0.1, whose holder is an administrator.
pub struct Wanted {
    pub name: &'static str,
    pub key: PKey<Private>,
    pub hosts: &'static [&'static str],
    pub is_authority: bool,
    /// Version 1 has no extensions.
    pub is_version_1: bool,
    /// The first and the last day on which it is valid, counted from today.
    pub days: (i64, i64),
    pub extended_usage: Option<&'static str>,
    /// Its key usage allows nothing but signing certificates.
    pub only_signs_certificates: bool,
    pub digest: MessageDigest,
}

impl Default for Wanted {
    fn default() -> Self {
        Self {
            name: "leaf",
            key: curve(Nid::X9_62_PRIME256V1),
            hosts: &["127.0.0.1"],
            is_authority: false,
            is_version_1: false,
            days: (-1, 1),
            extended_usage: None,
            only_signs_certificates: false,
            digest: MessageDigest::sha256(),
        }
    }
}

impl Wanted {
    pub fn authority(name: &'static str) -> Self {
        Self { name, is_authority: true, hosts: &[], ..Self::default() }
    }

    pub fn self_signed(self) -> Issued {
        self.issue(None)
    }

    pub fn signed_by(self, issuer: &Issued) -> Issued {
        self.issue(Some(issuer))
    }

    fn issue(self, issuer: Option<&Issued>) -> Issued {
        let mut name = X509Name::builder().unwrap();
        name.append_entry_by_text("O", "system:masters").unwrap();
        name.append_entry_by_text("CN", self.name).unwrap();
        let name = name.build();
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs().cast_signed();
        let day = |offset: i64| Asn1Time::from_unix(now + offset * 86_400).unwrap();
        let mut builder = X509::builder().unwrap();
        builder.set_serial_number(&Asn1Integer::from_bn(&BigNum::from_u32(7).unwrap()).unwrap()).unwrap();
        builder.set_subject_name(&name).unwrap();
        builder.set_issuer_name(issuer.map_or(&name, |issuer| issuer.certificate.subject_name())).unwrap();
        builder.set_pubkey(&self.key).unwrap();
        builder.set_not_before(&day(self.days.0)).unwrap();
        builder.set_not_after(&day(self.days.1)).unwrap();
        if !self.is_version_1 {
            builder.set_version(2).unwrap();
            let mut hosts = SubjectAlternativeName::new();
            for host in self.hosts {
                if host.parse::<std::net::IpAddr>().is_ok() {
                    hosts.ip(host)
                } else {
                    hosts.dns(host)
                };
            }
            let extensions = [
                (!self.hosts.is_empty()).then(|| hosts.build(&builder.x509v3_context(None, None))),
                self.is_authority.then(|| BasicConstraints::new().critical().ca().build()),
                self.extended_usage.map(|usage| ExtendedKeyUsage::new().other(usage).build()),
                self.only_signs_certificates.then(|| KeyUsage::new().critical().key_cert_sign().build()),
            ];
            for extension in extensions.into_iter().flatten() {
                builder.append_extension(extension.unwrap()).unwrap();
            }
        }
        let signer = issuer.map_or(&self.key, |issuer| &issuer.key);
        builder.sign(signer, if signer.id() == Id::ED25519 { MessageDigest::null() } else { self.digest }).unwrap();
        Issued { certificate: builder.build(), key: self.key }
    }
}

pub struct Issued {
    pub certificate: X509,
    pub key: PKey<Private>,
}

impl Issued {
    /// Reads `NAME.crt` and `NAME.key`.
    pub fn read(folder: &Path, name: &str) -> Self {
        let read = |ending| std::fs::read(folder.join(name).with_extension(ending)).unwrap();
        Self {
            certificate: X509::from_pem(&read("crt")).unwrap(),
            key: PKey::private_key_from_pem(&read("key")).unwrap(),
        }
    }

    pub fn pem(&self) -> String {
        String::from_utf8(self.certificate.to_pem().unwrap()).unwrap()
    }

    pub fn key_pem(&self) -> String {
        String::from_utf8(self.key.private_key_to_pem_pkcs8().unwrap()).unwrap()
    }
}
