//! What the user should know before a plan is carried out, and what needs their consent.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use super::family::{Family, Member};
use super::fit::Misfit;
use super::manifest::DaemonSet;
use super::plan::Plan;
use super::record::{AGENT_LABEL, NAMESPACE_LABEL};
use super::status::agents_by_node;
use super::step::{Action, Step};
use super::{canonical, handover, kubescape, marks, names};
use crate::model::kind;
use crate::model::node::Node;
use crate::model::object::{Json, controller};
use crate::model::pod_spec::{Container, PodSpec};
use crate::model::quantity::exact;
use crate::model::resources::MEMORY;
use crate::model::snapshot::Snapshot;
use crate::model::words::{count, some_of};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Consent {
    #[serde(rename = "--force")]
    Force,
    #[serde(rename = "--force-conflicts")]
    ForceConflicts,
    #[serde(rename = "--sync-paused")]
    SyncPaused,
}

#[derive(Clone, Debug, Serialize)]
pub struct Obstacle {
    pub message: String,
    pub hint: String,
    /// None if no flag helps.
    pub flag: Option<Consent>,
}

#[derive(Default)]
pub struct Risks {
    pub warnings: Vec<String>,
    pub obstacles: Vec<Obstacle>,
}

impl Risks {
    fn stop(&mut self, flag: impl Into<Option<Consent>>, message: String, hint: &str) {
        self.obstacles.push(Obstacle { message, hint: hint.to_owned(), flag: flag.into() });
    }

    /// `neighbours` are all DaemonSets of the namespace.
    pub fn of(plan: &Plan, nodes: &Snapshot, neighbours: &[Value]) -> Self {
        let mut risks = Self::default();
        risks.warnings.extend(surge_clash(&plan.original));
        if !plan.stale.is_empty() {
            risks.warnings.push(format!(
                "the template no longer renders {}; --prune deletes what is left over",
                some_of(&plan.stale)
            ));
        }
        risks.check_names(plan, neighbours);
        let touched = plan.daemon_sets.iter().filter(|step| step.action != Action::Unchanged);
        risks.check_managers(touched.filter_map(|step| plan.state.family.member(step.name())));
        plan.steps().for_each(|step| risks.check_step(step, plan));
        risks.check_rollout(plan, nodes);
        risks.check_coverage(plan, nodes);
        risks
    }

    /// Going back to the original undoes edits and sizes by its nature, so those only get a warning.
    pub fn accept_going_back(&mut self) {
        let expected =
            self.obstacles.extract_if(.., |own| matches!(own.flag, Some(Consent::Force | Consent::ForceConflicts)));
        self.warnings.extend(expected.map(|obstacle| obstacle.message));
    }

    fn check_names(&mut self, plan: &Plan, neighbours: &[Value]) {
        let family = &plan.state.family;
        let agent = &family.agent;
        let holder = plan.handover.as_ref().filter(|_| family.journal.is_none()).map(|handover| handover.holder.name());
        let new = plan.daemon_sets.iter().filter(|step| step.live.is_none()).map(Step::name).chain(holder);
        let taken = new.filter_map(|name| neighbours.iter().find(|other| other.name() == name));
        let label = names::agent_label(agent);
        let is_ours = |live: &&Value| {
            live.label(AGENT_LABEL) == Some(&label) && live.label(NAMESPACE_LABEL) == Some(&plan.state.namespace)
        };
        let foreign = plan.companions.iter().filter_map(|step| step.live.as_ref()).filter(|live| !is_ours(live));
        for other in taken.chain(foreign) {
            let message = format!("{} exists and is not part of {agent}", other.reference());
            self.stop(None, message, "it is never overwritten: delete or rename it, or rename the agent");
        }
    }

    /// Whatever else writes to these DaemonSets.
    pub fn check_managers<'a>(&mut self, touched: impl Iterator<Item = &'a Member>) {
        let mut seen = BTreeSet::new();
        for member in touched {
            let name = member.name();
            let operator = controller(&member.meta.owner_references).filter(|_| member.record.is_none());
            if member.record.is_none() && kubescape::made_by_operator(&member.object) {
                let advice = "turn its nodeAgentAutoscaler off first, or it rewrites them; they lose its owner reference, so they outlive it";
                self.warnings.push(format!("kubescape's operator made these DaemonSets: {advice}"));
            } else if let Some(tool) =
                marks::reconciler(&member.object).or(operator.map(|owner| format!("{} {}", owner.kind, owner.name)))
            {
                if seen.insert(tool.clone()) {
                    let message =
                        format!("{tool} manages {name}; if it puts it back halfway, every node gets two agents");
                    self.stop(
                        Consent::SyncPaused,
                        message,
                        "pause its sync and pass --sync-paused; make the same change in Git before you resume",
                    );
                }
            } else if member.record.is_none() && marks::is_from_helm(&member.object) {
                self.warnings.push(format!(
                    "Helm installed {name}: `helm upgrade`, `rollback` and `uninstall` reach no group. Upgrade with \
                     `helm template | kubectl nodeagent apply -f -`, or `revert` first"
                ));
            }
        }
    }

    fn check_step(&mut self, step: &Step, plan: &Plan) {
        let name = step.name();
        if !step.conflicts.is_empty() {
            let message = format!("{} has fields that others manage: {}", step.reference(), some_of(&step.conflicts));
            self.stop(
                Consent::ForceConflicts,
                message,
                "put their values in the manifest, or take the fields over with --force-conflicts",
            );
        }
        let Some(live) = plan.state.family.member(name).filter(|_| step.kind == kind::DAEMON_SET) else {
            return;
        };
        if step.wanted.is_none()
            && step.action == Action::Unchanged
            && plan.handover.as_ref().is_some_and(|own| own.giving_way.contains(name))
        {
            self.stop(None, format!("pods would have to move to or from {name}"), "leave out --only-group");
        }
        if let Some(wanted) =
            step.part.as_ref().map(|part| &part.daemon_set).filter(|wanted| wanted.selector != live.selector)
        {
            let message = format!(
                "{name} selects {}, the manifest {}, and a selector cannot change",
                live.selector, wanted.selector
            );
            self.stop(
                Consent::Force,
                message,
                "keep the old selector, or pass --force to replace the DaemonSet and hand its pods over",
            );
        }
        if !live.is_edited() {
            return;
        }
        let mut undone = step.template_changes();
        undone.retain(|field| {
            !field.starts_with("spec.affinity")
                || canonical::essence(live.pod_template())
                    == canonical::essence(step.object().at(&["spec", "template"]))
        });
        match (step.action, undone.is_empty()) {
            (Action::Unchanged, _) => {
                self.warnings.push(format!("{name} was edited by hand; the edit stays, and reaches no other group"))
            }
            (Action::Update | Action::Recreate, true) => {}
            _ => {
                let fields = if undone.is_empty() { "it".to_owned() } else { some_of(undone) };
                let message = format!("{name} was edited by hand, and this would overwrite {fields}");
                self.stop(
                    Consent::ForceConflicts,
                    message,
                    "make the edit in the manifest and `apply -f` it, or undo it with --force-conflicts",
                );
            }
        }
    }

    fn check_rollout(&mut self, plan: &Plan, nodes: &Snapshot) {
        let family = &plan.state.family;
        let changing = || {
            let steps = plan.daemon_sets.iter().filter(|step| step.action != Action::Unchanged);
            steps.filter_map(|step| Some((step.part.as_ref()?, step.restarts > 0)))
        };
        if plan.original.strategy.is_on_delete() && !family.is_empty() && changing().next().is_some() {
            self.warnings.push(
                "the update strategy is OnDelete and stays so: running pods keep their size until deleted".into(),
            );
        }
        let (mut lowered, agents) = (BTreeSet::new(), agents_by_node(family, &plan.state.pods));
        for (part, restarts) in changing() {
            let mut before = sources(family, &part.daemon_set, &part.nodes, nodes);
            // `resize` may have given a pod more than its template says.
            let pods = part.nodes.iter().filter(|_| restarts).filter_map(|node| agents.get(node.as_str())).flatten();
            before.extend(pods.map(|pod| &*pod.spec));
            let drops = lowered_limits(&before, &part.daemon_set.template.spec);
            lowered.extend(drops.iter().map(|drop| format!("{} ({drop})", part.daemon_set.name())));
        }
        self.check_lowered(lowered);
        let restarting = plan.daemon_sets.iter().filter(|step| step.restarts > 0).filter_map(|step| step.part.as_ref());
        let down: Vec<&String> = restarting
            .flat_map(|part| &part.nodes)
            .filter(|name| nodes.node(name).is_some_and(|node| !node.is_ready()))
            .collect();
        if !down.is_empty() {
            let listed = format!("{} not Ready ({})", count(down.len(), "node"), some_of(down));
            self.warnings.push(format!(
                "{listed}: Kubernetes counts each against its group's maxUnavailable, so that rollout may stall"
            ));
        }
    }

    /// The nodes that have an agent now and will have none.
    fn check_coverage(&mut self, plan: &Plan, nodes: &Snapshot) {
        let (family, homes) = (&plan.state.family, plan.homes());
        let is_covered = |node: &Node| family.members.iter().any(|member| member.is_for(node));
        let dropped = nodes.nodes.iter().filter(|node| is_covered(node) && !homes.iter().any(|home| home.is_for(node)));
        let dropped: Vec<&String> = dropped.map(|node| &node.name).collect();
        if !dropped.is_empty() {
            self.stop(
                Consent::Force,
                format!("this takes the agent off {}: {}", count(dropped.len(), "node"), some_of(&dropped)),
                "check the manifest's nodeSelector, affinity and tolerations, or accept it with --force",
            );
        }
        // A running pod outlives a NoSchedule taint, but a rollout deletes it and makes no other.
        let rolling = plan.daemon_sets.iter().filter(|step| step.restarts > 0);
        let rolling: Vec<&DaemonSet> = rolling.filter_map(|step| Some(&step.part.as_ref()?.daemon_set)).collect();
        let running = agents_by_node(family, &plan.state.pods).into_keys().filter_map(|name| nodes.node(name));
        let tainted = running.filter(|node| {
            !dropped.contains(&&node.name) && rolling.iter().any(|own| own.selects(node) && !own.is_for(node))
        });
        let listed = some_of(tainted.map(|node| &node.name));
        if !listed.is_empty() {
            self.warnings.push(format!("the agent will not come back on {listed}: it does not tolerate a taint there"));
        }
    }

    pub fn check_lowered(&mut self, lowered: impl IntoIterator<Item = String>) {
        let listed = some_of(lowered);
        if !listed.is_empty() {
            let hint =
                "an agent that needs more gets killed: check its usage, then pass --force, or raise --limits or --min";
            self.stop(Consent::Force, format!("this lowers the memory limit of {listed}"), hint);
        }
    }

    pub fn check_fit(&mut self, misfits: &[Misfit]) {
        let preempting: Vec<&str> =
            misfits.iter().filter(|misfit| misfit.preempts).map(|misfit| misfit.node.as_str()).collect();
        if !preempting.is_empty() {
            let message = format!("to fit, the agent would preempt other pods on {}", some_of(preempting));
            self.stop(Consent::Force, message, "make room there or choose a smaller size, or accept it with --force");
        }
    }
}

/// The pod specs of the live DaemonSets whose place `wanted` takes.
fn sources<'a>(family: &'a Family, wanted: &DaemonSet, names: &[String], nodes: &Snapshot) -> Vec<&'a PodSpec> {
    let live: Vec<&DaemonSet> = family.members.iter().map(|member| &member.daemon_set).collect();
    let by_node = names.iter().filter_map(|name| handover::home(&live, nodes.node(name)));
    let mut sources: Vec<&DaemonSet> =
        by_node.chain(family.member(wanted.name()).map(|member| &member.daemon_set)).collect();
    sources.sort_by_key(|source| source.name());
    sources.dedup_by_key(|source| source.name());
    sources.into_iter().map(|source| &source.template.spec).collect()
}

/// Such as `app: 1Gi to 180Mi`, from the highest limit that the container had. No limit is the highest there is.
pub fn lowered_limits(before: &[&PodSpec], after: &PodSpec) -> Vec<String> {
    let limit =
        |container: &Container| container.resources.limits.get(MEMORY).map_or(i64::MAX, |own| own.amount(MEMORY));
    let lowered = after.containers.iter().chain(&after.init_containers).filter_map(|container| {
        let old = before.iter().filter_map(|spec| spec.container(&container.name)).map(limit).max()?;
        let from = if old == i64::MAX { "unlimited".into() } else { exact(MEMORY, old) };
        (limit(container) < old).then(|| format!("{}: {from} to {}", container.name, exact(MEMORY, limit(container))))
    });
    lowered.collect()
}

pub fn surge_clash(daemon_set: &DaemonSet) -> Option<String> {
    let port = daemon_set.template.spec.host_ports().next().filter(|_| daemon_set.strategy.surges())?;
    Some(format!(
        "{} has host port {} and maxSurge, so a rollout cannot finish: each new pod waits for the port that the old one holds. \
         Use maxUnavailable instead",
        daemon_set.name(),
        port.number
    ))
}
