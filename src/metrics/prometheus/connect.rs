//! From the user's flags to a store that answers: the one that they name, or the first that is found.

use std::time::Duration;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use http::Uri;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;

use super::checks::Checks;
use super::collect::collect;
use super::collector::pods_of;
use super::discovery::{self, ServiceAddress};
use super::login::Login;
use super::route::Route;
use super::selection::Selection;
use super::service::Service;
use super::shards::Probe;
use super::store::Store;
use crate::cluster::Cluster;
use crate::error::problem;
use crate::files::input::Input;
use crate::metrics::options::UsageArgs;
use crate::metrics::source::{Checked, Step, UsageSource, Wanted};
use crate::model::kind;
use crate::model::query::Query;
use crate::model::usage::AgentUsage;
use crate::model::words::length_of_time;
use crate::net::certificate::Authorities;
use crate::net::tls::Trust;
use crate::net::{client, url};
use crate::output;
use crate::output::waiting::while_waiting_for;

/// No more Services than this are tried.
const MOST_CANDIDATES: usize = 6;
/// Azure's managed Prometheus refuses a query that spans over 32 days, and some of ours reach beyond their window.
const AZURE_WINDOW: Duration = Duration::from_hours(31 * 24);

pub struct Prometheus<'a> {
    store: Store<'a>,
    args: &'a UsageArgs,
    window: Duration,
}

impl Prometheus<'_> {
    pub fn name(&self) -> &str {
        &self.store.name
    }

    fn checks(&self) -> Checks<'_> {
        Checks { store: &self.store, args: self.args, window: self.window }
    }
}

impl UsageSource for Prometheus<'_> {
    fn read<'a>(&'a self, wanted: Wanted<'a>) -> LocalBoxFuture<'a, Result<Vec<AgentUsage>>> {
        collect(self.checks(), wanted).boxed_local()
    }

    fn check<'a>(&'a self, wanted: Wanted<'a>) -> LocalBoxFuture<'a, Result<Checked>> {
        async move {
            self.checks().require_labels(wanted.agents).await?;
            let hours = self.checks().require_retention(wanted.agents).await?;
            let routes = Vec::from_iter(self.store.routes.iter().map(ToString::to_string));
            let history = format!("{} of the last {}", length_of_time(hours), length_of_time(self.checks().hours()));
            Ok(Checked { source: self.store.name.clone(), route: routes.join(", and "), history })
        }
        .boxed_local()
    }
}

enum Target {
    Url(Uri),
    Service(ServiceAddress),
    Any,
}

/// The flags for a store, checked and with their credentials.
pub struct Connector<'a> {
    args: &'a UsageArgs,
    cluster: Option<&'a Cluster>,
    target: Target,
    login: Login,
    trust: Option<Trust>,
}

impl<'a> Connector<'a> {
    /// No error repeats the address, since it may hold a password.
    pub async fn new(args: &'a UsageArgs, cluster: Option<&'a Cluster>) -> Result<Self> {
        let authorities = |file: Input| Authorities::from_pem(file.text()?.as_bytes(), &file.to_string());
        let trust = args.prometheus_ca.clone().map(Input).map(authorities).transpose()?.map(Trust::Only);
        let (target, basic) = match &args.prometheus {
            None => (Target::Any, None),
            Some(address) => parse(address).ok_or_else(|| {
                let hint = "write a URL such as https://prometheus.example.com, or NAMESPACE/SERVICE:PORT";
                problem("--prometheus is not the address of a store", hint)
            })?,
        };
        let login = match &target {
            Target::Url(url) => Login::for_url(url, basic, args, cluster).await?,
            _ if args.prometheus_aws_region.is_some() => {
                return Err(problem("only requests to a URL are signed", "give --prometheus the workspace's URL"));
            }
            Target::Service(_) if cluster.is_none() => {
                return Err(problem("a Service needs a live cluster", "give --prometheus a URL"));
            }
            Target::Service(_) => Login::with_headers(args)?.with_token(args, cluster).await?,
            Target::Any => {
                let login = Login::with_headers(args)?;
                // Anyone who may create a Service can give it the labels of a store.
                if login.has_secret() && !args.prometheus_allow_http {
                    let message = "a secret header goes only to a store that you name";
                    return Err(problem(message, "pass --prometheus NAMESPACE/SERVICE:PORT, or a URL"));
                }
                login.with_token(args, cluster).await?
            }
        };
        Ok(Self { args, cluster, target, login, trust })
    }

    pub async fn connect(&self, wanted: Wanted<'_>) -> Result<Prometheus<'a>> {
        match (&self.target, self.cluster) {
            (Target::Url(url), _) => self.open_url(url).await,
            (Target::Service(address), Some(cluster)) => self.open_service(cluster, address, wanted).await,
            (Target::Any, Some(cluster)) if self.args.prometheus_cluster_token => {
                let found = self.candidates(cluster).await.unwrap_or_else(|_| vec![discovery::openshift()]);
                let address = found.into_iter().find(ServiceAddress::is_openshift_s).ok_or_else(|| {
                    let message =
                        "this cluster has no OpenShift monitoring, and its token goes to no other store unasked";
                    Step::Finding.failed(message, "name the store with --prometheus")
                })?;
                self.open_service(cluster, &address, wanted).await
            }
            (Target::Any, Some(cluster)) => self.find(cluster, wanted).await,
            (_, None) => Err(problem("finding a store needs a live cluster", "give --prometheus a URL")),
        }
    }

    async fn open_url(&self, url: &Uri) -> Result<Prometheus<'a>> {
        let (args, name) = (self.args, url.to_string().trim_end_matches('/').to_owned());
        let route =
            Route::Url(client::without_credentials(url.clone(), self.trust.clone().unwrap_or_default())?, url.clone());
        let store = Store::new(name.clone(), route, self.login.clone(), args.prometheus_timeout);
        let store = while_waiting_for(&name, store.greet(None)).await.map_err(|failure| failure.into_error(&name))?;
        let is_azure = url.host().is_some_and(|host| host.contains(".prometheus.monitor.azure."));
        let window = if is_azure { args.window().min(AZURE_WINDOW) } else { args.window() };
        if window < args.window() {
            store.warn("Azure allows no query over 32 days, so the window is 31 days".into());
        }
        Ok(Prometheus { store, args, window })
    }

    async fn open_service(
        &self,
        cluster: &'a Cluster,
        address: &ServiceAddress,
        wanted: Wanted<'_>,
    ) -> Result<Prometheus<'a>> {
        let (args, window) = (self.args, self.args.window());
        if address.is_openshift_s() && !self.login.has_authorization() {
            return Err(Step::LoggingIn.failed(
                format!("OpenShift's monitoring at {address} takes a token, and yours is sent only if you say so"),
                "pass --prometheus-cluster-token; you need the role cluster-monitoring-view",
            ));
        }
        let pods = pods_of(wanted.agents, &Selection::new(&args.prometheus_selector));
        let probe = Probe { pods, window, now: Timestamp::now().as_second() };
        let service = Service { cluster, address, login: &self.login, trust: self.trust.as_ref(), args };
        Ok(Prometheus { store: while_waiting_for(&address.to_string(), service.open(&probe)).await?, args, window })
    }

    async fn candidates(&self, cluster: &Cluster) -> Result<Vec<ServiceAddress>> {
        let listed = cluster.read(&[Query::all(kind::SERVICE).optional()]).await?;
        if listed.was_refused(&kind::SERVICE) {
            let message = "you may not list Services, so no store can be found";
            return Err(Step::Finding.failed(message, "name a store with --prometheus"));
        }
        Ok(discovery::candidates(&listed.all(&kind::SERVICE)?))
    }

    /// The first store that has the containers' usage. If none has, the error is that of the first which may.
    async fn find(&self, cluster: &'a Cluster, wanted: Wanted<'_>) -> Result<Prometheus<'a>> {
        let mut errors = Vec::new();
        for address in self.candidates(cluster).await?.iter().take(MOST_CANDIDATES) {
            let usable = async {
                let found = self.open_service(cluster, address, wanted).await?;
                while_waiting_for(found.name(), found.checks().require_usage()).await?;
                anyhow::Ok(found)
            };
            match usable.await {
                Ok(found) => {
                    let passed_over = errors.first().map(Step::cause);
                    passed_over.inspect(|cause| output::warn(format!("using {}, since {cause}", found.name())));
                    return Ok(found);
                }
                Err(error) => errors.push(error),
            }
        }
        errors.sort_by_key(|error| Step::of(error) == Some(Step::Finding));
        let none = || Step::Finding.failed("no Prometheus was found", "name a store with --prometheus");
        Err(errors.into_iter().next().unwrap_or_else(none))
    }
}

/// Also returns the header for the user and the password of a URL.
fn parse(address: &str) -> Option<(Target, Option<String>)> {
    // Consoles show the address with the path of the query API.
    let address = address.trim_end_matches('/').trim_end_matches("/api/v1/query");
    let Some((scheme, rest)) = address.split_once("://") else {
        return Some((Target::Service(ServiceAddress::parse(address)?), None));
    };
    let (user, rest) = rest.rsplit_once('@').map_or((None, rest), |(user, rest)| (Some(user), rest));
    let is_plain = |url: &Uri| {
        matches!(scheme, "http" | "https") && url.host().is_some_and(|host| !host.is_empty()) && url.query().is_none()
    };
    let url = url::parse(&format!("{scheme}://{rest}")).filter(is_plain)?;
    let basic = user.map(|user| format!("Basic {}", BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(user)))));
    Some((Target::Url(url), basic))
}
