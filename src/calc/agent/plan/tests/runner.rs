//! Plans a command in the simulated cluster and carries it out, as `commands::agent::executor` does in a real one.
//! Time passes at every write and at every look.

use std::collections::BTreeSet;
use std::rc::Rc;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::cluster::NAMESPACE;
use super::world::World;
use crate::calc::agent::delivery::agents::{AgentSource, RenderInput, agents, render};
use crate::calc::agent::installed::manifest::RESTARTED_AT_PATH;
use crate::calc::agent::installed::pods::{REVISION_LABEL, current_revision, is_orphan};
use crate::calc::agent::installed::record::{NAME_FINALIZER, Run};
use crate::calc::agent::plan::desired::{ApplyOptions, DesiredState};
use crate::calc::agent::plan::diff::Diff;
use crate::calc::agent::plan::handover::{self, LabelChanges};
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::operation::Operation;
use crate::calc::agent::plan::pace::{Decision, Pace, Rollout};
use crate::calc::agent::plan::rollback::{self, Cause};
use crate::calc::agent::plan::steps::{Command, Plan, RolloutOptions};
use crate::calc::agent::plan::{outdated, progress};
use crate::calc::agent::rules::resolved::RulesInput;
use crate::model::object::Json;
use crate::model::pod::Pod;

/// After this many ticks without progress, a run stops waiting for earlier failures. After twice as many, it times out.
const GRACE: usize = 25;

/// What the user types.
#[derive(Clone, Debug)]
pub enum Request {
    /// Without a manifest, the agent is named on the command line.
    Apply {
        manifest: Option<Value>,
        flags: Value,
        prune: bool,
    },
    Revert,
    Restart,
    Remove,
}

impl Request {
    pub fn apply() -> Self {
        Self::apply_with(json!({}))
    }

    pub fn apply_with(flags: Value) -> Self {
        Self::Apply { manifest: None, flags, prune: false }
    }

    pub fn apply_file(manifest: Value) -> Self {
        Self::Apply { manifest: Some(manifest), flags: json!({}), prune: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Killed,
    /// The cluster changed between the plan and its first write.
    Overtaken,
    Failed(Cause),
}

/// What goes wrong for one run.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    /// The run is killed when it has made this many writes and looks.
    pub killed_after: Option<usize>,
    /// The server refuses to create the DaemonSet of this name.
    pub refused_name: Option<String>,
}

impl World {
    pub fn plan(&mut self, request: &Request) -> Plan {
        let (state, nodes) = (self.cluster.state(), self.cluster.copy_of_nodes());
        let converge = |desired: DesiredState| {
            let mut diff = Diff::draft(desired, state.clone(), &nodes, &[]).unwrap();
            diff.finish(&nodes);
            diff
        };
        let (command, diff) = match request {
            Request::Apply { manifest, flags, prune } => {
                let input = RenderInput {
                    rules: &RulesInput::from_flags(flags),
                    nodes: &nodes.nodes,
                    daemon_sets: &[(NAMESPACE.to_owned(), self.cluster.daemon_set_objects())].into(),
                    policies: &Default::default(),
                    previous: None,
                    default_namespace: NAMESPACE,
                    prune: *prune,
                };
                let source = match manifest {
                    Some(manifest) => AgentSource::Manifests(std::slice::from_ref(manifest)),
                    None => AgentSource::Installed(state.agent.clone()),
                };
                let (items, options) =
                    (render(source, &input).unwrap(), ApplyOptions { prune: *prune, ..ApplyOptions::default() });
                let desired = DesiredState::for_apply(agents(&items).next().unwrap(), &nodes.nodes, &options);
                (Command::Apply, converge(desired.unwrap()))
            }
            Request::Revert => {
                (Command::Revert, converge(DesiredState::for_revert(&state.agent, &nodes.nodes, NAMESPACE).unwrap()))
            }
            Request::Restart => (Command::Restart, Diff::for_restart(state, &nodes).unwrap()),
            Request::Remove => (Command::Remove, Diff::for_remove(state)),
        };
        Plan::new(command, diff, RolloutOptions::default())
    }

    /// Plans the request and carries it out. It must succeed.
    pub fn finish(&mut self, request: &Request) {
        let plan = self.plan(request);
        if let Err(stop) = self.run(&plan, Faults::default()) {
            self.fail(&format!("{} ends with {stop:?}", plan.command));
        }
    }

    /// Carries out the steps before the first whose description starts with `step`, as if the run were killed there.
    pub fn run_until(&mut self, request: &Request, step: &str) {
        let mut plan = self.plan(request);
        let end = plan.steps.iter().position(|planned| planned.operation.to_string().starts_with(step));
        plan.steps.truncate(end.expect("the plan has that step"));
        self.run(&plan, Faults::default()).unwrap();
    }

    pub fn run(&mut self, plan: &Plan, faults: Faults) -> Result<(), Stop> {
        let mut runner = Runner { world: self, faults, failing_before: BTreeSet::new() };
        for step in &plan.steps {
            let Err(stop) = runner.operation(plan, &step.operation) else { continue };
            let Stop::Failed(cause) = stop else { return Err(stop) };
            for target in rollback::targets(plan, step, cause) {
                runner.world.history.push(format!("  rollback to {target:?}"));
                let cluster = &mut runner.world.cluster;
                let back = rollback::plan(target, plan, step, cluster.state(), &cluster.nodes).unwrap();
                let Some(back) = back else { break };
                match back.steps.iter().try_for_each(|step| runner.operation(&back, &step.operation)) {
                    Err(Stop::Failed(Cause::Refused)) => continue,
                    Err(other) => return Err(other),
                    Ok(()) => break,
                }
            }
            return Err(stop);
        }
        Ok(())
    }
}

struct Runner<'a> {
    world: &'a mut World,
    faults: Faults,
    failing_before: BTreeSet<String>,
}

impl Runner<'_> {
    fn tick(&mut self) -> Result<(), Stop> {
        if let Some(left) = &mut self.faults.killed_after {
            *left = left.checked_sub(1).ok_or(Stop::Killed)?;
        }
        self.world.tick();
        Ok(())
    }

    fn wait_while(&mut self, is_pending: impl Fn(&mut World) -> bool) -> Result<(), Stop> {
        for _ in 0..200 {
            self.tick()?;
            if !is_pending(self.world) {
                return Ok(());
            }
        }
        self.world.fail("the run waits for ever")
    }

    fn operation(&mut self, plan: &Plan, operation: &Operation) -> Result<(), Stop> {
        self.tick()?;
        self.world.history.push(format!("    {operation}"));
        let cluster = &mut self.world.cluster;
        match operation {
            Operation::AcquireLease => {
                let (command, started) = (plan.command.to_string(), cluster.new_uid());
                let earlier = cluster.run.take().filter(|run| run.command == command);
                cluster.run = earlier.or(Some(Run { command, started }));
            }
            Operation::RequireUnchanged => self.require_unchanged(plan)?,
            Operation::Apply(change) => self.write(plan, change, Pace::AsWritten)?,
            Operation::ApplyHeld(change) => self.write(plan, change, Pace::Held)?,
            Operation::Delete(change) => cluster.delete(change.name()),
            Operation::StoreJournal(holder) => cluster.apply((**holder).clone()),
            Operation::WaitForController | Operation::RequireNoAdopter | Operation::RequireHandedOver => {}
            Operation::WaitForPolicy | Operation::WaitForGuardRemoval | Operation::ResizePods => {
                unreachable!("the simulated cluster has no policies")
            }
            Operation::LabelPods => self.label_pods(plan)?,
            Operation::HoldName(change) => cluster.set_finalizer(change.name(), NAME_FINALIZER, true),
            Operation::Orphan(change) => cluster.orphan(change.name()),
            Operation::WaitForOrphans(changes) => {
                self.wait_while(|world| handover::is_releasing_pods(world.cluster.agent(), changes))?
            }
            Operation::DeleteOrphanedRevisions => {
                cluster.revisions.retain(|revision| !revision.list(&["metadata", "ownerReferences"]).is_empty())
            }
            Operation::WaitForTerminatingPods => self.wait_while(|World { cluster, .. }| {
                let to_orphan = &plan.diff.handover.as_ref().unwrap().to_orphan;
                !handover::terminating_pods(&cluster.pods, to_orphan, &cluster.nodes).is_empty()
            })?,
            Operation::ReleaseName(change) => cluster.set_finalizer(change.name(), NAME_FINALIZER, false),
            Operation::WaitForAdoption => self.wait_while(|World { cluster, .. }| {
                let orphans: Vec<Pod> = cluster.pods.iter().filter(|pod| is_orphan(pod)).cloned().collect();
                handover::awaiting_adoption(cluster.agent(), &orphans) > 0
            })?,
            Operation::MarkPodsUpToDate(changes) => self.mark_pods_up_to_date(plan, changes)?,
            Operation::RollOut { changes, watched } => self.roll_out(plan, changes, watched)?,
            Operation::DeleteJournal => {
                let holder = cluster.agent().journal_holder().map(|holder| holder.name().to_owned());
                holder.inspect(|name| cluster.delete(name));
            }
            Operation::DeleteLease => cluster.run = None,
        }
        Ok(())
    }

    fn require_unchanged(&mut self, plan: &Plan) -> Result<(), Stop> {
        let cluster = &mut self.world.cluster;
        let now = cluster.state();
        let failing = now.nodes_without_ready_agent(&cluster.nodes);
        self.failing_before = failing.iter().map(|node| node.name.clone()).collect();
        outdated::require_same_daemon_sets(plan, &now.agent)
            .and_then(|()| outdated::require_same_handover(plan, &now, &cluster.nodes, &cluster.daemon_set_objects()))
            .map_err(|_| Stop::Overtaken)
    }

    fn write(&mut self, plan: &Plan, change: &ObjectChange, pace: Pace) -> Result<(), Stop> {
        let cluster = &mut self.world.cluster;
        if self.faults.refused_name.as_deref() == Some(change.name())
            && !cluster.daemon_sets.contains_key(change.name())
        {
            return Err(Stop::Failed(Cause::Refused));
        }
        let mut object = pace.impose(change.object(), plan.budget().surges);
        if change.action == Action::Restart {
            *object.make(&RESTARTED_AT_PATH) = cluster.run.as_ref().unwrap().started.clone().into();
        }
        cluster.apply(object);
        Ok(())
    }

    fn write_labels(&mut self, labels: Vec<(String, LabelChanges)>) -> Result<(), Stop> {
        for (pod, changes) in labels {
            self.world.cluster.label(&pod, &changes);
            self.tick()?;
        }
        Ok(())
    }

    fn label_pods(&mut self, plan: &Plan) -> Result<(), Stop> {
        let (state, mut snapshot) = (self.world.cluster.state(), self.world.cluster.copy_of_nodes());
        snapshot.pods = state.pods;
        let (to_orphan, wanted) = (&plan.diff.handover.as_ref().unwrap().to_orphan, plan.diff.wanted_daemon_sets());
        let changes = handover::label_changes(&state.agent, to_orphan, &wanted, &snapshot, &state.revisions);
        self.write_labels(changes.into_iter().map(|(pod, changes)| (pod.name.clone(), changes)).collect())
    }

    fn mark_pods_up_to_date(&mut self, plan: &Plan, changes: &[Rc<ObjectChange>]) -> Result<(), Stop> {
        self.wait_while(|world| changes.iter().any(|change| !world.cluster.daemon_sets[change.name()].is_observed()))?;
        let (cluster, mut marks) = (&self.world.cluster, Vec::new());
        for daemon_set in changes.iter().map(|change| &cluster.daemon_sets[change.name()]) {
            let current = current_revision(daemon_set, &cluster.revisions).unwrap();
            let labels = LabelChanges::from([(REVISION_LABEL.to_owned(), Some(current.to_owned()))]);
            let pods = handover::unchanged_pods(daemon_set, current, &cluster.pods, &plan.diff.template_hashes);
            marks.extend(pods.into_iter().map(|pod| (pod.name.clone(), labels.clone())));
        }
        self.write_labels(marks)
    }

    fn roll_out(&mut self, plan: &Plan, changes: &[Rc<ObjectChange>], watched: &[String]) -> Result<(), Stop> {
        let budget = (!plan.options.parallel).then(|| plan.budget());
        let mut rollout = Rollout::new(changes.iter().map(Rc::as_ref), watched, budget, self.failing_before.clone());
        let (mut most_done, mut idle) = (0, 0);
        loop {
            let (look, agent) = (self.world.look(), self.world.cluster.agent().clone());
            let cluster = &self.world.cluster;
            let observed = progress::observe(&agent, &cluster.pods, &cluster.revisions, &cluster.nodes, Timestamp::MAX);
            let has_waited = idle >= GRACE;
            self.carry_out(plan, changes, rollout.next(&observed, has_waited))?;
            // A DaemonSet that the run only waits for rolls by its own strategy, whatever the run has seen.
            if observed
                .iter()
                .all(|group| !watched.contains(&group.daemon_set.meta.name) || !group.daemon_set.is_rolling())
            {
                self.world.last_look = look;
            }
            if rollout.is_done(&observed, has_waited) || plan.options.skips_waiting {
                return Ok(());
            }
            let done = rollout.pods_rolled_out(&observed).0;
            (most_done, idle) = if done > most_done { (done, 0) } else { (most_done, idle + 1) };
            if idle > GRACE * 2 {
                let lagging = observed.iter().flat_map(|group| &group.nodes).filter(|node| !node.cause.is_empty());
                self.world
                    .history
                    .push(format!("  stalls on {:?}", lagging.map(|node| &node.name).collect::<Vec<_>>()));
                let is_earlier = rollout.is_blocked_by_earlier_failures(&observed);
                // A DaemonSet that gets its own strategy back is left to a controller that does not count these.
                self.world.accidents += observed.iter().map(|group| group.abandoned(false)).sum::<usize>();
                self.carry_out(plan, changes, rollout.release_blocked(&observed))?;
                return Err(Stop::Failed(if is_earlier { Cause::EarlierFailures } else { Cause::Other }));
            }
            self.tick()?;
        }
    }

    fn carry_out(&mut self, plan: &Plan, changes: &[Rc<ObjectChange>], decisions: Vec<Decision>) -> Result<(), Stop> {
        for decision in decisions {
            self.world.history.push(format!("      {decision}"));
            if let Decision::Write { name, pace, .. } = decision {
                self.write(plan, changes.iter().find(|change| change.name() == name).unwrap(), pace)?;
                self.tick()?;
            }
        }
        Ok(())
    }
}
