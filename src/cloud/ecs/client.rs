//! DescribeInstances in one region: signed, paged and retried.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use http::response::Parts;
use http::{Method, Uri};
use http_body_util::{BodyExt, Limited};
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::{Instant, timeout};

use super::credentials::Credentials;
use super::sign::{self, Call, Parameters};
use crate::calc::sync::instance::Instance;
use crate::cloud::vendors;
use crate::error::problem;
use crate::model::object::Json;
use crate::net::client::{self, root_cause};
use crate::net::proxy;
use crate::net::retry::{Retries, Retry, retry_after};
use crate::net::signing::hex;
use crate::output::log;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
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
    retry: Retry,
}

impl<'a> Client<'a> {
    pub fn new(endpoint: Uri, region: &'a str, credentials: &'a Credentials) -> Result<Self> {
        let host = endpoint.authority().map(ToString::to_string).unwrap_or_default();
        Ok(Self { http: client::without_credentials(endpoint, Default::default())?, host, region, credentials })
    }

    /// Every page, or an error.
    pub async fn describe(&self, filter: Parameters) -> Result<Vec<Instance>> {
        self.pages(filter).await.with_context(|| format!("cannot list the ECS instances of {}", self.region))
    }

    async fn pages(&self, mut parameters: Parameters) -> Result<Vec<Instance>> {
        // ECS leaves out an instance's IPv6 and secondary addresses unless this attribute is asked for.
        let addresses = ("AdditionalAttributes.1", "NETWORK_PRIMARY_ENI_IP");
        parameters.extend(sign::parameters([("RegionId", self.region), ("MaxResults", "100"), addresses]));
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
            parameters.insert("NextToken".into(), token.to_owned());
        }
    }

    async fn page(&self, query: &str) -> Result<Value> {
        let mut retries = Retries::start(None);
        loop {
            let nonce: [u8; 16] = ring::rand::generate(&ring::rand::SystemRandom::new())
                .map_err(|_| anyhow!("no random numbers"))?
                .expose();
            let silent = |_| problem(format!("{} gave no answer in {REQUEST_TIMEOUT:?}", self.host), "try again");
            match timeout(REQUEST_TIMEOUT, self.attempt(query, &hex(nonce))).await.map_err(silent)? {
                Ok(page) => return Ok(page),
                Err(failure) if !retries.pause(failure.retry).await => return Err(failure.error),
                Err(_) => {}
            }
        }
    }

    async fn attempt(&self, query: &str, nonce: &str) -> Result<Value, Failure> {
        let date = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let call = Call { host: &self.host, action: "DescribeInstances", query, date: &date, nonce };
        let mut request = http::Request::post(format!("/?{query}"))
            .header("accept", "application/json")
            .header("content-length", "0")
            .header("user-agent", client::USER_AGENT);
        for (name, value) in sign::headers(&call, self.credentials) {
            request = request.header(name, value);
        }
        let request = request.body(Vec::new().into()).map_err(|error| self.broken(&error))?;
        let sent_at = Instant::now();
        let answer = self.http.send(request).await.map_err(|error| self.broken(&error));
        let result = answer.as_ref().map_or("failed".to_owned(), |answer| answer.status().to_string());
        log::request(&Method::POST, format_args!("{}/?{query}", self.host), result, sent_at.elapsed());
        let (head, body) = answer?.into_parts();
        let body = Limited::new(body, LARGEST_PAGE).collect().await.map_err(|error| self.broken(&*error))?.to_bytes();
        match serde_json::from_slice(&body) {
            Ok(page) if head.status.is_success() => Ok(page),
            Err(error) if head.status.is_success() && error.is_eof() => Err(self.broken(&error)),
            answer => Err(self.refused(&head, &answer.unwrap_or_default())),
        }
    }

    fn broken(&self, error: &(dyn std::error::Error + 'static)) -> Failure {
        let cause = root_cause(error);
        let error =
            problem(format!("no whole answer from {}: {cause}", self.host), "check the network and the endpoint");
        Failure { error, retry: Retry::WithBackoff }
    }

    /// The answer's Message is never shown: it can repeat the signed request, token included.
    fn refused(&self, head: &Parts, answer: &Value) -> Failure {
        let is_word = |text: &&str| {
            (1..=80).contains(&text.len())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c))
                && !self.credentials.appear_in(text)
        };
        let [code, request] = ["Code", "RequestId"].map(|key| Some(answer.text(&[key])).filter(is_word));
        let request = request.map(|id| format!(" (request {id})")).unwrap_or_default();
        let message = format!("ECS answered {}{request}", code.map_or(head.status.to_string(), str::to_owned));
        let is = |starts: &[&str]| starts.iter().any(|start| code.is_some_and(|code| code.starts_with(start)));
        // ECS reports throttling with a 400, so its error code counts before the status.
        let retry = if is(&["Throttling", "ServiceUnavailable", "SignatureNonceUsed"]) {
            Retry::WithBackoff
        } else {
            Retry::for_status(head.status.as_u16(), retry_after(&head.headers), true)
        };
        let hint = if retry != Retry::Never {
            "ECS is busy or failing; try again in a moment"
        } else if is(&["InvalidAccessKeyId", "SignatureDoesNotMatch", "IncompleteSignature"]) {
            "check the access key"
        } else if is(&["InvalidSecurityToken"]) {
            "get a new security token"
        } else if is(&["InvalidTimeStamp", "IllegalTimestamp"]) {
            "check this machine's clock"
        } else if is(&["Forbidden"]) {
            "allow the key ecs:DescribeInstances"
        } else {
            "check the region and the endpoint"
        };
        Failure { error: problem(message, hint), retry }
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
