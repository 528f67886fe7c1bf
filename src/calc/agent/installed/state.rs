//! Everything that the cluster holds of one agent, at one moment.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::agent::InstalledAgent;
use super::history::{History, Revision, Sizing};
use super::pods::node_of;
use super::policies::Policies;
use super::record::{Kills, Run, Stored};
use crate::model::kind::Kind;
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;
use crate::model::words::count;

#[derive(Clone, Default)]
pub struct AgentState {
    pub namespace: String,
    pub agent: InstalledAgent,
    /// The pods that have the agent's labels, sorted by name. Some may belong to another controller.
    pub pods: Vec<Pod>,
    /// The ControllerRevisions that have the agent's labels.
    pub revisions: Vec<Value>,
    /// The command that is running, or was cut off.
    pub run: Option<Run>,
    /// The agent's companions, and any other object that has the name of a wanted one.
    pub companions: Vec<(Kind, Value)>,
    /// The kinds of the companions that are wanted.
    pub companion_kinds: Vec<Kind>,
    pub policies: Policies,
    pub history: History,
}

impl AgentState {
    /// The namespace and the name.
    pub fn id(&self) -> (&str, &str) {
        (&self.namespace, &self.agent.name)
    }

    /// Whether a split or a policy of ours sizes it.
    pub fn is_sized(&self) -> bool {
        self.agent.is_split() || self.policies.sizing().is_some()
    }

    /// Such as `logging/fluent-bit`.
    pub fn qualified_name(&self) -> String {
        format!("{}/{}", self.namespace, self.agent.name)
    }

    /// `None` if it has the sizes of its manifest.
    pub fn sizing(&self) -> Result<Option<Sizing>> {
        let of_split = || self.agent.records().into_iter().find_map(|named| Sizing::of_split(named.record));
        Ok(self.policies.record()?.map(Sizing::of_policy).or_else(of_split))
    }

    /// The groups of `apply --only-group`, until an `apply` takes the change to the others.
    pub fn canary(&self) -> BTreeSet<String> {
        self.sizing().ok().flatten().map(|sizing| sizing.canary).unwrap_or_default()
    }

    /// The sizes that an unfinished run was on its way to, if it has recorded them.
    pub fn unfinished_revision(&self) -> Option<&Revision> {
        self.history.latest().filter(|latest| self.run.as_ref().is_some_and(|run| latest.is_of(run)))
    }

    /// The kills that earlier runs have stored, and those that the running pods show.
    pub fn kills(&self) -> Result<Kills> {
        let holders = self.agent.catch_all().map(|member| &member.object).into_iter().chain(self.policies.sizing());
        let mut seen = Vec::new();
        for holder in holders {
            seen.extend(Kills::read(holder)?.unwrap_or_default().memory_limits);
        }
        for pod in self.pods.iter().filter(|pod| self.agent.has(pod)) {
            let killed = pod.exits.iter().filter(|exit| exit.is_oom_kill()).map(|exit| &exit.container);
            seen.extend(killed.filter_map(|name| Some((name.clone(), pod.memory_limit_in_effect(name)?))));
        }
        // Of two entries for one container, the later and higher one stays.
        seen.sort();
        Ok(Kills { memory_limits: seen.into_iter().collect() })
    }

    /// The nodes that a DaemonSet's controller counts as unavailable: they have a pod or should have one, and none
    /// is ready.
    pub fn nodes_without_ready_agent<'a>(&self, nodes: &'a Snapshot) -> Vec<&'a Node> {
        let (members, pods) = (&self.agent.members, self.agent.pods_by_node(&self.pods));
        let terminating: BTreeSet<&str> =
            self.pods.iter().filter(|pod| pod.terminating && self.agent.has(pod)).map(node_of).collect();
        let lacks_agent = |node: &&Node| match pods.get(node.name.as_str()) {
            Some(pods) => !pods.iter().any(|pod| pod.ready),
            None => terminating.contains(node.name.as_str()) || members.iter().any(|member| member.may_run(node)),
        };
        nodes.nodes.iter().filter(lacks_agent).collect()
    }
}

/// Says what an earlier command has left unfinished, if anything.
pub fn unfinished(agent: &InstalledAgent, run: Option<&Run>) -> Option<String> {
    let held = agent.members.iter().filter(|member| member.is_held()).count();
    if let Some(Run { command, started, .. }) = run {
        Some(format!("`{command}`, started {started}, is unfinished; unless it is still running, run it again"))
    } else if agent.journal.is_some() {
        Some("a handover is unfinished; run its `apply` or `revert` again".into())
    } else if held > 0 {
        Some(format!("a rollout is unfinished, with {} held; run `apply` again", count(held, "DaemonSet")))
    } else {
        None
    }
}
