//! Amazon's managed Prometheus: its addresses, the credentials for it, and Signature Version 4.
//!
//! aws-sigv4 and aws-config are not used. Signing one GET takes twenty lines, which Amazon's examples check. The SDK
//! would add dozens of crates to the build, and the AWS command line has the chain of credentials.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use percent_encoding::utf8_percent_encode;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use super::issuer;
use crate::cluster::request::RESERVED;
use crate::metrics::source::Step;
use crate::net::signing::{canonical_request, hex, hmac_sha256};

const ALGORITHM: &str = "AWS4-HMAC-SHA256";
const SERVICE: &str = "aps";

/// The region in a host such as `aps-workspaces.eu-west-1.amazonaws.com`, or in that of a VPC endpoint.
pub fn region_of(host: &str) -> Option<&str> {
    let is_amazon = [".amazonaws.com", ".amazonaws.com.cn", ".api.aws"].iter().any(|domain| host.ends_with(domain));
    let mut parts = host.split('.').skip_while(|part| !matches!(*part, "aps-workspaces" | "aps-workspaces-fips"));
    parts.nth(1).filter(|_| is_amazon)
}

/// As the AWS command line prints them.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Credentials {
    access_key_id: String,
    secret_access_key: SecretString,
    session_token: Option<SecretString>,
}

impl Credentials {
    fn from_environment() -> Option<Self> {
        let variable = |name: &str| Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty());
        Some(Self {
            access_key_id: variable("AWS_ACCESS_KEY_ID")?,
            secret_access_key: variable("AWS_SECRET_ACCESS_KEY")?.into(),
            session_token: variable("AWS_SESSION_TOKEN").map(SecretString::from),
        })
    }

    /// The command line knows the rest of the usual chain: profiles, single sign-on, web identities and roles.
    async fn from_command_line() -> Result<Self> {
        const NAME: &str = "`aws configure export-credentials`";
        const HINT: &str = "log in with version 2.9 or later of the AWS command line, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
        let failed = |what: &str| Step::LoggingIn.failed(format!("{NAME} {what}"), HINT);
        let program = which::which("aws").map_err(|_| failed("cannot be run, since aws is not on the PATH"))?;
        let mut command = tokio::process::Command::new(program);
        let answer =
            issuer::run(command.args(["configure", "export-credentials", "--format", "process"]), NAME, HINT).await?;
        // The parser's message is not shown, because it could quote a credential.
        serde_json::from_slice(&answer).map_err(|_| failed("printed no credentials"))
    }
}

#[derive(Clone)]
pub struct Signer {
    credentials: Credentials,
    region: String,
    service: &'static str,
}

impl Signer {
    pub async fn new(region: &str) -> Result<Self> {
        let credentials = match Credentials::from_environment() {
            Some(credentials) => credentials,
            None => Credentials::from_command_line().await?,
        };
        Ok(Self { credentials, region: region.to_owned(), service: SERVICE })
    }

    pub fn session_token(&self) -> Option<&str> {
        self.credentials.session_token.as_ref().map(ExposeSecret::expose_secret)
    }

    /// The headers that sign a GET. The path and the query are as they are sent, with all reserved characters escaped.
    pub fn headers(&self, host: &str, path_and_query: &str, now: Timestamp) -> BTreeMap<&'static str, String> {
        let Self { credentials, region, service } = self;
        let (path, query) = path_and_query.split_once('?').unwrap_or((path_and_query, ""));
        let path: Vec<String> = path.split('/').map(|part| utf8_percent_encode(part, RESERVED).to_string()).collect();
        let mut parameters: Vec<&str> = query.split('&').collect();
        parameters.sort_by_key(|parameter| parameter.split_once('='));

        let (time, day) = (now.strftime("%Y%m%dT%H%M%SZ").to_string(), now.strftime("%Y%m%d").to_string());
        let mut headers = BTreeMap::from([("host", host.to_owned()), ("x-amz-date", time.clone())]);
        headers.extend(self.session_token().map(|token| ("x-amz-security-token", token.to_owned())));
        let (hash, names) = canonical_request("GET", &path.join("/"), &parameters.join("&"), &headers);
        let scope = [&*day, region, service, "aws4_request"];
        let secret = format!("AWS4{}", credentials.secret_access_key.expose_secret()).into_bytes();
        let (key, scope) = (scope.into_iter().fold(secret, hmac_sha256), scope.join("/"));
        let signature = hex(hmac_sha256(key, &[ALGORITHM, &time, &scope, &hash].join("\n")));
        let id = &credentials.access_key_id;
        let value = format!("{ALGORITHM} Credential={id}/{scope}, SignedHeaders={names}, Signature={signature}");
        headers.insert("authorization", value);
        headers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The requests and signatures are those of Amazon's test suite for Signature Version 4, under its names.
    #[test]
    fn amazon_s_examples_are_reproduced() {
        let unreserved = "-._~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        let token = "6e86291e8372ff2a2260956d9b8aae1d763fbf315fa00fa31553b73ebf194267";
        for (name, request, token, signature) in [
            ("get-vanilla", "/", None, "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31"),
            (
                "get-vanilla-query-order-key-case",
                "/?Param2=value2&Param1=value1",
                None,
                "b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500",
            ),
            (
                "get-vanilla-utf8-query",
                "/?%E1%88%B4=bar",
                None,
                "2cdec8eed098649ff3a119c94853b13c643bcf08f8b0a1d91e12c9027818dd04",
            ),
            (
                "get-unreserved",
                &format!("/{unreserved}"),
                None,
                "07ef7494c76fa4850883e2b006601f940f8a34d404d0cfa977f52a65bbf5f24f",
            ),
            (
                "get-vanilla-with-session-token",
                "/",
                Some(token),
                "07ec1639c89043aa0e3e2de82b96708f198cceab042d4a97044c66dd9f74e7f8",
            ),
        ] {
            let credentials = Credentials {
                access_key_id: "AKIDEXAMPLE".into(),
                secret_access_key: "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY".into(),
                session_token: token.map(SecretString::from),
            };
            let signer = Signer { credentials, region: "us-east-1".into(), service: "service" };
            let headers = signer.headers("example.amazonaws.com", request, "2015-08-30T12:36:00Z".parse().unwrap());
            let names = if token.is_some() { "host;x-amz-date;x-amz-security-token" } else { "host;x-amz-date" };
            let scope = "AKIDEXAMPLE/20150830/us-east-1/service/aws4_request";
            let expected = format!("AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders={names}, Signature={signature}");
            assert_eq!(headers["authorization"], expected, "{name}");
        }
    }

    #[test]
    fn only_amazon_s_own_hosts_have_a_region() {
        for (host, region) in [
            ("aps-workspaces.eu-west-1.amazonaws.com", Some("eu-west-1")),
            ("aps-workspaces-fips.us-east-2.api.aws", Some("us-east-2")),
            ("vpce-0a1b-c2d3.aps-workspaces.us-west-2.vpce.amazonaws.com", Some("us-west-2")),
            ("aps-workspaces.eu-west-1.amazonaws.com.example", None),
            ("store.eu-west-1.elb.amazonaws.com", None),
        ] {
            assert_eq!(region_of(host), region, "{host}");
        }
    }
}
