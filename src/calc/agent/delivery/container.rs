//! Writes a calculated size into a manifest.

use serde_json::Value;

use crate::calc::agent::installed::manifest::{containers_named, go_mem_limits, remove_if_empty};
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::size::Size;
use crate::model::object::Json;

/// Sets the resources of one container of a DaemonSet, and its GOMEMLIMIT if it has one.
pub fn set_size(object: &mut Value, size: &Size) {
    for container in containers_named(object, &size.container) {
        set_resources(container, size);
        for variable in go_mem_limits(container) {
            if let Some(limit) = size.go_mem_limit.as_deref().filter(|_| is_amount(&variable["value"])) {
                variable["value"] = limit.into();
            }
        }
    }
}

/// Whether a value of GOMEMLIMIT follows the limit. `off` and `$(OTHER)` stay as they are.
pub fn is_amount(value: &Value) -> bool {
    value.is_number() || value.text(&[]).starts_with(|first: char| first.is_ascii_digit())
}

pub fn set_resources(container: &mut Value, size: &Size) {
    for (side, amounts) in [("requests", &size.resources.requests), ("limits", &size.resources.limits)] {
        for resource in SIZED_RESOURCES {
            let path = ["resources", side, resource];
            match amounts.get(resource) {
                Some(quantity) => *container.make(&path) = quantity.to_text(resource).into(),
                None => {
                    container.take_at(&path);
                }
            }
        }
        remove_if_empty(container, &["resources", side]);
    }
}
