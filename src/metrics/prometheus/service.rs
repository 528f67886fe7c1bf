//! Finds a way to a store in the cluster: the API server's proxy, or else a port-forward.

use std::time::Duration;

use anyhow::Result;
use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;
use tokio::time::timeout;

use super::discovery::ServiceAddress;
use super::endpoints::{self, Endpoint};
use super::login::Login;
use super::route::{Route, Tunnel};
use super::shards::{self, Probe};
use super::store::{Failure, FailureKind, Store};
use crate::cluster::Cluster;
use crate::cluster::request::Path;
use crate::error::hint;
use crate::metrics::options::UsageArgs;
use crate::metrics::source::Step;
use crate::model::kind;
use crate::net::tls::{Settings, Tls, Trust};
use crate::output::log;

/// A firewall that drops packets makes the proxy silent for 30 seconds, so the next way starts after this long.
const HEAD_START: Duration = Duration::from_secs(2);
const PROXY_TIMEOUT: Duration = Duration::from_secs(6);
const PORT_FORWARD_TIMEOUT: Duration = Duration::from_secs(15);
const ROLE: &str = "deploy/rbac/store.yaml";

pub struct Service<'a, 'b> {
    pub cluster: &'a Cluster,
    pub address: &'b ServiceAddress,
    pub login: &'b Login,
    /// The authority of `--prometheus-ca`.
    pub trust: Option<&'b Trust>,
    pub args: &'b UsageArgs,
}

#[derive(Clone, Copy)]
enum Way<'e> {
    ServiceProxy,
    PodProxy(&'e Endpoint),
    PortForward(&'e Endpoint),
}

/// Each way that was tried, and what came of it.
type Attempts = Vec<(String, Failure)>;

impl<'a> Service<'a, '_> {
    pub async fn open(&self, probe: &Probe) -> Result<Store<'a>> {
        let endpoints = endpoints::read(self.cluster, self.address).await?;
        let mut attempts = Attempts::new();
        if let [only] = &endpoints[..] {
            return self.first_way(&[Way::ServiceProxy, Way::PortForward(only)]).await?.map_err(|all| self.error(all));
        }
        let ways = async |endpoint| self.first_way(&[Way::PodProxy(endpoint), Way::PortForward(endpoint)]).await;
        let (mut stores, mut missed) = (Vec::new(), Vec::new());
        for (endpoint, result) in endpoints.iter().zip(join_all(endpoints.iter().map(ways)).await) {
            match result? {
                Ok(store) => stores.push(store),
                Err(failed) => {
                    missed.push(&*endpoint.pod);
                    attempts = failed;
                }
            }
        }
        if let Some(store) = shards::join(stores, probe).await? {
            for pod in missed {
                store.warn(format!(
                    "pod {pod} of {} cannot be reached; if it is a shard, its data is missing",
                    store.name
                ));
            }
            return Ok(store);
        }
        match self.first_way(&[Way::ServiceProxy]).await? {
            Ok(store) if shards::are_alike(&store, probe).await? => Ok(store),
            Ok(store) => Err(Step::Reaching.failed(
                format!(
                    "the pods behind {} hold different data, and the service proxy picks one at random",
                    store.name
                ),
                format!("grant {ROLE} in the namespace {}, so that each pod can be asked", self.address.namespace),
            )),
            Err(failed) => Err(self.error(failed.into_iter().chain(attempts).collect())),
        }
    }

    /// The proxy passes no token on, checks no certificate, and would send any other secret unencrypted.
    fn can_take(&self, way: Way) -> bool {
        let is_secret = self.login.has_secret() && !self.args.prometheus_allow_http;
        matches!(way, Way::PortForward(_)) || !(self.login.has_authorization() || is_secret || self.trust.is_some())
    }

    /// Starts each way once the one before has failed or has had its head start, and takes the first that answers.
    async fn first_way(&self, ways: &[Way<'_>]) -> Result<Result<Store<'a>, Attempts>> {
        let mut waiting = ways.iter().copied().filter(|way| self.can_take(*way));
        let (mut running, mut attempts) = (FuturesUnordered::new(), Attempts::new());
        loop {
            running.extend(waiting.next().map(|way| self.try_way(way)));
            let Ok(ended) = timeout(HEAD_START, running.next()).await else { continue };
            match ended.transpose()? {
                None => return Ok(Err(attempts)),
                Some(Ok(store)) => return Ok(Ok(store)),
                Some(Err((_, failure))) if failure.kind == FailureKind::Unauthorized => {
                    return Err(failure.into_error(&self.address.to_string()));
                }
                Some(Err((way, failure))) => {
                    log::decision(format_args!("For {}, {way} {}", self.address, failure.what));
                    attempts.push((way, failure));
                }
            }
        }
    }

    /// Tries plain HTTP, and then TLS if that was not understood. With a certificate authority, it tries only TLS.
    async fn try_way(&self, way: Way<'_>) -> Result<Result<Store<'a>, (String, Failure)>> {
        let greet = async |route: Route<'a>| {
            let store = Store::new(self.address.to_string(), route, self.login.clone(), self.args.prometheus_timeout);
            store.greet(Some(HEAD_START / 2)).await
        };
        let (first, second) = (self.route(way, self.trust.is_some())?, self.route(way, true)?);
        let name = first.to_string();
        let both = async {
            match greet(first).await {
                Err(plain) if plain.kind == FailureKind::NotUnderstood && self.trust.is_none() => {
                    greet(second).await.map_err(|tls| if tls.kind == FailureKind::Unauthorized { tls } else { plain })
                }
                result => result,
            }
        };
        let limit = if matches!(way, Way::PortForward(_)) { PORT_FORWARD_TIMEOUT } else { PROXY_TIMEOUT };
        let result = timeout(limit, both).await.unwrap_or_else(|_| Err(Failure::silent(limit)));
        Ok(result.map_err(|failure| (name, failure)))
    }

    fn route(&self, way: Way, has_tls: bool) -> Result<Route<'a>> {
        let (cluster, ServiceAddress { namespace, name, port, prefix }) = (self.cluster, self.address);
        let below = |root: Path| prefix.split('/').filter(|segment| !segment.is_empty()).fold(root, Path::join);
        let proxy = |kind, target: String| {
            let target = if has_tls { format!("https:{target}") } else { target };
            below(Path::object(kind, namespace, &target).join("proxy"))
        };
        Ok(match way {
            Way::ServiceProxy => {
                Route::Proxy { cluster, root: proxy(&kind::SERVICE, format!("{name}:{port}")), pod: None }
            }
            Way::PodProxy(Endpoint { pod, port }) => {
                Route::Proxy { cluster, root: proxy(&kind::POD, format!("{pod}:{port}")), pod: Some(pod.clone()) }
            }
            Way::PortForward(Endpoint { pod, port }) => {
                // The API server vouches for the pod at the other end, so its certificate is checked only on request.
                let settings = Settings { trust: self.trust.cloned().unwrap_or(Trust::Anyone), ..Settings::default() };
                Route::PortForward(Tunnel {
                    cluster,
                    namespace: namespace.clone(),
                    pod: pod.clone(),
                    port: *port,
                    host: format!("{name}.{namespace}.svc"),
                    root: below(Path::fixed("")),
                    tls: has_tls.then(|| Tls::new(settings)).transpose()?,
                    idle: Default::default(),
                })
            }
        })
    }

    fn error(&self, attempts: Attempts) -> anyhow::Error {
        let ServiceAddress { namespace, name, port, prefix } = self.address;
        let mut lines: Vec<String> = attempts.iter().map(|(way, failure)| format!("{way} {}", failure.what)).collect();
        if attempts.len() < 1 + usize::from(self.can_take(Way::ServiceProxy)) {
            lines.push(
                "no port-forward was tried: the Service has no ready pod, or you may not list its endpoints".into(),
            );
        }
        let by_hand =
            hint::kubectl(&["port-forward", "-n", namespace, &format!("service/{name}"), &format!("9090:{port}")]);
        Step::Reaching.failed(
            format!("there is no way to {}\n  {}", self.address, lines.join("\n  ")),
            format!(
                "see that it runs, and that you have `get` on services/proxy or the role in {ROLE}. Or give its URL with \
                 --prometheus, such as http://localhost:9090{prefix} while {by_hand} runs. --usage-from kubelet needs no \
                 store"
            ),
        )
    }
}
