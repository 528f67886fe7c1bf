//! The restarts and OOM kills of an agent's running pods, by group, and what to do about the kills.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use crate::calc::agent::delivery::in_place;
use crate::calc::agent::delivery::policy::{advice, health};
use crate::calc::agent::installed::agent::Member;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::rules::amount::Allocatable;
use crate::calc::agent::rules::resolved::Rules;
use crate::calc::agent::rules::size::{self, MEBIBYTE};
use crate::error::hint;
use crate::model::node::Node;
use crate::model::pod::{Exit, Pod};
use crate::model::quantity::exact;
use crate::model::resources::MEMORY;
use crate::model::snapshot::Snapshot;
use crate::model::words::some_of;

/// A killed container's peak is unknown, since the limit cut it off. Doubling finds enough in a step or two.
const RAISE_FACTOR: i64 = 2;

/// What has happened to one container in one group.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Incident {
    /// `None` for nodes that lack the label by which groups are formed.
    pub group: Option<String>,
    pub container: String,
    pub nodes: Vec<String>,
    pub restarts: u32,
    /// A pod's status has the reason of its last exit only, so each pod counts at most once.
    pub oom_kills: u32,
    pub suspected_kills: u32,
    /// The reason of the latest OOM kill, or else of the latest exit. The next three fields are about the same exit.
    pub last_reason: String,
    pub last_time: Option<Timestamp>,
    pub last_node: String,
    pub memory_limit: Option<i64>,
    #[serde(skip)]
    remedy: Option<Remedy>,
}

/// Of two remedies for one container in one group, the greater is offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Remedy {
    /// It got SIGKILL, and nothing says from whom.
    Investigate,
    /// The container has no limit, or one as large as its node, so the node itself ran out.
    Measure,
    /// The limit of the whole pod is in the way.
    RaisePodLimit,
    /// Its owner would undo an edit, and the node cannot resize a pod.
    RaiseInSource,
    /// The pod is older than its DaemonSet's higher limit.
    Restart,
    Raise(Raise),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Raise {
    limit: i64,
    scope: Scope,
    /// A Guaranteed pod stays so only if its request rises too.
    with_request: bool,
    since_kill: SinceKill,
}

/// A pod's status does not say which limit a past kill met, so these cases are told apart by other signs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum SinceKill {
    /// The pod is Ready, with a higher limit than its DaemonSet's.
    Resized,
    PolicyWritten,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    /// The agent has one size, and a higher limit reserves nothing.
    DaemonSet,
    /// The same for a DaemonSet that another tool owns, and that a policy can leave alone.
    NewPolicy,
    Group,
    /// An edit or a split would work against the DaemonSet's owner, or against a policy that the user may not read.
    PodsOfGroup,
    /// The nodes are in no group, so only their running pods can be changed.
    PodsWithoutGroup,
}

impl Remedy {
    /// Two commands for the whole DaemonSet would undo each other, so the higher limit stands for both.
    fn merged(self, other: Self) -> Option<Self> {
        let is_for_all =
            |remedy| matches!(remedy, Self::Raise(Raise { scope: Scope::DaemonSet | Scope::NewPolicy, .. }));
        (self == other || is_for_all(self) && is_for_all(other)).then(|| self.max(other))
    }
}

/// What to do about the kills of one container in some groups.
#[derive(Debug, Serialize)]
pub struct Fix {
    pub advice: String,
    /// A line for a shell.
    pub command: Option<String>,
}

pub struct Incidents {
    pub items: Vec<Incident>,
    group_by: String,
}

impl Incidents {
    pub fn of(state: &AgentState, nodes: &Snapshot) -> Result<Self> {
        let agent = &state.agent;
        let rules = agent.stored_rules(&state.policies)?.unwrap_or_default();
        let mut exits = Vec::new();
        for pod in state.pods.iter().filter(|pod| !pod.exits.is_empty() && !pod.terminating && pod.is_active()) {
            let owner = agent.members.iter().find(|member| member.owns(pod));
            let Some((owner, node)) = owner.zip(pod.node_name().and_then(|name| nodes.node(name))) else { continue };
            // A canary's exit says nothing about the sizes that it got back.
            let counted = pod.exits.iter().filter(|exit| !state.history.is_exit_of_failed_canary(pod, exit));
            exits.extend(counted.map(|exit| Place { exit, pod, owner, node }));
        }
        exits.sort_by_key(|place| (place.exit.is_oom_kill(), place.exit.is_suspected_kill(), place.exit.at));
        let mut found = BTreeMap::<_, Incident>::new();
        for place in exits {
            let Place { exit, pod, owner, node } = place;
            let group = owner.group().or_else(|| rules.grouping.key_of(node).map(|key| key.label()));
            let incident = found.entry((group.clone(), &exit.container)).or_default();
            incident.nodes.push(node.name.clone());
            incident.restarts += exit.restarts;
            incident.oom_kills += u32::from(exit.is_oom_kill());
            incident.suspected_kills += u32::from(exit.is_suspected_kill());
            incident.memory_limit = pod.memory_limit_in_effect(&exit.container);
            let remedy = exit.is_oom_kill().then(|| place.remedy(group.as_deref(), state, &rules, &nodes.nodes));
            let remedy = remedy.or(exit.is_suspected_kill().then_some(Remedy::Investigate));
            incident.remedy = incident.remedy.max(remedy);
            (incident.last_reason, incident.last_time) = (exit.reason.clone(), exit.at);
            (incident.group, incident.container, incident.last_node) =
                (group, exit.container.clone(), node.name.clone());
        }
        let mut items: Vec<Incident> = found.into_values().collect();
        items.iter_mut().for_each(|incident| incident.nodes.sort());
        items.sort_by_key(|incident| {
            std::cmp::Reverse((incident.oom_kills, incident.suspected_kills, incident.restarts))
        });
        Ok(Self { items, group_by: rules.grouping.label })
    }

    /// Groups that need the same limit share one command.
    pub fn fixes(&self, state: &AgentState) -> Vec<Fix> {
        let agent = &state.agent;
        let command = |verb: &str, flags: &[&str]| Some(hint::for_agent(verb, state.id(), flags).line());
        let mut alike = Vec::<(&Incident, Remedy, Vec<&str>)>::new();
        for (incident, remedy) in self.items.iter().filter_map(|next| Some((next, next.remedy?))) {
            let of_container = alike.iter_mut().filter(|(first, ..)| first.container == incident.container);
            match of_container.filter_map(|(_, known, groups)| Some((known.merged(remedy)?, known, groups))).next() {
                Some((merged, known, groups)) => {
                    *known = merged;
                    groups.extend(incident.group.as_deref());
                }
                None => alike.push((incident, remedy, Vec::from_iter(incident.group.as_deref()))),
            }
        }
        let fix = |(incident, remedy, groups): (&Incident, Remedy, Vec<&str>)| {
            let place = if groups.is_empty() { some_of(&incident.nodes) } else { some_of(&groups) };
            let (advice, command) = match remedy {
                Remedy::Investigate => {
                    let advice = "which is an unreported OOM kill or a failed liveness probe. See what it uses:";
                    let advice = format!("{} exited with the code 137 on {place}, {advice}", agent.name);
                    return Fix { advice, command: command("recommend", &[]) };
                }
                Remedy::Measure => {
                    (", and no limit caused it. See what it should request:".into(), command("recommend", &[]))
                }
                Remedy::RaisePodLimit => (". Raise the pod-level memory limit in its manifest.".into(), None),
                Remedy::RaiseInSource => {
                    (". Raise its memory limit in the source that its owner installs.".into(), None)
                }
                Remedy::Restart => (", in pods that are older than its higher limit:".into(), command("restart", &[])),
                Remedy::Raise(Raise { scope, limit, with_request, since_kill }) => {
                    let limit = exact(MEMORY, limit);
                    let (amount, groups) = (format!("{MEMORY}={limit}"), groups.join(","));
                    let unlabelled = format!("!{}", self.group_by);
                    let (verb, reach, mut arguments) = match scope {
                        Scope::DaemonSet => ("set-resources", "on all nodes", vec![]),
                        Scope::NewPolicy => ("apply", "on all nodes, by a policy", vec!["--via", "policy"]),
                        Scope::Group => ("set-resources", "there", vec!["--only-group", &groups]),
                        Scope::PodsOfGroup => {
                            ("resize", "of the pods that run there now", vec!["--exact", "--only-group", &groups])
                        }
                        Scope::PodsWithoutGroup => {
                            ("resize", "of the pods that are in no group", vec!["--exact", "-l", &unlabelled])
                        }
                    };
                    arguments.extend(["-c", &incident.container, "--limits", &amount]);
                    arguments.extend(["--requests", &amount].into_iter().filter(|_| with_request));
                    let (command, resized) = (command(verb, &arguments), format!(", and has been resized to {limit}"));
                    match since_kill {
                        SinceKill::Nothing => (format!(". To raise the limit {reach}:"), command),
                        SinceKill::PolicyWritten => (
                            format!(". Its policy has changed since. If that did not help, raise the limit {reach}:"),
                            command,
                        ),
                        SinceKill::Resized if verb == "resize" => {
                            (format!("{resized}. Put that in its manifest, or a new pod loses it."), None)
                        }
                        SinceKill::Resized => (format!("{resized}. To make that last {reach}:"), command),
                    }
                }
            };
            Fix { advice: format!("{} ran out of memory on {place}{advice}", agent.name), command }
        };
        alike.into_iter().map(fix).collect()
    }
}

/// An exit, and where it happened.
#[derive(Clone, Copy)]
struct Place<'a> {
    exit: &'a Exit,
    pod: &'a Pod,
    owner: &'a Member,
    node: &'a Node,
}

impl Place<'_> {
    fn remedy(&self, group: Option<&str>, state: &AgentState, rules: &Rules, nodes: &[Node]) -> Remedy {
        let Self { exit, pod, owner, node } = *self;
        let allocatable = Allocatable::of(node).unwrap_or_default();
        let of_pod = pod.spec.resources.limit(MEMORY);
        let most = of_pod.unwrap_or(allocatable.memory / MEBIBYTE * MEBIBYTE);
        let Some(hit) = pod.memory_limit_in_effect(&exit.container).filter(|hit| *hit < most) else {
            return if of_pod.is_some() { Remedy::RaisePodLimit } else { Remedy::Measure };
        };
        let has_policy = state.policies.sizing().is_some();
        let has_unseen_policy = !has_policy && health::was_sized(pod);
        let written = owner.template.spec.container(&exit.container).and_then(|found| found.resources.limit(MEMORY));
        let written = written.filter(|_| !has_policy && !has_unseen_policy);
        if written.is_some_and(|written| written > hit) {
            return Remedy::Restart;
        }
        let with_request = pod.spec.qos_class() == "Guaranteed";
        let is_sized = state.is_sized();
        let is_reconciled = match is_sized {
            true => state.agent.is_sized_in_git(&state.policies),
            false => advice::owner(&owner.object).is_some_and(|owner| owner != advice::HELM),
        };
        let is_owned = is_reconciled || !is_sized && advice::owner(&owner.object).is_some();
        let can_add_policy = !state.policies.is_unknown && advice::suits_policy(state.policies.support, nodes);
        let can_resize = node.kubelet_minor().is_none_or(|minor| minor >= in_place::FIRST_MINOR);
        let scope = match group {
            _ if is_reconciled && !can_resize && !has_unseen_policy => return Remedy::RaiseInSource,
            _ if is_owned && !is_sized && !with_request && can_add_policy && !has_unseen_policy => Scope::NewPolicy,
            Some(_) if has_unseen_policy || is_owned && can_resize => Scope::PodsOfGroup,
            None if has_unseen_policy || is_sized || is_owned && can_resize => Scope::PodsWithoutGroup,
            Some(_) if is_sized || with_request && !is_owned => Scope::Group,
            _ => Scope::DaemonSet,
        };
        if pod.ready && written.is_some_and(|written| written < hit) {
            return Remedy::Raise(Raise { limit: hit, scope, with_request, since_kill: SinceKill::Resized });
        }
        let is_policy_newer =
            state.policies.sizing_written().zip(exit.at).is_some_and(|(written, kill)| written > kill);
        let since_kill = if is_policy_newer { SinceKill::PolicyWritten } else { SinceKill::Nothing };
        // A node of a new type is on the catch-all, and the rules may have more than double for it.
        let is_new_type = state.agent.is_split() && owner.group().is_none();
        let by_rules = size::sizes(rules, Some(owner.pod_to_size()), group, &allocatable, "").unwrap_or_default();
        let by_rules = by_rules.iter().find(|size| is_new_type && size.container == exit.container);
        let by_rules = by_rules.map_or(0, |size| size.resources.limits.amount(MEMORY));
        Remedy::Raise(Raise {
            limit: hit.saturating_mul(RAISE_FACTOR).max(by_rules).min(most),
            scope,
            with_request,
            since_kill,
        })
    }
}
