//! What a rebalance reads, and which workloads it is about.

use anyhow::Result;

use crate::calc::rebalance::workload::{Replicas, counted_by, workloads};
use crate::calc::scheduler::Version;
use crate::cli::values::Reference;
use crate::error::{closest, hint, problem};
use crate::model::kind::{self, Kind};
use crate::model::query::Query;
use crate::model::selector::Selector;
use crate::model::snapshot::Snapshot;
use crate::model::workload::Workload;
use crate::output;
use crate::source::Source;

fn save_hint() -> String {
    format!("save the cluster with {}, which includes all that a rebalance reads", hint::nodeagent_live(&["snapshot"]))
}

pub struct Named<'a> {
    kind: Kind,
    name: &'a str,
}

impl<'a> Named<'a> {
    pub fn new(reference: &'a Reference) -> Result<Self> {
        let typed = reference.kind.as_deref().unwrap_or("deployment");
        let kind = Kind::typed(typed).filter(|kind| [kind::DEPLOYMENT, kind::REPLICA_SET].contains(kind));
        let unmovable =
            || problem(format!("cannot rebalance a {typed}"), "name a deployment/NAME or a replicaset/NAME");
        Ok(Self { kind: kind.ok_or_else(unmovable)?, name: &reference.name })
    }

    fn name_of<'w>(&self, workload: &'w Replicas) -> Option<&'w str> {
        if self.kind == kind::DEPLOYMENT {
            workload.deployment.as_deref()
        } else {
            Some(&workload.replica_set.metadata.name)
        }
    }
}

/// The pods of every namespace take up room, whichever one is being rebalanced.
pub fn queries(namespace: Option<&str>) -> Vec<Query> {
    let needed = [kind::NODE, kind::REPLICA_SET, kind::DEPLOYMENT, kind::DISRUPTION_BUDGET];
    let refining = [kind::SERVICE, kind::NAMESPACE, kind::VOLUME_CLAIM, kind::VOLUME, kind::RESOURCE_QUOTA];
    let mut queries = vec![Query::all(kind::POD).active()];
    queries.extend(needed.map(|kind| Query::all(kind).within(namespace)));
    queries.extend(refining.map(|kind| Query::all(kind).within(namespace).optional()));
    queries
}

pub fn select<'a>(
    snapshot: &'a Snapshot,
    namespace: Option<&str>,
    named: Option<&Named>,
    selector: &Selector,
) -> Result<Vec<Replicas<'a>>> {
    if snapshot.nodes.is_empty() {
        return Err(problem(
            "there are no nodes to spread replicas over",
            format!("check the context, or {}", save_hint()),
        ));
    }
    // Without the other refining kinds, the workloads that need them are left alone with that reason.
    if snapshot.was_refused(&kind::SERVICE) {
        output::warn("you may not list services, which affect how replicas are spread; predictions may be off");
    }
    let mut all = workloads(snapshot)?;
    let mut in_scope = snapshot.pods.iter().filter(|pod| namespace.is_none_or(|namespace| namespace == *pod.namespace));
    if all.is_empty() && in_scope.any(|pod| counted_by(pod).is_some()) {
        return Err(problem("there are pods of ReplicaSets, but no ReplicaSets", save_hint()));
    }
    let Some(named) = named else {
        all.retain(|workload| selector.matches(&workload.labels));
        return Ok(all);
    };
    match all.iter().position(|workload| named.name_of(workload) == Some(named.name)) {
        Some(index) => Ok(vec![all.swap_remove(index)]),
        None => Err(not_found(snapshot, named, &all, namespace.unwrap_or_default())?),
    }
}

/// What `kubectl get` wrote does not say how it was narrowed, but a whole cluster has pods in several namespaces.
pub fn warn_of_unseen_pods(saved: &Snapshot) {
    if saved.lacks_pods || saved.pods.windows(2).all(|pair| pair[0].namespace == pair[1].namespace) {
        output::warn(
            "nodes may have less room than this plan counts on, as the snapshot\nseems to lack the pods of other namespaces; save them all, with -A",
        );
    }
}

/// A file that another tool wrote does not tell whether the cluster has no budgets or they were not asked for.
pub fn warn_of_unseen_budgets(saved: &Snapshot) {
    if saved.never_saved.contains(&kind::DISRUPTION_BUDGET) {
        output::warn(format!(
            "the snapshot holds no disruption budgets, so this plan assumes that\nthere are none; add poddisruptionbudgets to `kubectl get`, or save the cluster\nwith {}",
            hint::nodeagent_live(&["snapshot"])
        ));
    }
}

/// Returns the server's version. Files do not hold it and a proxy may hide it, so the kubelets' is the second choice.
pub async fn scheduler_version(source: &Source, snapshot: &Snapshot) -> Version {
    let of_server = match source.live() {
        Some(cluster) => cluster.minor_version().await.ok().flatten(),
        None => None,
    };
    let (witness, version) = match of_server {
        Some(minor) => ("the server", Some(Version(minor))),
        None => ("the newest kubelet", Version::of_newest_kubelet(&snapshot.nodes)),
    };
    let (version, newest) = (version.unwrap_or(Version::ASSUMED), Version::NEWEST_MODELLED);
    if version > newest {
        output::warn(format!(
            "{witness} is Kubernetes {version}, but the newest scheduler that\nthis release models is {newest}; predictions may be off"
        ));
    }
    version
}

fn not_found(snapshot: &Snapshot, named: &Named, all: &[Replicas], namespace: &str) -> Result<anyhow::Error> {
    let (kind, name) = (named.kind.name.to_lowercase(), named.name);
    let revisions: Vec<Workload> = snapshot.all(&kind::REPLICA_SET)?;
    if named.kind == kind::REPLICA_SET && revisions.iter().any(|revision| revision.metadata.name == name) {
        return Ok(problem(format!("{kind}/{name} is not its owner's main revision"), "name the Deployment instead"));
    }
    let hint = match closest(name, all.iter().filter_map(|workload| named.name_of(workload))) {
        Some(close) => format!("did you mean {kind}/{close}?"),
        None => "choose the namespace with -n, or leave the name out to look at every workload".into(),
    };
    Ok(problem(format!("there is no {kind}/{name} in the namespace {namespace}"), hint))
}
