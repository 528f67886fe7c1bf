//! The one request function: deadlines, bounded retries, server warnings and readable errors.

use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT, WARNING};
use http::response::Parts;
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::Cluster;
use super::connect::Session;
use super::request::{Path, Request};
use crate::error::api::{ApiError, ErrorKind, Refusal, if_present};
use crate::model::kind::Kind;
use crate::net::client::{self, root_cause};
use crate::net::retry::{Retries, Retry, retry_after};
use crate::net::tls_failure::{Cause, TlsFailure};
use crate::output::{self, log};

/// The server gives up on a request after 60 seconds. We wait a little longer, because its message says more.
const IDLE_TIMEOUT: Duration = Duration::from_secs(65);
/// This is longer than the `timeoutSeconds` of any watch, so only a dead connection reaches it.
const WATCH_IDLE_TIMEOUT: Duration = Duration::from_secs(330);
const LARGEST_BUFFERED_BODY: usize = 1 << 30;

#[derive(Clone, Copy)]
enum Timeout {
    /// `--request-timeout`, counted from when the request was sent.
    Total(Instant, Duration),
    /// The default, which starts again whenever data arrives.
    Idle(Duration),
}

impl Timeout {
    async fn wait<T>(self, future: impl Future<Output = T>) -> Result<T, ApiError> {
        let (start, length) = match self {
            Self::Total(start, length) => (start, length),
            Self::Idle(length) => (Instant::now(), length),
        };
        timeout_at(start + length, future).await.map_err(|_| ApiError::TimedOut(length))
    }
}

/// A successful answer whose body is still arriving.
pub struct Reply {
    pub content_type: String,
    body: kube::client::Body,
    timeout: Timeout,
}

impl Reply {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, ApiError> {
        while let Some(frame) = self.timeout.wait(self.body.frame()).await? {
            if let Ok(data) = frame.map_err(|error| ApiError::Interrupted(root_cause(&error)))?.into_data() {
                return Ok(Some(data));
            }
        }
        Ok(None)
    }

    pub async fn bytes(mut self) -> Result<Vec<u8>, ApiError> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > LARGEST_BUFFERED_BODY {
                return Err(ApiError::Garbled("it is over 1 GiB".into()));
            }
        }
        Ok(body)
    }

    pub async fn json<T: DeserializeOwned>(self) -> Result<T, ApiError> {
        serde_json::from_slice(&self.bytes().await?).map_err(|error| match error.is_eof() {
            true => ApiError::Interrupted("the answer stops halfway".into()),
            false => ApiError::Garbled(error.to_string()),
        })
    }
}

impl Cluster {
    /// Sends the request and lets `read` consume the answer. A failure in the middle of the body is retried too,
    /// so `read` can be called several times and must start afresh each time.
    pub async fn send<T>(
        &self,
        request: &Request,
        mut read: impl AsyncFnMut(Reply) -> Result<T, ApiError>,
    ) -> Result<T, ApiError> {
        let mut retries = Retries::start(self.request_timeout);
        let mut has_renewed_credentials = false;
        loop {
            let error = match self.attempt(request).await {
                Ok(reply) => match read(reply).await {
                    Ok(answer) => return Ok(answer),
                    Err(error) => error,
                },
                Err(error) => error,
            };
            let is_rejected = error.refusal().is_some() && error.kind() == ErrorKind::Unauthorized;
            if is_rejected && !has_renewed_credentials && self.forget_credentials().await {
                has_renewed_credentials = true;
            } else if !request.retries || !retries.pause(self.retry_for(request, &error)).await {
                return Err(error);
            }
        }
    }

    pub async fn call(&self, request: &Request) -> Result<Value, ApiError> {
        self.send(request, Reply::json).await
    }

    pub async fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Result<Option<Value>, ApiError> {
        if_present(self.call(&Request::get(Path::object(kind, namespace, name))).await)
    }

    fn retry_for(&self, request: &Request, error: &ApiError) -> Retry {
        match error {
            ApiError::Refused(refusal) if error.kind() == ErrorKind::Transient => {
                Retry::for_status(refusal.code, refusal.retry_after, request.is_idempotent)
            }
            ApiError::Unreachable { .. } => Retry::with_backoff_if(self.has_answered.load(Ordering::Relaxed)),
            ApiError::Interrupted(_) => Retry::with_backoff_if(request.is_idempotent),
            _ => Retry::Never,
        }
    }

    /// Sends the request once and returns the answer, whatever its status. This is for a Service behind the API
    /// server's proxy, whose errors are not those of Kubernetes.
    pub async fn exchange(&self, request: &Request) -> Result<(Parts, Reply), ApiError> {
        let session = self.session().await.map_err(ApiError::Credentials)?;
        let mut message = http::Request::builder()
            .method(request.method.clone())
            .uri(request.uri())
            .header(ACCEPT, request.accept)
            .header(USER_AGENT, client::USER_AGENT);
        for (name, value) in &request.headers {
            message = message.header(name, value);
        }
        let mut body = Vec::new();
        if let Some((content_type, text)) = &request.body {
            message = message.header(CONTENT_TYPE, *content_type);
            body.extend_from_slice(text.as_bytes());
        }
        let message = message.body(body.into()).map_err(|error| ApiError::Garbled(error.to_string()))?;
        let total = self.request_timeout.map(|length| Timeout::Total(Instant::now(), length));
        let timeout = total.unwrap_or(Timeout::Idle(IDLE_TIMEOUT));
        let sent_at = Instant::now();
        let answer = timeout.wait(session.client.send(message)).await;
        let answer = answer.and_then(|answer| answer.map_err(|error| Self::transport_error(&error, &session)));
        let url = format_args!("{}://{}{}", self.scheme(), self.address(), request.uri());
        match &answer {
            Ok(answer) => log::request(&request.method, url, answer.status(), sent_at.elapsed()),
            Err(error) => log::request(&request.method, url, format_args!("failed ({error})"), sent_at.elapsed()),
        }
        let (head, body) = answer?.into_parts();
        self.has_answered.store(true, Ordering::Relaxed);

        for warning in head.headers.get_all(WARNING).iter().filter(|_| request.shows_warnings) {
            if let Some((_, quoted)) = String::from_utf8_lossy(warning.as_bytes()).split_once(" \"") {
                output::warn(quoted.strip_suffix('"').unwrap_or(quoted).replace("\\\"", "\""));
            }
        }
        let content_type = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let reply = Reply { content_type: content_type.unwrap_or_default().to_owned(), body, timeout };
        Ok((head, reply))
    }

    async fn attempt(&self, request: &Request) -> Result<Reply, ApiError> {
        let (head, reply) = self.exchange(request).await?;
        if head.status.is_success() {
            let timeout = if request.is_watch { Timeout::Idle(WATCH_IDLE_TIMEOUT) } else { reply.timeout };
            return Ok(Reply { timeout, ..reply });
        }
        let body = reply.bytes().await.unwrap_or_default();
        let mut refusal = Refusal::from_body(head.status.as_u16(), &body, request.method == http::Method::GET);
        refusal.retry_after = retry_after(&head.headers);
        Err(ApiError::Refused(refusal))
    }

    pub(super) fn transport_error(error: &kube::Error, session: &Session) -> ApiError {
        if let Some(failure) = TlsFailure::behind(error, session.client_certificate.as_deref()) {
            let hint = match failure.cause {
                Cause::UnknownAuthority => {
                    "get a new kubeconfig, or give the cluster's authority with --certificate-authority"
                }
                Cause::WrongName => {
                    "use an address that the certificate is for, or give its name with --tls-server-name"
                }
                Cause::OutOfDate => "check this machine's clock, or have the certificate renewed",
                Cause::UnfitCertificate => "have the server's certificate issued anew",
                Cause::ClientCertificate => "get a new kubeconfig, or give --client-certificate and --client-key",
                Cause::Protocol => "check the scheme and the port of the server's address; TLS 1.2 or later is needed",
            };
            return ApiError::Tls { address: session.route.clone(), cause: failure.to_string(), hint };
        }
        let cause = root_cause(error);
        match client::is_connect_error(error) {
            true => ApiError::Unreachable { address: session.route.clone(), cause },
            false => ApiError::Interrupted(cause),
        }
    }
}
