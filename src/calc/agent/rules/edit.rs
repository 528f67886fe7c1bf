//! Changes single amounts in an agent's stored rules, and leaves every other size as those rules have it.

use anyhow::Result;
use serde_json::{Value, json};

use super::amount::SIZED_RESOURCES;
use super::config::VERSION;
use super::resolved::{ContainerNames, Rules};
use super::size::AmountRule;
use crate::model::object::Json;
use crate::model::quantity::exact;

/// One request or limit. Without an amount, it is removed.
#[derive(Clone, Copy, Debug)]
pub struct NamedAmount<'a> {
    /// `requests` or `limits`.
    pub field: &'static str,
    pub resource: &'a str,
    pub amount: Option<i64>,
}

pub struct GroupEdit<'a> {
    pub groups: &'a [String],
    /// A template's container has the empty name.
    pub containers: Vec<String>,
    pub amounts: Vec<NamedAmount<'a>>,
}

impl GroupEdit<'_> {
    /// Returns the new rules. An agent that has none gets rules that change nothing else.
    pub fn apply_to(&self, stored: Option<Value>, pod: &ContainerNames) -> Result<Value> {
        let mut config = stored.unwrap_or_else(|| json!({"version": VERSION, "exact": true}));
        config.take_at(&["split"]);
        for (group, container) in self.groups.iter().flat_map(|group| self.containers.iter().map(move |c| (group, c))) {
            let path = ["groups", group, "containers", container];
            let path = if container.is_empty() { &path[..2] } else { &path };
            let rules_in = |config: &Value| {
                let sized = Rules::parse(config)?.containers(Some(group), pod);
                anyhow::Ok(sized.into_iter().find(|(name, _)| name == container).map(|(_, rules)| rules))
            };
            // A section makes the container one that is sized, and the top level would then reach its other amounts.
            if rules_in(&config)?.is_none() {
                let keep = Value::from_iter(SIZED_RESOURCES.map(|resource| (resource, "keep")));
                *config.make(path) = json!({"requests": keep, "limits": keep});
            }
            for NamedAmount { field, resource, amount } in self.amounts.iter().copied() {
                let text = amount.map_or("none".into(), |amount| exact(resource, amount));
                *config.make(path).make(&[field, resource]) = text.as_str().into();
                let Some((amount, rules)) = amount.zip(rules_in(&config)?) else { continue };
                let (rule, bounds) = match field {
                    "requests" => (AmountRule::for_request(&rules, resource)?, "requestBounds"),
                    _ => (AmountRule::for_limit(&rules, resource)?, "limitBounds"),
                };
                let AmountRule::Formula { range, .. } = rule else { continue };
                for (bound, is_in_the_way) in [
                    ("min", amount < range.min || range.is_written_the_min),
                    ("max", amount > range.max || range.is_written_the_max),
                ] {
                    if is_in_the_way {
                        *config.make(path).make(&[bounds, bound, resource]) = text.as_str().into();
                    }
                }
            }
        }
        Ok(config)
    }

    pub fn names(&self, container: &str, field: &str, resource: &str) -> bool {
        self.containers.iter().any(|name| name == container || name.is_empty())
            && self.amounts.iter().any(|named| (named.field, named.resource) == (field, resource))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calc::agent::rules::amount::Allocatable;
    use crate::calc::agent::rules::size::{self, MEBIBYTE, PodToSize};
    use crate::model::object::decode;
    use crate::model::pod_spec::PodSpec;

    #[test]
    fn only_the_named_amount_changes_whatever_the_rules_say() {
        let resources = json!({"requests": {"cpu": "10m", "memory": "40Mi"}, "limits": {"memory": "256Mi"}});
        let containers = ["main", "side"].map(|name| json!({"name": name, "resources": resources}));
        let spec: PodSpec = decode(&json!({"containers": containers})).unwrap();
        let names = ContainerNames { default: "main".into(), all: vec!["main".into(), "side".into()] };
        let node = Allocatable { cpu: 8000, memory: 10_000 * MEBIBYTE, pods: 110 };
        for (stored, container, mebibytes, in_big, elsewhere) in [
            (None, "main", 512, "main 10m/40Mi -/512Mi", "main 10m/40Mi -/256Mi"),
            (Some(json!({})), "main", 8192, "main 160m/200Mi -/8Gi", "main 160m/200Mi -/500Mi"),
            (Some(json!({"max": {"memory": "keep"}})), "main", 512, "main 160m/40Mi -/512Mi", "main 160m/40Mi -/256Mi"),
            (Some(json!({})), "side", 100, "main 160m/200Mi -/500Mi, side 10m/40Mi -/100Mi", "main 160m/200Mi -/500Mi"),
            (
                Some(json!({"version": 2, "exact": true, "split": false, "requests": {"cpu": "20m"}})),
                "main",
                512,
                "main 20m/40Mi -/512Mi",
                "main 20m/40Mi -/256Mi",
            ),
        ] {
            let amounts = vec![NamedAmount { field: "limits", resource: "memory", amount: Some(mebibytes * MEBIBYTE) }];
            let edit = GroupEdit { groups: &["big".into()], containers: vec![container.into()], amounts };
            let config = edit.apply_to(stored, &names).unwrap();
            assert_eq!(edit.apply_to(Some(config.clone()), &names).unwrap(), config);
            let sizes = |group| {
                let (rules, pod) = (Rules::parse(&config).unwrap(), PodToSize { spec: &spec, names: &names });
                let sizes = size::sizes(&rules, Some(pod), Some(group), &node, "").unwrap().into_iter();
                let text = |size: size::Size| {
                    format!("{} {} {}", size.container, size.resources.requests.pair(), size.resources.limits.pair())
                };
                sizes.map(text).collect::<Vec<_>>().join(", ")
            };
            assert_eq!([sizes("big"), sizes("small")], [in_big, elsewhere], "{config}");
        }
    }
}
