//! The size that each pod should have. The plan, the run's last check and `status` all ask this.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::wanted::ResourceField;
use crate::calc::agent::delivery::in_place::{self, InPlace};
use crate::calc::agent::delivery::policy::pods::Admission;
use crate::calc::agent::delivery::policy::sizing::SizingPolicy;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::size::Overridden;
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::{Quantity, exact};
use crate::model::resources::SIDES;
use crate::model::words::some_of;

pub const OVERRIDDEN_HINT: &str =
    "find the mutating webhook or policy that does this, and have it leave the agent alone";

#[derive(Clone, Default)]
pub struct Sizer {
    /// As it is once the plan is carried out.
    pub admission: Admission,
    /// A pod of each DaemonSet from a dry run, with whatever webhooks have added and without the policy's amounts.
    pub admitted: BTreeMap<String, PodSpec>,
    pub scope: Scope,
}

/// The amounts of a running pod that the plan sets and checks.
#[derive(Clone, Default)]
pub enum Scope {
    #[default]
    Nothing,
    /// By DaemonSet, the amounts that must be those of a new pod.
    Amounts(BTreeMap<String, Vec<ResourceField>>),
    /// The containers whose CPU and memory must be those of a new pod.
    Containers(BTreeSet<String>),
    /// The rules size the pod itself, and a new pod does not matter.
    Rules(Box<InPlace>),
}

/// A running pod as it should be.
pub struct Target {
    pub spec: PodSpec,
    pub containers: BTreeSet<String>,
    pub overridden: Vec<Overridden>,
}

/// The requests and limits for CPU and memory of these containers.
pub fn fields_of<'a>(containers: impl IntoIterator<Item = &'a String>) -> Vec<ResourceField> {
    let of_container = |name: &'a String| {
        SIDES.into_iter().flat_map(move |side| {
            SIZED_RESOURCES.map(|resource| ResourceField { container: name.clone(), side, resource: resource.into() })
        })
    };
    containers.into_iter().flat_map(of_container).collect()
}

/// `pod` with these amounts taken from `source`. A container that either of them lacks stays as it is.
pub fn with_amounts(pod: &PodSpec, source: &PodSpec, amounts: &[ResourceField]) -> PodSpec {
    let mut pod = pod.clone();
    for field in amounts {
        if let Some(other) = source.container(&field.container) {
            field.put(&mut pod, other.resources.side(field.side).get(&field.resource));
        }
    }
    pod
}

impl ResourceField {
    pub fn of(&self, pod: &PodSpec) -> Option<i64> {
        let quantity = pod.container(&self.container)?.resources.side(self.side).get(&self.resource)?;
        Some(quantity.amount(&self.resource))
    }

    fn put(&self, pod: &mut PodSpec, quantity: Option<Quantity>) {
        if let Some(container) = pod.container_mut(&self.container) {
            container.resources.put(self.side, &self.resource, quantity);
        }
    }
}

impl Sizer {
    /// The pod that this DaemonSet will create on the node.
    pub fn new_pod(&self, daemon_set: &DaemonSet, node: Option<&Node>) -> Result<PodSpec> {
        let calculated = self.admission.new_pod(&daemon_set.template.spec, node)?;
        let Some(admitted) = self.admitted.get(daemon_set.name()) else { return Ok(calculated) };
        Ok(with_amounts(admitted, &calculated, &self.set_by_policy(&calculated)))
    }

    /// Takes in what the server has made of a pod for this node. Other nodes get other amounts from the policy.
    pub fn add_dry_run(&mut self, daemon_set: &DaemonSet, node: Option<&Node>, mut admitted: PodSpec) -> Result<()> {
        for field in self.set_by_policy(&self.admission.new_pod(&daemon_set.template.spec, node)?) {
            field.put(&mut admitted, None);
        }
        self.admitted.insert(daemon_set.name().to_owned(), admitted);
        Ok(())
    }

    fn set_by_policy(&self, calculated: &PodSpec) -> Vec<ResourceField> {
        let containers = self.admission.policy.as_ref().map(SizingPolicy::containers).unwrap_or_default();
        fields_of(&containers).into_iter().filter(|field| field.of(calculated).is_some()).collect()
    }

    /// The amounts in which the pods of this DaemonSet must be like a new one.
    pub fn amounts(&self, daemon_set: &str) -> Vec<ResourceField> {
        match &self.scope {
            Scope::Amounts(by_daemon_set) => by_daemon_set.get(daemon_set).cloned().unwrap_or_default(),
            Scope::Containers(names) => fields_of(names),
            Scope::Nothing | Scope::Rules(_) => Vec::new(),
        }
    }

    /// Returns `None` if the plan says nothing about this pod. `next` is a new pod on its node.
    pub fn target(&self, pod: &Pod, owner: &DaemonSet, node: &Node, next: &PodSpec) -> Result<Option<Target>> {
        if let Scope::Rules(in_place) = &self.scope {
            return Ok(in_place.sizes(pod, owner, node)?.map(|sizes| Target {
                spec: in_place::resized(&pod.spec, &sizes),
                containers: sizes.iter().map(|size| size.container.clone()).collect(),
                overridden: sizes.into_iter().flat_map(|size| size.overridden).collect(),
            }));
        }
        let amounts = self.amounts(owner.name());
        let mut spec = with_amounts(&pod.spec, next, &amounts);
        if spec != *pod.spec {
            // A pod that is older than a LimitRange or a webhook lacks its defaults, and is right all the same.
            let without_defaults = Admission { policy: self.admission.policy.clone(), limit_ranges: Vec::new() };
            let bare = with_amounts(&pod.spec, &without_defaults.new_pod(&owner.template.spec, Some(node))?, &amounts);
            if bare == *pod.spec {
                spec = bare;
            }
        }
        let containers = amounts.into_iter().map(|amount| amount.container).collect();
        Ok(Some(Target { spec, containers, overridden: Vec::new() }))
    }

    /// Names the amounts that we give a new pod on this node, and that differ in `admitted`, the pod of a dry run.
    pub fn overridden(
        &self,
        daemon_set: &DaemonSet,
        node: Option<&Node>,
        admitted: &PodSpec,
    ) -> Result<Option<String>> {
        let template = &daemon_set.template.spec;
        let written = in_place::resized(template, &self.admission.sizes(template, node)?);
        let describe = |amount: &ResourceField| {
            let (ours, theirs) = (amount.of(&written)?, amount.of(admitted));
            let text = |quantity| exact(&amount.resource, quantity);
            (theirs != Some(ours))
                .then(|| format!("{amount} is {}, not {}", theirs.map_or("unset".into(), text), text(ours)))
        };
        let amounts = some_of(self.amounts(daemon_set.name()).iter().filter_map(describe));
        Ok((!amounts.is_empty()).then(|| format!("something else sets the size of a new pod: in a dry run, {amounts}")))
    }
}
