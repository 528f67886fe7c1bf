//! From what is wanted to the change of each object. This is where each delivery method says what it writes.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::answers::{Answers, Trial};
use super::desired::DesiredState;
use super::diff::Diff;
use super::object_change::Action;
use super::observed::{Namespace, Observed};
use super::policy_change;
use super::sizer::{Scope, Sizer, fields_of};
use super::wanted::{AsFound, Goal, Wanted};
use crate::calc::agent::delivery::in_place::template_patch;
use crate::calc::agent::delivery::method::{ByPolicy, Delivery, Method, OneSize};
use crate::calc::agent::delivery::policy::pods::Admission;
use crate::calc::agent::delivery::policy::sizing::SizingPolicy;
use crate::calc::agent::delivery::policy::{advice, guard};
use crate::calc::agent::delivery::split::render::Split;
use crate::calc::agent::installed::agent::{InstalledAgent, Member};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::installed::{managers, manifest};
use crate::error::problem;
use crate::model::snapshot::Snapshot;

pub struct Draft {
    pub diff: Diff,
    /// What a new pod gets today, and once the objects are written.
    pub sizers: [Sizer; 2],
}

pub fn draft(wanted: &Wanted, observed: &Observed, answers: &Answers) -> Result<Draft> {
    let ((state, namespace), nodes) = (observed.agent(&wanted.namespace, &wanted.agent)?, &observed.nodes);
    let earlier = state.policies.record()?.as_ref().map(SizingPolicy::from_record);
    let (diff, policy, scope) = match &wanted.goal {
        Goal::Deliver(Delivery::OneSize(OneSize::Rendered(split)) | Delivery::Split(split)) => {
            let diff = rendered(wanted, split, state, nodes)?;
            let scope =
                if state.policies.has_sizing_objects() { every_container(&diff) } else { written(wanted, &diff) };
            (diff, None, scope)
        }
        Goal::Deliver(Delivery::OneSize(OneSize::Original)) => {
            let diff = single(state, None, Vec::new(), nodes)?;
            let scope = every_container(&diff);
            (diff, None, scope)
        }
        Goal::Deliver(Delivery::OneSize(OneSize::Patched { patch, object })) => {
            let scope = Scope::Amounts([(wanted.agent.clone(), wanted.named.clone().unwrap_or_default())].into());
            (Diff::for_patch(state.clone(), patch, object, nodes)?, earlier.clone(), scope)
        }
        Goal::Deliver(Delivery::Policy(by_policy)) => {
            // A container that only the earlier policy sized goes back to the manifest's size.
            let containers = earlier.iter().chain([&by_policy.policy]).flat_map(SizingPolicy::containers).collect();
            (
                with_policy(by_policy, state, namespace, nodes)?,
                Some(by_policy.policy.clone()),
                Scope::Containers(containers),
            )
        }
        Goal::Deliver(Delivery::InPlace(in_place)) => {
            (Diff::left_alone(state.clone(), None, nodes), earlier.clone(), Scope::Rules(in_place.clone()))
        }
        Goal::Restore(found) => {
            let policy = found.state.policies.record()?.as_ref().map(SizingPolicy::from_record);
            (restored(found, state, nodes)?, policy, Scope::Earlier(found.sizes.clone()))
        }
        Goal::Restart => (Diff::for_restart(state.clone(), nodes)?, earlier.clone(), Scope::Nothing),
        Goal::Remove => (Diff::for_remove(state.clone()), None, Scope::Nothing),
    };
    // `restart` and `remove` work on the DaemonSets, whatever else sizes the pods.
    let installed = match &wanted.goal {
        Goal::Restore(_) if policy.is_some() => Method::Policy,
        Goal::Restore(found) if found.state.agent.is_split() => Method::Split,
        Goal::Restart | Goal::Remove if state.agent.is_split() => Method::Split,
        Goal::Restore(_) | Goal::Restart | Goal::Remove | Goal::Deliver(_) => Method::OneSize,
    };
    let (method, manifest) = (wanted.delivery().map_or(installed, Delivery::method), wanted.manifest.clone());
    let predict = |change: &_| answers.prediction(change);
    let diff = Diff { method, manifest, ..diff }.finish(predict, wanted.options.joins_helm_release, nodes);

    let manifest =
        diff.manifest.as_ref().filter(|_| !diff.is_from_template).map(|manifest| manifest.template.spec.clone());
    let mut after = Sizer { scope, manifest, ..sizer(policy, namespace) };
    for (daemon_set, node, trial) in answers.trials(&diff) {
        // The server goes on using a deleted policy for a moment.
        if let Trial::Admitted { spec, is_sized: false } = trial {
            after.add_dry_run(daemon_set, nodes.node(node), spec)?;
        }
    }
    Ok(Draft { diff, sizers: [sizer(earlier, namespace), after] })
}

fn sizer(policy: Option<SizingPolicy>, namespace: &Namespace) -> Sizer {
    Sizer { admission: Admission { policy, limit_ranges: namespace.limit_ranges.known().to_vec() }, ..Sizer::default() }
}

fn rendered(wanted: &Wanted, split: &Split, state: &AgentState, nodes: &Snapshot) -> Result<Diff> {
    if wanted.options.is_canary && state.policies.sizing().is_some() {
        return Err(problem("leaving a policy moves every node, so it has no canary", "leave out --only-group"));
    }
    let desired = DesiredState::for_apply(split, state, &wanted.previous, &wanted.options)?;
    let is_guarded = wanted.options.guard.unwrap_or(!split.from_template && needs_guard(&state.agent));
    let guard = if is_guarded { guard::objects(&state.namespace, &split.agent).to_vec() } else { Vec::new() };
    let policies = policy_change::objects(&state.policies, guard, wanted.options.guard != Some(false));
    Ok(Diff { policies, is_from_template: split.from_template, ..Diff::draft(desired, state.clone(), nodes)? })
}

/// Helm can be run without the post-renderer, and Argo CD heals towards the last commit that it has seen. Either would
/// then give the catch-all the nodes of the groups.
///
/// A later run leaves the guard as it finds it, so that `--no-guard` lasts. The guard is written last, so this also
/// holds for a first split that was cut off.
fn needs_guard(agent: &InstalledAgent) -> bool {
    let is_first = agent.journal.as_ref().map_or(!agent.is_split(), |(journal, _)| journal.previous.is_empty());
    let marks = agent.tracking_metadata();
    let reconciler = agent.catch_all().and_then(Member::reconciler).or(managers::reconciler(&marks));
    is_first && (managers::is_in_helm_release(&marks) || reconciler.as_deref() == Some(managers::ARGO_CD))
}

fn with_policy(by_policy: &ByPolicy, state: &AgentState, namespace: &Namespace, nodes: &Snapshot) -> Result<Diff> {
    let ByPolicy { policy, manifest, .. } = by_policy;
    let api_version = advice::api_version(state.policies.support, &nodes.nodes)?;
    // The policy selects the pods of the DaemonSet that runs afterwards, which need not be the given manifest.
    let running = state.agent.original_daemon_set()?;
    let daemon_set = running.as_ref().unwrap_or(manifest);
    let mut objects = policy.objects(api_version, &state.namespace, daemon_set)?;
    // A policy of an earlier release would leave the pod on such a node Pending.
    let fits_everywhere =
        sizer(Some(policy.clone()), namespace).admission.too_small(daemon_set, &nodes.nodes)?.is_empty();
    if let Some(sizing) = objects.first_mut() {
        if let Some(released) = policy_change::as_released(&state.policies, sizing).filter(|_| fits_everywhere) {
            *sizing = released;
        }
        state.kills()?.keep_on(sizing);
    }
    single(state, Some(manifest), objects, nodes)
}

/// The change that leaves the agent with one DaemonSet and these policies. A DaemonSet that is not split was never
/// ours to write.
fn single(state: &AgentState, manifest: Option<&DaemonSet>, policies: Vec<Value>, nodes: &Snapshot) -> Result<Diff> {
    let (agent, policies) = (&state.agent, policy_change::objects(&state.policies, policies, false));
    let diff = match agent.is_split() || agent.members.iter().any(|member| member.is_held()) {
        true => Diff::draft(DesiredState::for_revert(agent, &nodes.nodes, &state.namespace)?, state.clone(), nodes)?,
        false => Diff::left_alone(state.clone(), manifest, nodes),
    };
    Ok(Diff { policies, ..diff })
}

/// The change that gives the agent's objects back as a run found them.
fn restored(found: &AsFound, state: &AgentState, nodes: &Snapshot) -> Result<Diff> {
    let (agent, policies) = (&found.state.agent, found.state.policies.objects.iter().map(manifest::cleaned).collect());
    let diff = match agent.catch_all().zip(state.agent.catch_all()) {
        Some((before, now)) if found.is_patched => {
            let (patch, object) = template_patch(now, &before.object)?;
            Diff::for_patch(state.clone(), &patch, &object, nodes)?
        }
        _ if found.is_written => Diff::draft(DesiredState::as_installed(agent, &nodes.nodes)?, state.clone(), nodes)?,
        _ => Diff::left_alone(state.clone(), None, nodes),
    };
    let mut policies = policy_change::objects(&state.policies, policies, false);
    for change in &mut policies {
        if change.live.as_ref().is_some_and(|live| found.state.policies.objects.contains(live)) {
            (change.action, change.wanted) = (Action::Unchanged, None);
        }
    }
    Ok(Diff { policies, ..diff })
}

/// Whatever has sized the pods before, they all end with the size of their template.
fn every_container(diff: &Diff) -> Scope {
    let containers = diff.pod_sources().into_iter().flat_map(|daemon_set| daemon_set.template.spec.all_containers());
    Scope::Containers(containers.map(|container| container.name.clone()).collect::<BTreeSet<_>>())
}

/// The amounts that the rules have written into each DaemonSet.
fn written(wanted: &Wanted, diff: &Diff) -> Scope {
    let rendered = diff.daemon_sets.iter().flat_map(|change| &change.rendered).map(|rendered| {
        let mut amounts = fields_of(rendered.sizes.iter().map(|size| &size.container));
        amounts.retain(|amount| amount.of(&rendered.daemon_set.template.spec).is_some());
        (rendered.daemon_set.name().to_owned(), wanted.named.clone().unwrap_or(amounts))
    });
    Scope::Amounts(rendered.collect())
}
