//! A pod about to be created, with everything worked out that moves do not change.

use std::rc::Rc;

use super::affinity::Relations;
use super::amounts::Amounts;
use super::spread::Constraints;
use super::state::CohortId;
use super::{Scheduler, Standing};
use crate::model::pod_spec::{HostPort, PodSpec};
use crate::model::selector::{Labels, Operator, Requirement, Selector};

const DEFAULT_SCHEDULER: &str = "default-scheduler";

pub struct NewPod<'a> {
    pub namespace: &'a str,
    pub labels: &'a Labels,
    pub spec: &'a PodSpec,
    pub owner_selector: &'a Selector,
}

impl NewPod<'_> {
    /// A selector with `matchLabelKeys` and `mismatchLabelKeys` folded in.
    pub(super) fn narrow(&self, base: &Selector, same: &[String], other: &[String]) -> Selector {
        let keys = same.iter().map(|key| (key, Operator::In)).chain(other.iter().map(|key| (key, Operator::NotIn)));
        let added = keys.filter_map(|(key, operator)| Some(Requirement::new(key, operator, [self.labels.get(key)?])));
        let mut selector = base.clone();
        selector.match_expressions.extend(added);
        selector
    }
}

pub struct Incoming {
    pub(super) amounts: Amounts,
    pub(super) standing: Rc<Standing>,
    pub(super) reaches_volumes: Option<Vec<bool>>,
    /// The pods that hold one of its host ports, with the number.
    pub(super) port_holders: Vec<(CohortId, i32)>,
    pub(super) hard_spread: Constraints,
    pub(super) soft_spread: Constraints,
    pub(super) relations: Relations,
    pub(super) image_scores: Vec<u8>,
}

impl Incoming {
    /// Fails with the reason why the model cannot tell where such a pod goes.
    pub fn new(scheduler: &mut Scheduler, pod: &NewPod) -> Result<Self, String> {
        let spec = pod.spec;
        if !["", DEFAULT_SCHEDULER].contains(&spec.scheduler_name.as_str()) {
            return Err(format!("cannot predict the scheduler {}", spec.scheduler_name));
        }
        if let Some(claim) = spec.resource_claims.first() {
            return Err(format!("cannot predict where its resource claim {} can be met", claim.name));
        }
        if let Some(gate) = spec.scheduling_gates.first() {
            return Err(format!("cannot predict what its scheduling gate {} will do", gate.name));
        }
        Ok(Self {
            amounts: Amounts::of_pod(spec, &spec.effective().requests),
            standing: scheduler.standing(spec),
            reaches_volumes: scheduler.surroundings.storage.reach(pod.namespace, spec, scheduler.nodes)?,
            port_holders: port_holders(scheduler, spec),
            hard_spread: Constraints::hard(scheduler, pod),
            soft_spread: Constraints::soft(scheduler, pod),
            relations: Relations::new(scheduler, pod)?,
            image_scores: scheduler.images.scores(spec),
        })
    }
}

fn port_holders(scheduler: &Scheduler, spec: &PodSpec) -> Vec<(CohortId, i32)> {
    let holders = spec.host_ports().flat_map(|wanted| {
        let cohorts = scheduler.cohorts.iter().enumerate();
        let holding = cohorts.filter(move |(_, own)| own.sample.spec.host_ports().any(|held| clash(wanted, held)));
        holding.map(move |(id, _)| (id, wanted.number))
    });
    holders.collect()
}

/// Upstream: `HostPortInfo.CheckConflict`.
fn clash(a: HostPort, b: HostPort) -> bool {
    a.number == b.number && a.protocol == b.protocol && (a.ip == b.ip || [a.ip, b.ip].contains(&"0.0.0.0"))
}
