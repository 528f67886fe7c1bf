//! The pods on each node at the time when the scheduler places the replacement of an evicted pod.

use super::amounts::Amounts;
use super::room::Score;
use super::state::{ClassId, Scheduler};
use super::topology::NodeId;
use crate::model::pod::Pod;

/// What is assumed to have happened by the time that the replacement is scheduled.
#[derive(Clone, Copy)]
pub struct Scenario<'a> {
    pub evicted: &'a Pod,
    /// With a grace period, the evicted pod still holds its resources, ports and affinities while it shuts down.
    pub has_grace_period: bool,
    /// Whether the pods that were terminating or nominated on this node are gone.
    pub transients_gone: &'a dyn Fn(NodeId) -> bool,
}

/// The scheduler's state with a [`Scenario`] applied to it.
pub(super) struct ClusterView<'a> {
    pub scheduler: &'a Scheduler<'a>,
    scenario: Scenario<'a>,
    evicted: Option<(ClassId, NodeId)>,
    /// The evicted pod's node and what is requested there without it. This is set only if the pod is gone at once.
    vacated: Option<(NodeId, Amounts)>,
}

impl<'a> ClusterView<'a> {
    pub fn new(scheduler: &'a Scheduler, scenario: Scenario<'a>) -> Self {
        let mut view = Self { scheduler, scenario, evicted: scheduler.locate(scenario.evicted), vacated: None };
        if let Some((class, node)) = view.evicted
            && !scenario.has_grace_period
        {
            let mut requested = view.requested(node).clone();
            requested.remove(&scheduler.classes[class].amounts);
            view.vacated = Some((node, requested));
        }
        view
    }

    pub fn requested(&self, node: NodeId) -> &Amounts {
        match &self.vacated {
            Some((source, requested)) if *source == node => requested,
            _ => self.scheduler.room.requested(node, self.scenario.transients_gone),
        }
    }

    /// Returns what each node scores for its resources.
    pub fn resource_scores(&self, pod: &Amounts) -> Vec<Score> {
        let mut scores = self.scheduler.room.scores(pod, self.scenario.transients_gone);
        if let Some((source, requested)) = &self.vacated {
            scores[*source] = self.scheduler.room.score(pod, *source, requested);
        }
        scores
    }

    /// Returns the evicted pod's node, if that pod is of this class.
    fn evicted_from(&self, class: ClassId) -> Option<NodeId> {
        let (evicted_class, node) = self.evicted?;
        (evicted_class == class).then_some(node)
    }

    /// Returns the node of each pod of the class, apart from terminating and nominated pods and the evicted one.
    pub fn nodes_without_terminating(&self, class: ClassId) -> impl Iterator<Item = NodeId> {
        let mut evicted = self.evicted_from(class);
        let stable = self.scheduler.classes[class].stable.iter().copied();
        // The evicted pod's node may hold more pods of the class, so it is left out only once.
        stable.filter(move |node| evicted.take_if(|source| source == node).is_none())
    }

    /// Returns the node of each pod of the class that is still there in this scenario, terminating or not.
    pub fn nodes_with_terminating(&self, class: ClassId) -> impl Iterator<Item = NodeId> {
        let evicted = self.evicted_from(class).filter(|_| self.scenario.has_grace_period);
        let transient = self.scheduler.classes[class].transient.iter().copied();
        let remaining = transient.filter(|node| !(self.scenario.transients_gone)(*node));
        self.nodes_without_terminating(class).chain(evicted).chain(remaining)
    }
}
