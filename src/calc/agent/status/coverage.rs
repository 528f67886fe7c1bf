//! Whether every node has exactly one agent.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::incidents::{Fix, Incident, Incidents};
use crate::calc::agent::delivery::policy::{advice, health};
use crate::calc::agent::installed::agent::{InstalledAgent, Member};
use crate::calc::agent::installed::history::Revision;
use crate::calc::agent::installed::pods::{is_orphan, why_no_agent};
use crate::calc::agent::installed::record::Record;
use crate::calc::agent::installed::state::{AgentState, unfinished};
use crate::calc::agent::plan::compare;
use crate::calc::agent::plan::gate::objects::surge_cannot_finish;
use crate::calc::agent::plan::pod_change::{PodAction, PodChange};
use crate::calc::agent::rules::config::Via;
use crate::error::hint;
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::resources::{Resources, as_amounts};
use crate::model::snapshot::Snapshot;
use crate::model::words::some_of;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub namespace: String,
    pub name: String,
    /// The tool that installed it, if that shows.
    pub owner: Option<String>,
    /// OOM kills do not count, for as long as the pod is Ready again.
    pub healthy: bool,
    pub items: Vec<GroupStatus>,
    /// `None` if the agent is not sized.
    pub via: Option<Via>,
    /// Whether a policy that the user may not read may size it, although `via` is `None`.
    pub is_via_unknown: bool,
    /// Whether its rules give it one size for all nodes, so that the catch-all is its only DaemonSet.
    #[serde(skip)]
    pub has_one_size: bool,
    /// The nodes that should have an agent, and are Ready.
    pub nodes: usize,
    pub without_agent: Vec<NodeFault>,
    pub with_several: Vec<NodeFault>,
    /// Under a policy, the nodes whose pod differs from what a new one would get.
    pub wrong_size: Vec<NodeFault>,
    pub on_catch_all: Vec<String>,
    pub not_ready: Vec<String>,
    /// Everything else that makes the exit code 1.
    pub problems: Vec<String>,
    /// The requests of its pods, summed over all nodes.
    #[serde(serialize_with = "as_amounts")]
    pub reserved: Resources,
    pub restarts: u32,
    pub oom_kills: u32,
    pub suspected_kills: u32,
    pub incidents: Vec<Incident>,
    pub fixes: Vec<Fix>,
    /// Its last sets of sizes, oldest first. They are read only for an agent that is named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revisions: Option<Vec<Revision>>,
    /// The last change, if it failed and was put back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_failure: Option<Revision>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct GroupStatus {
    pub name: String,
    pub group: Option<String>,
    pub desired: usize,
    pub ready: usize,
    pub updated: usize,
    pub complete: bool,
    pub edited: bool,
    pub state: &'static str,
}

#[derive(Debug, Serialize)]
pub struct NodeFault {
    pub node: String,
    pub reason: String,
}

impl Status {
    /// The nodes that have exactly one ready agent.
    pub fn covered(&self) -> usize {
        self.nodes - self.without_agent.len() - self.with_several.len()
    }

    /// A kill whose time is unknown counts.
    pub fn was_killed_since(&self, time: Timestamp) -> bool {
        self.incidents.iter().any(|found| found.oom_kills > 0 && found.last_time.is_none_or(|last| last >= time))
    }

    /// Adds the verdict and what has happened to the pods.
    pub fn finish(&mut self, state: &AgentState, nodes: &Snapshot) -> Result<()> {
        self.healthy = self.covered() == self.nodes && self.wrong_size.is_empty() && self.problems.is_empty();
        for pod in state.pods.iter().filter(|pod| state.agent.has(pod) && pod.node.is_some()) {
            self.reserved.add(&pod.effective().requests);
        }
        let incidents = Incidents::of(state, nodes)?;
        self.restarts = incidents.items.iter().map(|incident| incident.restarts).sum();
        self.oom_kills = incidents.items.iter().map(|incident| incident.oom_kills).sum();
        self.suspected_kills = incidents.items.iter().map(|incident| incident.suspected_kills).sum();
        (self.fixes, self.incidents) = (incidents.fixes(state), incidents.items);
        Ok(())
    }

    pub fn of(state: &AgentState, nodes: &[Node]) -> Result<Self> {
        let agent = &state.agent;
        let original = agent.original_daemon_set()?;
        let pods = agent.pods_by_node(&state.pods);
        let mut status = Self {
            namespace: state.namespace.clone(),
            name: agent.name.clone(),
            owner: agent.catch_all().and_then(|member| advice::owner(&member.object).or_else(|| member.reconciler())),
            via: agent.is_split().then_some(Via::Split),
            has_one_size: agent.stored_rules(&state.policies)?.is_some_and(|rules| !rules.config.is_split()),
            problems: unfinished(agent, state.run.as_ref()).into_iter().collect(),
            warnings: original.iter().filter_map(|original| surge_cannot_finish(original, &agent.name)).collect(),
            ..Self::default()
        };
        if agent.is_split() && agent.journal.is_none() && agent.catch_all().is_none_or(|member| member.is_terminating())
        {
            status.problems.push(format!(
                "the catch-all {} is gone, so a node of a new type gets no agent; `apply -f` its manifest to bring it back",
                agent.name
            ));
        }
        let orphans = pods.values().flatten().filter(|pod| is_orphan(pod)).count();
        if orphans > 0 {
            status.problems.push(format!("no DaemonSet owns {orphans} of the pods, so nothing replaces one that dies"));
        }
        if agent.journal.is_some() && agent.catch_all().is_none_or(|member| member.is_terminating()) {
            status.problems.push(format!("{} is deleted, so a new node that is in no group gets no agent", agent.name));
        }
        let mut not_ready = BTreeMap::<&str, usize>::new();
        for node in nodes {
            let selecting: Vec<&Member> =
                agent.members.iter().filter(|member| member.is_for(node) && !member.is_terminating()).collect();
            if selecting.is_empty() && !original.as_ref().is_some_and(|original| original.is_for(node)) {
                continue;
            }
            if node.is_ready() {
                status.check_node(node, &selecting, pods.get(node.name.as_str()).map_or(&[], Vec::as_slice));
            } else {
                // If the node has its NotReady taint, the controller no longer counts it as desired.
                let counting = selecting.iter().filter(|member| member.may_run(node));
                counting.for_each(|member| *not_ready.entry(member.name()).or_default() += 1);
                status.not_ready.push(node.name.clone());
            }
        }
        let mut members: Vec<&Member> = agent.members.iter().collect();
        members.sort_by_key(|member| {
            member.record.as_ref().map(|record| {
                (record.group.is_none(), record.allocatable.map(|allocatable| (allocatable.cpu, allocatable.memory)))
            })
        });
        // If all of them differ from their records, a pipeline or a webhook probably changed them after `render`.
        let all_edited = members.len() > 1 && members.iter().all(|member| member.is_edited());
        if all_edited {
            status
                .warnings
                .push("every DaemonSet differs from what was rendered, so edits by hand cannot be told".into());
        }
        for member in members {
            status.check_member(
                member,
                agent,
                not_ready.get(member.name()).copied().unwrap_or(0),
                member.is_edited() && !all_edited,
            );
        }
        Ok(status)
    }

    /// `changes` compare each of the agent's pods with what its policy would give a new one.
    pub fn check_sizes(&mut self, changes: &[PodChange]) {
        self.via = Some(Via::Policy);
        for change in changes.iter().filter(|change| change.action != PodAction::Unchanged) {
            let remedy = match (change.pod.as_ref().and_then(health::limited_by), &change.blocker) {
                (Some(range), _) => format!("the LimitRange {range} forbade that"),
                (None, Some(blocker)) if change.action == PodAction::Skip => {
                    format!("{}, and a new pod would not tolerate a taint of its node", blocker.reason)
                }
                (None, Some(blocker)) => format!("{}, so `apply` replaces it", blocker.reason),
                (None, None) => "`apply` resizes it".to_owned(),
            };
            let reason = format!("pod {} {}; {remedy}", change.name(), change.difference());
            self.wrong_size.push(NodeFault { node: change.node.clone(), reason });
        }
    }

    /// For an agent that has no policy which we can read. `is_sized` is what a dry run of a new pod has shown.
    pub fn check_without_policy(&mut self, state: &AgentState, is_sized: Option<bool>) {
        let AgentState { agent, pods, policies, .. } = state;
        let has_marks = !agent.is_split() && pods.iter().any(|pod| agent.has(pod) && health::was_sized(pod));
        let (name, revert) = (&agent.name, hint::for_agent("revert", state.id(), &[]));
        if policies.is_unknown && !agent.is_split() && is_sized != Some(false) {
            self.is_via_unknown = true;
            let cannot_tell = "you may not read admission policies, so `status` cannot tell whether";
            let differs =
                |pod: &Pod| agent.members.iter().any(|owner| owner.owns(pod) && health::is_resized(pod, owner));
            match has_marks || is_sized == Some(true) || pods.iter().any(differs) {
                true => self
                    .problems
                    .push(format!("its pods do not have the manifest's size, and {cannot_tell} that is right")),
                false => self.warnings.push(format!("{cannot_tell} one sizes the agent")),
            }
        } else if policies.has_sizing_objects() {
            self.problems.push(format!(
                "the policy that sized {name} is gone, with its rules, so a new pod gets the manifest's size; \
                 `apply --via policy` with rules makes a new one, and {revert} ends the sizing"
            ));
        } else if has_marks {
            self.warnings.push(format!(
                "a policy that is gone has sized pods of {name}; {revert} gives them the manifest's size"
            ));
        }
    }

    fn check_node(&mut self, node: &Node, selecting: &[&Member], pods: &[&Pod]) {
        self.nodes += 1;
        let fault = |reason| NodeFault { node: node.name.clone(), reason };
        if !self.has_one_size && matches!(selecting, [Member { record: Some(Record { group: None, .. }), .. }]) {
            self.on_catch_all.push(node.name.clone());
        }
        if selecting.len() > 1 {
            self.with_several
                .push(fault(format!("it is selected by {}", some_of(selecting.iter().map(|member| member.name())))));
        } else if pods.len() > 1 {
            let owned = pods
                .iter()
                .map(|pod| format!("{} of {}", pod.name, pod.controller().map_or("no DaemonSet", |owner| &owner.name)));
            self.with_several.push(fault(format!("it runs {}", some_of(owned))));
        } else if !pods.iter().any(|pod| pod.ready) {
            self.without_agent
                .push(fault(why_no_agent(selecting.first().map(|member| member.name()), pods.first().copied())));
        }
    }

    fn check_member(&mut self, member: &Member, agent: &InstalledAgent, not_ready: usize, edited: bool) {
        let status = &member.status;
        // Pods on nodes that are not Ready can be neither updated nor available.
        let reachable = status.desired_number_scheduled.saturating_sub(not_ready);
        let state = if member.is_terminating() {
            "deleted"
        } else if !member.is_observed() {
            "not yet observed"
        } else if member.is_held() {
            "waiting for its turn"
        } else if status.updated_number_scheduled < reachable && member.strategy.is_on_delete() {
            "waiting for pods to be deleted"
        } else if status.updated_number_scheduled < reachable {
            "rolling out"
        } else if status.number_available < reachable {
            "pods not ready"
        } else {
            "complete"
        };
        let (name, complete) = (member.name().to_owned(), state == "complete");
        if !complete {
            self.problems.push(format!("{name}: {state}"));
        }
        if edited {
            self.problems.push(format!(
                "{name} was edited by hand{}; no other group has the edit",
                edited_fields(member, agent)
            ));
        }
        let (desired, ready, updated) =
            (status.desired_number_scheduled, status.number_ready, status.updated_number_scheduled);
        self.items.push(GroupStatus { name, group: member.group(), desired, ready, updated, complete, edited, state });
    }
}

/// Names the edited fields by comparing with an unedited sibling, apart from the fields in which groups always differ.
fn edited_fields(member: &Member, agent: &InstalledAgent) -> String {
    let Some(sibling) = agent.members.iter().find(|other| other.record.is_some() && !other.is_edited()) else {
        return String::new();
    };
    let [edited, other] = [member, sibling].map(|member| compare::normalized_template(member.pod_template()));
    let expected = [".resources", "[GOMEMLIMIT]", "spec.affinity", "spec.nodeSelector", "group"];
    let mut fields = compare::differences(&edited, &other, "");
    fields.retain(|field| !expected.iter().any(|part| field.contains(part)));
    if fields.is_empty() { String::new() } else { format!(" ({})", some_of(fields)) }
}
