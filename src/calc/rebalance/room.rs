//! Which replicas to evict so that each node has the room that its agents need.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::budgets::Budgets;
use super::mover::{Mover, Prediction};
use super::options::Options;
use super::plan::{Move, WorkloadPlan};
use super::planner::{Next, replacement_and_spread, unchanged};
use super::replacement;
use super::workload::Replicas;
use crate::calc::scheduler::{NodeId, Scheduler};
use crate::model::kind;
use crate::model::pod::Pod;
use crate::model::resources::{CPU, MEMORY, PODS, Resources};
use crate::model::snapshot::Snapshot;

/// The room that must be free on each node, by its name.
pub type Needs = BTreeMap<String, Resources>;

/// CPU, memory and a number of pods.
type Amounts = [i64; 3];

/// Every set of up to this many pods is tried. Beyond that, the pod that frees the most goes first.
const MOST_TRIED_TOGETHER: usize = 3;

fn amounts(resources: &Resources, pods: i64) -> Amounts {
    [resources.amount(CPU), resources.amount(MEMORY), pods]
}

fn add(total: &mut Amounts, amounts: Amounts, sign: i64) {
    total.iter_mut().zip(amounts).for_each(|(total, amount)| *total = total.saturating_add(amount * sign));
}

/// What each node has left once its need is met. That is negative where it lacks room.
struct Spare {
    left: Vec<Amounts>,
    needs: Vec<Amounts>,
}

impl Spare {
    fn new(snapshot: &Snapshot, needs: &Needs, counts: impl Fn(&Pod) -> bool) -> Self {
        let nodes = &snapshot.nodes;
        let need = |name| needs.get(name).map_or([0; 3], |need| amounts(need, need.amount(PODS)));
        let needs = Vec::from_iter(nodes.iter().map(|node| need(&node.name)));
        let slots = |allocatable: &Resources| allocatable.get(PODS).map_or(i64::MAX, |most| most.amount(PODS));
        let mut left = Vec::from_iter(nodes.iter().map(|node| amounts(&node.allocatable, slots(&node.allocatable))));
        left.iter_mut().zip(&needs).for_each(|(left, need)| add(left, *need, -1));
        for pod in snapshot.pods.iter().filter(|pod| pod.is_active() && counts(pod)) {
            if let Some(node) =
                pod.node_name().and_then(|name| nodes.binary_search_by(|node| node.name.as_str().cmp(name)).ok())
            {
                add(&mut left[node], held_by(pod), -1);
            }
        }
        Self { left, needs }
    }

    /// A node may be over its allocatable in a resource that no agent needs more of.
    fn lack(&self, node: NodeId, beside: Amounts) -> Amounts {
        std::array::from_fn(|at| if self.needs[node][at] > 0 { (beside[at] - self.left[node][at]).max(0) } else { 0 })
    }

    fn short_nodes(&self) -> Vec<NodeId> {
        (0..self.left.len()).filter(|node| self.lack(*node, [0; 3]) != [0; 3]).collect()
    }

    /// Returns the eviction if its replacement is sure to land on another node, and to leave that one its room.
    fn predict<'a>(
        &self,
        scheduler: &Scheduler,
        mover: &Mover<'a>,
        from: (NodeId, &'a Pod),
        size: Amounts,
    ) -> Option<Prediction<'a>> {
        let can_take = |node| node != from.0 && self.lack(node, size) == [0; 3];
        mover.predict(scheduler, from, &Vec::from_iter((0..self.left.len()).map(can_take))).ok()
    }
}

fn held_by(pod: &Pod) -> Amounts {
    amounts(&pod.effective().requests, 1)
}

/// The names of the nodes that lack the room which they need.
pub fn short_nodes(snapshot: &Snapshot, needs: &Needs) -> BTreeSet<String> {
    Spare::new(snapshot, needs, |_| true)
        .short_nodes()
        .into_iter()
        .map(|node| snapshot.nodes[node].name.clone())
        .collect()
}

/// A workload whose replicas may be evicted.
struct Movable<'a> {
    mover: Mover<'a>,
    /// What a replacement asks for.
    size: Amounts,
    plan: WorkloadPlan,
}

impl<'a> Movable<'a> {
    fn new(
        scheduler: &mut Scheduler,
        workload: &Replicas<'a>,
        snapshot: &Snapshot,
        budgets: &Budgets,
        options: &Options,
    ) -> Result<Result<Self, String>> {
        let (spec, spread) = replacement_and_spread(scheduler, workload);
        let (plan, size) = (unchanged(scheduler, workload, &spread), amounts(&spec.effective().requests, 1));
        let admission = replacement::check_admission(workload, &spec, &snapshot.all(&kind::RESOURCE_QUOTA)?);
        let mover = admission.and_then(|()| Mover::new(scheduler, workload, &spec, spread, budgets, options));
        Ok(mover.map(|mover| Self { mover, size, plan }))
    }
}

/// Returns a plan for each workload that has a move. No pod leaves a node that would still lack room afterwards.
pub fn plan(
    snapshot: &Snapshot,
    workloads: &[Replicas],
    needs: &Needs,
    options: &Options,
) -> Result<Vec<WorkloadPlan>> {
    let (budgets, mut short) = (Budgets::new(snapshot)?, Spare::new(snapshot, needs, |_| true).short_nodes());
    // The scheduler's state cannot take a move back, so the plan starts again without a node that it has failed on.
    'afresh: loop {
        let (mut scheduler, mut spare) =
            (Scheduler::new(snapshot, options.version)?, Spare::new(snapshot, needs, |_| true));
        let mut movable = Vec::new();
        for workload in workloads.iter().filter(|workload| workload.check_available(options.now).is_ok()) {
            if workload
                .pods
                .iter()
                .filter_map(|pod| scheduler.node_of(pod))
                .any(|node| short.binary_search(&node).is_ok())
            {
                movable.extend(Movable::new(&mut scheduler, workload, snapshot, &budgets, options)?);
            }
        }
        for node in short.clone() {
            let mut has_moved = false;
            while spare.lack(node, [0; 3]) != [0; 3] {
                let Some((index, prediction)) = next_from(node, &scheduler, &spare, &movable) else {
                    short.retain(|other| *other != node);
                    if has_moved {
                        continue 'afresh;
                    }
                    break;
                };
                let Movable { mover, size, plan } = &mut movable[index];
                plan.moves.push(prediction.to_move(&scheduler));
                mover.assume(&mut scheduler, &prediction);
                add(&mut spare.left[node], held_by(prediction.pod), 1);
                add(&mut spare.left[prediction.targets[0]], *size, -1);
                has_moved = true;
            }
        }
        let with_moves = movable.into_iter().filter(|found| !found.plan.moves.is_empty());
        let finish =
            |Movable { mover, plan, .. }| WorkloadPlan { after: mover.spread.by_name(&snapshot.nodes), ..plan };
        return Ok(with_moves.map(finish).collect());
    }
}

/// The next eviction from a node, with the index of its workload.
fn next_from<'a>(
    node: NodeId,
    scheduler: &Scheduler,
    spare: &Spare,
    movable: &[Movable<'a>],
) -> Option<(usize, Prediction<'a>)> {
    let mut candidates = Vec::new();
    for (index, Movable { mover, size, .. }) in movable.iter().enumerate() {
        let predict = |pod: &&'a Pod| spare.predict(scheduler, mover, (node, pod), *size);
        candidates
            .extend(mover.evictable_on(node).iter().rev().filter_map(predict).map(|prediction| (index, prediction)));
    }
    let sizes = Vec::from_iter(candidates.iter().map(|(_, prediction)| held_by(prediction.pod)));
    first_of_fewest(&sizes, spare.lack(node, [0; 3])).map(|first| candidates.swap_remove(first))
}

/// The largest pod of the smallest set that frees `lack`. Among sets of one size, that with the smallest pods is chosen.
fn first_of_fewest(sizes: &[Amounts], lack: Amounts) -> Option<usize> {
    fn covers(order: &[usize], sizes: &[Amounts], lack: Amounts, pods: usize) -> Option<usize> {
        (0..order.len()).find_map(|at| {
            let mut rest = lack;
            add(&mut rest, sizes[order[at]], -1);
            let is_enough =
                rest.iter().all(|rest| *rest <= 0) || pods > 1 && covers(&order[..at], sizes, rest, pods - 1).is_some();
            is_enough.then_some(order[at])
        })
    }
    let share = |index: usize, most: f64| -> f64 {
        let lacking = sizes[index].into_iter().zip(lack).filter(|(_, lack)| *lack > 0);
        lacking.map(|(size, lack)| (size as f64 / lack as f64).min(most)).sum()
    };
    let mut order = Vec::from_iter(0..sizes.len());
    order.sort_by(|a, b| share(*a, f64::MAX).total_cmp(&share(*b, f64::MAX)));
    let mut rest = lack;
    sizes.iter().for_each(|size| add(&mut rest, *size, -1));
    if rest.iter().any(|rest| *rest > 0) {
        return None;
    }
    let exact = (1..=MOST_TRIED_TOGETHER).find_map(|pods| covers(&order, sizes, lack, pods));
    exact.or_else(|| order.into_iter().max_by(|a, b| share(*a, 1.0).total_cmp(&share(*b, 1.0))))
}

/// Chooses which of the `planned` pods to evict now. Those that are terminating count as gone.
pub fn recheck(
    snapshot: &Snapshot,
    workload: &Replicas,
    planned: &[Move],
    needs: &Needs,
    options: &Options,
) -> Result<Next> {
    let (mut scheduler, spare) =
        (Scheduler::new(snapshot, options.version)?, Spare::new(snapshot, needs, |pod| !pod.terminating));
    let Movable { mover, size, .. } =
        match Movable::new(&mut scheduler, workload, snapshot, &Budgets::default(), options)? {
            Ok(movable) => movable,
            Err(reason) => return Ok(Next::Stop(reason)),
        };
    let on_short_nodes =
        spare.short_nodes().into_iter().flat_map(|node| mover.evictable_on(node).iter().map(move |pod| (node, *pod)));
    let mut left = on_short_nodes.filter(|(_, pod)| planned.iter().any(|planned| planned.uid == pod.uid)).peekable();
    if left.peek().is_none() {
        return Ok(Next::Stop("none of its planned pods is still in the way".into()));
    }
    Ok(match left.find_map(|from| spare.predict(&scheduler, &mover, from, size)) {
        Some(prediction) => Next::Evict(prediction.to_move(&scheduler)),
        None => Next::NoGain("its replacement has nowhere to go now".into()),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_fewest_and_then_the_smallest_pods_are_chosen() {
        let sizes = [[100, 100, 1], [900, 100, 1], [300, 100, 1], [100, 900, 1], [500, 500, 1]];
        for (lack, first) in [
            ([50, 0, 0], Some(0)),
            ([250, 0, 0], Some(2)),
            ([400, 400, 0], Some(4)),
            ([1000, 1000, 0], Some(3)),
            ([1850, 0, 0], Some(1)),
            ([2000, 0, 0], None),
        ] {
            assert_eq!(super::first_of_fewest(&sizes, lack), first, "{lack:?}");
        }
    }
}
