//! Asks a store one question: with retries, and in smaller parts if it is too much at once.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use http::header::{ACCEPT, USER_AGENT};
use http::response::Parts;
use http::{HeaderMap, Method};
use http_body_util::{BodyExt, Limited};
use tokio::time::{Instant, timeout};

use super::answer::{Answer, Sample, Status};
use super::promql::Query;
use super::selection::Selection;
use crate::cluster::Cluster;
use crate::cluster::request::{JSON, Path, Request};
use crate::error::api::ApiError;
use crate::error::problem;
use crate::model::object::MASK;
use crate::net::client::{self, root_cause};
use crate::net::retry::{Retries, Retry, retry_after};
use crate::output::log;

const LARGEST_ANSWER: usize = 256 << 20;
const LONGEST_MESSAGE: usize = 300;
/// A shorter header value is no credential, and hiding it would garble the store's messages.
const SHORTEST_SECRET: usize = 6;

pub enum Transport<'a> {
    /// This client holds none of the cluster's credentials.
    Direct(kube::Client),
    /// The API server's proxy, with the path that leads to the Service.
    Proxy(&'a Cluster, Path),
}

pub struct Store<'a> {
    /// Its address, without credentials.
    pub name: String,
    transport: Transport<'a>,
    headers: HeaderMap,
    timeout: Duration,
    /// What it has said about answers that may be incomplete.
    warnings: RefCell<BTreeSet<String>>,
}

struct Failure {
    error: anyhow::Error,
    retry: Retry,
    /// Whether a query over fewer series might succeed.
    is_too_much: bool,
}

impl<'a> Store<'a> {
    pub fn new(name: String, transport: Transport<'a>, headers: HeaderMap, timeout: Duration) -> Self {
        Self { name, transport, headers, timeout, warnings: RefCell::default() }
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.borrow().iter().cloned().collect()
    }

    /// The answer at a time, in seconds since 1970.
    pub(super) async fn ask(&self, question: Query, selection: &Selection, time: i64) -> Result<Vec<Sample>> {
        let (mut open, mut samples) = (vec![selection.clone()], Vec::new());
        while let Some(selection) = open.pop() {
            let query = question.to_promql(&selection);
            let parts = if question.is_about_pods() { selection.parts() } else { Vec::new() };
            match self.query(&query, time).await {
                Ok(answer) => samples.extend(answer.into_iter().map(|sample| sample.with_own_labels(&selection))),
                Err(failure) if failure.is_too_much && !parts.is_empty() => {
                    log::decision(format_args!("Asking in {} parts: {}", parts.len(), failure.error));
                    open.extend(parts);
                }
                Err(failure) => return Err(failure.error),
            }
        }
        Ok(samples)
    }

    async fn query(&self, query: &str, time: i64) -> Result<Vec<Sample>, Failure> {
        let mut retries = Retries::start(None);
        loop {
            let silent = |_| Err(self.too_much(&format!("gave no answer in {:?}", self.timeout)));
            match timeout(self.timeout, self.attempt(query, time)).await.unwrap_or_else(silent) {
                Err(failure) if retries.pause(failure.retry).await => {}
                result => return result,
            }
        }
    }

    async fn attempt(&self, query: &str, time: i64) -> Result<Vec<Sample>, Failure> {
        let request = |root: Path| {
            let request = Request::get(root.join("api").join("v1").join("query"));
            request
                .with("query", query)
                .with("time", time)
                .with("timeout", format!("{}s", self.timeout.as_secs().max(1)))
        };
        let (head, body) = match &self.transport {
            Transport::Direct(http) => self.send_directly(http, &request(Path::fixed("")).uri()).await?,
            Transport::Proxy(cluster, root) => {
                let exchange = async {
                    let (head, reply) =
                        cluster.exchange(&request(root.clone()).with_headers(self.headers.clone())).await?;
                    Ok((head, reply.bytes().await?))
                };
                exchange.await.map_err(|error: ApiError| match error {
                    ApiError::TimedOut(length) => self.too_much(&format!("gave no answer in {length:?}")),
                    error => Failure { error: error.into(), retry: Retry::WithBackoff, is_too_much: false },
                })?
            }
        };
        let answer = match serde_json::from_slice::<Answer>(&body) {
            Ok(answer) => answer,
            Err(error) if head.status.is_success() && error.is_eof() => {
                return Err(self.broken(&error, Retry::WithBackoff));
            }
            Err(_) => Answer { error: String::from_utf8_lossy(&body).into_owned(), ..Answer::default() },
        };
        match answer.data {
            Some(data) if head.status.is_success() && answer.status == Status::Success => {
                let partial = answer.is_partial.then(|| "some of its nodes did not answer".to_owned());
                for warning in answer.warnings.iter().chain(&partial) {
                    let warning =
                        format!("{} warns that its data may be incomplete: {}", self.name, self.quote(warning));
                    self.warnings.borrow_mut().insert(warning);
                }
                Ok(data.result.unwrap_or_default())
            }
            _ => Err(self.refused(&head, &answer)),
        }
    }

    async fn send_directly(&self, http: &kube::Client, uri: &str) -> Result<(Parts, Vec<u8>), Failure> {
        let request = http::Request::get(uri).header(ACCEPT, JSON).header(USER_AGENT, client::USER_AGENT);
        let mut request = request.body(Vec::new().into()).map_err(|error| self.broken(&error, Retry::Never))?;
        request.headers_mut().extend(self.headers.clone());
        let sent_at = Instant::now();
        let answer = http.send(request).await;
        let result = answer.as_ref().map_or("failed".to_owned(), |answer| answer.status().to_string());
        log::request(&Method::GET, format_args!("{}{uri}", self.name), result, sent_at.elapsed());
        let answer =
            answer.map_err(|error| self.broken(&error, Retry::with_backoff_if(!client::is_connect_error(&error))));
        let (head, body) = answer?.into_parts();
        let body = Limited::new(body, LARGEST_ANSWER).collect().await;
        Ok((head, body.map_err(|error| self.broken(&*error, Retry::WithBackoff))?.to_bytes().into()))
    }

    fn broken(&self, error: &(dyn std::error::Error + 'static), retry: Retry) -> Failure {
        let message = format!("no answer from {}: {}", self.name, root_cause(error));
        let hint = "check the address and the network; a private certificate authority goes in --prometheus-ca";
        Failure { error: problem(message, hint), retry, is_too_much: false }
    }

    fn too_much(&self, what: &str) -> Failure {
        let hint = "name fewer agents, shorten --window, or allow more time with --prometheus-timeout";
        Failure { error: problem(format!("{} {what}", self.name), hint), retry: Retry::Never, is_too_much: true }
    }

    fn refused(&self, head: &Parts, answer: &Answer) -> Failure {
        let (code, said) =
            (head.status.as_u16(), self.quote(if answer.error.is_empty() { &answer.message } else { &answer.error }));
        let what = format!("answered {}{}{said}", head.status, if said.is_empty() { "" } else { ": " });
        if matches!(code, 413 | 422 | 504) || answer.error_type == "timeout" {
            return self.too_much(&what);
        }
        let is_proxied = matches!(self.transport, Transport::Proxy(..));
        let retry = Retry::for_status(code, retry_after(&head.headers), true);
        let hint = match code {
            401 | 403 if is_proxied => {
                "the service proxy needs `get` on services/proxy, and passes no token on; for a protected store, give its URL \
                 with --prometheus"
            }
            401 | 403 => "pass --prometheus-token-file, --prometheus-token-command or --prometheus-header",
            400 if !answer.error_type.is_empty() => {
                "check --prometheus-selector, and shorten --window if the store limits it"
            }
            _ if retry != Retry::Never => "the store is down or busy; try again, or name another with --prometheus",
            _ => {
                "check that this is a Prometheus query API, with its path, such as /prometheus or /select/0/prometheus"
            }
        };
        Failure { error: problem(format!("{} {what}", self.name), hint), retry, is_too_much: false }
    }

    /// The first line of what the store said, without any credential that it repeats.
    fn quote(&self, text: &str) -> String {
        let mut line = text.trim().lines().next().unwrap_or_default().to_owned();
        let values = self.headers.values().filter_map(|value| value.to_str().ok());
        for secret in values.filter_map(|value| value.rsplit(' ').next()).filter(|word| word.len() >= SHORTEST_SECRET) {
            line = line.replace(secret, MASK);
        }
        // VictoriaMetrics repeats the whole query first, and gives the cause last.
        match line.chars().count().checked_sub(LONGEST_MESSAGE) {
            Some(excess) => format!("...{}", line.chars().skip(excess).collect::<String>()),
            None => line,
        }
    }
}
