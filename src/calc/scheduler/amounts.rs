//! Resources as plain integers, for arithmetic that runs once per node and prediction.

use std::collections::BTreeMap;

use super::version::Version;
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::Quantity;
use crate::model::requests::aggregate;
use crate::model::resources::{CPU, MEMORY, PODS, Resources};

/// Upstream: `DefaultMilliCPURequest` and `DefaultMemoryRequest`.
const ASSUMED_CPU: i64 = 100;
const ASSUMED_MEMORY: i64 = 200 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Amounts {
    pub pods: i64,
    pub cpu: i64,
    pub memory: i64,
    /// The requests as LeastAllocated counts them: a container that requests nothing gets a default.
    pub scored_cpu: i64,
    pub scored_memory: i64,
    others: BTreeMap<String, i64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Shortage<'a> {
    pub resource: &'a str,
    pub free: i64,
    pub needed: i64,
}

impl Amounts {
    pub fn of(resources: &Resources) -> Self {
        let others = resources.iter().filter(|(name, _)| ![PODS, CPU, MEMORY].contains(name));
        Self {
            pods: resources.amount(PODS),
            cpu: resources.amount(CPU),
            memory: resources.amount(MEMORY),
            others: others.map(|(name, quantity)| (name.to_owned(), quantity.amount(name))).collect(),
            ..Self::default()
        }
    }

    /// Returns what one pod takes, given its effective requests. Upstream: `PodInfo.CalculateResource`.
    pub fn of_pod(spec: &PodSpec, requests: &Resources) -> Self {
        let stated = aggregate(spec, |container| container.resources.defaulted_requests());
        let assumed = aggregate(spec, |container| {
            let defaults = [(CPU, ASSUMED_CPU), (MEMORY, ASSUMED_MEMORY)];
            let defaults = defaults.map(|(name, amount)| (name, Quantity::from_amount(name, amount)));
            defaults.into_iter().chain(container.resources.defaulted_requests().iter()).collect()
        });
        let scored = |name| match spec.resources.requests.get(name) {
            Some(_) => requests.amount(name),
            None => requests.amount(name).saturating_add(assumed.amount(name).saturating_sub(stated.amount(name))),
        };
        Self { pods: 1, scored_cpu: scored(CPU), scored_memory: scored(MEMORY), ..Self::of(requests) }
    }

    pub fn add(&mut self, other: &Self) {
        self.combine(other, i64::saturating_add);
    }

    pub fn remove(&mut self, other: &Self) {
        self.combine(other, i64::saturating_sub);
    }

    fn combine(&mut self, other: &Self, with: fn(i64, i64) -> i64) {
        self.pods = with(self.pods, other.pods);
        self.cpu = with(self.cpu, other.cpu);
        self.memory = with(self.memory, other.memory);
        self.scored_cpu = with(self.scored_cpu, other.scored_cpu);
        self.scored_memory = with(self.scored_memory, other.scored_memory);
        for (name, amount) in &other.others {
            let total = self.others.entry(name.clone()).or_default();
            *total = with(*total, *amount);
        }
    }

    /// Upstream: `noderesources.fitsRequest`. A resource that the pod does not request cannot block it.
    pub fn fits(&self, allocatable: &Self, requested: &Self) -> Result<(), Shortage<'_>> {
        let check = |resource, needed: i64, allocatable: i64, requested: i64| {
            let free = allocatable.saturating_sub(requested).max(0);
            if needed > free { Err(Shortage { resource, free, needed }) } else { Ok(()) }
        };
        check(PODS, self.pods, allocatable.pods, requested.pods)?;
        check(CPU, self.cpu, allocatable.cpu, requested.cpu)?;
        check(MEMORY, self.memory, allocatable.memory, requested.memory)?;
        self.others.iter().try_for_each(|(name, needed)| {
            let amount = |of: &Self| of.others.get(name).copied().unwrap_or_default();
            check(name, *needed, amount(allocatable), amount(requested))
        })
    }

    /// Upstream: `leastResourceScorer`, over CPU and memory.
    pub fn least_allocated(&self, allocatable: &Self, requested: &Self) -> i64 {
        let score = |allocatable: i64, requested: i64, incoming: i64| {
            let free = allocatable.saturating_sub(requested).saturating_sub(incoming).max(0);
            (allocatable > 0).then(|| free.min(allocatable).saturating_mul(100) / allocatable)
        };
        let cpu = score(allocatable.cpu, requested.scored_cpu, self.scored_cpu);
        let memory = score(allocatable.memory, requested.scored_memory, self.scored_memory);
        cpu.zip(memory).map(|(cpu, memory)| (cpu + memory) / 2).or(cpu).or(memory).unwrap_or_default()
    }

    /// Upstream: `balancedResourceScorer`.
    pub fn balanced_allocation(&self, allocatable: &Self, requested: &Self, version: Version) -> i64 {
        if self.cpu == 0 && self.memory == 0 {
            return 0;
        }
        let after =
            allocatable.balance(requested.cpu.saturating_add(self.cpu), requested.memory.saturating_add(self.memory));
        if !version.scores_change_of_balance() {
            return after;
        }
        // A pod that leaves the balance as it was scores 75.
        (150 + after - allocatable.balance(requested.cpu, requested.memory)) / 2
    }

    /// Returns 100 if these are equal shares of the node's CPU and memory, and 50 if they are as unequal as can be.
    fn balance(&self, cpu: i64, memory: i64) -> i64 {
        if self.cpu <= 0 || self.memory <= 0 {
            return 100;
        }
        let share = |requested: i64, allocatable: i64| (requested as f64 / allocatable as f64).min(1.0);
        let gap = share(cpu, self.cpu) - share(memory, self.memory);
        ((1.0 - (gap / 2.0).abs()).max(0.0) * 100.0) as i64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn from_1_36_the_change_of_balance_is_scored() {
        let amounts = |(cpu, memory)| Amounts { cpu, memory, ..Amounts::default() };
        for (case, allocatable, requested, pod, expected) in [
            ("it stays even", (8, 8), (2, 2), (2, 2), [100, 75]),
            ("it stays uneven", (8, 8), (4, 0), (2, 2), [75, 75]),
            ("it gets better", (8, 8), (4, 0), (0, 4), [100, 87]),
            ("it gets worse", (8, 8), (0, 0), (4, 0), [75, 62]),
            ("from best to worst", (8, 8), (0, 0), (8, 0), [50, 50]),
            ("from worst to best", (8, 8), (9, 0), (0, 8), [100, 100]),
            ("the node has no memory", (8, 0), (0, 0), (4, 0), [100, 75]),
            ("the pod requests nothing", (8, 8), (4, 0), (0, 0), [0, 0]),
        ] {
            let [allocatable, requested, pod] = [allocatable, requested, pod].map(amounts);
            let scores = [35, 36].map(|minor| pod.balanced_allocation(&allocatable, &requested, Version(minor)));
            assert_eq!(scores, expected, "{case}");
        }
    }
}
