//! Shares the room and the evictions of a run among the workloads.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use anyhow::Result;
use jiff::Timestamp;

use super::budgets::Budgets;
use super::mover::{Mover, Stuck};
use super::spread::Spread;
use super::workload::Replicas;
use super::{Allowed, Move, WorkloadPlan, cooldown, replacement};
use crate::calc::scheduler::Scheduler;
use crate::model::pod_spec::PodSpec;
use crate::model::snapshot::Snapshot;
use crate::model::words::count;

const EVEN: &str = "it is already as even as it can be";

#[derive(Clone, Copy)]
pub struct Options {
    /// The share of a workload's replicas that one run may evict.
    pub rate: f64,
    pub max_evictions: Option<usize>,
    pub allowed: Allowed,
    pub ignore_cooldown: bool,
    /// Also report workloads that are not skewed.
    pub report_even: bool,
    pub now: Timestamp,
}

impl Options {
    fn allowance(&self, replicas: usize) -> usize {
        // In binary, 0.29 of 100 falls just short of 29.
        ((self.rate * replicas as f64 + 1e-9) as usize).max(1)
    }
}

/// One entry for each skewed workload, in the order given.
pub fn plan(snapshot: &Snapshot, workloads: &[Replicas], options: &Options) -> Result<Vec<WorkloadPlan>> {
    let (mut scheduler, budgets) = (Scheduler::new(snapshot)?, Budgets::new(snapshot)?);
    let (mut plans, mut movers) = (Vec::new(), BTreeMap::new());
    for workload in workloads {
        let (spec, spread) = survey(&mut scheduler, workload);
        let is_cornered = spread.standing.usable_nodes < 2 && spread.fullest() > 1;
        let mover = if spread.is_skewed() || is_cornered {
            Mover::new(&mut scheduler, workload, &spec, spread.clone(), &budgets, options)
                .and_then(|mover| workload.check_available(options.now).map(|()| mover))
        } else if options.report_even {
            workload.check_steady().and(Err(EVEN.into()))
        } else {
            continue;
        };
        let mut plan = unchanged(&scheduler, workload, &spread);
        match mover {
            Ok(mover) => drop(movers.insert(plans.len(), mover)),
            Err(reason) => plan.reason = Some(reason),
        }
        plans.push(plan);
    }
    // The widest gap gets each next move, so that scarce room and evictions go where they help most.
    let turn = |index: usize, mover: &Mover| (mover.spread.fullest() - mover.spread.emptiest(), Reverse(index));
    let mut queue: BinaryHeap<_> = movers.iter().map(|(index, mover)| turn(*index, mover)).collect();
    let mut evictions = 0;
    while let Some((_, Reverse(index))) = queue.pop() {
        let (plan, Some(mover)) = (&mut plans[index], movers.get_mut(&index)) else { continue };
        let allowance = options.allowance(plan.replicas);
        let next = match mover.next(&scheduler) {
            Ok(_) if plan.moves.len() >= allowance => {
                Err(format!("--rate allows {} a run", count(allowance, "eviction")).into())
            }
            Ok(_) if options.max_evictions == Some(evictions) => {
                Err(format!("--max-evictions {evictions} is reached").into())
            }
            next => next,
        };
        match next {
            Ok(forecast) => {
                plan.moves.push(forecast.to_move(&scheduler));
                mover.assume(&mut scheduler, &forecast);
                evictions += 1;
                queue.extend(mover.spread.is_skewed().then(|| turn(index, mover)));
            }
            Err(Stuck { reason, rejected }) => (plan.reason, plan.rejected) = (Some(reason), rejected),
        }
    }
    for (index, Mover { spread, .. }) in movers {
        (plans[index].after, plans[index].empty_nodes[1]) = (spread.by_name(&snapshot.nodes), spread.empty_nodes());
    }
    Ok(plans)
}

pub enum Next {
    Evict(Move),
    /// The workload is fit to be moved, but as the nodes stand no planned eviction is sure to help.
    NoGain(String),
    Stop(String),
}

/// Which of the planned pods to evict now. Ties and other people's changes make a cluster drift from the plan.
/// Budgets are left to the Eviction API, for which the run can wait.
pub fn recheck(snapshot: &Snapshot, workload: &Replicas, planned: &[Move], options: &Options) -> Result<Next> {
    let mut scheduler = Scheduler::new(snapshot)?;
    let (spec, spread) = survey(&mut scheduler, workload);
    let mut mover = match Mover::new(&mut scheduler, workload, &spec, spread, &Budgets::default(), options) {
        Ok(mover) if mover.spread.is_skewed() => mover,
        Ok(_) => return Ok(Next::Stop(EVEN.into())),
        Err(reason) => return Ok(Next::Stop(reason)),
    };
    mover.restrict_to(planned);
    Ok(match mover.next(&scheduler) {
        Ok(forecast) => Next::Evict(forecast.to_move(&scheduler)),
        Err(Stuck { reason, rejected: Some(_) }) => Next::NoGain(reason),
        Err(Stuck { reason, rejected: None }) => Next::Stop(reason),
    })
}

fn survey(scheduler: &mut Scheduler, workload: &Replicas) -> (PodSpec, Spread) {
    let spec = replacement::spec(workload);
    let mut counts = BTreeMap::new();
    workload
        .pods
        .iter()
        .filter_map(|pod| scheduler.node_of(pod))
        .for_each(|node| *counts.entry(node).or_default() += 1);
    let standing = scheduler.standing(&spec);
    (spec, Spread { counts, standing })
}

fn unchanged(scheduler: &Scheduler, workload: &Replicas, spread: &Spread) -> WorkloadPlan {
    let replica_set = &workload.replica_set;
    WorkloadPlan {
        namespace: workload.namespace().to_owned(),
        kind: workload.kind(),
        name: workload.name().to_owned(),
        replica_set: replica_set.metadata.name.clone(),
        replica_set_uid: replica_set.metadata.uid.clone(),
        selector: replica_set.spec.selector.clone(),
        cooldown_key: cooldown::key(&workload.inherited_annotations),
        replicas: workload.desired(),
        usable_nodes: spread.standing.usable_nodes,
        empty_nodes: [spread.empty_nodes(); 2],
        before: spread.by_name(scheduler.nodes),
        after: spread.by_name(scheduler.nodes),
        moves: Vec::new(),
        reason: None,
        rejected: None,
    }
}
