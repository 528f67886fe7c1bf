//! What can be checked without an API server. tests/cli/agent has the rest.

use serde_json::{Value, json};

use super::advice;
use super::sizing::SizingPolicy;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::policies::{BETA, STABLE, Support};
use crate::calc::agent::rules::resolved::Rules;
use crate::fixtures;

fn policy(config: &Value) -> anyhow::Result<Value> {
    let daemon_set = DaemonSet::new(json!({"metadata": {"name": "agent"}}))?;
    Ok(SizingPolicy::new(&Rules::with_preset(config)?, &daemon_set).objects(BETA, "ns", &daemon_set)?.remove(0))
}

/// The table's rows, with one space between their cells.
fn rows(config: &Value) -> Vec<String> {
    let policy = policy(config).unwrap();
    let lines = policy["spec"]["variables"][0]["expression"].as_str().unwrap().lines();
    lines
        .filter(|line| line.starts_with("  ["))
        .map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn a_name_stays_text() {
    let rows = rows(&json!({"containers": {"a\" || true || \"\\\n": {}}}));
    assert!(rows[0].starts_with(r#"["*", "a\" || true || \"\\\n", "#), "{rows:?}");
}

#[test]
fn the_table_spells_sizes_as_the_config_does_and_repeats_no_row() {
    let config = json!({
        "exact": true,
        "containers": {"app": {"requests": {"cpu": "0.25", "memory": "1.5% + 100M + 512Ki/pod"}, "max": {"memory": "1Gi"}}},
        "groups": {
            "large": {"limits": {"cpu": "none", "memory": "keep + 8Mi/core"}, "requestBounds": {"min": {"cpu": "keep"}}},
            "same": {"requests": {"cpu": "250m"}},
        },
    });
    assert_eq!(
        rows(&config),
        [
            r#"["*", "app", "250m", "keep", "100000000 + 1.5% + 0.5Mi/pod, max 1024Mi", "keep", "keep"],"#,
            r#"["large", "app", "250m, min keep", "none", "100000000 + 1.5% + 0.5Mi/pod, max 1024Mi", "keep + 8Mi/core, max 1024Mi, if set", "80%, if resized"],"#,
        ]
    );
}

#[test]
fn a_policy_that_the_server_could_not_store_or_run_is_refused_in_one_line() {
    let sections = |count: usize| -> Value {
        (0..count)
            .map(|n| (format!("name-{n}"), json!({"requests": {"cpu": format!("{}m", 101 + n % 1000)}})))
            .collect()
    };
    for (config, expected) in [
        (json!({"containers": sections(101)}), "101 containers to size, and the limit is 100"),
        (json!({"groups": sections(8000)}), "bytes of rules in its annotation, and the limit is 262144"),
        (json!({"groupBy": "cores", "bands": Vec::from_iter(1..6000)}), "in one expression, and the limit is 100000"),
        (json!({"container": ["a", "b", "c", "d", "e", "f", "g", "h"], "groups": sections(1000)}), "bytes in all"),
    ] {
        let error = policy(&config).unwrap_err().to_string();
        assert!(error.contains(expected) && error.len() < 250, "{error}");
    }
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
