//! The objects that a command wants in the cluster.
//!
//! For `apply`, that is the render together with what only the cluster knows: the stored original, owner
//! references, other tools' tracking labels, and the time of the last restart.

use anyhow::Result;
use serde_json::Value;

use super::wanted::ApplyOptions;
use crate::calc::agent::delivery::split::render::{Rendered, Split};
use crate::calc::agent::installed::agent::{InstalledAgent, Member};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::managers::SYNC_WAVE;
use crate::calc::agent::installed::record::{Held, NamedRecord, Original, Stored};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::installed::{digest, managers, manifest};
use crate::error::problem;
use crate::model::node::Node;
use crate::model::object::Json;

/// The server allows 256 KiB of annotations in all, and kubectl may keep its own copy of the manifest there.
const MAX_ORIGINAL_BYTES: usize = 120 << 10;

/// Which of the agent's objects are deleted if they are not wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prune {
    /// Nothing is. A canary changes only its own groups.
    Nothing,
    /// The DaemonSets are, with the companions of their groups.
    DroppedGroups,
    /// So are the shared companions that the template no longer renders.
    Everything,
}

pub struct DesiredState {
    /// The one DaemonSet that the wanted ones add up to. Its update strategy gives the budget.
    pub original: DaemonSet,
    /// The wanted DaemonSets. The catch-all is last.
    pub rendered: Vec<Rendered>,
    pub companions: Vec<Value>,
    pub prune: Prune,
    /// The records that a handover stores in its journal.
    pub previous: Vec<NamedRecord>,
}

impl DesiredState {
    pub fn for_apply(
        split: &Split,
        state: &AgentState,
        previous: &[NamedRecord],
        options: &ApplyOptions,
    ) -> Result<Self> {
        let (AgentState { namespace, agent: installed, .. }, split) = (state, split.clone());
        let prune = if options.is_canary {
            Prune::Nothing
        } else if options.prune {
            Prune::Everything
        } else {
            Prune::DroppedGroups
        };
        let original = original_to_store(&split, installed)?;
        let ours = installed.members.iter().find(|member| member.record.is_some());
        let owners =
            options.owners.as_deref().or(ours.map(|member| member.object.list(&["metadata", "ownerReferences"])));
        let is_reconciled = |member: &Member| managers::reconciler(&member.object).is_some();
        let render_is_in_git =
            installed.catch_all().is_some_and(|member| member.record.is_some() && is_reconciled(member));

        let release =
            installed.catch_all().map(|member| member.object.clone()).unwrap_or_else(|| installed.tracking_metadata());
        let is_in_release = managers::is_in_helm_release(&release) && !split.from_template;
        let Split { mut rendered, mut companions, from_template, .. } = split;
        for Rendered { group, daemon_set, .. } in &mut rendered {
            let mut object = daemon_set.object.take();
            let live = installed.member(object.name());
            *object.make(&["metadata", "namespace"]) = namespace.as_str().into();
            // Once Git holds a group, the tool that syncs it must be able to prune it.
            let is_in_git = render_is_in_git && live.is_some_and(is_reconciled);
            if (group.is_some() || from_template) && !is_in_git {
                managers::protect_from_pruning(&mut object);
            }
            // A render gives each group a wave of its own, and the manifest's must not replace that.
            if let Some(wave) = live.filter(|_| group.is_some()).and_then(|live| live.object.annotation(SYNC_WAVE)) {
                *object.make(&["metadata", "annotations", SYNC_WAVE]) = wave.into();
            }
            if group.is_some() && is_in_release {
                managers::join_helm_release(&mut object, &release);
            }
            if group.is_none() {
                inherit_tracking_metadata(&mut object, installed);
                original.write(&mut object);
                state.kills()?.keep_on(&mut object);
            }
            if let Some(owners) = owners {
                *object.make(&["metadata", "ownerReferences"]) = owners.into();
                manifest::remove_if_empty(&mut object, &["metadata", "ownerReferences"]);
            }
            manifest::keep_last_restart(&mut object, live.map(|live| &live.object));
            *daemon_set = DaemonSet::new(object)?;
        }
        companions.iter_mut().for_each(managers::protect_from_pruning);
        Ok(Self { original: split.original, rendered, companions, prune, previous: previous.to_vec() })
    }

    /// The single, original DaemonSet.
    pub fn for_revert(agent: &InstalledAgent, nodes: &[Node], namespace: &str) -> Result<Self> {
        let Some(mut object) = agent.original()?.map(|original| original.manifest) else {
            let message = format!("the catch-all of {} is gone, and the original with it", agent.name);
            return Err(problem(message, "`apply -f` its manifest, then revert"));
        };
        // A template may have given the catch-all another name. Without its record, only its name says whose it is.
        *object.make(&["metadata", "name"]) = agent.name.as_str().into();
        *object.make(&["metadata", "namespace"]) = namespace.into();
        inherit_tracking_metadata(&mut object, agent);
        let original = DaemonSet::new(object)?;
        let rendered = vec![as_rendered(original.clone(), None, nodes)];
        Ok(Self { original, rendered, companions: Vec::new(), prune: Prune::DroppedGroups, previous: agent.records() })
    }

    /// The DaemonSets exactly as they are in `agent`, but with any held update strategy given back.
    /// `restart` keeps this state, and a rollback returns to it.
    pub fn as_installed(agent: &InstalledAgent, nodes: &[Node]) -> Result<Self> {
        let mut rendered = Vec::new();
        for member in &agent.members {
            let mut object = manifest::cleaned(&Held::undo(&member.object)?);
            json_patch::merge(&mut object, &managers::tracking_metadata(&member.object));
            rendered.push(as_rendered(DaemonSet::new(object)?, Some(member), nodes));
        }
        rendered.sort_by_key(|rendered| rendered.group.is_none());
        let original = match (agent.original()?, rendered.last()) {
            (Some(original), _) => DaemonSet::new(original.manifest)?,
            (None, Some(any)) => any.daemon_set.clone(),
            (None, None) => anyhow::bail!("{} has no DaemonSet", agent.name),
        };
        Ok(Self { original, rendered, companions: Vec::new(), prune: Prune::DroppedGroups, previous: agent.records() })
    }
}

pub fn as_rendered(daemon_set: DaemonSet, member: Option<&Member>, nodes: &[Node]) -> Rendered {
    Rendered {
        group: member.and_then(|member| member.record.as_ref()?.group.clone()),
        nodes: nodes.iter().filter(|node| daemon_set.is_for(node)).map(|node| node.name.clone()).collect(),
        allocatable: None,
        sizes: Vec::new(),
        daemon_set,
    }
}

/// Copies the labels and annotations with which other tools track the catch-all, unless the manifest sets them.
fn inherit_tracking_metadata(object: &mut Value, agent: &InstalledAgent) {
    let mut patch = agent.tracking_metadata();
    manifest::remove_metadata(&mut patch, |key| object.label(key).or(object.annotation(key)).is_some());
    json_patch::merge(object, &patch);
}

fn original_to_store(split: &Split, agent: &InstalledAgent) -> Result<Original> {
    let revision = digest::of_manifest(&split.original.object);
    let stored = agent.original()?;
    let reconciler = stored.as_ref().and_then(|stored| stored.reconciler.clone());
    let (manifest, adopted) = match stored {
        // `revert` goes back to what ran before the template.
        Some(stored) if split.from_template && stored.adopted => (stored.manifest, true),
        // Another spelling of the same manifest is no reason to write.
        Some(stored) if digest::of_manifest(&stored.manifest) == revision => (stored.manifest, false),
        _ => (split.original.object.clone(), false),
    };
    if manifest.to_string().len() > MAX_ORIGINAL_BYTES {
        let message =
            format!("{} is over {} KiB, too large to keep for `revert`", split.agent, MAX_ORIGINAL_BYTES >> 10);
        return Err(problem(message, "move its largest values into a ConfigMap, or install the output of `render`"));
    }
    Ok(Original { revision, manifest, adopted, reconciler })
}
