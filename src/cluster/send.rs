//! The one request function: deadlines, bounded retries, server warnings and readable errors.

use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, USER_AGENT, WARNING};
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout_at};

use super::Cluster;
use super::error::{ApiError, Refusal, if_present, root_cause};
use super::request::{Path, Request};
use crate::model::kind::Kind;
use crate::output;

/// Just over the server's own limit for a request, so that its better message comes first.
const LONGEST_SILENCE: Duration = Duration::from_secs(65);
/// Over the `timeoutSeconds` of any watch, so that only a dead connection reaches it.
const LONGEST_WATCH_SILENCE: Duration = Duration::from_secs(330);
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const MOST_RETRIES: u32 = 5;
const MOST_RETRIES_WHEN_ASKED: u32 = 10;
const LONGEST_RETRYING: Duration = Duration::from_secs(45);
const LARGEST_BUFFERED_BODY: usize = 1 << 30;

#[derive(Clone, Copy)]
enum Patience {
    /// `--request-timeout`, counted from when the request was sent.
    Total(Instant, Duration),
    Silence(Duration),
}

impl Patience {
    async fn wait<T>(self, future: impl Future<Output = T>) -> Result<T, ApiError> {
        let (start, length) = match self {
            Self::Total(start, length) => (start, length),
            Self::Silence(length) => (Instant::now(), length),
        };
        timeout_at(start + length, future).await.map_err(|_| ApiError::TimedOut(length))
    }
}

/// A successful answer whose body is still arriving.
pub struct Reply {
    pub content_type: String,
    body: kube::client::Body,
    patience: Patience,
}

impl Reply {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, ApiError> {
        while let Some(frame) = self.patience.wait(self.body.frame()).await? {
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
    /// Sends the request and lets `read` consume the answer. After a failure that is safe to repeat,
    /// in mid-body too, both run again: `read` must start afresh each time.
    pub async fn send<T>(
        &self,
        request: &Request,
        mut read: impl AsyncFnMut(Reply) -> Result<T, ApiError>,
    ) -> Result<T, ApiError> {
        let give_up = Instant::now() + self.request_timeout.unwrap_or(LONGEST_RETRYING).min(LONGEST_RETRYING);
        let (mut retries, mut renewed) = (0, false);
        loop {
            let error = match self.attempt(request).await {
                Ok(reply) => match read(reply).await {
                    Ok(answer) => return Ok(answer),
                    Err(error) => error,
                },
                Err(error) => error,
            };
            if error.code() == Some(401) && !renewed && self.forget_credentials().await {
                renewed = true;
                continue;
            }
            match self.pause_before_retry(request, &error, retries) {
                Some(pause) if request.retries && Instant::now() + pause < give_up => sleep(pause).await,
                _ => return Err(error),
            }
            retries += 1;
        }
    }

    pub async fn call(&self, request: &Request) -> Result<Value, ApiError> {
        self.send(request, Reply::json).await
    }

    pub async fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Result<Option<Value>, ApiError> {
        if_present(self.call(&Request::get(Path::object(kind, namespace, name))).await)
    }

    fn pause_before_retry(&self, request: &Request, error: &ApiError, retries: u32) -> Option<Duration> {
        let worth_it = match error {
            ApiError::Refused(refusal) if refusal.has_cause("DisruptionBudget") => false,
            // How server-side apply refuses a field that it does not know: with a 500.
            ApiError::Refused(refusal) if refusal.message.starts_with("failed to create typed patch") => false,
            ApiError::Refused(Refusal { code, retry_after, .. }) => {
                let safe = *code == 429 || request.repeatable && matches!(code, 500 | 502..=504);
                if let Some(asked) = retry_after.filter(|_| safe) {
                    return (retries < MOST_RETRIES_WHEN_ASKED).then_some(asked.max(FIRST_PAUSE));
                }
                safe
            }
            ApiError::Unreachable { .. } => self.has_answered.load(Ordering::Relaxed),
            ApiError::Interrupted(_) => request.repeatable,
            ApiError::TimedOut(_) | ApiError::Garbled(_) | ApiError::Credentials(_) => false,
        };
        (worth_it && retries < MOST_RETRIES).then(|| FIRST_PAUSE * 2u32.pow(retries))
    }

    async fn attempt(&self, request: &Request) -> Result<Reply, ApiError> {
        let client = self.client().await.map_err(ApiError::Credentials)?;
        let mut message = http::Request::builder()
            .method(request.method.clone())
            .uri(request.uri())
            .header(ACCEPT, request.accept)
            .header(USER_AGENT, concat!("kubectl-nodeagent/", env!("CARGO_PKG_VERSION")));
        let mut body = Vec::new();
        if let Some((content_type, text)) = &request.body {
            message = message.header(CONTENT_TYPE, *content_type);
            body.extend_from_slice(text.as_bytes());
        }
        let message = message.body(body.into()).map_err(|error| ApiError::Garbled(error.to_string()))?;
        let total = self.request_timeout.map(|length| Patience::Total(Instant::now(), length));
        let patience = total.unwrap_or(Patience::Silence(LONGEST_SILENCE));
        let sent = patience.wait(client.send(message)).await?;
        let (head, body) = sent.map_err(|error| self.transport_error(&error))?.into_parts();
        self.has_answered.store(true, Ordering::Relaxed);

        for warning in head.headers.get_all(WARNING) {
            if let Some((_, quoted)) = String::from_utf8_lossy(warning.as_bytes()).split_once(" \"") {
                output::warn(quoted.strip_suffix('"').unwrap_or(quoted).replace("\\\"", "\""));
            }
        }
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        let reply = Reply { content_type: header(CONTENT_TYPE).unwrap_or_default().to_owned(), body, patience };
        if head.status.is_success() {
            let patience = if request.endless { Patience::Silence(LONGEST_WATCH_SILENCE) } else { patience };
            return Ok(Reply { patience, ..reply });
        }
        let refusal = Refusal::from_body(head.status.as_u16(), &reply.bytes().await.unwrap_or_default());
        let retry_after = header(RETRY_AFTER).and_then(|seconds| seconds.parse::<u32>().ok());
        Err(ApiError::Refused(Refusal {
            retry_after: retry_after.map(|seconds| Duration::from_secs(seconds.into())),
            ..refusal
        }))
    }

    fn transport_error(&self, error: &kube::Error) -> ApiError {
        let cause = root_cause(error);
        match error {
            kube::Error::Auth(_) => {
                ApiError::Credentials(anyhow::anyhow!("the kubeconfig's auth provider gave no token"))
            }
            kube::Error::Service(inner)
                if inner
                    .downcast_ref::<hyper_util::client::legacy::Error>()
                    .is_some_and(|error| error.is_connect()) =>
            {
                ApiError::Unreachable { address: self.address().to_owned(), cause }
            }
            _ => ApiError::Interrupted(cause),
        }
    }
}
