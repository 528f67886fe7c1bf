//! Shares one budget among the agent's DaemonSets while they roll.
//!
//! We delete no pod. Each DaemonSet's controller does that, up to the `maxUnavailable` that we write to it, which is
//! called its allowance here. The allowances add up to the budget at most, so the budget also holds if we are killed.
//! [`Rollout::next`] looks at the pods and says which allowances to change.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::{Value, json};

use super::diff::Diff;
use super::object_change::{Action, ObjectChange};
use super::progress::{GroupProgress, NodeProgress, NodeState};
use super::wanted::RolloutOptions;
use crate::calc::agent::installed::record::Held;
use crate::model::words::count;
use crate::model::workload::UpdateStrategy;

/// How many pods may be in the middle of being replaced, over all groups together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    pub pods: usize,
    /// Whether each new pod starts beside the old one, so that the budget is a `maxSurge`.
    pub surges: bool,
}

impl Budget {
    pub fn of(Diff { strategy, nodes, .. }: &Diff, options: RolloutOptions) -> Self {
        Self { pods: options.max_unavailable.unwrap_or(strategy.pods_at_once(*nodes)), surges: strategy.surges() }
    }

    /// How many nodes may lack an available agent.
    pub fn max_unavailable(self) -> usize {
        if self.surges { 0 } else { self.pods }
    }
}

/// The update strategy that a DaemonSet is written with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    /// `OnDelete`, so that it replaces no pod.
    Held,
    /// `RollingUpdate` with this allowance.
    Allowed(usize),
    /// The strategy in its manifest.
    AsWritten,
}

impl Pace {
    /// Returns the object with this pace. Its own strategy is kept in an annotation.
    pub fn impose(self, object: &Value, surges: bool) -> Value {
        let rolling_update = match self {
            Self::AsWritten => return object.clone(),
            Self::Held => return Held::impose(object, json!({"type": "OnDelete"})),
            Self::Allowed(pods) if surges => json!({"maxSurge": pods, "maxUnavailable": 0}),
            Self::Allowed(pods) => json!({"maxUnavailable": pods}),
        };
        Held::impose(object, json!({"type": "RollingUpdate", "rollingUpdate": rolling_update}))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// Write the DaemonSet as it is wanted, with this pace.
    Write { name: String, pace: Pace, reason: String },
    /// The DaemonSet has its own strategy, and its pods are up to date.
    Finished { name: String },
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write { name, pace: Pace::Held, reason } => write!(f, "{name} is paused: {reason}"),
            Self::Write { name, pace: Pace::Allowed(pods), reason } => {
                write!(f, "{name} may replace {} at a time: {reason}", count(*pods, "pod"))
            }
            Self::Write { name, pace: Pace::AsWritten, reason } => {
                write!(f, "{name} gets its own update strategy: {reason}")
            }
            Self::Finished { name } => write!(f, "{name} is rolled out"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Template {
    NotWritten,
    /// Until the controller has seen it, every pod may be outdated although none looks it.
    Written,
    Observed,
}

/// A DaemonSet that the rollout writes or waits for.
#[derive(Debug)]
struct Group {
    name: String,
    /// The strategy in its manifest. `None` if we only wait for this DaemonSet.
    strategy: Option<UpdateStrategy>,
    /// The catch-all serves every new node, so it gets a new template only after that has worked elsewhere.
    goes_last: bool,
    template: Template,
    /// What we last wrote.
    pace: Option<Pace>,
    /// The highest allowance that the controller may still act on. A lower one counts once it has been observed.
    allowance: usize,
    is_finished: bool,
}

#[derive(Debug)]
pub struct Rollout {
    /// `None` under `--parallel`.
    budget: Option<Budget>,
    /// In the order in which they get the budget.
    groups: Vec<Group>,
    /// The nodes whose agent was not ready before the run.
    failing_before: BTreeSet<String>,
}

impl Rollout {
    pub fn new<'a>(
        changes: impl IntoIterator<Item = &'a ObjectChange>,
        watched: &[String],
        budget: Option<Budget>,
        failing_before: BTreeSet<String>,
    ) -> Self {
        let group = |name: &str| Group {
            name: name.to_owned(),
            strategy: None,
            goes_last: false,
            template: Template::Written,
            pace: Some(Pace::AsWritten),
            allowance: 0,
            is_finished: false,
        };
        let written = changes.into_iter().map(|change| Group {
            strategy: change.wanted_daemon_set().map(|daemon_set| daemon_set.strategy.clone()),
            goes_last: change.is_catch_all() && change.action == Action::Update,
            template: if change.is_held_first { Template::Written } else { Template::NotWritten },
            pace: change.is_held_first.then_some(Pace::Held),
            ..group(change.name())
        });
        Self { budget, groups: written.chain(watched.iter().map(|name| group(name))).collect(), failing_before }
    }

    /// Decides what to do now. The caller must carry out every decision before it observes again.
    ///
    /// `has_waited` says that nothing has moved for a while, so that pods which were failing before the run and still
    /// are need not be waited for any longer.
    pub fn next(&mut self, observed: &[GroupProgress], has_waited: bool) -> Vec<Decision> {
        for group in &mut self.groups {
            if let Some(progress) = find(observed, &group.name).filter(|progress| progress.daemon_set.is_observed()) {
                group.allowance = live_allowance(progress);
                if group.template == Template::Written {
                    group.template = Template::Observed;
                }
            }
        }
        let mut decisions = Vec::new();
        for index in 0..self.groups.len() {
            if !self.groups[index].is_finished && self.is_rolled_out(&self.groups[index], observed, has_waited) {
                self.groups[index].is_finished = true;
                decisions.push(Decision::Finished { name: self.groups[index].name.clone() });
            }
        }
        decisions.extend(match self.budget {
            Some(budget) => self.share(budget, observed),
            None => self.release(|_| true, "--parallel or --timeout 0 is given"),
        });
        decisions
    }

    fn share(&mut self, budget: Budget, observed: &[GroupProgress]) -> Vec<Decision> {
        let claimed: usize =
            observed.iter().map(|progress| self.claim(progress, budget) + progress.abandoned(budget.surges)).sum();
        // This is negative if pods have failed since the allowances were given. They are then lowered.
        let mut free = budget.pods as isize - claimed as isize;
        let others_are_finished = self.groups.iter().all(|group| group.goes_last || group.is_finished);
        let mut decisions = Vec::new();
        for index in 0..self.groups.len() {
            let group = &self.groups[index];
            let (Some(strategy), Some(progress)) = (&group.strategy, find(observed, &group.name)) else { continue };
            let (disrupted, to_replace) = (progress.disrupted(budget.surges), group.to_replace(progress));
            let may_cure = group.may_cure(progress);
            if group.goes_last && group.template == Template::NotWritten && !others_are_finished && !may_cure {
                continue;
            }
            // No allowance above this makes a difference.
            let useful = (disrupted + to_replace).max(usize::from(may_cure));
            let claim = self.claim(progress, budget);
            // Pods that are down already cost nothing to replace, and the change may be their cure.
            let allowance = claim.saturating_add_signed(free).clamp(usize::from(may_cure), useful);
            let (least_as_written, as_written) = progress.pods_at_once(strategy).into_inner();

            let has_nothing_to_replace = group.template == Template::Observed && to_replace == 0 && !may_cure;
            let pace = if strategy.is_on_delete() || has_nothing_to_replace {
                Pace::AsWritten
            } else if matches!(group.pace, Some(Pace::Allowed(pods)) if pods.min(useful) == allowance) {
                continue;
            } else if [least_as_written, as_written].map(|pods| pods.min(useful)) == [allowance; 2] {
                Pace::AsWritten
            } else if allowance > 0 {
                Pace::Allowed(allowance)
            } else if group.template == Template::NotWritten {
                continue;
            } else {
                Pace::Held
            };
            if group.pace == Some(pace) {
                continue;
            }
            let reason = format!(
                "it has {to_replace} left to replace and {disrupted} under way, and the other groups claim {} of {}",
                (budget.pods as isize - free).saturating_sub_unsigned(claim),
                budget.pods
            );
            let new_allowance = match pace {
                Pace::Held => 0,
                Pace::Allowed(pods) => pods,
                Pace::AsWritten => as_written,
            };
            decisions.push(self.groups[index].write(pace, new_allowance, reason));
            free -= self.claim(progress, budget) as isize - claim as isize;
        }
        decisions
    }

    /// How much of the budget a DaemonSet uses now, or could come to use without a further write from us.
    fn claim(&self, progress: &GroupProgress, budget: Budget) -> usize {
        let disrupted = progress.disrupted(budget.surges);
        let (allowance, to_replace) = match self.groups.iter().find(|group| group.name == progress.daemon_set.name()) {
            Some(group) if group.template != Template::NotWritten => (group.allowance, group.to_replace(progress)),
            _ => (live_allowance(progress), progress.count(NodeState::Outdated)),
        };
        disrupted.max(allowance.min(disrupted + to_replace))
    }

    fn is_rolled_out(&self, group: &Group, observed: &[GroupProgress], has_waited: bool) -> bool {
        let Some(progress) = find(observed, &group.name).filter(|_| group.pace == Some(Pace::AsWritten)) else {
            return false;
        };
        let daemon_set = &progress.daemon_set;
        if daemon_set.strategy.is_on_delete() {
            return true;
        }
        // Without a single working pod of the new template, the earlier failures may hide that it is broken.
        let excuses_failures = has_waited && self.pods_rolled_out(observed).0 > 0;
        let is_excused = |node: &NodeProgress| {
            !node.is_ready
                || excuses_failures && node.state == NodeState::Unavailable && self.failing_before.contains(&node.name)
        };
        let lagging: Vec<&NodeProgress> =
            progress.nodes.iter().filter(|node| node.state != NodeState::UpToDate).collect();
        // The status must have caught up too, or `status` right after this run would still see a rollout.
        let status_agrees = daemon_set.outdated() <= lagging.len() && daemon_set.unavailable() <= lagging.len();
        group.template == Template::Observed
            && daemon_set.is_observed()
            && status_agrees
            && lagging.into_iter().all(is_excused)
    }

    /// Whether every group is rolled out now. One that was finished earlier may have a failed pod since.
    pub fn is_done(&self, observed: &[GroupProgress], has_waited: bool) -> bool {
        self.groups.iter().all(|group| group.is_finished && self.is_rolled_out(group, observed, has_waited))
    }

    /// How many nodes have an available pod of the new template, and how many should.
    pub fn pods_rolled_out(&self, observed: &[GroupProgress]) -> (usize, usize) {
        let (mut done, mut total) = (0, 0);
        for group in &self.groups {
            let Some(progress) = find(observed, &group.name) else { continue };
            total += progress.nodes.len();
            if group.template == Template::Observed {
                done += progress.count(NodeState::UpToDate);
            }
        }
        (done, total)
    }

    /// Whether the group has been written with a strategy that lets it replace pods.
    pub fn has_started(&self, name: &str) -> bool {
        self.groups.iter().any(|group| group.name == name && group.pace.is_some_and(|pace| pace != Pace::Held))
    }

    /// Gives every group its own strategy, without regard to the budget.
    pub fn release_all(&mut self) -> Vec<Decision> {
        self.release(|_| true, "--timeout 0 does not wait")
    }

    /// For a rollout that has stalled: gives a group its own strategy back if that lets it replace no further pod.
    pub fn release_blocked(&mut self, observed: &[GroupProgress]) -> Vec<Decision> {
        let surges = self.budget.is_some_and(|budget| budget.surges);
        let is_blocked = |group: &Group| {
            let (Some(strategy), Some(progress)) = (&group.strategy, find(observed, &group.name)) else { return false };
            let as_written = *progress.pods_at_once(strategy).end();
            // An agent with a single DaemonSet is left to roll as any DaemonSet would.
            group.template != Template::NotWritten && (observed.len() == 1 || progress.disrupted(surges) >= as_written)
        };
        self.release(is_blocked, "the rollout has stalled, and that strategy holds it too")
    }

    fn release(&mut self, is_released: impl Fn(&Group) -> bool, reason: &str) -> Vec<Decision> {
        let groups = self.groups.iter_mut().filter(|group| group.pace != Some(Pace::AsWritten) && is_released(group));
        groups.map(|group| group.write(Pace::AsWritten, 0, reason.to_owned())).collect()
    }

    /// The first group that has been written and still waits for a pod.
    pub fn first_lagging<'a>(&self, observed: &'a [GroupProgress]) -> Option<&'a GroupProgress> {
        let started = self.groups.iter().filter(|group| group.template != Template::NotWritten);
        let mut started = started.filter_map(|group| find(observed, &group.name));
        started.find(|progress| {
            !progress.daemon_set.is_observed()
                || progress.nodes.iter().any(|node| node.is_ready && !node.cause.is_empty())
        })
    }

    /// The name of the first group that is not rolled out.
    pub fn first_unfinished(&self) -> Option<&str> {
        self.groups.iter().find(|group| !group.is_finished).map(|group| group.name.as_str())
    }

    /// Whether the budget is spent, and only by dead nodes and by pods that were failing before the run.
    pub fn is_blocked_by_earlier_failures(&self, observed: &[GroupProgress]) -> bool {
        let Some(budget) = self.budget else { return false };
        let disrupted = || observed.iter().flat_map(|progress| progress.disrupted_nodes(budget.surges));
        let abandoned: usize = observed.iter().map(|progress| progress.abandoned(budget.surges)).sum();
        disrupted().count() + abandoned >= budget.pods
            && disrupted().all(|node| !node.is_ready || self.failing_before.contains(&node.name))
    }
}

impl Group {
    /// How many available pods it has yet to replace.
    fn to_replace(&self, progress: &GroupProgress) -> usize {
        let may_be_outdated = if self.template == Template::Observed { 0 } else { progress.count(NodeState::UpToDate) };
        progress.count(NodeState::Outdated) + may_be_outdated
    }

    /// Whether it has a failing pod that the new template has not been tried on.
    fn may_cure(&self, progress: &GroupProgress) -> bool {
        progress.nodes.iter().filter(|node| node.is_ready).any(|node| match node.state {
            NodeState::OutdatedAndUnavailable => true,
            NodeState::Unavailable | NodeState::Surging => self.template != Template::Observed,
            NodeState::UpToDate | NodeState::Outdated | NodeState::Abandoned => false,
        })
    }

    fn write(&mut self, pace: Pace, allowance: usize, reason: String) -> Decision {
        self.pace = Some(pace);
        self.allowance = self.allowance.max(allowance);
        if self.template == Template::NotWritten {
            self.template = Template::Written;
        }
        Decision::Write { name: self.name.clone(), pace, reason }
    }
}

fn find<'a>(observed: &'a [GroupProgress], name: &str) -> Option<&'a GroupProgress> {
    observed.iter().find(|progress| progress.daemon_set.name() == name)
}

fn live_allowance(progress: &GroupProgress) -> usize {
    let strategy = &progress.daemon_set.strategy;
    if strategy.is_on_delete() { 0 } else { *progress.pods_at_once(strategy).end() }
}
