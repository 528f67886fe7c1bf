//! Which agent a pod in a store belonged to, and which node it ran on. Most such pods no longer exist.

use std::collections::{BTreeMap, BTreeSet};

use super::agent::Agent;
use crate::calc::agent::installed::names;
use crate::calc::agent::installed::pods::node_of;
use crate::calc::inventory::machine::{INSTANCE_TYPE, POOL};
use crate::model::image::Image;
use crate::model::node::Node;
use crate::model::usage::ContainerUsage;

/// The server cuts a `generateName` to this length, and adds five random characters.
const LONGEST_GENERATE_NAME: usize = 58;
const RANDOM_CHARACTERS: usize = 5;
/// A group's name starts with at least this much of its agent's name, however it was shortened.
const SHORTEST_STEM: usize = 24;

pub struct Attribution<'a> {
    agents: &'a [Agent],
    /// The agent's index and the node, by namespace and pod name.
    live_pods: BTreeMap<&'a str, BTreeMap<&'a str, (usize, &'a str)>>,
    /// The agent's index, by namespace and `generateName`. `None` stands for a DaemonSet that is not wanted.
    owners: BTreeMap<(String, String), Option<usize>>,
    /// Each node's name, by its name, its hostname and its addresses.
    node_names: BTreeMap<&'a str, &'a str>,
    /// The values of the labels that could have formed groups.
    label_values: BTreeSet<&'a str>,
    daemon_sets: BTreeSet<(String, String)>,
}

fn generate_name(daemon_set: &str) -> String {
    format!("{daemon_set}-").chars().take(LONGEST_GENERATE_NAME).collect()
}

/// The names of the agent and of the DaemonSets that it has now.
pub fn own_names(agent: &Agent) -> impl Iterator<Item = &str> {
    agent.installed.members.iter().map(|member| member.name()).chain([agent.name()])
}

/// A label that is the same on every node, such as `kubernetes.io/os` in most clusters, has formed no groups.
fn group_names<'a>(agents: &[Agent], nodes: &'a [Node]) -> BTreeSet<&'a str> {
    let mut values = BTreeMap::<&str, BTreeSet<&str>>::new();
    for (key, value) in nodes.iter().flat_map(|node| node.labels.iter()).filter(|_| !agents.is_empty()) {
        values.entry(key).or_default().insert(value);
    }
    values.retain(|key, values| values.len() > 1 || INSTANCE_TYPE.contains(key) || POOL.contains(key));
    values.into_values().flatten().collect()
}

/// A pod that only its name ties to a past group was another DaemonSet's, if it ran another program, or ran beside one
/// of the agent's own pods.
pub fn drop_strangers(agent: &Agent, containers: &mut Vec<ContainerUsage>) {
    let prefixes: BTreeSet<String> = own_names(agent).map(generate_name).collect();
    let live: BTreeSet<&str> = agent.pods.iter().map(|pod| &*pod.name).collect();
    let is_certain = |used: &ContainerUsage| {
        let prefix = used.pod.get(..used.pod.len().saturating_sub(RANDOM_CHARACTERS));
        live.contains(&*used.pod) || prefix.is_some_and(|prefix| prefixes.contains(prefix))
    };
    let (certain, guessed): (Vec<_>, Vec<_>) = containers.iter().partition(|used| is_certain(used));
    let images = certain.iter().map(|used| &used.image).chain(agent.containers().map(|container| &container.image));
    let programs: BTreeSet<&str> = images.filter_map(|image| Image::parse(image)).map(|image| image.name).collect();
    let mut by_node = BTreeMap::<&str, Vec<&ContainerUsage>>::new();
    certain
        .iter()
        .filter(|used| !used.node.is_empty())
        .for_each(|used| by_node.entry(&used.node).or_default().push(used));
    let is_stranger = |used: &&ContainerUsage| {
        // A pod that is replaced can share one slot with its successor.
        let is_beside = |own: &&ContainerUsage| {
            own.periods.iter().zip(&used.periods).map(|(a, b)| (a.seen & b.seen).count_ones()).sum::<u32>() > 1
        };
        Image::parse(&used.image).is_some_and(|image| !programs.contains(image.name))
            || by_node.get(&*used.node).is_some_and(|own| own.iter().any(is_beside))
    };
    let strangers: BTreeSet<String> = guessed.into_iter().filter(is_stranger).map(|used| used.pod.clone()).collect();
    containers.retain(|used| !strangers.contains(&used.pod));
}

/// What the name of each pod of the agent starts with, before and after a split.
pub fn pod_name_prefixes(agent: &Agent) -> BTreeSet<String> {
    let name = agent.name();
    let stem = if name.len() > SHORTEST_STEM { names::cut(name, SHORTEST_STEM).to_owned() } else { format!("{name}-") };
    let members = agent.installed.members.iter().map(|member| generate_name(member.name()));
    let mut prefixes: BTreeSet<String> = members.filter(|prefix| !prefix.starts_with(&stem)).collect();
    prefixes.insert(stem);
    prefixes
}

impl<'a> Attribution<'a> {
    /// `daemon_sets` has the namespace and the name of every DaemonSet, including those of other agents.
    pub fn new(agents: &'a [Agent], daemon_sets: &[(String, String)], nodes: &'a [Node]) -> Self {
        let mut owners = BTreeMap::new();
        owners.extend(daemon_sets.iter().map(|(namespace, name)| ((namespace.clone(), generate_name(name)), None)));
        let mut live_pods = BTreeMap::new();
        for (index, agent) in agents.iter().enumerate() {
            for name in own_names(agent) {
                owners.insert((agent.namespace.clone(), generate_name(name)), Some(index));
            }
            let pods: &mut BTreeMap<_, _> = live_pods.entry(&*agent.namespace).or_default();
            pods.extend(agent.pods.iter().map(|pod| (&*pod.name, (index, node_of(pod)))));
        }
        let mut node_names = BTreeMap::new();
        for node in nodes {
            let aliases =
                node.addresses.iter().map(|address| &*address.address).chain(node.label("kubernetes.io/hostname"));
            node_names.extend(aliases.map(|alias| (alias, &*node.name)));
        }
        node_names.extend(nodes.iter().map(|node| (&*node.name, &*node.name)));
        let daemon_sets = daemon_sets.iter().cloned().collect();
        Self { agents, live_pods, owners, node_names, label_values: group_names(agents, nodes), daemon_sets }
    }

    /// Whether a pod that has this owner can be the agent's. During a handover, a pod has none.
    pub fn could_own(&self, agent: &Agent, kind: &str, name: &str) -> bool {
        match kind {
            _ if kind.eq_ignore_ascii_case("DaemonSet") => {
                own_names(agent).any(|own| own == name)
                    || !self.daemon_sets.contains(&(agent.namespace.clone(), name.to_owned()))
            }
            _ => matches!(kind, "" | "<none>"),
        }
    }

    /// The index of the pod's agent. `instance_type` is that of its node, if the store knows it.
    pub fn agent_of(&mut self, namespace: &str, pod: &str, instance_type: &str) -> Option<usize> {
        if let Some((agent, _)) = self.live_pods.get(namespace).and_then(|pods| pods.get(pod)) {
            return Some(*agent);
        }
        let prefix = pod.get(..pod.len().checked_sub(RANDOM_CHARACTERS)?)?;
        let key = (namespace.to_owned(), prefix.to_owned());
        if let Some(known) = self.owners.get(&key) {
            return *known;
        }
        // The pod may be of a group that has been reverted or pruned since.
        let was_group = |agent: &Agent| {
            let band =
                prefix.strip_prefix(agent.name()).map(|rest| rest.trim_matches('-')).filter(|rest| is_band(rest));
            let mut groups = self.label_values.iter().copied().chain([instance_type]).chain(band);
            agent.namespace == namespace
                && pod_name_prefixes(agent).iter().any(|start| prefix.starts_with(start))
                && groups.any(|group| generate_name(&names::suffixed(agent.name(), group, None)) == prefix)
        };
        let found = self.agents.iter().position(was_group);
        self.owners.insert(key, found);
        found
    }

    pub fn node_of_live_pod(&self, namespace: &str, pod: &str) -> Option<&'a str> {
        self.live_pods.get(namespace)?.get(pod).map(|(_, node)| *node)
    }

    /// The node that a series is about, from its labels `node`, `kubernetes_io_hostname` and `instance`.
    pub fn node_named(&self, node: &str, hostname: &str, instance: &str) -> String {
        let host = instance.rsplit_once(':').map_or(instance, |(host, _)| host).trim_matches(['[', ']']);
        let named = [node, hostname, host].into_iter().find(|name| !name.is_empty()).unwrap_or_default();
        self.node_names.get(named).copied().unwrap_or(named).to_owned()
    }
}

/// Whether this is a name such as `under-4`, `4-to-15` or `16-up`.
fn is_band(name: &str) -> bool {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    match name.split('-').collect::<Vec<_>>()[..] {
        ["under", below] => is_number(below),
        [from, "to", to] => is_number(from) && is_number(to),
        [from, "up"] => is_number(from),
        _ => false,
    }
}
