//! The way from what runs to what is wanted, as a value.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use super::canonical;
use super::family::{Family, revision_of};
use super::goal::{Goal, Leftovers};
use super::handover::{self, REVISION_LABEL};
use super::manifest::DaemonSet;
use super::record::{GROUP_LABEL, Journal, Original, Run};
use super::step::{Action, Step};
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;

/// What the cluster holds of one agent.
pub struct State {
    pub namespace: String,
    pub family: Family,
    pub pods: Vec<Pod>,
    pub revisions: Vec<Value>,
    /// A run that is under way, or was cut off.
    pub run: Option<Run>,
    /// The live objects of the template's other kinds: ours, and any that has a wanted name.
    pub companions: Vec<(Kind, Value)>,
}

pub struct Plan {
    pub state: State,
    /// The one DaemonSet that the wanted ones add up to.
    pub original: DaemonSet,
    /// The catch-all is the last wanted one.
    pub daemon_sets: Vec<Step>,
    pub companions: Vec<Step>,
    pub handover: Option<Handover>,
    pub essences: BTreeMap<String, String>,
    pub selectors: BTreeSet<String>,
    /// Objects that the template no longer renders, and that stay until `--prune`.
    pub stale: Vec<String>,
}

pub struct Handover {
    pub giving_way: BTreeSet<String>,
    pub holder: Value,
}

impl Plan {
    /// The steps, before the server has been asked about them. `kinds` has those of the goal's companions.
    pub fn draft(goal: Goal, state: State, nodes: &Snapshot, kinds: &[Kind]) -> Result<Self> {
        let family = &state.family;
        let is_wanted = |name: &str| goal.parts.iter().any(|part| part.daemon_set.name() == name);
        let others: Vec<&DaemonSet> =
            family.members.iter().map(|member| &member.daemon_set).filter(|own| !is_wanted(own.name())).collect();
        let staying = others.iter().copied().filter(|_| goal.leftovers == Leftovers::None);
        let homes: Vec<&DaemonSet> = staying.chain(goal.parts.iter().map(|part| &part.daemon_set)).collect();
        let giving_way = handover::giving_way(family, &homes, nodes, &state.pods);
        let essences = handover::essences(family, &state.revisions, &state.pods);
        let selectors = family.selectors(homes.iter().copied());

        let mut daemon_sets = Vec::new();
        for part in &goal.parts {
            let live = family.member(part.daemon_set.name()).map(|member| member.object.clone());
            let mut step = Step::new(kind::DAEMON_SET, live, Some(part.daemon_set.object.clone()));
            if giving_way.as_ref().is_some_and(|names| names.contains(step.name())) {
                step.action = Action::Recreate;
            }
            daemon_sets.push(Step { part: Some(part.clone()), ..step });
        }
        for other in others {
            let step = Step::new(kind::DAEMON_SET, Some(other.object.clone()), None);
            daemon_sets.push(if goal.leftovers == Leftovers::None {
                Step { action: Action::Unchanged, ..step }
            } else {
                step
            });
        }
        let handover = giving_way.zip(goal.parts.last()).map(|(giving_way, catch_all)| {
            let own = || Original {
                revision: revision_of(&goal.original.object),
                manifest: goal.original.object.clone(),
                adopted: false,
            };
            let journal = Journal {
                agent: family.agent.clone(),
                previous: goal.previous.clone(),
                claims: family.claims(),
                essences: essences.clone(),
                selectors: selectors.clone(),
            };
            let holder = handover::holder(&journal, &family.original()?.unwrap_or_else(own), &catch_all.daemon_set);
            anyhow::Ok(Handover { giving_way, holder })
        });
        let (companions, stale) = companion_steps(&goal, &state, kinds);
        Ok(Self {
            handover: handover.transpose()?,
            original: goal.original,
            state,
            daemon_sets,
            companions,
            essences,
            selectors,
            stale,
        })
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.companions.iter().chain(&self.daemon_sets)
    }

    pub fn steps_mut(&mut self) -> impl Iterator<Item = &mut Step> {
        self.companions.iter_mut().chain(&mut self.daemon_sets)
    }

    /// The DaemonSets that there will be. The catch-all is last.
    pub fn homes(&self) -> Vec<&DaemonSet> {
        let left_alone =
            self.daemon_sets.iter().filter(|step| step.wanted.is_none() && step.action == Action::Unchanged);
        let live = left_alone.filter_map(|step| self.state.family.member(step.name())).map(|member| &member.daemon_set);
        live.chain(self.daemon_sets.iter().filter_map(|step| Some(&step.part.as_ref()?.daemon_set))).collect()
    }

    /// Decides what is unchanged and which pods restart, once the server has had its say.
    pub fn settle(&mut self, nodes: &Snapshot) {
        self.steps_mut().for_each(Step::settle);
        let running = self.running_essences(nodes);
        for step in self.daemon_sets.iter_mut().filter(|step| step.action != Action::Unchanged) {
            let (Some(part), Some(after)) = (&step.part, step.outcome()) else { continue };
            let essence = canonical::essence(after.at(&["spec", "template"]));
            let here =
                running.iter().filter(|(node, _)| nodes.node(node).is_some_and(|node| part.daemon_set.selects(node)));
            let (pods, differing) =
                here.fold((0, 0), |(pods, differing), (_, own)| (pods + 1, differing + usize::from(*own != essence)));
            let live = self.state.family.member(step.name()).filter(|_| step.action == Action::Update);
            let on_delete = part.daemon_set.strategy.is_on_delete();
            // Leaving OnDelete restarts every pod that is out of date, even if the template stays.
            let moves = live.is_none_or(|live| {
                live.is_held() || step.changes_placement() || live.strategy.is_on_delete() && !on_delete
            });
            let restarts = match live.filter(|_| !moves) {
                _ if on_delete => 0,
                Some(_) if step.template_changes().is_empty() => 0,
                Some(live) if canonical::essence(live.pod_template()) == essence => pods,
                _ => differing,
            };
            (step.holds, step.restarts) = (moves && pods > 0, restarts);
        }
    }

    /// The essence of the agent that each node runs. Without pods to look at, that of the DaemonSet that selects it.
    fn running_essences(&self, nodes: &Snapshot) -> BTreeMap<String, String> {
        let family = &self.state.family;
        let templates: Vec<_> =
            family.members.iter().map(|member| (member, canonical::essence(member.pod_template()))).collect();
        if self.state.pods.is_empty() {
            let running = |node| {
                templates.iter().find(|(member, _)| member.status.desired_number_scheduled > 0 && member.may_run(node))
            };
            return nodes.nodes.iter().filter_map(|node| Some((node.name.clone(), running(node)?.1.clone()))).collect();
        }
        let of_pod = |pod: &Pod| {
            let known = pod.labels.get(REVISION_LABEL).and_then(|hash| self.essences.get(hash));
            // A pod whose revision is gone is out of date. If none can be read, its owner's template is the best guess.
            let owner = templates.iter().find(|(member, _)| self.state.revisions.is_empty() && member.owns(pod));
            known.or(owner.map(|(_, essence)| essence)).cloned().unwrap_or_default()
        };
        self.state
            .pods
            .iter()
            .filter(|pod| family.has(pod))
            .map(|pod| (handover::node_of(pod).to_owned(), of_pod(pod)))
            .collect()
    }

    pub fn differs(&self) -> bool {
        self.steps().any(|step| step.action != Action::Unchanged)
    }

    pub fn has_work(&self) -> bool {
        self.differs() || self.handover.is_some() || self.state.run.is_some()
    }

    pub fn restarts(&self) -> usize {
        self.daemon_sets.iter().map(|step| step.restarts).sum()
    }

    /// How many nodes may lack a ready agent.
    pub fn budget(&self, nodes: &Snapshot) -> usize {
        self.original.strategy.max_unavailable(nodes.nodes.iter().filter(|node| self.original.may_run(node)).count())
    }
}

fn companion_steps(goal: &Goal, state: &State, kinds: &[Kind]) -> (Vec<Step>, Vec<String>) {
    let (mut steps, mut stale) = (Vec::new(), Vec::new());
    for object in &goal.companions {
        let Some(kind) = kinds.iter().find(|kind| kind.describes(object)) else { continue };
        let live = state.companions.iter().find(|(own, live)| own == kind && live.name() == object.name());
        let mut wanted = object.clone();
        if kind.namespaced {
            *wanted.make(&["metadata", "namespace"]) = state.namespace.as_str().into();
        }
        steps.push(Step::new(kind.clone(), live.map(|(_, live)| live.clone()), Some(wanted)));
    }
    let groups: BTreeSet<String> = goal.parts.iter().filter_map(|part| Some(part.group.as_ref()?.label())).collect();
    let in_use: String = goal.parts.iter().map(|part| part.daemon_set.pod_template().to_string()).collect();
    for (kind, live) in &state.companions {
        let wanted = goal.companions.iter().any(|object| kind.describes(object) && object.name() == live.name());
        // A reverted original may still mount the catch-all's ConfigMap.
        if wanted
            || goal.leftovers == Leftovers::None
            || goal.companions.is_empty() && in_use.contains(&format!("\"{}\"", live.name()))
        {
            continue;
        }
        match goal.leftovers == Leftovers::All || live.label(GROUP_LABEL).is_some_and(|group| !groups.contains(group)) {
            true => steps.push(Step::new(kind.clone(), Some(live.clone()), None)),
            false => stale.push(live.reference()),
        }
    }
    (steps, stale)
}
