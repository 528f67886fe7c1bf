//! What one node lacks, compared with its instance.

use serde::Serialize;

use super::addresses;
use super::instance::{INSTANCE_TYPE, Instance, REGION, ZONE};
use super::provider_id::{ALIBABA, GCE, ProviderId};
use crate::model::node::{Address, Node};
use crate::model::selector::is_label_value;

pub const UNINITIALIZED: &str = "node.cloudprovider.kubernetes.io/uninitialized";

const OLDER_NAMES: [(&str, &str); 3] = [
    (INSTANCE_TYPE, "beta.kubernetes.io/instance-type"),
    (ZONE, "failure-domain.beta.kubernetes.io/zone"),
    (REGION, "failure-domain.beta.kubernetes.io/region"),
];

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LabelChange {
    pub key: &'static str,
    pub from: Option<String>,
    pub to: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AddressChange {
    pub from: Vec<Address>,
    pub to: Vec<Address>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Update {
    pub labels: Vec<LabelChange>,
    #[serde(rename = "providerID")]
    pub provider_id: Option<String>,
    pub addresses: Option<AddressChange>,
    pub remove_taint: bool,
    /// What we cannot correct. While there is any problem, the uninitialized taint stays.
    pub problems: Vec<String>,
}

impl Update {
    pub fn of(node: &Node, instance: &Instance) -> Self {
        let id = ProviderId::parse(&instance.provider_id);
        // Alibaba's controller writes the older label names too, and lists external addresses first. We do the same.
        let is_alibaba = id.as_ref().is_some_and(|id| id.provider == ALIBABA);
        let mut update = Self::default();
        for (&key, value) in &instance.labels {
            if let Some(value) = value.as_deref().filter(|value| !is_label_value(value)) {
                update.problems.push(format!("{value:?} cannot be the value of the label {key}"));
                continue;
            }
            let older = OLDER_NAMES.iter().find(|(name, _)| *name == key).map(|(_, older)| *older);
            let keys = older.filter(|older| is_alibaba || node.labels.contains_key(*older)).into_iter().chain([key]);
            for key in keys.filter(|key| !agrees(node.label(key), value.as_deref())) {
                update.labels.push(LabelChange { key, from: node.label(key).map(str::to_owned), to: value.clone() });
            }
        }
        update.labels.sort_by_key(|change| change.key);
        match id.filter(|_| node.provider_id.is_empty()) {
            Some(id) if id.provider == GCE && id.scope.is_empty() => {
                update.problems.push("the listing does not name the project, which the provider ID needs".into());
            }
            Some(_) => update.provider_id = Some(instance.provider_id.clone()),
            None => {}
        }
        match addresses::wanted(node, instance, is_alibaba) {
            Ok(to) if to != node.addresses => {
                update.addresses = Some(AddressChange { from: node.addresses.clone(), to })
            }
            Ok(_) => {}
            Err(problem) => update.problems.push(problem),
        }
        update.remove_taint = update.problems.is_empty() && is_uninitialized(node);
        update
    }

    /// Whether it writes only values that `planned` showed.
    pub fn is_within(&self, planned: &Self) -> bool {
        let is_planned = |change: &LabelChange| planned.labels.iter().any(|shown| shown.key == change.key);
        let is_planned_list =
            |change: &AddressChange| planned.addresses.as_ref().is_some_and(|shown| shown.to == change.to);
        self.labels.iter().all(is_planned) && self.addresses.as_ref().is_none_or(is_planned_list)
    }

    pub fn writes(&self) -> bool {
        !self.labels.is_empty() || self.provider_id.is_some() || self.addresses.is_some() || self.remove_taint
    }
}

pub fn is_uninitialized(node: &Node) -> bool {
    node.taints.iter().any(|taint| taint.key == UNINITIALIZED)
}

fn agrees(current: Option<&str>, wanted: Option<&str>) -> bool {
    // Karpenter's `reserved` is a kind of on-demand, and AKS may label a node `regular` to say that it is not spot.
    current == wanted || matches!((current, wanted), (Some("reserved"), Some("on-demand")) | (Some("regular"), None))
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{instance, node, uninitialized};
    use super::*;

    #[test]
    fn the_taint_goes_only_if_everything_else_can_be_done() {
        assert!(Update::of(&uninitialized(1), &instance(1)).remove_taint);

        let mut elsewhere = uninitialized(1);
        elsewhere.annotations.insert(addresses::PROVIDED_IP.into(), "10.9.9.9".into());
        let mut odd = instance(1);
        odd.set_label(INSTANCE_TYPE, "two words");
        let projectless = Instance { provider_id: "gce:///us-east1-b/a".into(), ..instance(1) };
        for (node, instance, problem) in [
            (elsewhere, instance(1), "--node-ip 10.9.9.9"),
            (uninitialized(1), odd, "\"two words\" cannot be"),
            (uninitialized(1), projectless, "does not name the project"),
        ] {
            let update = Update::of(&node, &instance);
            assert!(!update.remove_taint && update.problems[0].contains(problem), "{update:?}");
        }
    }

    #[test]
    fn an_older_label_is_kept_true_where_the_node_has_it() {
        let mut node = node(1);
        node.labels.insert("beta.kubernetes.io/instance-type".into(), "old".into());
        let mut instance = instance(1);
        instance.set_label(INSTANCE_TYPE, "new");
        instance.set_label(ZONE, "a");
        let keys: Vec<_> = Update::of(&node, &instance).labels.iter().map(|change| change.key).collect();
        assert_eq!(keys, ["beta.kubernetes.io/instance-type", INSTANCE_TYPE, ZONE]);
    }

    #[test]
    fn a_provider_id_is_never_respelled() {
        assert!(!Update::of(&Node { provider_id: "i-1".into(), ..node(1) }, &instance(1)).writes());
    }
}
