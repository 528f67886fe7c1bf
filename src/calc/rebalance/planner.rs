//! Plans the moves of all workloads together, because they compete for free resources and for evictions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use anyhow::Result;

use super::budgets::Budgets;
use super::mover::{Mover, NoMove};
use super::options::Options;
use super::plan::{Move, WorkloadPlan};
use super::spread::Spread;
use super::workload::Replicas;
use super::{cooldown, replacement};
use crate::calc::scheduler::Scheduler;
use crate::model::kind;
use crate::model::pod_spec::PodSpec;
use crate::model::snapshot::Snapshot;
use crate::model::words::count;

const EVEN: &str = "it is already as even as it can be";

/// Returns a plan for each skewed workload, in the order given.
pub fn plan(snapshot: &Snapshot, workloads: &[Replicas], options: &Options) -> Result<Vec<WorkloadPlan>> {
    let (mut scheduler, budgets) = (Scheduler::new(snapshot, options.version)?, Budgets::new(snapshot)?);
    let quotas = snapshot.all(&kind::RESOURCE_QUOTA)?;
    let (mut plans, mut movers) = (Vec::new(), BTreeMap::new());
    for workload in workloads {
        let (spec, spread) = replacement_and_spread(&mut scheduler, workload);
        let has_nowhere_to_go = spread.eligibility.usable_nodes < 2 && spread.fullest() > 1;
        let mover = if spread.is_skewed() || has_nowhere_to_go {
            Mover::new(&mut scheduler, workload, &spec, spread.clone(), &budgets, options)
                .and_then(|mover| workload.check_available(options.now).map(|()| mover))
                .and_then(|mover| replacement::check_admission(workload, &spec, &quotas).map(|()| mover))
        } else if options.report_even {
            workload.check_steady().and(Err(EVEN.into()))
        } else {
            continue;
        };
        let mut plan = unchanged(&scheduler, workload, &spread);
        match mover {
            Ok(mover) => {
                movers.insert(plans.len(), mover);
            }
            Err(reason) => plan.reason = Some(reason),
        }
        plans.push(plan);
    }
    // The most skewed workload gets the next move, so that scarce resources and evictions go where they help most.
    let priority = |index: usize, mover: &Mover| (mover.spread.fullest() - mover.spread.emptiest(), Reverse(index));
    let mut queue: BinaryHeap<_> = movers.iter().map(|(index, mover)| priority(*index, mover)).collect();
    let mut evictions = 0;
    while let Some((_, Reverse(index))) = queue.pop() {
        let Some(mover) = movers.get_mut(&index) else { continue };
        let plan = &mut plans[index];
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
            Ok(prediction) => {
                plan.moves.push(prediction.to_move(&scheduler));
                mover.assume(&mut scheduler, &prediction);
                evictions += 1;
                if mover.spread.is_skewed() {
                    queue.push(priority(index, mover));
                }
            }
            Err(NoMove { reason, rejected }) => (plan.reason, plan.rejected) = (Some(reason), rejected),
        }
    }
    for (index, Mover { spread, .. }) in movers {
        plans[index].after = spread.by_name(&snapshot.nodes);
        plans[index].empty_nodes[1] = spread.empty_nodes();
    }
    Ok(plans)
}

pub enum Next {
    Evict(Move),
    /// The workload may be moved, but none of the planned evictions is sure to help now.
    NoGain(String),
    Stop(String),
}

/// Chooses which planned pod to evict now. The cluster drifts from the plan through ties and other people's changes.
/// Disruption budgets are not checked here: the Eviction API enforces them, and the run can wait for it.
pub fn recheck(snapshot: &Snapshot, workload: &Replicas, planned: &[Move], options: &Options) -> Result<Next> {
    let mut scheduler = Scheduler::new(snapshot, options.version)?;
    let (spec, spread) = replacement_and_spread(&mut scheduler, workload);
    let mut mover = match Mover::new(&mut scheduler, workload, &spec, spread, &Budgets::default(), options) {
        Ok(mover) if mover.spread.is_skewed() => mover,
        Ok(_) => return Ok(Next::Stop(EVEN.into())),
        Err(reason) => return Ok(Next::Stop(reason)),
    };
    if let Err(reason) = replacement::check_admission(workload, &spec, &snapshot.all(&kind::RESOURCE_QUOTA)?) {
        return Ok(Next::Stop(reason));
    }
    mover.restrict_to(planned);
    Ok(match mover.next(&scheduler) {
        Ok(prediction) => Next::Evict(prediction.to_move(&scheduler)),
        Err(NoMove { reason, rejected: Some(_) }) => Next::NoGain(reason),
        Err(NoMove { reason, rejected: None }) => Next::Stop(reason),
    })
}

pub(super) fn replacement_and_spread(scheduler: &mut Scheduler, workload: &Replicas) -> (PodSpec, Spread) {
    let spec = replacement::spec(workload);
    let mut counts = BTreeMap::new();
    for node in workload.pods.iter().filter_map(|pod| scheduler.node_of(pod)) {
        *counts.entry(node).or_default() += 1;
    }
    let eligibility = scheduler.eligibility(&spec);
    (spec, Spread { counts, eligibility })
}

pub(super) fn unchanged(scheduler: &Scheduler, workload: &Replicas, spread: &Spread) -> WorkloadPlan {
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
        usable_nodes: spread.eligibility.usable_nodes,
        empty_nodes: [spread.empty_nodes(); 2],
        before: spread.by_name(scheduler.nodes),
        after: spread.by_name(scheduler.nodes),
        moves: Vec::new(),
        reason: None,
        rejected: None,
    }
}
