//! DescribeInstances in one region: signed, paged and patient.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use http::{StatusCode, Uri};
use http_body_util::{BodyExt, Limited};
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::credentials::Credentials;
use super::sign::{self, Call, Parameters};
use crate::calc::sync::instance::Instance;
use crate::cloud::vendors;
use crate::cluster::error::root_cause;
use crate::cluster::proxy;
use crate::error::problem;
use crate::model::object::Json;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const MOST_RETRIES: u32 = 5;
const MOST_PAGES: usize = 1000;
const LARGEST_PAGE: usize = 32 << 20;

pub fn default_endpoint(region: &str) -> String {
    match region {
        "cn-hangzhou" => "https://ecs-cn-hangzhou.aliyuncs.com".into(),
        _ => format!("https://ecs.{region}.aliyuncs.com"),
    }
}

/// A host or a URL. The text is not repeated in an error, since a URL may hold a password.
pub fn endpoint(text: &str) -> Result<Uri> {
    let url = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    let bare = |url: &Uri| url.host().is_some() && url.path() == "/" && url.query().is_none() && !text.contains('@');
    let url = url.parse::<Uri>().ok().filter(bare);
    let url =
        url.ok_or_else(|| problem("the ECS endpoint is not a host", "write one like ecs-vpc.cn-beijing.aliyuncs.com"))?;
    match url.scheme_str() {
        Some("https") => Ok(url),
        Some("http") if proxy::is_loopback(&url) => Ok(url),
        _ => Err(problem("the ECS endpoint must use https", "only a loopback address may use http")),
    }
}

pub struct Client<'a> {
    http: kube::Client,
    host: String,
    region: &'a str,
    credentials: &'a Credentials,
}

struct Failure {
    error: anyhow::Error,
    may_pass: bool,
}

impl<'a> Client<'a> {
    pub fn new(endpoint: Uri, region: &'a str, credentials: &'a Credentials) -> Result<Self> {
        let host = endpoint.authority().map(ToString::to_string).unwrap_or_default();
        let proxy = proxy::from_environment(&endpoint).map(|url| url.parse()).transpose();
        // With no credentials of its own, kube's client is a plain HTTPS client that trusts the system's roots.
        let mut config = kube::Config::new(endpoint);
        config.proxy_url = proxy.context("the proxy address is not a URL")?;
        (config.connect_timeout, config.default_retry) = (Some(CONNECT_TIMEOUT), false);
        let http = config.try_into().map_err(|error| anyhow!("cannot set up a connection to {host}: {error}"))?;
        Ok(Self { http, host, region, credentials })
    }

    /// Every page, or an error.
    pub async fn describe(&self, filter: Parameters) -> Result<Vec<Instance>> {
        self.pages(filter).await.with_context(|| format!("cannot list the ECS instances of {}", self.region))
    }

    async fn pages(&self, mut parameters: Parameters) -> Result<Vec<Instance>> {
        parameters.extend([("RegionId", self.region.to_owned()), ("MaxResults", "100".to_owned())]);
        let (mut instances, mut tokens) = (Vec::new(), HashSet::new());
        loop {
            let page = self.page(&sign::query(&parameters)).await?;
            let garbled = |what: &str| problem(format!("the answer {what}"), "check that the endpoint is ECS");
            for item in
                page.at(&["Instances", "Instance"]).as_array().ok_or_else(|| garbled("is no list of instances"))?
            {
                instances.push(vendors::alibaba(item).map_err(|what| garbled(&format!("lacks {what}")))?);
            }
            let token = page.text(&["NextToken"]);
            if token.is_empty() {
                return Ok(instances);
            }
            if !tokens.insert(token.to_owned()) || tokens.len() >= MOST_PAGES {
                return Err(garbled("has no last page"));
            }
            parameters.insert("NextToken", token.to_owned());
        }
    }

    async fn page(&self, query: &str) -> Result<Value> {
        let mut retries = 0;
        loop {
            let nonce: [u8; 16] = ring::rand::generate(&ring::rand::SystemRandom::new())
                .map_err(|_| anyhow!("no random numbers"))?
                .expose();
            let silent = |_| problem(format!("{} gave no answer in {REQUEST_TIMEOUT:?}", self.host), "try again");
            match timeout(REQUEST_TIMEOUT, self.attempt(query, &sign::hex(nonce))).await.map_err(silent)? {
                Ok(page) => return Ok(page),
                Err(failure) if !failure.may_pass || retries == MOST_RETRIES => return Err(failure.error),
                // Calls that were throttled together should not come back together.
                Err(_) => sleep(FIRST_PAUSE * 2u32.pow(retries) + Duration::from_millis(nonce[0].into()) / 2).await,
            }
            retries += 1;
        }
    }

    async fn attempt(&self, query: &str, nonce: &str) -> Result<Value, Failure> {
        let date = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let call = Call { host: &self.host, action: "DescribeInstances", query, date: &date, nonce };
        let mut request = http::Request::post(format!("/?{query}"))
            .header("accept", "application/json")
            .header("content-length", "0")
            .header("user-agent", concat!("kubectl-nodeagent/", env!("CARGO_PKG_VERSION")));
        for (name, value) in sign::headers(&call, self.credentials) {
            request = request.header(name, value);
        }
        let request = request.body(Vec::new().into()).map_err(|error| self.broken(&error))?;
        let (head, body) = self.http.send(request).await.map_err(|error| self.broken(&error))?.into_parts();
        let body = Limited::new(body, LARGEST_PAGE).collect().await.map_err(|error| self.broken(&*error))?.to_bytes();
        match serde_json::from_slice(&body) {
            Ok(page) if head.status.is_success() => Ok(page),
            Err(error) if head.status.is_success() && error.is_eof() => Err(self.broken(&error)),
            answer => Err(self.refused(head.status, &answer.unwrap_or_default())),
        }
    }

    fn broken(&self, error: &(dyn std::error::Error + 'static)) -> Failure {
        let cause = root_cause(error);
        let error =
            problem(format!("no whole answer from {}: {cause}", self.host), "check the network and the endpoint");
        Failure { error, may_pass: true }
    }

    /// The answer's Message is never shown: it can repeat the signed request, token included.
    fn refused(&self, status: StatusCode, answer: &Value) -> Failure {
        let is_word = |text: &&str| {
            (1..=80).contains(&text.len())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c))
                && !self.credentials.appear_in(text)
        };
        let [code, request] = ["Code", "RequestId"].map(|key| Some(answer.text(&[key])).filter(is_word));
        let request = request.map(|id| format!(" (request {id})")).unwrap_or_default();
        let message = format!("ECS answered {}{request}", code.map_or(status.to_string(), str::to_owned));
        let is = |starts: &[&str]| starts.iter().any(|start| code.is_some_and(|code| code.starts_with(start)));
        let may_pass = is(&["Throttling", "ServiceUnavailable", "SignatureNonceUsed"])
            || status == StatusCode::TOO_MANY_REQUESTS
            || status.is_server_error();
        let hint = match () {
            () if may_pass => "ECS is busy or unwell; try again in a moment",
            () if is(&["InvalidAccessKeyId", "SignatureDoesNotMatch", "IncompleteSignature"]) => "check the access key",
            () if is(&["InvalidSecurityToken"]) => "get a new security token",
            () if is(&["InvalidTimeStamp", "IllegalTimestamp"]) => "check this machine's clock",
            () if is(&["Forbidden"]) => "allow the key ecs:DescribeInstances",
            () => "check the region and the endpoint",
        };
        Failure { error: problem(message, hint), may_pass }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_region_has_its_default_endpoint() {
        assert_eq!(default_endpoint("cn-beijing"), "https://ecs.cn-beijing.aliyuncs.com");
        assert_eq!(default_endpoint("cn-hangzhou"), "https://ecs-cn-hangzhou.aliyuncs.com");
    }

    #[test]
    fn an_endpoint_is_a_host_reached_in_private() {
        assert_eq!(endpoint("ecs.example").unwrap(), "https://ecs.example/");
        assert_eq!(endpoint("http://127.0.0.1:80/").unwrap(), "http://127.0.0.1:80/");
        for text in ["http://ecs.example", "ftp://ecs.example", "ecs.example/path", "user:word@ecs.example", "a b", ""]
        {
            assert!(endpoint(text).is_err(), "{text}");
        }
    }
}
