//! The ways in which one request gets to a store.

use std::cell::RefCell;
use std::fmt;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use http::header::{ACCEPT, HOST, USER_AGENT};
use http::response::Parts;
use http::{HeaderMap, Method, Uri};
use http_body_util::{BodyExt, Limited};
use hyper::client::conn::http1::{self, SendRequest};
use hyper::rt::{Read, Write};
use hyper_util::rt::TokioIo;
use kube::client::Body;
use tokio::time::{Instant, timeout};

use super::login::Login;
use crate::cluster::Cluster;
use crate::cluster::port_forward::PortForward;
use crate::cluster::request::{JSON, Path, Request};
use crate::error::api::ApiError;
use crate::net::client::{self, root_cause};
use crate::net::retry::Retry;
use crate::net::tls::Tls;
use crate::output::log;

const LARGEST_ANSWER: usize = 256 << 20;
/// The kubelet's reason for a failed port-forward arrives just after the connection ends.
const REASON_DELAY: Duration = Duration::from_millis(200);

pub enum Route<'a> {
    /// This client holds none of the cluster's credentials.
    Url(kube::Client, Uri),
    /// The API server's proxy for a Service or a pod, with the path that leads to the query API.
    Proxy {
        cluster: &'a Cluster,
        root: Path,
        pod: Option<String>,
    },
    PortForward(Tunnel<'a>),
}

pub struct Tunnel<'a> {
    pub cluster: &'a Cluster,
    pub namespace: String,
    pub pod: String,
    pub port: u16,
    /// The Service's name in the cluster's DNS.
    pub host: String,
    /// The path that leads to the query API.
    pub root: Path,
    pub tls: Option<Tls>,
    /// Each connection is a port-forward, which is slow to open, so it is used again.
    pub idle: RefCell<Vec<Connection>>,
}

pub struct Connection {
    sender: SendRequest<Body>,
    failure: LocalBoxFuture<'static, Option<String>>,
}

/// A request that got no whole answer.
pub enum Broken {
    TimedOut(Duration),
    Other(String, Retry),
}

impl From<ApiError> for Broken {
    fn from(error: ApiError) -> Self {
        match error {
            ApiError::TimedOut(length) => Self::TimedOut(length),
            error => Self::Other(error.to_string(), Retry::with_backoff_if(!error.is_lasting_refusal())),
        }
    }
}

fn broken(error: &(dyn std::error::Error + 'static), retry: Retry) -> Broken {
    Broken::Other(root_cause(error), retry)
}

impl fmt::Display for Route<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(..) => f.write_str("its URL"),
            Self::Proxy { pod: None, .. } => f.write_str("the service proxy"),
            Self::Proxy { pod: Some(pod), .. } => write!(f, "the proxy to pod {pod}"),
            Self::PortForward(tunnel) => write!(f, "a port-forward to pod {}", tunnel.pod),
        }
    }
}

impl Route<'_> {
    /// Sends the request that `below` makes from the path to the query API.
    pub async fn get(&self, below: impl Fn(Path) -> Request, login: &Login) -> Result<(Parts, Vec<u8>), Broken> {
        match self {
            Self::Url(http, root) => {
                let uri = below(Path::fixed("")).uri();
                let headers = login.headers_for(root, &uri).map_err(|error| broken(&*error, Retry::Never))?;
                let name = root.to_string();
                let answer = logged(name.trim_end_matches('/'), &uri, http.send(message(&uri, headers)?)).await;
                let failed = |error| broken(&error, Retry::with_backoff_if(!client::is_connect_error(&error)));
                whole(answer.map_err(failed)?).await
            }
            Self::Proxy { cluster, root, .. } => {
                let (head, reply) = cluster.exchange(&below(root.clone()).with_headers(login.headers.clone())).await?;
                Ok((head, reply.bytes().await?))
            }
            Self::PortForward(tunnel) => tunnel.get(&below(tunnel.root.clone()).uri(), login).await,
        }
    }
}

impl Tunnel<'_> {
    async fn get(&self, uri: &str, login: &Login) -> Result<(Parts, Vec<u8>), Broken> {
        let mut request = message(uri, login.headers.clone())?;
        let host = self.host.parse().map_err(|error| broken(&error, Retry::Never))?;
        request.headers_mut().entry(HOST).or_insert(host);
        let idle = self.idle.borrow_mut().pop();
        let mut connection = match idle {
            Some(idle) => idle,
            None => self.connect().await?,
        };
        if connection.sender.ready().await.is_err() {
            connection = self.connect().await?;
        }
        let name = format!("pod/{}:{}", self.pod, self.port);
        let answer = match logged(&name, uri, connection.sender.send_request(request)).await {
            Ok(answer) => whole(answer).await?,
            Err(error) => return Err(explained(connection.failure, &error).await),
        };
        self.idle.borrow_mut().push(connection);
        Ok(answer)
    }

    async fn connect(&self) -> Result<Connection, Broken> {
        let PortForward { stream, failure } = self.cluster.port_forward(&self.namespace, &self.pod, self.port).await?;
        let sender = match &self.tls {
            None => start(TokioIo::new(stream)).await,
            Some(tls) => match tls.handshake(&self.host, TokioIo::new(stream), None).await {
                Ok(stream) => start(stream).await,
                Err(error) => return Err(explained(failure, &*error).await),
            },
        };
        Ok(Connection { sender: sender.map_err(|error| broken(&error, Retry::WithBackoff))?, failure })
    }
}

async fn start(stream: impl Read + Write + Unpin + Send + 'static) -> hyper::Result<SendRequest<Body>> {
    let (sender, connection) = http1::handshake(stream).await?;
    tokio::spawn(connection);
    Ok(sender)
}

/// Prefers the kubelet's reason to that of the broken connection.
async fn explained(
    reason: LocalBoxFuture<'static, Option<String>>,
    error: &(dyn std::error::Error + 'static),
) -> Broken {
    let reason = timeout(REASON_DELAY, reason).await.ok().flatten();
    Broken::Other(reason.unwrap_or_else(|| root_cause(error)), Retry::WithBackoff)
}

fn message(uri: &str, headers: HeaderMap) -> Result<http::Request<Body>, Broken> {
    let request = http::Request::get(uri).header(ACCEPT, JSON).header(USER_AGENT, client::USER_AGENT);
    let mut request = request.body(Body::empty()).map_err(|error| broken(&error, Retry::Never))?;
    request.headers_mut().extend(headers);
    Ok(request)
}

async fn logged<B, E>(
    name: &str,
    uri: &str,
    send: impl Future<Output = Result<http::Response<B>, E>>,
) -> Result<http::Response<B>, E> {
    let sent_at = Instant::now();
    let answer = send.await;
    let result = answer.as_ref().map_or("failed".to_owned(), |answer| answer.status().to_string());
    log::request(&Method::GET, format_args!("{name}{uri}"), result, sent_at.elapsed());
    answer
}

async fn whole<B>(answer: http::Response<B>) -> Result<(Parts, Vec<u8>), Broken>
where
    B: hyper::body::Body<Error: std::error::Error + Send + Sync + 'static>,
{
    let (head, body) = answer.into_parts();
    let body = Limited::new(body, LARGEST_ANSWER).collect().await;
    Ok((head, body.map_err(|error| broken(&*error, Retry::WithBackoff))?.to_bytes().into()))
}
