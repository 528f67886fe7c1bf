//! The fields with which a pod says where it wants to run.

use serde::{Deserialize, Serialize};

use super::node::{Node, Taint};
use super::selector::{Requirement, Selector};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Affinity {
    pub node_affinity: NodeAffinity,
    pub pod_affinity: PodAffinity,
    pub pod_anti_affinity: PodAffinity,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct NodeAffinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    pub required: Option<NodeSelector>,
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    pub preferred: Vec<PreferredNodeTerm>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct NodeSelector {
    #[serde(rename = "nodeSelectorTerms")]
    pub terms: Vec<NodeTerm>,
}

impl NodeSelector {
    pub fn matches(&self, node: &Node) -> bool {
        self.terms.iter().any(|term| term.matches(node))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeTerm {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub match_expressions: Vec<Requirement>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub match_fields: Vec<Requirement>,
}

impl NodeTerm {
    pub fn is_empty(&self) -> bool {
        self.match_expressions.is_empty() && self.match_fields.is_empty()
    }

    /// Upstream: `nodeaffinity.nodeSelectorTerm.match`. An empty term matches nothing.
    pub fn matches(&self, node: &Node) -> bool {
        let by_name = |field: &Requirement| field.key == "metadata.name" && field.accepts(Some(&node.name));
        !self.is_empty()
            && self.match_expressions.iter().all(|requirement| requirement.matches(&node.labels))
            && self.match_fields.iter().all(by_name)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct PreferredNodeTerm {
    pub weight: i32,
    pub preference: NodeTerm,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct PodAffinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    pub required: Vec<PodTerm>,
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    pub preferred: Vec<PreferredPodTerm>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodTerm {
    pub label_selector: Option<Selector>,
    pub namespaces: Vec<String>,
    pub topology_key: String,
    pub namespace_selector: Option<Selector>,
    pub match_label_keys: Vec<String>,
    pub mismatch_label_keys: Vec<String>,
}

impl PodTerm {
    /// Returns `own`, the namespace of the pod that has the term, unless the term chooses its namespaces.
    pub fn only_namespace<'a>(&self, own: &'a str) -> Option<&'a str> {
        (self.namespaces.is_empty() && self.namespace_selector.is_none()).then_some(own)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct PreferredPodTerm {
    pub weight: i32,
    #[serde(rename = "podAffinityTerm")]
    pub term: PodTerm,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SpreadConstraint {
    pub max_skew: i32,
    pub topology_key: String,
    pub when_unsatisfiable: String,
    pub label_selector: Option<Selector>,
    pub min_domains: Option<i32>,
    pub node_affinity_policy: Option<String>,
    pub node_taints_policy: Option<String>,
    pub match_label_keys: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Toleration {
    pub key: String,
    pub operator: String,
    pub value: String,
    pub effect: String,
}

impl Toleration {
    /// Upstream: `Toleration.ToleratesTaint`.
    ///
    /// `Gt` and `Lt` need the feature gate `TaintTolerationComparisonOperators`. A server without it refuses them, so
    /// we take it to be on wherever they appear.
    pub fn tolerates(&self, taint: &Taint) -> bool {
        let numbers = || decimal_integer(&taint.value).zip(decimal_integer(&self.value));
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && match self.operator.as_str() {
                "Exists" => true,
                "Equal" | "" => self.value == taint.value,
                "Gt" => numbers().is_some_and(|(value, bound)| value > bound),
                "Lt" => numbers().is_some_and(|(value, bound)| value < bound),
                _ => false,
            }
    }
}

/// Upstream: `content.IsDecimalInteger`. Unlike a node selector, it allows neither a plus sign nor leading zeros.
fn decimal_integer(text: &str) -> Option<i64> {
    text.parse().ok().filter(|number: &i64| number.to_string() == text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_toleration_compares_the_value_of_the_taint_with_its_own() {
        for (tainted, operator, value, expected) in [
            ("950", "Gt", "900", true),
            ("1000", "Gt", "900", true),
            ("900", "Gt", "900", false),
            ("0", "Gt", "-1", true),
            ("850", "Lt", "900", true),
            ("900", "Lt", "900", false),
            ("950", "Lt", "900", false),
            ("0950", "Gt", "900", false),
            ("950", "Gt", "+900", false),
            ("95.5", "Gt", "90", false),
            ("", "Lt", "900", false),
            ("9223372036854775808", "Gt", "900", false),
            ("900", "Equal", "900", true),
            ("950", "", "900", false),
            ("950", "Exists", "", true),
            ("950", "Above", "900", false),
        ] {
            let taint = Taint { key: "sla".into(), value: tainted.into(), effect: "NoSchedule".into() };
            let toleration =
                Toleration { key: "sla".into(), operator: operator.into(), value: value.into(), effect: String::new() };
            assert_eq!(toleration.tolerates(&taint), expected, "{tainted} {operator} {value}");
            assert!(!toleration.tolerates(&Taint { key: "other".into(), ..taint }));
        }
    }
}
