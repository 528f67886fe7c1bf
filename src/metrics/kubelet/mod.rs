//! Reads cAdvisor's counters from the kubelets, through the API server's proxy.

mod cadvisor;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use futures::future::LocalBoxFuture;
use futures::{FutureExt, StreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use tokio::time::timeout;

use self::cadvisor::{Containers, Reader, WHOLE_POD};
use super::options::UsageArgs;
use super::source::{Checked, Step, UsageSource, Wanted};
use crate::calc::agent::usage::agent::Agent;
use crate::calc::agent::usage::kubelets::{self, Counters, MOST_NODES, Running, running_pods};
use crate::cluster::Cluster;
use crate::cluster::lines::Lines;
use crate::cluster::request::{Path, Request};
use crate::cluster::send::Reply;
use crate::error::api::ErrorKind;
use crate::model::kind;
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::usage::AgentUsage;
use crate::model::words::{count, some_of};
use crate::output::log;
use crate::output::progress::Progress;

const NODES_AT_ONCE: usize = 32;
/// A busy kubelet takes a few seconds. The API server would wait for thirty on one that drops its packets.
const NODE_TIMEOUT: Duration = Duration::from_secs(15);
/// If this many nodes fail before any has answered, the others are not tried.
const HOPELESS: usize = 2 * NODES_AT_ONCE;
/// A container that has exited this recently may be missing from cAdvisor's series.
const SETTLING_TIME: SignedDuration = SignedDuration::from_mins(5);
const UNKNOWN: &str = "past pods, the time of a peak, bursts of CPU or leaks";

pub struct Kubelets<'a> {
    pub cluster: &'a Cluster,
    pub args: &'a UsageArgs,
}

/// Why a node gave no usage. The first of these that any node has is the likeliest cause for all.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Miss {
    Forbidden,
    /// The kubelet does not let the API server in.
    Refused,
    NoContainerLabel,
    NoSeries,
    /// With the first line of the error.
    Failed(String),
    Silent,
    NotReady,
}

impl Miss {
    fn reason(&self) -> String {
        match self {
            Self::Forbidden => "you may not get nodes/proxy".into(),
            Self::Refused => "the kubelet refuses the API server's credentials".into(),
            Self::NoContainerLabel => "the series have no label `container`, as under cri-dockerd".into(),
            Self::NoSeries => "cAdvisor has no series for these pods".into(),
            Self::Failed(error) => error.clone(),
            Self::Silent => format!("no answer in {NODE_TIMEOUT:?}"),
            Self::NotReady => "not Ready".into(),
        }
    }

    fn error(&self, nodes: &[&str]) -> anyhow::Error {
        let (step, hint) = match self {
            Self::Forbidden => (Step::Reaching, "deploy/rbac/kubelets.yaml grants nodes/proxy, and states its risk"),
            Self::Refused => (
                Step::LoggingIn,
                "no role of yours would help; bind the API server's kubelet client to system:kubelet-api-admin",
            ),
            Self::NoContainerLabel | Self::NoSeries => (
                Step::Labels,
                "waiting will not help, since this container runtime reports no single containers to cAdvisor; give \
                 sizes by hand, or pass --sample-for",
            ),
            _ => (Step::Reaching, "see that the API server can reach the kubelets, as it does for `kubectl logs`"),
        };
        let place = if *self == Self::Forbidden { String::new() } else { format!(" ({})", some_of(nodes)) };
        step.failed(format!("no kubelet gives usage: {}{place}", self.reason()), hint)
    }
}

#[derive(Default)]
struct Answers<'a> {
    read: BTreeMap<&'a str, Containers>,
    missed: BTreeMap<Miss, Vec<&'a str>>,
}

impl<'a> Answers<'a> {
    /// The nodes that gave nothing about the agent, though it runs there.
    fn missed_by(&self, agent: &'a Agent) -> BTreeMap<Miss, BTreeSet<&'a str>> {
        let mut missed = BTreeMap::<_, BTreeSet<_>>::new();
        for (pod, node) in running_pods(agent).filter_map(|pod| Some((pod, pod.node_name()?))) {
            let miss = match self.read.get(node) {
                Some(containers) => {
                    of_pod(containers, pod).all(|(name, _)| name == WHOLE_POD).then_some(&Miss::NoSeries)
                }
                None => self.missed.iter().find(|(_, nodes)| nodes.binary_search(&node).is_ok()).map(|(miss, _)| miss),
            };
            if let Some(miss) = miss {
                missed.entry(miss.clone()).or_default().insert(node);
            }
        }
        missed
    }
}

/// A pod's counters by container.
fn of_pod<'a>(containers: &'a Containers, pod: &'a Pod) -> impl Iterator<Item = (&'a str, &'a Counters)> {
    let from_first = containers.range([&*pod.namespace, &pod.name, WHOLE_POD].map(String::from)..);
    let own = from_first.take_while(|([namespace, name, _], _)| (namespace, name) == (&pod.namespace, &pod.name));
    own.map(|([.., container], counters)| (container.as_str(), counters))
}

fn counters_of(containers: &Containers, pod: &Pod, container: &str) -> Option<Counters> {
    let mut all = BTreeMap::from_iter(of_pod(containers, pod).map(|(name, counters)| (name, *counters)));
    let (own, whole) = (all.remove(container)?, all.remove(WHOLE_POD));
    let whole = whole.filter(|_| pod.exits.iter().any(|exit| exit.container == container));
    Some(whole.map_or(own, |whole| own.after_restart(&whole, &Vec::from_iter(all.into_values()))))
}

impl UsageSource for Kubelets<'_> {
    fn read<'a>(&'a self, wanted: Wanted<'a>) -> LocalBoxFuture<'a, Result<Vec<AgentUsage>>> {
        async move {
            let answers = self.ask_all(wanted, usize::MAX).await?;
            Ok(wanted.agents.iter().map(|agent| self.usage_of(agent, &answers, wanted)).collect())
        }
        .boxed_local()
    }

    fn check<'a>(&'a self, wanted: Wanted<'a>) -> LocalBoxFuture<'a, Result<Checked>> {
        let checked = |answers: Answers| {
            let failures =
                answers.missed.iter().map(|(miss, nodes)| format!("; not {}: {}", some_of(nodes), miss.reason()));
            Checked {
                source: "the kubelets".into(),
                route: format!(
                    "the node proxy, to {}{}",
                    count(answers.read.len(), "node"),
                    String::from_iter(failures)
                ),
                history: "each running container since its start".into(),
            }
        };
        async move { self.ask_all(wanted, NODES_AT_ONCE).await.map(checked) }.boxed_local()
    }
}

impl Kubelets<'_> {
    /// Asks at `most` so many nodes. It fails only if none has answered.
    async fn ask_all<'a>(&self, wanted: Wanted<'a>, most: usize) -> Result<Answers<'a>> {
        let mut pods = BTreeMap::<&str, Vec<&Pod>>::new();
        for pod in wanted.agents.iter().flat_map(running_pods) {
            pods.entry(pod.node_name().unwrap_or_default()).or_default().push(pod);
        }
        let mut nodes = kubelets::choose_nodes(wanted.agents, wanted.nodes);
        nodes.truncate(most);
        let asked = stream::iter(&nodes).map(async |node| (&*node.name, self.ask(node, &pods[&*node.name]).await));
        let mut asked = asked.buffer_unordered(NODES_AT_ONCE);
        let (mut answers, mut done, mut failed) = (Answers::default(), 0, 0);
        let mut progress = Progress::new("kubelets read");
        while let Some((node, answer)) = asked.next().await {
            match answer {
                Ok(containers) => drop(answers.read.insert(node, containers)),
                Err(miss) => {
                    failed += usize::from(miss != Miss::NotReady);
                    answers.missed.entry(miss).or_default().push(node);
                }
            }
            done += 1;
            progress.set(done, Some(nodes.len()));
            if answers.read.is_empty() && failed >= HOPELESS {
                break;
            }
        }
        answers.missed.values_mut().for_each(|nodes| nodes.sort_unstable());
        match answers.missed.first_key_value() {
            Some((miss, nodes)) if answers.read.is_empty() => Err(miss.error(nodes)),
            _ => Ok(answers),
        }
    }

    async fn ask(&self, node: &Node, pods: &[&Pod]) -> Result<Containers, Miss> {
        if node.ready.is_some() && !node.is_ready() {
            return Err(Miss::NotReady);
        }
        let path = Path::object(&kind::NODE, "", &node.name).join("proxy").join("metrics").join("cadvisor");
        let names = &Vec::from_iter(pods.iter().map(|pod| (pod.namespace.as_str(), pod.name.as_str())));
        let read = async |reply: Reply| {
            let (mut lines, mut reader) = (Lines::new(reply), Reader::new(names));
            while let Some(line) = lines.next().await? {
                reader.add(line);
            }
            Ok(reader)
        };
        let request = Request::get(path).accepting("text/plain;version=0.0.4,*/*;q=0.1");
        let answer = timeout(NODE_TIMEOUT, self.cluster.send(&request, read)).await.map_err(|_| Miss::Silent)?;
        let reader = answer.map_err(|error| {
            log::decision(format_args!("The kubelet of {} cannot be read: {error}", node.name));
            match error.kind() {
                ErrorKind::Forbidden | ErrorKind::Unauthorized
                    if error.refusal().is_some_and(|refusal| !refusal.is_status && !refusal.is_protobuf) =>
                {
                    Miss::Refused
                }
                ErrorKind::Forbidden => Miss::Forbidden,
                _ => Miss::Failed(without_addresses(&error.to_string())),
            }
        })?;
        let (containers, settled) = (reader.finish(), Timestamp::now() - SETTLING_TIME);
        let must_be_listed = |pod: &&Pod| pod.ready && pod.exits.iter().all(|exit| exit.at < Some(settled));
        if pods.iter().any(must_be_listed) && containers.keys().all(|[.., container]| container == WHOLE_POD) {
            return Err(if containers.is_empty() { Miss::NoSeries } else { Miss::NoContainerLabel });
        }
        Ok(containers)
    }

    fn usage_of(&self, agent: &Agent, answers: &Answers, wanted: Wanted) -> AgentUsage {
        let mut running = Vec::new();
        for (pod, container) in running_pods(agent).flat_map(|pod| agent.containers().map(move |own| (pod, &own.name)))
        {
            let counters = pod.node_name().and_then(|node| counters_of(answers.read.get(node)?, pod, container));
            running.extend(counters.map(|counters| Running { pod, container, counters }));
        }
        let (window, containers) = kubelets::summarise(&running, Timestamp::now(), self.args.window());
        let missed = answers.missed_by(agent).into_iter().map(|(miss, nodes)| {
            format!("there is no usage from {} ({}): {}", count(nodes.len(), "node"), some_of(&nodes), miss.reason())
        });
        let ignored =
            self.args.percentile.map(|_| "the kubelets keep no percentile, so --percentile has no effect".into());
        let read = count(answers.read.len(), "node");
        let source = match wanted.nodes.len() > MOST_NODES {
            true => format!("the kubelets of a sample of {read}"),
            false => format!("the kubelets of {read}"),
        };
        AgentUsage {
            is_from_kubelets: true,
            unknown: vec![UNKNOWN.into()],
            warnings: missed.chain(ignored).collect(),
            ..AgentUsage::new(source, window, self.args.percentile(), containers)
        }
    }
}

/// An error's first and last part, so that nodes which fail in the same way share one warning.
fn without_addresses(error: &str) -> String {
    match error.lines().next().unwrap_or_default().split(": ").collect::<Vec<_>>()[..] {
        [first, _, .., last] => format!("{first}: {last}"),
        ref parts => parts.join(": "),
    }
}
