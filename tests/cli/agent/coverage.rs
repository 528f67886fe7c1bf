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
    /// Like `nodes_with_two`, but a terminating pod does not count, as for `maxSurge`.
    pub nodes_surging: usize,
}

struct PodState {
    node: String,
    is_ready: bool,
    is_active: bool,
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
                let is_active = pod["metadata"]["deletionTimestamp"].is_null();
                let state = PodState { node: text(pod.pointer(pinned).unwrap()), is_ready: is_ready(pod), is_active };
                pods.insert(text(&pod["metadata"]["uid"]), state);
                if event["type"] == "DELETED" {
                    pods.remove(&text(&pod["metadata"]["uid"]));
                }
                // The first events are the pods that were there.
                if seen + 1 >= nodes.len() {
                    let nodes_with = |least: usize, counts: fn(&PodState) -> bool| {
                        let on = |node: &String| pods.values().filter(|pod| pod.node == *node && counts(pod)).count();
                        nodes.iter().filter(|node| on(node) >= least).count()
                    };
                    worst.nodes_without = worst.nodes_without.max(nodes.len() - nodes_with(1, |pod| pod.is_ready));
                    worst.nodes_with_two = worst.nodes_with_two.max(nodes_with(2, |_| true));
                    worst.nodes_surging = worst.nodes_surging.max(nodes_with(2, |pod| pod.is_active));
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
