//! A watch that sees every state that the agent's pods pass through.

use std::collections::{BTreeMap, BTreeSet};
use std::thread::{self, JoinHandle};

use serde_json::json;

use super::text;
use crate::support::Lab;
use crate::support::objects::{With, is_ready, pod};

/// The worst moments.
#[derive(Debug, Default, PartialEq)]
pub struct Worst {
    pub nodes_without: usize,
    pub nodes_with_two: usize,
}

pub struct Coverage(JoinHandle<Worst>);

impl Coverage {
    /// Watches the nodes that have a pod now.
    pub fn watch(lab: &Lab) -> Self {
        let nodes: BTreeSet<String> = lab.uids().into_keys().collect();
        let events = lab.api.watch(&format!("/api/v1/namespaces/{}/pods", lab.namespace));
        Self(thread::spawn(move || {
            let (mut pods, mut worst) = (BTreeMap::new(), Worst::default());
            for (seen, event) in events.enumerate() {
                let pod = &event["object"];
                if pod["metadata"]["name"] == "end" {
                    return worst;
                }
                // A pod that is not bound yet already counts as its node's.
                let pinned = "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/0/matchFields/0/values/0";
                pods.insert(text(&pod["metadata"]["uid"]), (text(pod.pointer(pinned).unwrap()), is_ready(pod)));
                if event["type"] == "DELETED" {
                    pods.remove(&text(&pod["metadata"]["uid"]));
                }
                // The first events are the pods that were there.
                if seen + 1 >= nodes.len() {
                    let on = |node: &String| {
                        pods.values()
                            .filter(|(its_node, _)| its_node == node)
                            .map(|(_, ready)| *ready)
                            .collect::<Vec<_>>()
                    };
                    worst.nodes_without =
                        worst.nodes_without.max(nodes.iter().filter(|node| !on(node).contains(&true)).count());
                    worst.nodes_with_two =
                        worst.nodes_with_two.max(nodes.iter().filter(|node| on(node).len() > 1).count());
                }
            }
            panic!("the watch ended early");
        }))
    }

    pub fn finish(self, lab: &Lab) -> Worst {
        let end = lab.create(
            &pod("end", "nowhere", "1m", "1Mi").with(json!({"spec": {"nodeName": null, "schedulerName": "none"}})),
        );
        let worst = self.0.join().unwrap();
        lab.api.delete(&lab.pod_path(&text(&end["metadata"]["name"])));
        worst
    }
}

impl Lab {
    #[track_caller]
    pub(super) fn assert_within_budget(&self, budget: usize, action: impl FnOnce()) {
        let coverage = Coverage::watch(self);
        action();
        let worst = coverage.finish(self);
        assert!(worst.nodes_without <= budget && worst.nodes_with_two == 0, "{worst:?}");
    }
}
