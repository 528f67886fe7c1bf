//! Recognises a pod that "moved": one pod left a node, and its replacement arrived on another.
//!
//! A replacement has the same name, or belongs to the same ReplicaSet.

use std::collections::VecDeque;
use std::time::Duration;

use serde_json::Value;

use crate::model::object::Json;

const MOST_DEPARTURES: usize = 1000;
/// After this long a new pod is more likely to be a scale-up.
const LONGEST_MOVE: Duration = Duration::from_mins(2);

struct Departure {
    identity: String,
    pod: String,
    node: String,
    at: Duration,
}

#[derive(Default)]
pub struct Moves(VecDeque<Departure>);

fn replica_set(pod: &Value) -> Option<&str> {
    let mut owners = pod.list(&["metadata", "ownerReferences"]).iter();
    owners.find(|owner| owner["controller"] == true && owner.kind() == "ReplicaSet").map(|owner| owner.text(&["uid"]))
}

/// Returns what a pod has in common with its replacement.
fn identity_of(pod: &Value) -> String {
    replica_set(pod).map_or_else(|| format!("{}/{}", pod.namespace(), pod.name()), str::to_owned)
}

fn node_of(pod: &Value) -> &str {
    pod.text(&["spec", "nodeName"])
}

/// A ReplicaSet replaces a pod as soon as it is terminating. Any other pod's name is free only once it is gone.
fn has_left(pod: &Value) -> bool {
    pod.is_null() || replica_set(pod).is_some() && pod.at(&["metadata", "deletionTimestamp"]).is_string()
}

impl Moves {
    /// Takes one change of a pod, where null means absent. Returns a sentence if the change completes a move.
    pub fn observe(&mut self, before: &Value, after: &Value, now: Duration) -> Option<String> {
        while self.0.len() >= MOST_DEPARTURES || self.0.front().is_some_and(|first| first.at + LONGEST_MOVE < now) {
            self.0.pop_front();
        }
        let (from, to) = (node_of(before), node_of(after));
        if !from.is_empty() && !has_left(before) && has_left(after) {
            self.0.push_back(Departure {
                identity: identity_of(before),
                pod: before.name().into(),
                node: from.into(),
                at: now,
            });
        }
        let was_just_scheduled = from.is_empty() && !to.is_empty();
        if !was_just_scheduled {
            return None;
        }
        let identity = identity_of(after);
        let index = self.0.iter().position(|departure| departure.identity == identity)?;
        let Departure { pod, node, .. } = self.0.remove(index)?;
        if node == to {
            return None;
        }
        let replaced = if pod == after.name() { String::new() } else { format!(", in place of {pod}") };
        Some(format!("moved from {node} to {to}{replaced}"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pod_has_moved_if_it_soon_takes_the_place_of_one_elsewhere() {
        let pod = |name: &str, owner: &str, node: &str| {
            let owner = json!({"controller": true, "kind": owner, "uid": "1"});
            json!({"metadata": {"name": name, "ownerReferences": [owner]}, "spec": {"nodeName": node}})
        };
        for (owner, name, node, seconds, expected) in [
            ("StatefulSet", "old", "b", 1, Some("moved from a to b")),
            ("ReplicaSet", "new", "b", 1, Some("moved from a to b, in place of old")),
            ("ReplicaSet", "new", "a", 1, None),
            ("ReplicaSet", "new", "b", 600, None),
            ("DaemonSet", "new", "b", 1, None),
        ] {
            let mut moves = Moves::default();
            assert_eq!(moves.observe(&pod("old", owner, "a"), &Value::Null, Duration::ZERO), None);
            let told = moves.observe(&pod(name, owner, ""), &pod(name, owner, node), Duration::from_secs(seconds));
            assert_eq!(told.as_deref(), expected, "{owner} {name} {node}");
        }
    }
}
