//! What differs between versions of Kubernetes, and how a run learns the version.

use serde_json::{Value, json};

use super::fixtures::*;
use crate::support::objects::{With, pod, pod_template};

fn with_kubelet(name: &str, version: &str) -> Value {
    worker(name).with(json!({"status": {"nodeInfo": {"kubeletVersion": version}}}))
}

/// A replica of `web` leaves `b` better balanced than `c`, but it upsets the balance of `b` and improves that of `c`.
fn web_and_neighbours() -> (Value, Vec<Value>) {
    (pod_template("web", "1", "8Mi"), vec![pod("even", "b", "1", "2Gi"), pod("uneven", "c", "10m", "5Gi")])
}

#[test]
fn a_snapshot_is_planned_for_the_version_of_its_newest_kubelet() {
    let (template, neighbours) = web_and_neighbours();
    for (version, expected, is_too_new) in [
        ("", "a -> b", false),
        ("v1.35.4", "a -> b", false),
        ("v1.36.1-eks-0a1b2c3", "a -> c", false),
        ("v1.37.0", "a -> c", true),
    ] {
        let nodes = vec![worker("a"), with_kubelet("b", version), with_kubelet("c", "v1.34.3")];
        let objects = [nodes, neighbours.clone(), saved(&template, &FOUR_ON_A)];
        assert_eq!(verdict(&objects, ""), expected, "{version}");
        let run = offline(&objects, "").ok();
        if is_too_new {
            run.says("the newest kubelet is Kubernetes 1.37").says("models is 1.36");
        } else {
            run.never_says("predictions may be off");
        }
    }
}

#[test]
fn a_toleration_may_compare_numbers() {
    let with_sla = |name, value| {
        worker(name).with(json!({"spec": {"taints": [{"key": "sla", "value": value, "effect": "NoSchedule"}]}}))
    };
    let nodes = vec![worker("a"), with_sla("b", "800"), with_sla("c", "1000")];
    for (operator, expected) in [("Lt", "a -> b"), ("Gt", "a -> c")] {
        let tolerations = json!([{"key": "sla", "operator": operator, "value": "900"}]);
        let template = template("web").with(json!({"spec": {"tolerations": tolerations}}));
        assert_eq!(verdict(&[nodes.clone(), saved(&template, &FOUR_ON_A)], ""), expected);
    }
}

mod live {
    use super::*;
    use crate::support::Lab;
    use crate::support::proxy::Fault;

    #[test]
    fn the_version_of_the_server_counts_before_that_of_the_kubelets() {
        let (lab, (template, neighbours)) = (Lab::new(), web_and_neighbours());
        add_nodes(&lab, &["a", "b", "c"].map(|name| with_kubelet(name, "v1.36.0")));
        for neighbour in &neighbours {
            lab.create(neighbour);
        }
        pile(&lab, &template, &FOUR_ON_A);
        for (minor, expected) in [(Some("35"), "b"), (Some("37+"), "c"), (None, "c")] {
            let server = lab.behind(move |request| match (request.uri().path(), minor) {
                ("/version", Some(minor)) => Fault::Answer(json!({"major": "1", "minor": minor})),
                ("/version", None) => Fault::Status(403, "Forbidden"),
                _ => Fault::None,
            });
            let run = server.run("rebalance --dry-run -o json").ok();
            assert_eq!(targets(&run.items()[0]["moves"][0]), [expected], "{minor:?}");
            if minor == Some("37+") {
                run.says("the server is Kubernetes 1.37");
            } else {
                run.never_says("predictions may be off");
            }
        }
    }
}
