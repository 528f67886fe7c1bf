//! Pods that are not evicted unless the user says so.

use serde_json::{Value, json};

use super::fixtures::*;
use crate::support::objects::With;

fn annotated(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

fn scratch() -> Value {
    json!({"spec": {"volumes": [{"name": "scratch", "emptyDir": {}}]}})
}

fn cluster(change: Value) -> [Vec<Value>; 2] {
    [workers(&["a", "b"]), saved(&template("web").with(change), &FOUR_ON_A)]
}

#[test]
fn each_protection_names_the_flag_that_lifts_it() {
    for (change, flag) in [
        (json!({"spec": {"priority": 2_000_000_000}}), "--allow critical"),
        (json!({"spec": {"priorityClassName": "system-node-critical"}}), "--allow critical"),
        (scratch(), "--allow local-storage"),
        (json!({"spec": {"volumes": [{"name": "logs", "hostPath": {"path": "/var/log"}}]}}), "--allow local-storage"),
        (annotated("descheduler.alpha.kubernetes.io/prefer-no-eviction", ""), "--allow opted-out"),
        (annotated("descheduler.alpha.kubernetes.io/evict", "false"), "--allow opted-out"),
        (annotated("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"), "--allow opted-out"),
        (annotated("karpenter.sh/do-not-disrupt", "true"), "--allow opted-out"),
        (annotated("karpenter.sh/do-not-disrupt", "2000000h"), "--allow opted-out"),
    ] {
        let cluster = cluster(change.clone());
        assert!(verdict(&cluster, "").ends_with(&format!("({flag})")), "{change}");
        assert_eq!(verdict(&cluster, flag), "a -> b", "{change}");
    }
}

#[test]
fn a_pod_that_consents_needs_no_flag() {
    for change in [
        scratch().with(annotated("cluster-autoscaler.kubernetes.io/safe-to-evict", "true")),
        scratch().with(annotated("cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes", "cache,scratch")),
        scratch().with(annotated("descheduler.alpha.kubernetes.io/evict", "true")),
        annotated("karpenter.sh/do-not-disrupt", "30m"),
    ] {
        assert_eq!(verdict(&cluster(change.clone()), ""), "a -> b", "{change}");
    }
}

#[test]
fn no_flag_frees_a_static_pod() {
    let cluster = cluster(annotated("kubernetes.io/config.mirror", "hash"));
    assert_eq!(verdict(&cluster, "--allow critical,local-storage,opted-out"), "it has static pods");
}

#[test]
fn a_protected_pod_or_node_does_not_hold_back_the_rest() {
    let keep = annotated("karpenter.sh/do-not-disrupt", "true");
    let mut one_kept = cluster(json!({}));
    one_kept[1][0] = one_kept[1][0].take().with(keep.clone());
    offline(&one_kept, "").ok().says("web-1").never_says("web-0");

    let nodes = vec![worker("a").with(keep), worker("b"), worker("c")];
    assert_eq!(verdict(&[nodes, saved(&template("web"), &["a", "a", "a", "b", "b"])], ""), "b -> c");
}
