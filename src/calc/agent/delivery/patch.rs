//! One size for a DaemonSet, as a strategic merge patch that its owner applies.

use anyhow::Result;
use serde_json::{Value, json};

use super::container::is_amount;
use super::split::render::{self, SplitInput};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::manifest::written_size;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::config::Config;
use crate::calc::agent::rules::defaults::Defaults;
use crate::calc::agent::rules::resolved::Rules;
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::resources::SIDES;

/// The DaemonSet under a section with one size. Without such a section, it stays as it is.
pub fn sized(daemon_set: &DaemonSet, section: Option<&Config>, nodes: &[Node]) -> Result<DaemonSet> {
    let Some(section) = section.filter(|section| !section.skip && !section.is_split()) else {
        return Ok(daemon_set.clone());
    };
    let rules = &Rules::new(section.clone(), Defaults::default())?;
    let input = SplitInput { rules, nodes, previous: &[], prune: false, withheld: &[] };
    let rendered = render::split(daemon_set, &input)?.rendered.pop();
    Ok(rendered.map_or_else(|| daemon_set.clone(), |rendered| rendered.daemon_set))
}

/// The CPU and memory of a container in `after`. An amount that only `before` has is null, which removes it.
pub fn resources(before: &Value, after: &Value) -> Value {
    let mut resources = Value::Null;
    for (side, resource) in SIDES.into_iter().flat_map(|side| SIZED_RESOURCES.map(|resource| (side, resource))) {
        let [before, after] = [before, after].map(|container| container.at(&["resources", side, resource]));
        if !before.is_null() || !after.is_null() {
            *resources.make(&[side, resource]) = after.clone();
        }
    }
    resources
}

/// The patch has the amounts that stay as well, since it replaces the one from last time. It names every container of a
/// list, in order, because the merge would otherwise reorder them. Returns `None` if no container has any amount.
pub fn between(before: &DaemonSet, after: &DaemonSet, namespace: &str) -> Option<Value> {
    let (spec, mut patch) = (&after.template.spec, Value::Null);
    for (key, containers) in [("containers", &spec.containers), ("initContainers", &spec.init_containers)] {
        let mut entries = Vec::new();
        for container in containers {
            let [old, new] = [before, after].map(|daemon_set| daemon_set.container(&container.name));
            let (mut entry, resources) = (json!({"name": container.name}), resources(old, new));
            if !resources.is_null() && (key == "containers" || container.is_sidecar()) {
                entry["resources"] = resources;
                if let Some(value) = written_size(new).go_mem_limit.filter(is_amount) {
                    entry["env"] = json!([{"name": "GOMEMLIMIT", "value": value}]);
                }
            }
            entries.push(entry);
        }
        if entries.iter().any(|entry| entry.get("resources").is_some()) {
            *patch.make(&["template", "spec", key]) = entries.into();
        }
    }
    let metadata = json!({"name": after.name(), "namespace": namespace});
    (!patch.is_null())
        .then(|| json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": metadata, "spec": patch}))
}
