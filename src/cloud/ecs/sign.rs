//! Alibaba Cloud's request signature, ACS3-HMAC-SHA256.

use std::collections::BTreeMap;

use percent_encoding::utf8_percent_encode;
use secrecy::ExposeSecret;

use super::credentials::Credentials;
use crate::cluster::request::RESERVED;
use crate::net::signing::{canonical_request, hex, hmac_sha256, sha256};

const ALGORITHM: &str = "ACS3-HMAC-SHA256";
const API_VERSION: &str = "2014-05-26";

pub type Parameters = BTreeMap<String, String>;

/// A POST to `/` with no body.
pub struct Call<'a> {
    pub host: &'a str,
    pub action: &'a str,
    pub query: &'a str,
    pub date: &'a str,
    pub nonce: &'a str,
}

pub fn parameters<const N: usize>(pairs: [(&str, &str); N]) -> Parameters {
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

pub fn query(parameters: &Parameters) -> String {
    let pairs = parameters.iter().map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, RESERVED)));
    pairs.collect::<Vec<_>>().join("&")
}

/// Returns every header of the call, including `authorization`.
pub fn headers(call: &Call, credentials: &Credentials) -> BTreeMap<&'static str, String> {
    let body_hash = sha256("");
    let always = [
        ("host", call.host),
        ("x-acs-action", call.action),
        ("x-acs-content-sha256", &body_hash),
        ("x-acs-date", call.date),
        ("x-acs-signature-nonce", call.nonce),
        ("x-acs-version", API_VERSION),
    ];
    let token = credentials.token.as_ref().map(|token| ("x-acs-security-token", token.expose_secret()));
    let mut headers: BTreeMap<_, _> =
        always.into_iter().chain(token).map(|(name, value)| (name, value.to_owned())).collect();
    let (request_hash, names) = canonical_request("POST", "/", call.query, &headers);
    let signature = hex(hmac_sha256(credentials.secret.expose_secret(), &format!("{ALGORITHM}\n{request_hash}")));
    let id = credentials.key_id.expose_secret();
    headers.insert("authorization", format!("{ALGORITHM} Credential={id},SignedHeaders={names},Signature={signature}"));
    headers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vendors_example_and_one_with_escapes_are_reproduced() {
        let credentials =
            Credentials { key_id: "YourAccessKeyId".into(), secret: "YourAccessKeySecret".into(), token: None };
        for (action, parameters, signature) in [
            (
                "RunInstances",
                vec![("ImageId", "win2019_1809_x64_dtc_zh-cn_40G_alibase_20230811.vhd")],
                "06563a9e1b43f5dfe96b81484da74bceab24a1d853912eee15083a6f0f3283c0",
            ),
            (
                "DescribeInstances",
                vec![("MaxResults", "100"), ("InstanceIds", r#"["i-a","i-b"]"#)],
                "09e8bcf03666d0ce587f24ee60d99a911e14a2ec84cc3412d2570b1203af266c",
            ),
        ] {
            let parameters = parameters.into_iter().chain([("RegionId", "cn-shanghai")]);
            let call = Call {
                host: "ecs.cn-shanghai.aliyuncs.com",
                action,
                query: &query(&parameters.map(|(name, value)| (name.into(), value.into())).collect()),
                date: "2023-10-26T10:22:32Z",
                nonce: "3156853299f313e23d1673dc12e1703d",
            };
            let names = "host;x-acs-action;x-acs-content-sha256;x-acs-date;x-acs-signature-nonce;x-acs-version";
            assert_eq!(
                headers(&call, &credentials)["authorization"],
                format!("ACS3-HMAC-SHA256 Credential=YourAccessKeyId,SignedHeaders={names},Signature={signature}")
            );
        }
    }
}
