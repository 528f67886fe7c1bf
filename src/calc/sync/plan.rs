//! What to do about each node, and why.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::age::Age;
use super::agents::{Agents, Move};
use super::instance::{INSTANCE_TYPE, Instance, Listing, State, ZONE};
use super::join::{Link, MatchedBy, exclusion, join};
use super::prune::{Evidence, default_max_deletes, silent_since};
use super::update::{Update, is_uninitialized};
use crate::calc::risks::{Consent, Risks};
use crate::error::problem;
use crate::model::node::Node;
use crate::model::selector::Selector;
use crate::model::words::{count, some_of};

pub struct Rules<'a> {
    /// The nodes to change. The others still count when judging whether the listing is complete.
    pub selector: &'a Selector,
    pub prune: bool,
    pub max_deletes: Option<usize>,
    /// Whether the listing is trusted whatever its age.
    pub assumes_current: bool,
    pub now: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    /// The node agrees with its instance.
    None,
    Update,
    Delete,
    Skip,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step<'a> {
    #[serde(skip)]
    pub node: &'a Node,
    #[serde(skip)]
    pub machine: Option<&'a Instance>,
    pub name: &'a str,
    pub action: Action,
    pub reason: Option<String>,
    pub instance: Option<&'a str>,
    pub state: Option<State>,
    pub joined_by: Option<MatchedBy>,
    #[serde(flatten)]
    pub update: Update,
    pub agent_moves: Vec<Move>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unjoined<'a> {
    pub instance: &'a str,
    pub state: State,
    pub instance_type: Option<&'a str>,
    pub zone: Option<&'a str>,
    #[serde(rename = "internalIP")]
    pub internal_ip: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PruneRefusal {
    IncompleteListing(String),
    TooMany { wanted: usize, most: usize },
}

impl std::fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} node/{}", if self.action == Action::Delete { "delete" } else { "update" }, self.name)
    }
}

impl PruneRefusal {
    pub fn to_error(&self) -> anyhow::Error {
        let hint = match self {
            Self::IncompleteListing(_) => {
                "list every instance of the cluster's account and regions, with all pages".into()
            }
            Self::TooMany { wanted, .. } => format!("if they are all gone, pass --max-deletes {wanted}"),
        };
        problem(format!("no node is deleted: {self}"), hint)
    }
}

impl std::fmt::Display for PruneRefusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::IncompleteListing(why_incomplete) => f.write_str(why_incomplete),
            Self::TooMany { wanted, most } => {
                write!(f, "{} to delete, and --max-deletes is {most}", count(*wanted, "node"))
            }
        }
    }
}

#[derive(Debug)]
pub struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
    /// The cluster's instances that have no node.
    pub unjoined: Vec<Unjoined<'a>>,
    /// Why the listing cannot show that anything is gone.
    pub why_incomplete: Option<String>,
    /// Why `--prune` deletes nothing. The command reports this as an error.
    pub prune_refusal: Option<PruneRefusal>,
}

impl<'a> Plan<'a> {
    pub fn new(nodes: &'a [Node], listing: &'a Listing, agents: &Agents, rules: &Rules) -> Self {
        let links = join(nodes, &listing.instances);
        let evidence =
            (&Evidence::new(nodes, &links, listing), &Age::new(nodes, &links, listing, rules.assumes_current));
        let is_unrelated = !nodes.is_empty() && links.iter().all(|link| link.index().is_none());
        let why_incomplete =
            listing.why_incomplete.clone().or(is_unrelated.then(|| "the listing holds none of these nodes".into()));
        let selected = nodes.iter().zip(&links).filter(|(node, _)| rules.selector.matches(&node.labels));
        let steps = selected.map(|(node, link)| Step::new(node, link, listing, evidence, agents, rules.now)).collect();
        let mut plan = Self { steps, unjoined: unjoined(nodes, &links, listing), why_incomplete, prune_refusal: None };

        let wanted = plan.with(Action::Delete).count();
        let most = rules.max_deletes.unwrap_or(default_max_deletes(nodes.len()));
        let (refusal, kept) = match &plan.why_incomplete {
            Some(why_incomplete) => {
                (Some(PruneRefusal::IncompleteListing(why_incomplete.clone())), Some("the listing is not whole"))
            }
            None if !rules.prune => (None, Some("--prune would delete it")),
            None if wanted > most => (Some(PruneRefusal::TooMany { wanted, most }), Some("over --max-deletes")),
            None => (None, None),
        };
        plan.prune_refusal = refusal.filter(|_| rules.prune);
        if let Some(kept) = kept {
            for step in plan.steps.iter_mut().filter(|step| step.action == Action::Delete) {
                step.keep(kept);
            }
        }
        plan
    }

    pub fn with(&self, action: Action) -> impl Iterator<Item = &Step<'a>> {
        self.steps.iter().filter(move |step| step.action == action)
    }

    /// New labels have each DaemonSet's controller act on all those nodes at once. `agents` is `None` if the user may
    /// not list DaemonSets.
    pub fn risks(&self, agents: Option<&Agents>) -> Risks {
        const IN_PARTS: &str = "choose fewer nodes at a time with -l, or go ahead with --force";
        let (mut risks, mut replaced) = (Risks::default(), BTreeMap::<_, Vec<&str>>::new());
        let relabelled =
            self.with(Action::Update).filter(|step| !step.update.labels.is_empty() && !is_uninitialized(step.node));
        if agents.is_none() && relabelled.count() > 0 {
            let message = "you may not list DaemonSets, so the new labels may take an agent off its nodes".to_owned();
            risks.require(
                Consent::Force,
                message,
                "ask for the role in deploy/rbac/sync-nodes.yaml, or go ahead unchecked with --force",
            );
        }
        let mut moves = BTreeMap::<_, Vec<_>>::new();
        for step in &self.steps {
            step.agent_moves.iter().for_each(|moved| moves.entry(moved).or_default().push(step.name));
        }
        for (moved, names) in moves {
            let (agent, nodes) = (format!("{}/{}", moved.namespace, moved.agent), some_of(&names));
            match (&moved.from, &moved.to) {
                (Some(from), Some(to)) => {
                    risks.warn(format!(
                        "the new labels move {nodes} to another group of the agent {agent}, from {from} to {to}: its pod is replaced at once"
                    ));
                    replaced
                        .entry((agent, agents.map_or(0, |agents| agents.spare_budget(moved))))
                        .or_default()
                        .extend(names);
                }
                (Some(_), None) => {
                    let hint = "check the DaemonSet's nodeSelector and affinity, or go ahead with --force";
                    risks.require(
                        Consent::Force,
                        format!("the new labels take the agent {agent} off {nodes} at once"),
                        hint,
                    );
                }
                (None, _) => risks.warn(format!("the new labels start the agent {agent} on {nodes}")),
            }
        }
        for ((agent, budget), nodes) in replaced.into_iter().filter(|((_, budget), nodes)| nodes.len() > *budget) {
            let message = format!(
                "{} would lose the agent {agent} at once, and its budget allows {budget}",
                count(nodes.len(), "node")
            );
            risks.require(Consent::Force, message, IN_PARTS);
        }
        risks
    }

    /// The steps that write, in the order in which they are carried out. Nodes are deleted last.
    pub fn operations(&self) -> Vec<&Step<'a>> {
        self.with(Action::Update).chain(self.with(Action::Delete)).collect()
    }
}

impl<'a> Step<'a> {
    fn new(
        node: &'a Node,
        link: &Link,
        listing: &'a Listing,
        (evidence, age): (&Evidence, &Age),
        agents: &Agents,
        now: Timestamp,
    ) -> Self {
        let found = if let Link::Found(index, by) = link { Some((&listing.instances[*index], *by)) } else { None };
        let (machine, joined_by) = found.unzip();
        let mut step = Self {
            node,
            machine,
            name: &node.name,
            action: Action::Skip,
            reason: None,
            instance: machine.map(|machine| machine.name.as_str()),
            state: machine.map(|machine| machine.state),
            joined_by,
            update: Update::default(),
            agent_moves: Vec::new(),
        };
        let silence = silent_since(node, now).map_err(str::to_owned);
        match (link, machine) {
            (Link::Foreign(reason) | Link::Unsure(reason), _) => step.reason = Some(reason.clone()),
            (_, None) => step.delete_if(
                "not listed",
                silence.and_then(|since| evidence.shows_gone(node).and(age.allows_deletion(node, since))),
            ),
            (_, Some(machine)) if machine.state == State::Terminated => {
                step.delete_if("terminated", silence.and_then(|since| age.allows_deletion(node, since)));
            }
            (_, Some(machine)) => {
                let update = Update::of(node, machine);
                if let (true, Err(reason)) =
                    (update.writes(), age.allows_update(node, machine, update.provider_id.is_some()))
                {
                    return Self { reason: Some(reason), ..step };
                }
                step.update = update;
                step.agent_moves = agents.moves(node, &step.update.labels);
                step.action = match (step.update.writes(), step.update.problems.first()) {
                    (true, _) => Action::Update,
                    (false, Some(_)) => Action::Skip,
                    (false, None) => Action::None,
                };
                step.reason = step.update.problems.first().cloned();
            }
        }
        step
    }

    fn delete_if(&mut self, finding: &str, allowed: Result<(), String>) {
        (self.action, self.reason) = (Action::Delete, Some(finding.into()));
        if let Err(reason) = allowed {
            self.keep(&reason);
        }
    }

    fn keep(&mut self, reason: &str) {
        self.action = Action::Skip;
        self.reason = self.reason.take().map(|finding| format!("{finding}; {reason}"));
    }

    pub fn stays_uninitialized(&self) -> bool {
        self.action != Action::Delete && !self.update.remove_taint && is_uninitialized(self.node)
    }
}

/// Returns the cluster's instances that have no node. An instance belongs to the cluster if it comes from a plain
/// list, or shares a cluster tag with an instance that has a node.
fn unjoined<'a>(nodes: &[Node], links: &[Link], listing: &'a Listing) -> Vec<Unjoined<'a>> {
    let mut taken: HashSet<usize> = links.iter().filter_map(Link::index).collect();
    let clusters: HashSet<_> = taken.iter().flat_map(|index| &listing.instances[*index].clusters).collect();
    // An instance whose node is excluded still has a node.
    let excluded = nodes.iter().filter(|node| exclusion(node).is_some());
    let excluded: Vec<_> = excluded.map(|node| Node { labels: Default::default(), ..node.clone() }).collect();
    if !excluded.is_empty() {
        taken.extend(join(&excluded, &listing.instances).iter().filter_map(Link::index));
    }
    let left = listing.instances.iter().enumerate().filter(|(index, _)| !taken.contains(index));
    let mut unjoined: Vec<_> = left
        .map(|(_, instance)| instance)
        .filter(|instance| instance.state != State::Terminated)
        .filter(|instance| instance.from_plain_list || instance.clusters.iter().any(|name| clusters.contains(name)))
        .map(|instance| Unjoined {
            instance: &instance.name,
            state: instance.state,
            instance_type: instance.label(INSTANCE_TYPE),
            zone: instance.label(ZONE),
            internal_ip: instance.private_ips().next().map(ToString::to_string),
        })
        .collect();
    unjoined.sort_by_key(|unjoined| unjoined.instance);
    unjoined
}

#[cfg(test)]
mod tests;
