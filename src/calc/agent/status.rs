//! Whether every node has exactly one agent.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::family::{Family, Member};
use super::handover::node_of;
use super::manifest::DaemonSet;
use super::plan::State;
use super::record::{Record, Run};
use super::{canonical, risks};
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::words::{count, some_of};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub items: Vec<GroupStatus>,
    /// The nodes that should have an agent, and are Ready.
    pub nodes: usize,
    pub without_agent: Vec<NodeFault>,
    pub with_several: Vec<NodeFault>,
    pub on_catch_all: Vec<String>,
    pub not_ready: Vec<String>,
    /// Everything else that makes the exit code 1.
    pub problems: Vec<String>,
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
    pub fn is_healthy(&self) -> bool {
        self.without_agent.is_empty() && self.with_several.is_empty() && self.problems.is_empty()
    }

    pub fn of(state: &State, nodes: &[Node]) -> Result<Self> {
        let family = &state.family;
        let original = family.original()?.map(|original| DaemonSet::new(original.manifest)).transpose()?;
        let agents = agents_by_node(family, &state.pods);
        let mut status = Self {
            items: Vec::new(),
            nodes: 0,
            without_agent: Vec::new(),
            with_several: Vec::new(),
            on_catch_all: Vec::new(),
            not_ready: Vec::new(),
            problems: unfinished(family, state.run.as_ref()).into_iter().collect(),
            warnings: original.iter().filter_map(risks::surge_clash).collect(),
        };
        let mut down = BTreeMap::<&str, usize>::new();
        for node in nodes {
            let selecting: Vec<&Member> = family.members.iter().filter(|member| member.is_for(node)).collect();
            if selecting.is_empty() && !original.as_ref().is_some_and(|original| original.is_for(node)) {
                continue;
            }
            if node.is_ready() {
                status.check_node(node, &selecting, agents.get(node.name.as_str()).map_or(&[], Vec::as_slice));
            } else {
                // Its taint may have taken it out of the desired number already.
                let counting = selecting.iter().filter(|member| member.may_run(node));
                counting.for_each(|member| *down.entry(member.name()).or_default() += 1);
                status.not_ready.push(node.name.clone());
            }
        }
        let mut members: Vec<&Member> = family.members.iter().collect();
        members.sort_by_key(|member| {
            member
                .record
                .as_ref()
                .map(|own| (own.group.is_none(), own.allocatable.map(|basis| (basis.cpu, basis.memory))))
        });
        // If all differ from their records alike, a pipeline or a webhook changed them after `render`.
        let all_edited = members.len() > 1 && members.iter().all(|member| member.is_edited());
        if all_edited {
            status
                .warnings
                .push("every DaemonSet differs from what was rendered, so edits by hand cannot be told".into());
        }
        for member in members {
            status.check_member(
                member,
                family,
                down.get(member.name()).copied().unwrap_or(0),
                member.is_edited() && !all_edited,
            );
        }
        Ok(status)
    }

    fn check_node(&mut self, node: &Node, selecting: &[&Member], pods: &[&Pod]) {
        self.nodes += 1;
        let fault = |reason| NodeFault { node: node.name.clone(), reason };
        if matches!(selecting, [Member { record: Some(Record { group: None, .. }), .. }]) {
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
                .push(fault(why_missing(selecting.first().map(|member| member.name()), pods.first().copied())));
        }
    }

    fn check_member(&mut self, member: &Member, family: &Family, down: usize, edited: bool) {
        let status = &member.status;
        // Pods on nodes that are not Ready can be neither updated nor available.
        let reachable = status.desired_number_scheduled.saturating_sub(down);
        let state = match () {
            () if !member.is_observed() => "not yet observed",
            () if member.is_held() => "waiting for its turn",
            () if status.updated_number_scheduled < reachable && member.strategy.is_on_delete() => {
                "waiting for pods to be deleted"
            }
            () if status.updated_number_scheduled < reachable => "rolling out",
            () if status.number_available < reachable => "pods not ready",
            () => "complete",
        };
        let (name, complete) = (member.name().to_owned(), state == "complete");
        if !complete {
            self.problems.push(format!("{name}: {state}"));
        }
        if edited {
            self.problems.push(format!(
                "{name} was edited by hand{}; no other group has the edit",
                edited_fields(member, family)
            ));
        }
        let (desired, ready, updated) =
            (status.desired_number_scheduled, status.number_ready, status.updated_number_scheduled);
        self.items.push(GroupStatus { name, group: member.group(), desired, ready, updated, complete, edited, state });
    }
}

/// The agent's pods that are not shutting down.
pub fn agents_by_node<'a>(family: &Family, pods: &'a [Pod]) -> BTreeMap<&'a str, Vec<&'a Pod>> {
    let mut by_node = BTreeMap::<_, Vec<_>>::new();
    for pod in pods.iter().filter(|pod| family.has(pod) && !pod.terminating) {
        by_node.entry(node_of(pod)).or_default().push(pod);
    }
    by_node
}

pub fn why_missing(daemon_set: Option<&str>, pod: Option<&Pod>) -> String {
    match (pod, daemon_set) {
        (Some(pod), _) => {
            let state = if pod.node.is_none() { "not scheduled" } else { "not Ready" };
            format!(
                "pod {} is {state}{}",
                pod.name,
                pod.trouble.as_ref().map(|why| format!(": {why}")).unwrap_or_default()
            )
        }
        (None, Some(name)) => format!("{name} has made no pod for it"),
        (None, None) => "no DaemonSet of the agent selects it; run `apply` again".into(),
    }
}

pub fn unfinished(family: &Family, run: Option<&Run>) -> Option<String> {
    let held = family.members.iter().filter(|member| member.is_held()).count();
    match run {
        Some(run) => Some(format!(
            "`{}`, started {}, is unfinished; unless it is still running, run it again",
            run.operation, run.started
        )),
        None if family.journal.is_some() => Some("a handover is unfinished; run its `apply` or `revert` again".into()),
        None => (held > 0)
            .then(|| format!("a rollout is unfinished, with {} held; run `apply` again", count(held, "DaemonSet"))),
    }
}

/// By comparison with a sibling, whose size and nodes differ anyway.
fn edited_fields(member: &Member, family: &Family) -> String {
    let Some(sibling) = family.members.iter().find(|other| other.record.is_some() && !other.is_edited()) else {
        return String::new();
    };
    let [own, other] = [member, sibling].map(|member| canonical::template(member.pod_template()));
    let expected = [".resources", "[GOMEMLIMIT]", "spec.affinity", "spec.nodeSelector", "group"];
    let mut fields = canonical::differences(&own, &other, "");
    fields.retain(|field| !expected.iter().any(|part| field.contains(part)));
    if fields.is_empty() { String::new() } else { format!(" ({})", some_of(fields)) }
}
