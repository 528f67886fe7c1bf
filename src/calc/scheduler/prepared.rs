//! The work for a new pod that is done once, because moving other pods does not change its result.

use std::rc::Rc;

use super::affinity::InterPodAffinity;
use super::amounts::Amounts;
use super::cohorts::Partition;
use super::eligibility::Eligibility;
use super::new_pod::NewPod;
use super::spread::Constraints;
use super::state::{ClassId, Scheduler};
use crate::model::pod_spec::{HostPort, PodSpec};

const DEFAULT_SCHEDULER: &str = "default-scheduler";

/// Upstream keeps the like in its `CycleState`, from PreFilter and PreScore.
pub struct PreparedPod {
    pub amounts: Amounts,
    pub(super) eligibility: Rc<Eligibility>,
    pub(super) reaches_volumes: Option<Vec<bool>>,
    /// The classes of pods that use one of its host ports, each with that port.
    pub(super) port_holders: Vec<(ClassId, i32)>,
    pub(super) hard_spread: Constraints,
    pub(super) soft_spread: Constraints,
    pub(super) pod_affinity: InterPodAffinity,
    pub(super) image_scores: Vec<u8>,
    pub(super) partition: Rc<Partition>,
    /// The classes of pods that a spread constraint or an affinity term counts.
    pub(super) counted: Vec<ClassId>,
}

impl PreparedPod {
    /// Fails with the reason why the model cannot predict where such a pod goes.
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
        let eligibility = scheduler.eligibility(spec);
        let reaches_volumes = scheduler.listers.storage.reach(pod.namespace, spec, scheduler.nodes)?;
        let (hard_spread, soft_spread) = (Constraints::hard(scheduler, pod), Constraints::soft(scheduler, pod));
        let pod_affinity = InterPodAffinity::new(scheduler, pod)?;
        let (topologies, counted): (Vec<_>, Vec<_>) = (hard_spread.counted().chain(soft_spread.counted()))
            .chain(pod_affinity.counted())
            .map(|(topology, classes)| (Rc::clone(topology), classes))
            .unzip();
        let mut counted = counted.concat();
        counted.sort_unstable();
        counted.dedup();
        Ok(Self {
            amounts: Amounts::of_pod(spec, &spec.effective().requests),
            partition: scheduler.partition(&eligibility, &topologies),
            port_holders: port_holders(scheduler, spec),
            image_scores: scheduler.images.scores(spec),
            eligibility,
            reaches_volumes,
            hard_spread,
            soft_spread,
            pod_affinity,
            counted,
        })
    }
}

fn port_holders(scheduler: &Scheduler, spec: &PodSpec) -> Vec<(ClassId, i32)> {
    let mut holders = Vec::new();
    for wanted in spec.host_ports() {
        for id in scheduler.by_host_port.get(&wanted.number).into_iter().flatten() {
            if scheduler.classes[*id].sample.spec.host_ports().any(|used| conflicts(wanted, used)) {
                holders.push((*id, wanted.number));
            }
        }
    }
    holders
}

/// Upstream: `HostPortInfo.CheckConflict`.
fn conflicts(a: HostPort, b: HostPort) -> bool {
    a.number == b.number && a.protocol == b.protocol && (a.ip == b.ip || [a.ip, b.ip].contains(&"0.0.0.0"))
}
