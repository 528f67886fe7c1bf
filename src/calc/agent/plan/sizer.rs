//! The size that each pod should have. The plan, the run's last check and `status` all ask this.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use super::wanted::ResourceField;
use crate::calc::agent::delivery::in_place::{self, InPlace};
use crate::calc::agent::delivery::policy::pods::Admission;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::size::Overridden;
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::exact;
use crate::model::resources::SIDES;
use crate::model::words::some_of;

pub const OVERRIDDEN_HINT: &str =
    "find the mutating webhook or policy that does this, and have it leave the agent alone";

#[derive(Clone, Default)]
pub struct Sizer {
    /// As it is once the plan is carried out.
    pub admission: Admission,
    /// A pod of each DaemonSet from a dry run, with whatever webhooks have done and without what our policy has.
    pub admitted: BTreeMap<String, PodSpec>,
    /// The pod before we sized it, if the DaemonSets no longer show that.
    pub manifest: Option<PodSpec>,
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
    /// By node, the sizes that a pod gets back. On any other node, it gets those of a new pod.
    Earlier(BTreeMap<String, Arc<PodSpec>>),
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
    for ResourceField { container, side, resource } in amounts {
        if let Some((own, other)) = pod.container_mut(container).zip(source.container(container)) {
            own.resources.put(side, resource, other.resources.side(side).get(resource));
        }
    }
    pod
}

impl ResourceField {
    pub fn of(&self, pod: &PodSpec) -> Option<i64> {
        let quantity = pod.container(&self.container)?.resources.side(self.side).get(&self.resource)?;
        Some(quantity.amount(&self.resource))
    }
}

impl Sizer {
    /// The pod that this DaemonSet will create on the node.
    pub fn new_pod(&self, daemon_set: &DaemonSet, node: Option<&Node>) -> Result<PodSpec> {
        let calculated = self.admission.new_pod(&daemon_set.template.spec, node)?;
        let Some(admitted) = self.admitted.get(daemon_set.name()) else { return Ok(calculated) };
        let (plain, mut ours) = self.changed_by_policy(daemon_set, &calculated);
        // A webhook may fill in an amount that the policy removes.
        ours.retain(|field| field.of(&calculated).is_some() || field.of(admitted) == field.of(&plain));
        Ok(with_amounts(admitted, &calculated, &ours))
    }

    /// Takes in what the server has made of a pod for this node. Other nodes get other amounts from the policy.
    pub fn add_dry_run(&mut self, daemon_set: &DaemonSet, node: Option<&Node>, admitted: &PodSpec) -> Result<()> {
        let calculated = self.admission.new_pod(&daemon_set.template.spec, node)?;
        let (plain, mut ours) = self.changed_by_policy(daemon_set, &calculated);
        ours.retain(|field| field.of(&calculated).is_some() || field.of(admitted).is_none());
        self.admitted.insert(daemon_set.name().to_owned(), with_amounts(admitted, &plain, &ours));
        Ok(())
    }

    /// A new pod as it would be without the policy, and the amounts in which `calculated` differs from it.
    fn changed_by_policy(&self, daemon_set: &DaemonSet, calculated: &PodSpec) -> (PodSpec, Vec<ResourceField>) {
        let plain = self.admission.with_defaults(&daemon_set.template.spec);
        let mut fields = fields_of(plain.all_containers().map(|container| &container.name));
        fields.retain(|field| field.of(calculated) != field.of(&plain));
        (plain, fields)
    }

    /// The amounts in which the pods of this DaemonSet must be like a new one.
    pub fn amounts(&self, daemon_set: &str) -> Vec<ResourceField> {
        match &self.scope {
            Scope::Amounts(by_daemon_set) => by_daemon_set.get(daemon_set).cloned().unwrap_or_default(),
            Scope::Containers(names) => fields_of(names),
            Scope::Nothing | Scope::Rules(_) | Scope::Earlier(_) => Vec::new(),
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
        if let Scope::Earlier(sizes) = &self.scope {
            let containers = BTreeSet::from_iter(pod.spec.lasting_containers().map(|container| container.name.clone()));
            let spec =
                with_amounts(&pod.spec, sizes.get(&node.name).map_or(next, Arc::as_ref), &fields_of(&containers));
            return Ok(Some(Target { spec, containers, overridden: Vec::new() }));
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
        let unsized_pod = self.admission.policy.as_ref().map(|_| template).or(self.manifest.as_ref());
        let describe = |amount: &ResourceField| {
            let (ours, theirs) = (amount.of(&written)?, amount.of(admitted));
            let text = |quantity| exact(&amount.resource, quantity);
            // What the manifest has anyway is not a size of ours.
            (theirs != Some(ours) && unsized_pod.is_none_or(|pod| amount.of(pod) != Some(ours)))
                .then(|| format!("{amount} is {}, not {}", theirs.map_or("unset".into(), text), text(ours)))
        };
        let amounts = some_of(self.amounts(daemon_set.name()).iter().filter_map(describe));
        Ok((!amounts.is_empty()).then(|| format!("something else sets the size of a new pod: in a dry run, {amounts}")))
    }
}
