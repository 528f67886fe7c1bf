//! What a ResourceQuota counts a pod for, and whether it admits one.

use serde::Deserialize;

use crate::model::object::Meta;
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::Quantity;
use crate::model::resources::{CPU, MEMORY, PODS, Requirements, Resources, SIDES};
use crate::model::selector::{Operator, Requirement};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ResourceQuota {
    pub metadata: Meta,
    spec: QuotaSpec,
    pub status: QuotaStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct QuotaSpec {
    scopes: Vec<String>,
    scope_selector: ScopeSelector,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ScopeSelector {
    match_expressions: Vec<ScopeRequirement>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScopeRequirement {
    scope_name: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct QuotaStatus {
    pub hard: Resources,
    pub used: Resources,
}

impl ResourceQuota {
    /// Fails with the reason why the quota would refuse `new`, even once `old` no longer counts.
    pub fn check_replacement(&self, old: &PodSpec, new: &PodSpec) -> Result<(), String> {
        let name = &self.metadata.name;
        if let Some(missing) = self.missing_amount(new) {
            return Err(format!("the ResourceQuota {name} refuses a pod without {missing}"));
        }
        let (freed, needed) = (self.usage(old), self.usage(new));
        for (key, hard) in self.status.hard.iter().filter(|(key, _)| needed.amount(key) > 0) {
            let [used, freed, needed] = [&self.status.used, &freed, &needed].map(|of| of.get(key).unwrap_or_default());
            if used + needed > hard + freed {
                let [hard, used] = [hard, used].map(|quantity| quantity.to_text(resource_of(key)));
                return Err(format!("the ResourceQuota {name} allows {hard} of {key}, and {used} is used"));
            }
        }
        Ok(())
    }

    /// A quota on a CPU or memory request or limit admits only pods whose containers all set it.
    pub fn missing_amount(&self, pod: &PodSpec) -> Option<String> {
        let is_key = |key: &str| self.status.hard.get(key).is_some();
        let amounts = SIDES.into_iter().flat_map(|side| [CPU, MEMORY].map(|resource| (side, resource)));
        let mut limited = amounts.filter(|(side, resource)| {
            is_key(&format!("{side}.{resource}")) || *side == "requests" && is_key(resource)
        });
        let missing = limited.find_map(|(side, resource)| {
            let lacking =
                pod.all_containers().find(|container| container.resources.side(side).get(resource).is_none())?;
            Some(format!("{side}.{resource} of {}", lacking.name))
        });
        missing.filter(|_| pod.resources == Requirements::default() && self.covers(pod))
    }

    /// What one pod counts for in this quota, under each name that a quota may have for it.
    pub fn usage(&self, spec: &PodSpec) -> Resources {
        let mut usage = Resources::default();
        if !self.covers(spec) {
            return usage;
        }
        let effective = spec.effective();
        for key in [PODS, "count/pods"] {
            usage.set(key, Quantity::from_amount(PODS, 1));
        }
        for (resource, quantity) in effective.requests.iter() {
            usage.set(resource, quantity);
            usage.set(&format!("requests.{resource}"), quantity);
        }
        for (resource, quantity) in effective.limits.iter() {
            usage.set(&format!("limits.{resource}"), quantity);
        }
        usage
    }

    pub fn is_scoped(&self) -> bool {
        !self.spec.scopes.is_empty() || !self.spec.scope_selector.match_expressions.is_empty()
    }

    /// Upstream: `podMatchesScopeFunc`. The pod of a DaemonSet or a ReplicaSet has no deadline, so it is never in
    /// the Terminating scope.
    fn covers(&self, spec: &PodSpec) -> bool {
        let effective = spec.effective();
        let is_best_effort =
            [CPU, MEMORY].iter().all(|name| effective.requests.amount(name) == 0 && effective.limits.amount(name) == 0);
        let class = Some(spec.priority_class_name.as_str()).filter(|name| !name.is_empty());
        let matches = |scope: &str, operator: Operator, values: &[String]| match scope {
            "NotTerminating" => true,
            "BestEffort" => is_best_effort,
            "NotBestEffort" => !is_best_effort,
            "PriorityClass" => Requirement::new(scope, operator, values).accepts(class),
            _ => false,
        };
        let mut expressions = self.spec.scope_selector.match_expressions.iter();
        self.spec.scopes.iter().all(|scope| matches(scope, Operator::Exists, &[]))
            && expressions.all(|scope| matches(&scope.scope_name, scope.operator, &scope.values))
    }
}

/// The resource that a key such as `limits.memory` is about.
pub fn resource_of(key: &str) -> &str {
    key.trim_start_matches("requests.").trim_start_matches("limits.")
}
