//! Bringing nodes in line with their instances.

use serde_json::{Value, json};

use super::machines::*;
use crate::support::objects::{INSTANCE_TYPE, With};
use crate::support::proxy::{Fault, is_write};

mod live {
    use super::*;
    use crate::support::Run;
    use crate::support::run::BINARY;

    const SYNC: &str = "sync-nodes --instances list --yes";

    fn addresses(node: &Value) -> Vec<&str> {
        node["status"]["addresses"].as_array().unwrap().iter().map(|entry| entry["address"].as_str().unwrap()).collect()
    }

    #[test]
    fn each_source_initializes_a_node_and_a_second_run_writes_nothing() {
        let place = |kind, zone, region| json!({INSTANCE_TYPE: kind, "topology.kubernetes.io/zone": zone, "topology.kubernetes.io/region": region});
        let sources = [
            (
                json!({"Instances": {"Instance": [aliyun(1)]}, "NextToken": "", "TotalCount": 1}).to_string(),
                "cn-beijing.i-1",
                place("ecs.g6.large", "cn-beijing-h", "cn-beijing").with(json!({
                    "beta.kubernetes.io/instance-type": "ecs.g6.large",
                    "failure-domain.beta.kubernetes.io/zone": "cn-beijing-h",
                    "failure-domain.beta.kubernetes.io/region": "cn-beijing",
                    "node.alibabacloud.com/instance-charge-type": "PostPaid",
                    "node.alibabacloud.com/spot-strategy": "SpotAsPriceGo",
                    "node.alibabacloud.com/nodepool-id": "np1",
                })),
            ),
            (
                running([1]),
                "aws:///us-east-1a/i-1",
                place("m5.large", "us-east-1a", "us-east-1")
                    .with(json!({"eks.amazonaws.com/nodegroup": "web", "eks.amazonaws.com/capacityType": "SPOT"})),
            ),
            (
                json!([gcloud(1)]).to_string(),
                "gce://shop/us-east1-b/vm-1",
                place("e2-standard-4", "us-east1-b", "us-east1")
                    .with(json!({"cloud.google.com/gke-nodepool": "web", "cloud.google.com/gke-spot": "true"})),
            ),
            (
                json!([az(1)]).to_string(),
                "azure:///subscriptions/s/resourceGroups/shop/providers/Microsoft.Compute/virtualMachines/vm-1",
                place("Standard_D2s_v3", "westeurope-2", "westeurope").with(
                    json!({"kubernetes.azure.com/agentpool": "web", "kubernetes.azure.com/scalesetpriority": "spot"}),
                ),
            ),
            (
                "providerID,internalIP,externalIP,type,zone,region,pool,spot\nmetal://1,10.0.0.1,192.0.2.1,r650,r1,ams,web,no\n".into(),
                "metal://1",
                place("r650", "r1", "ams")
                    .with(json!({"kubectl-nodeagent/pool": "web", "kubectl-nodeagent/capacity-type": "on-demand"})),
            ),
        ];
        let lab = lab_with(&[]);
        let other_taint = json!({"key": "drain", "effect": "NoExecute", "timeAdded": "2026-01-01T00:00:00Z"});
        for (list, provider_id, labels) in sources {
            lab.clear();
            let mut node = new_node(1).with(json!({"metadata": {"annotations": {"a": "b"}}}));
            node["spec"]["taints"].as_array_mut().unwrap().push(other_taint.clone());
            let before = lab.api.create(&node);
            lab.write("list", list);
            let writes = lab.writes_during(|| drop(lab.run(SYNC).ok().says("node/node-1 initialized")));
            assert_eq!(writes[..3], ["patch nodes node-1", "patch nodes/status node-1", "patch nodes node-1"]);

            let after = lab.api.get(&node_path(1));
            assert_eq!(after["metadata"]["labels"], before["metadata"]["labels"].clone().with(labels));
            assert_eq!(after["spec"], json!({"providerID": provider_id, "taints": [other_taint]}));
            let ips =
                if provider_id.starts_with("cn-") { ["192.0.2.1", "10.0.0.1"] } else { ["10.0.0.1", "192.0.2.1"] };
            assert_eq!(addresses(&after), [ips[0], ips[1], "node-1"]);
            let rest = |node: &Value| {
                (node["metadata"]["annotations"].clone(), node["status"].clone().with(json!({"addresses": null})))
            };
            assert_eq!(rest(&after), rest(&before));
            assert_eq!(events(&lab, &after), ["InitializedNode"]);
            writes_nothing(&lab, || lab.run(SYNC).ok().says("1 node: 1 in sync."));
        }
    }

    #[test]
    fn a_list_that_is_older_than_a_node_gives_it_no_provider_id_however_it_is_passed() {
        let lab = lab_with(&[new_node(1)]);
        let yesterday = std::time::SystemTime::now() - std::time::Duration::from_hours(24);
        std::fs::File::open(lab.write("old/list.json", running([1]))).unwrap().set_modified(yesterday).unwrap();
        let shell = |line: &str| {
            Run::of(
                lab.program("sh", "-c").arg(line.replace("SYNC", "\"$0\" sync-nodes --yes --instances")).arg(BINARY),
            )
        };
        for line in [
            "SYNC old/list.json",
            "SYNC old",
            "SYNC - < old/list.json",
            "cat old/list.json | SYNC -",
            "cat old/list.json | SYNC /dev/stdin",
        ] {
            writes_nothing(&lab, || shell(line).ok().says("older than the node"));
        }
        shell("SYNC old --assume-current").ok().says("node/node-1 initialized");
    }

    #[test]
    fn new_labels_that_replace_more_agents_than_the_budget_allows_need_force() {
        let old = json!({"metadata": {"labels": {INSTANCE_TYPE: "old"}}});
        let lab = lab_with(&[1, 2, 3].map(|number| aws_node(number, "True").with(old.clone())));
        lab.run_original(&crate::agent::agent("1"));
        lab.run("apply daemonset/agent --requests cpu=60m --yes").ok();
        lab.write("list", running(1..=3));
        writes_nothing(&lab, || {
            lab.run(SYNC).exits(2).says("3 nodes would lose the agent").says("its budget allows 1")
        });
        lab.run(&format!("{SYNC} -l kubernetes.io/hostname=node-1")).ok();
        lab.run(&format!("{SYNC} --force")).ok().says("node/node-3 configured");
    }

    #[test]
    fn several_addresses_of_one_type_are_all_written_and_a_provided_ip_picks_one() {
        let provided = json!({"metadata": {"annotations": {"alpha.kubernetes.io/provided-node-ip": "10.1.0.2"}}});
        let lab = lab_with(&[new_node(1), new_node(2).with(provided)]);
        lab.write("list", "- {ip: [10.1.0.1, 10.0.0.1]}\n- {ip: [10.0.0.2, 10.1.0.2]}\n");
        lab.run(SYNC).ok();
        assert_eq!(addresses(&lab.api.get(&node_path(1))), ["10.1.0.1", "10.0.0.1", "node-1"]);
        assert_eq!(addresses(&lab.api.get(&node_path(2))), ["10.1.0.2", "node-2"]);
        writes_nothing(&lab, || lab.run(SYNC).ok().says("2 in sync"));
    }

    #[test]
    fn a_node_with_no_instance_keeps_its_taint_and_excluded_ones_are_left_alone() {
        let excluded = json!({"metadata": {"labels": {"service.alibabacloud.com/exclude-node": "false"}}});
        let on_gce = json!({"spec": {"providerID": "gce://shop/us-east1-b/vm-3"}});
        let lab = lab_with(&[new_node(1), new_node(2).with(excluded), new_node(3).with(on_gce)]);
        lab.write("list", running([2, 3]));
        writes_nothing(&lab, || lab.run(SYNC).ok().says("taint stays on node-1, node-2, node-3"));
    }

    #[test]
    fn nothing_is_written_in_a_dry_run_or_without_an_answer() {
        let lab = lab_with(&[new_node(1), aws_node(2, "Unknown")]);
        lab.write("list", running([1]));
        for (flags, code, text) in [
            ("--dry-run", 0, "1 to update, 1 to delete"),
            ("--dry-run --exit-code", 1, "1 to update"),
            ("--dry-run=server", 0, "node/node-1 initialized (server dry run)\nnode/node-2 deleted (server dry run)"),
            ("", 2, "no terminal"),
        ] {
            writes_nothing(&lab, || {
                lab.run(&format!("sync-nodes --instances list --prune {flags}")).exits(code).says(text)
            });
        }
        assert!(is_uninitialized(&lab, 1) && names(&lab).len() == 2);
    }

    #[test]
    fn a_conflict_is_retried_five_times_and_the_other_writers_change_stays() {
        for (conflicts, code) in [(5, 0), (6, 2)] {
            let lab = lab_with(&[new_node(1)]);
            let (api, mut left) = (lab.api.clone(), conflicts);
            let proxied = lab.behind(move |request| {
                if left > 0 && String::from_utf8_lossy(request.body()).contains("taints") {
                    left -= 1;
                    let taints = [UNINITIALIZED, &format!("theirs-{left}")]
                        .map(|key| json!({"key": key, "effect": "NoSchedule"}));
                    api.patch(&node_path(1), &json!({"spec": {"taints": taints}}));
                }
                Fault::None
            });
            proxied.write("list", running([1]));
            proxied.run(SYNC).exits(code);
            assert_eq!(is_uninitialized(&lab, 1), code == 2);
            assert!(lab.api.get(&node_path(1))["spec"].to_string().contains("theirs-0"));
        }
    }

    #[test]
    fn a_refused_address_list_keeps_the_taint_and_the_other_nodes_go_ahead() {
        let lab = lab_with(&[new_node(1), new_node(2)]);
        let proxied = lab.behind(|request| {
            if request.uri().path().ends_with("node-1/status") {
                Fault::Status(400, "admission webhook denied the request")
            } else {
                Fault::None
            }
        });
        proxied.write("list", running([1, 2]));
        let run =
            proxied.run(SYNC).exits(2).says("cannot update node/node-1 beyond its labels, provider ID: admission");
        run.says("node/node-2 initialized").says("1 node done, 1 failed (node-1)");
        assert!(is_uninitialized(&lab, 1) && !is_uninitialized(&lab, 2));
        assert_eq!(events(&lab, &lab.api.get(&node_path(1))), ["FailedSyncNode"]);
        lab.write("list", running([1, 2]));
        lab.run(SYNC).ok().says("node/node-1 initialized").never_says("node/node-2");
    }

    #[test]
    fn a_node_that_was_replaced_or_excluded_since_the_plan_is_not_written() {
        let lab = lab_with(&[new_node(1), new_node(2)]);
        let api = lab.api.clone();
        let proxied = lab.behind(move |request| {
            if request.uri().path() == node_path(1) {
                api.delete(&node_path(1));
                api.create(&new_node(1));
            } else if request.uri().path() == node_path(2) {
                api.patch(&node_path(2), &json!({"metadata": {"labels": {"kubectl-nodeagent/exclude-node": ""}}}));
            }
            Fault::None
        });
        proxied.write("list", running([1, 2]));
        let writes =
            lab.writes_during(|| drop(proxied.run(SYNC).exits(2).says("was replaced").says("became excluded")));
        assert!(writes.iter().all(|write| write.starts_with("create events")), "{writes:?}");
    }

    #[test]
    fn nothing_that_the_plan_did_not_show_is_written() {
        let lab = lab_with(&[new_node(1), new_node(2)]);
        for number in [1, 2] {
            lab.api.patch(&node_path(number), &json!({"metadata": {"labels": {INSTANCE_TYPE: "old"}}}));
        }
        let api = lab.api.clone();
        let proxied = lab.behind(move |request| {
            if request.uri().path() == node_path(1) {
                api.patch(&node_path(1), &json!({"metadata": {"labels": {INSTANCE_TYPE: "new"}}}));
            } else if request.uri().path() == node_path(2) {
                let addresses = ["10.0.0.2", "10.9.9.9"].map(|ip| json!({"type": "InternalIP", "address": ip}));
                let spec = json!({"providerID": "metal://2"});
                api.patch(&node_path(2), &json!({"spec": spec}));
                api.patch(&format!("{}/status", node_path(2)), &json!({"status": {"addresses": addresses}}));
            }
            Fault::None
        });
        proxied.write("list", "providerID,ip,type\nmetal://1,10.0.0.1,old\nmetal://2,10.0.0.2,old\n");
        let run = || drop(proxied.run(SYNC).exits(2).says("labels or addresses have changed").says("2 failed"));
        let writes = lab.writes_during(run);
        assert!(writes.iter().all(|write| write.starts_with("create events")), "{writes:?}");
    }

    #[test]
    fn a_missing_permission_is_not_tried_on_every_node() {
        let lab = lab_with(&(1..=30).map(new_node).collect::<Vec<_>>());
        let proxied =
            lab.behind(
                |request| if is_write(request) { Fault::Status(403, "you cannot patch nodes") } else { Fault::None },
            );
        proxied.write("list", running(1..=30));
        proxied.run(SYNC).exits(2).says("0 nodes done").says("not attempted");
    }

    #[test]
    fn the_documented_permissions_are_enough() {
        let lab = lab_with(&[new_node(1), aws_node(2, "Unknown")]);
        for command in [
            "clusterrole syncer --verb get,list,patch,delete --resource nodes",
            "clusterrole syncer-status --verb patch --resource nodes/status",
            "clusterrole syncer-events --verb create --resource events",
            "clusterrolebinding syncer-events --clusterrole syncer-events --user syncer",
            "clusterrolebinding syncer-status --clusterrole syncer-status --user syncer",
            "clusterrolebinding syncer --clusterrole syncer --user syncer",
        ] {
            lab.kubectl(&format!("create {command}")).ok();
        }
        crate::support::eventually("the roles count", || lab.kubectl("auth can-i list nodes --as syncer").code == 0);
        lab.write("list", running([1]));
        let run = lab.run(&format!("{SYNC} --prune --as syncer")).ok();
        run.says("node/node-2 deleted").never_says("not being recorded");
    }
}
