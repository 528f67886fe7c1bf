//! What can be checked without an API server. tests/cli/policy has the rest.

use serde_json::json;

use super::advice;
use super::sizing::SizingPolicy;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::policies::{BETA, STABLE, Support};
use crate::calc::agent::rules::resolved::Rules;
use crate::fixtures;

#[test]
fn a_name_stays_text() {
    let name = "a\" || true || \"\\";
    let rules = Rules::parse(&json!({"containers": {name: {}}})).unwrap();
    let daemon_set = DaemonSet::new(json!({"metadata": {"name": "agent"}})).unwrap();
    let policy = &SizingPolicy::new(&rules, &daemon_set).objects(BETA, "ns", &daemon_set).unwrap()[0];
    let sizes = policy["spec"]["variables"].as_array().unwrap().iter().find(|variable| variable["name"] == "sizes");
    assert!(sizes.unwrap()["expression"].as_str().unwrap().contains(r#"name == "a\" || true || \"\\" ?"#));
}

#[test]
fn the_version_is_the_server_s_or_else_what_the_kubelets_suggest() {
    for (support, kubelet, expected) in [
        (Support::Served(BETA), "v1.36.0", Some(BETA)),
        (Support::Unknown, "v1.36.0-eks-1", Some(STABLE)),
        (Support::Unknown, "v1.35.2", Some(BETA)),
        (Support::Unknown, "", Some(BETA)),
        (Support::NotServed, "v1.36.0", None),
    ] {
        let node = fixtures::node("a", "2", "4Gi", json!({"status": {"nodeInfo": {"kubeletVersion": kubelet}}}));
        assert_eq!(advice::api_version(support, &[node]).ok(), expected, "{kubelet}");
    }
}

#[test]
fn a_policy_does_not_suit_karpenter_or_a_thousand_nodes() {
    let node = |labels| fixtures::node("a", "2", "4Gi", json!({"metadata": {"labels": labels}}));
    for (support, nodes, suits) in [
        (Support::Served(STABLE), vec![node(json!({})); 999], true),
        (Support::Served(STABLE), vec![node(json!({})); 1000], false),
        (Support::Served(STABLE), vec![node(json!({"karpenter.sh/nodepool": "a"}))], false),
        (Support::NotServed, vec![node(json!({}))], false),
    ] {
        assert_eq!(advice::suits_policy(support, &nodes), suits);
    }
}
