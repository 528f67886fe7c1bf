//! Which source is read: the one that the flags name, or else the best that the cluster has.

use anyhow::Result;

use super::kubelet::Kubelets;
use super::metrics_server::MetricsServer;
use super::options::{SourceKind, UsageArgs};
use super::prometheus::connect::Connector;
use super::source::{Step, UsageSource, Wanted};
use crate::cluster::Cluster;
use crate::error::api::hint_of;
use crate::error::problem;
use crate::output;
use crate::output::waiting::while_waiting_for;

pub struct Sources<'a> {
    args: &'a UsageArgs,
    cluster: Option<&'a Cluster>,
    kind: Option<SourceKind>,
    connector: Connector<'a>,
}

impl<'a> Sources<'a> {
    /// Checks the flags and gets the credentials that they name, before the cluster is asked anything.
    pub async fn new(args: &'a UsageArgs, cluster: Option<&'a Cluster>) -> Result<Self> {
        let kind = args.source_kind()?;
        if cluster.is_none() && kind.is_some() && args.prometheus.is_none() {
            let message = "this source of usage needs a live cluster";
            return Err(problem(message, "leave out --snapshot and --demo, or give --prometheus a URL"));
        }
        Ok(Self { args, cluster, kind, connector: Connector::new(args, cluster).await? })
    }

    /// Whether there is nothing to read but the usage in a snapshot.
    pub fn are_offline(&self) -> bool {
        self.cluster.is_none() && self.kind.is_none()
    }

    /// Hands `act` one source after another, until one serves.
    ///
    /// A store that is there and fails is an error. If the kubelets stood in, an outage would change the sizes.
    pub async fn first_usable<T>(
        &self,
        wanted: Wanted<'_>,
        act: impl AsyncFn(&dyn UsageSource) -> Result<T>,
    ) -> Result<T> {
        let from_store = async {
            let store = self.connector.connect(wanted).await?;
            while_waiting_for(store.name(), act(&store)).await
        };
        let (args, Some(cluster)) = (self.args, self.cluster) else { return from_store.await };
        let from_kubelets = async { while_waiting_for("the kubelets", act(&Kubelets { cluster, args })).await };
        let from_metrics_server = async { act(&MetricsServer { cluster, args }).await };
        let no_store = match self.kind {
            Some(SourceKind::Prometheus) => return from_store.await,
            Some(SourceKind::Kubelet) => return from_kubelets.await,
            Some(SourceKind::MetricsServer) => return from_metrics_server.await,
            None => match from_store.await {
                Err(error) if Step::of(&error) == Some(Step::Finding) => error,
                result => return result,
            },
        };
        output::note(format!("Reading the kubelets, since {}.", Step::cause(&no_store)));
        let no_kubelets = match from_kubelets.await {
            Err(error) if Step::of(&error).is_some() => error,
            result => return result,
        };
        output::warn(format!("{}; trying metrics-server", Step::cause(&no_kubelets)));
        from_metrics_server.await.map_err(|last| {
            let causes = [&no_store, &no_kubelets, &last].map(|error| format!("\n  {}", Step::cause(error)));
            let hints = Vec::from_iter([&no_kubelets, &no_store].into_iter().filter_map(hint_of));
            Step::Finding.failed(format!("there is no usage to read{}", causes.concat()), hints.join("; or "))
        })
    }
}
