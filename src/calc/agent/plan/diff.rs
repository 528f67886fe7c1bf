//! The difference between what is installed and what is wanted, object by object.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use super::desired::{DesiredState, Prune, as_rendered};
use super::handover;
use super::object_change::{Action, ObjectChange, Prediction};
use super::policy_change;
use crate::calc::agent::delivery::method::Method;
use crate::calc::agent::installed::agent::Member;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::history::Sizing;
use crate::calc::agent::installed::pods::{is_orphan, node_of, revision_of};
use crate::calc::agent::installed::policies::Purpose;
use crate::calc::agent::installed::record::{GROUP_LABEL, Held, Journal, Original, PolicyRecord, Record, Stored};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::installed::{digest, managers};
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::snapshot::Snapshot;
use crate::model::workload::UpdateStrategy;

#[derive(Default)]
pub struct Diff {
    pub state: AgentState,
    /// How the sizes reach the pods afterwards.
    pub method: Method,
    /// The original's update strategy.
    pub strategy: UpdateStrategy,
    /// How many nodes the agent should run on.
    pub nodes: usize,
    /// The wanted DaemonSets with the catch-all last, and then the live ones that are not wanted.
    pub daemon_sets: Vec<ObjectChange>,
    pub companions: Vec<ObjectChange>,
    /// The agent's admission policies and their bindings.
    pub policies: Vec<ObjectChange>,
    pub handover: Option<Handover>,
    /// The template hash of each revision that has pods, by revision hash.
    pub template_hashes: BTreeMap<String, String>,
    /// Label selectors that together find the agent's pods, before and after the change.
    pub selectors: BTreeSet<String>,
    /// The shared companions that are no longer wanted, and stay all the same.
    pub kept_companions: Vec<String>,
    /// For `apply`: the one DaemonSet that the groups are made from, and whether a template gave it.
    pub manifest: Option<DaemonSet>,
    pub is_from_template: bool,
}

pub struct Handover {
    /// The names of the DaemonSets that are deleted with their pods left running.
    pub to_orphan: BTreeSet<String>,
    pub journal_holder: Value,
}

impl Diff {
    /// Pairs the wanted objects with the live ones. Like every other constructor, it is followed by [`Self::finish`].
    pub fn draft(desired: DesiredState, state: AgentState, nodes: &Snapshot) -> Result<Self> {
        let agent = &state.agent;
        let is_wanted = |name: &str| desired.rendered.iter().any(|rendered| rendered.daemon_set.name() == name);
        let unwanted: Vec<&Member> = agent.members.iter().filter(|member| !is_wanted(member.name())).collect();
        let left_alone = unwanted.iter().filter(|_| desired.prune == Prune::Nothing).map(|member| &member.daemon_set);
        let afterwards: Vec<&DaemonSet> =
            left_alone.chain(desired.rendered.iter().map(|rendered| &rendered.daemon_set)).collect();
        let to_orphan = handover::to_orphan(agent, &afterwards, nodes, &state.pods);
        let template_hashes = handover::template_hashes(agent, &state.revisions, &state.pods);
        let selectors = agent.selectors(afterwards.iter().copied());

        let mut daemon_sets = Vec::new();
        for rendered in &desired.rendered {
            let live = agent.member(rendered.daemon_set.name()).map(|member| member.object.clone());
            let mut change = ObjectChange::new(kind::DAEMON_SET, live, Some(rendered.daemon_set.object.clone()));
            change.rendered = Some(rendered.clone());
            if to_orphan.as_ref().is_some_and(|names| names.contains(change.name())) {
                change.action = Action::Recreate;
            }
            daemon_sets.push(change);
        }
        for member in unwanted {
            let mut change = ObjectChange::new(kind::DAEMON_SET, Some(member.object.clone()), None);
            if desired.prune == Prune::Nothing {
                change.action = Action::Unchanged;
            }
            daemon_sets.push(change);
        }

        let mut handover = None;
        if let (Some(to_orphan), Some(catch_all)) = (to_orphan, desired.rendered.last()) {
            let journal = Journal {
                agent: agent.name.clone(),
                previous: desired.previous.clone(),
                tracking_metadata: agent.tracking_metadata(),
                template_hashes: template_hashes.clone(),
                selectors: selectors.clone(),
            };
            let original = agent.original()?.unwrap_or_else(|| {
                let manifest = desired.original.object.clone();
                Original { revision: digest::of_manifest(&manifest), manifest, adopted: false, reconciler: None }
            });
            let journal_holder = handover::journal_holder(&journal, &original, &catch_all.daemon_set);
            handover = Some(Handover { to_orphan, journal_holder });
        }
        let (companions, kept_companions) = companion_changes(&desired, &state);
        Ok(Self {
            nodes: nodes.nodes.iter().filter(|node| desired.original.may_run(node)).count(),
            strategy: desired.original.strategy,
            state,
            daemon_sets,
            companions,
            handover,
            template_hashes,
            selectors,
            kept_companions,
            ..Self::default()
        })
    }

    /// Decides which objects are unchanged, which DaemonSets are held first, and which pods restart.
    /// `predict` says what the server would make of an object, if it was asked.
    pub fn finish(
        mut self,
        predict: impl Fn(&ObjectChange) -> Option<Prediction>,
        joins_helm_release: bool,
        nodes: &Snapshot,
    ) -> Self {
        for change in self.policies.iter_mut().chain(&mut self.companions).chain(&mut self.daemon_sets) {
            change.finish(predict(change));
        }
        let running = self.running_template_hashes(nodes);
        for change in &mut self.daemon_sets {
            if change.action == Action::Unchanged {
                if joins_helm_release && is_outside_its_helm_release(change) {
                    change.action = Action::Update;
                }
                continue;
            }
            let (Some(wanted), Some(outcome)) = (change.wanted_daemon_set(), change.outcome()) else { continue };
            let wanted_hash = digest::template_hash(outcome.at(&["spec", "template"]));
            let on_its_nodes: Vec<_> =
                running.iter().filter(|(name, _)| nodes.node(name).is_some_and(|node| wanted.selects(node))).collect();

            let live = self.state.agent.member(change.name()).filter(|_| change.action == Action::Update);
            let is_on_delete = wanted.strategy.is_on_delete();
            let is_held_first = match live {
                // Pods are counted now, but more nodes may join before the handover, so every new DaemonSet is held.
                None => change.action != Action::Restart && (self.handover.is_some() || !on_its_nodes.is_empty()),
                // Leaving OnDelete would restart every outdated pod, even if the template stays.
                Some(live) => {
                    live.is_held() || change.changes_placement() || live.strategy.is_on_delete() && !is_on_delete
                }
            };
            let kept_hash = match live.filter(|_| !is_held_first) {
                _ if change.action == Action::Restart => None,
                // The change is outside the template hash, such as the time of the last restart.
                Some(live) if digest::template_hash(live.pod_template()) == wanted_hash => None,
                _ => Some(&wanted_hash),
            };
            let rolls = !is_on_delete && (live.is_none() || is_held_first || !change.template_changes().is_empty());
            let restarting = on_its_nodes.iter().filter(|(_, hash)| rolls && Some(*hash) != kept_hash);
            change.restarting = restarting.map(|(node, _)| (*node).clone()).collect();
            (change.running_pods, change.is_held_first) = (on_its_nodes.len(), is_held_first);
        }
        self
    }

    /// Leaves the agent's DaemonSets as they are. `manifest` stands for one that is not installed yet.
    pub fn left_alone(state: AgentState, manifest: Option<&DaemonSet>, nodes: &Snapshot) -> Self {
        let left_alone = |member: &Member| ObjectChange {
            action: Action::Unchanged,
            ..ObjectChange::new(kind::DAEMON_SET, Some(member.object.clone()), None)
        };
        let (daemon_sets, selectors) =
            (state.agent.members.iter().map(left_alone).collect(), state.agent.selectors(manifest));
        Self::of_installed(Self { selectors, state, daemon_sets, ..Self::default() }, nodes)
    }

    /// Patches the agent's only DaemonSet, which then looks like `object`.
    pub fn for_patch(state: AgentState, patch: &Value, object: &Value, nodes: &Snapshot) -> Result<Self> {
        let (live, wanted) = (state.agent.member(object.name()).map(|live| live.object.clone()), Held::undo(object)?);
        let rendered = Some(as_rendered(DaemonSet::new(wanted.clone())?, None, &nodes.nodes));
        let change = ObjectChange {
            rendered,
            patch: Some(patch.clone()),
            ..ObjectChange::new(kind::DAEMON_SET, live, Some(wanted))
        };
        let template_hashes = handover::template_hashes(&state.agent, &state.revisions, &state.pods);
        let (daemon_sets, selectors) = (vec![change], state.agent.selectors([]));
        Ok(Self::of_installed(Self { selectors, state, daemon_sets, template_hashes, ..Self::default() }, nodes))
    }

    /// Takes the budget from the DaemonSets themselves. If they have been edited apart, the most careful one counts.
    fn of_installed(diff: Self, nodes: &Snapshot) -> Self {
        let wanted = diff.wanted_daemon_sets();
        let nodes = nodes.nodes.iter().filter(|node| wanted.iter().any(|daemon_set| daemon_set.may_run(node))).count();
        let strategies = wanted.iter().map(|daemon_set| &daemon_set.strategy);
        let strategy = strategies.min_by_key(|strategy| strategy.max_unavailable(nodes)).cloned().unwrap_or_default();
        Self { strategy, nodes, ..diff }
    }

    /// For `restart`: every DaemonSet restarts its pods, and nothing else changes.
    pub fn for_restart(state: AgentState, nodes: &Snapshot) -> Result<Self> {
        let mut daemon_sets = Vec::new();
        for rendered in DesiredState::as_installed(&state.agent, &nodes.nodes)?.rendered {
            let Some(live) = state.agent.member(rendered.daemon_set.name()) else { continue };
            let running_pods = live.status.desired_number_scheduled;
            let wanted = Some(rendered.daemon_set.object.clone());
            daemon_sets.push(ObjectChange {
                action: Action::Restart,
                running_pods,
                rendered: Some(rendered),
                ..ObjectChange::new(kind::DAEMON_SET, Some(live.object.clone()), wanted)
            });
        }
        daemon_sets.sort_by_key(|change| (change.running_pods, change.name().to_owned()));
        let selectors = state.agent.selectors([]);
        Ok(Self::of_installed(Self { state, daemon_sets, selectors, ..Self::default() }, nodes))
    }

    /// For `remove`: everything is deleted. The objects that say where the rest is go last, so that a run which is
    /// cut off can be repeated.
    pub fn for_remove(state: AgentState) -> Self {
        let delete = |kind: &Kind, object: &Value| ObjectChange::new(kind.clone(), Some(object.clone()), None);
        let agent = &state.agent;
        let mut companions: Vec<_> = state.companions.iter().map(|(kind, object)| delete(kind, object)).collect();
        // No garbage collector deletes the pods that an unfinished handover has left without an owner.
        for pod in state.pods.iter().filter(|pod| agent.journal.is_some() && is_orphan(pod)) {
            let metadata = serde_json::json!({"name": pod.name, "namespace": pod.namespace, "uid": pod.uid});
            companions.push(delete(
                &kind::POD,
                &serde_json::json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}),
            ));
        }
        let mut members: Vec<&Member> = agent.members.iter().collect();
        members.sort_by_key(|member| member.group().is_none());
        let objects = members.into_iter().map(|member| &member.object).chain(agent.journal_holder());
        let daemon_sets = objects.map(|object| delete(&kind::DAEMON_SET, object)).collect();
        let policies = policy_change::objects(&state.policies, Vec::new(), false);
        Self { selectors: agent.selectors([]), state, daemon_sets, companions, policies, ..Self::default() }
    }

    /// The template hash of the agent on each node that has one.
    fn running_template_hashes(&self, nodes: &Snapshot) -> BTreeMap<String, String> {
        let AgentState { agent, pods, revisions, .. } = &self.state;
        let templates: Vec<(&Member, String)> =
            agent.members.iter().map(|member| (member, digest::template_hash(member.pod_template()))).collect();
        let mut by_node = BTreeMap::new();
        // If there are no pods to look at, each node is taken to run the DaemonSet that selects it.
        if pods.is_empty() {
            for node in &nodes.nodes {
                let runs_here = |member: &Member| member.status.desired_number_scheduled > 0 && member.may_run(node);
                if let Some((_, hash)) = templates.iter().find(|(member, _)| runs_here(member)) {
                    by_node.insert(node.name.clone(), hash.clone());
                }
            }
        }
        for pod in pods.iter().filter(|pod| agent.has(pod)) {
            let of_revision = revision_of(pod).and_then(|revision| self.template_hashes.get(revision));
            // A pod whose revision is gone is outdated. If no revision could be read, its owner's template is a guess.
            let of_owner = templates.iter().find(|(member, _)| revisions.is_empty() && member.owns(pod));
            let hash = of_revision.or(of_owner.map(|(_, hash)| hash));
            by_node.insert(node_of(pod).to_owned(), hash.cloned().unwrap_or_default());
        }
        by_node
    }

    pub fn changes(&self) -> impl Iterator<Item = &ObjectChange> {
        self.policies.iter().chain(&self.companions).chain(&self.daemon_sets)
    }

    pub fn changed_daemon_sets(&self) -> impl Iterator<Item = &ObjectChange> {
        self.daemon_sets.iter().filter(|change| change.action != Action::Unchanged)
    }

    /// The DaemonSets that there will be afterwards. The catch-all is last.
    pub fn wanted_daemon_sets(&self) -> Vec<&DaemonSet> {
        let left_alone =
            self.daemon_sets.iter().filter(|change| change.wanted.is_none() && change.action == Action::Unchanged);
        let left_alone = left_alone.filter_map(|change| self.state.agent.member(change.name()));
        let wanted = self.daemon_sets.iter().filter_map(ObjectChange::wanted_daemon_set);
        left_alone.map(|member| &member.daemon_set).chain(wanted).collect()
    }

    /// The DaemonSets that will make the agent's pods. A policy may be installed before its DaemonSet is.
    pub fn pod_sources(&self) -> Vec<&DaemonSet> {
        let wanted = self.wanted_daemon_sets();
        if wanted.is_empty() { self.manifest.iter().collect() } else { wanted }
    }

    /// What sizes the agent afterwards. It is `None` if only its manifest does.
    pub fn sizing(&self) -> Result<Option<Sizing>> {
        for change in self.policies.iter().filter(|change| change.action != Action::Delete) {
            if let Some(record) = PolicyRecord::read(change.object())? {
                return Ok(Some(Sizing::of_policy(record)));
            }
        }
        let records = self.wanted_daemon_sets().into_iter().map(|wanted| Record::read(&wanted.object));
        Ok(records.collect::<Result<Vec<_>>>()?.into_iter().flatten().find_map(Sizing::of_split))
    }

    /// Whether a policy that sizes pods is written or deleted.
    pub fn changes_sizing_policy(&self) -> bool {
        let mut sizing = self.policies.iter().filter(|change| Purpose::of(change.object()) != Some(Purpose::Guard));
        sizing.any(|change| change.action != Action::Unchanged)
    }

    /// Whether a node that goes from the DaemonSet `live` to `wanted` gets new pods of the same size as before.
    pub fn keeps_new_pods(&self, live: &str, wanted: &str) -> bool {
        let is_written = |change: &ObjectChange| change.name() == wanted && change.action != Action::Restart;
        live == wanted && !self.changed_daemon_sets().any(is_written) && !self.changes_sizing_policy()
    }

    /// Whether a DaemonSet will create pods, now or when the user deletes the old ones.
    pub fn creates_pods(&self, change: &ObjectChange) -> bool {
        let is_first_on_its_nodes = change.live.is_none() && change.running_pods == 0;
        change.action != Action::Unchanged
            && !change.nodes().is_empty()
            && (change.restarts() > 0 || is_first_on_its_nodes || self.strategy.is_on_delete())
    }

    pub fn has_changes(&self) -> bool {
        self.changes().any(|change| change.action != Action::Unchanged)
    }

    pub fn orphans(&self, name: &str) -> bool {
        self.handover.as_ref().is_some_and(|handover| handover.to_orphan.contains(name))
    }
}

/// An earlier release left groups outside their Helm release, or wrote them under our own name.
fn is_outside_its_helm_release(change: &ObjectChange) -> bool {
    change.live.as_ref().zip(change.wanted.as_ref()).is_some_and(|(live, wanted)| {
        managers::is_in_helm_release(wanted)
            && (!managers::is_in_helm_release(live) || managers::has_our_applied_fields(live))
    })
}

/// Returns the changes to companions, and the references of the unwanted ones that stay.
fn companion_changes(desired: &DesiredState, state: &AgentState) -> (Vec<ObjectChange>, Vec<String>) {
    let (mut changes, mut kept) = (Vec::new(), Vec::new());
    for object in &desired.companions {
        let Some(kind) = state.companion_kinds.iter().find(|kind| kind.describes(object)) else { continue };
        let live = state.companions.iter().find(|(live_kind, live)| live_kind == kind && live.name() == object.name());
        let mut wanted = object.clone();
        if kind.namespaced {
            *wanted.make(&["metadata", "namespace"]) = state.namespace.as_str().into();
        }
        changes.push(ObjectChange::new(kind.clone(), live.map(|(_, live)| live.clone()), Some(wanted)));
    }
    let groups: BTreeSet<String> =
        desired.rendered.iter().flat_map(|rendered| &rendered.group).map(|key| key.label()).collect();
    let pod_templates: String =
        desired.rendered.iter().map(|rendered| rendered.daemon_set.pod_template().to_string()).collect();
    for (kind, live) in &state.companions {
        let is_wanted = desired.companions.iter().any(|object| kind.describes(object) && object.name() == live.name());
        // A plain manifest, such as a reverted original, may still mount a ConfigMap that a template rendered.
        let is_mounted = desired.companions.is_empty() && pod_templates.contains(&format!("\"{}\"", live.name()));
        if is_wanted || is_mounted || desired.prune == Prune::Nothing {
            continue;
        }
        let is_of_dropped_group = live.label(GROUP_LABEL).is_some_and(|group| !groups.contains(group));
        if is_of_dropped_group || desired.prune == Prune::Everything {
            changes.push(ObjectChange::new(kind.clone(), Some(live.clone()), None));
        } else {
            kept.push(live.reference());
        }
    }
    (changes, kept)
}
