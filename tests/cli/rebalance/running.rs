//! Real runs against the real scheduler.

mod live {
    use std::process::Stdio;
    use std::time::{Duration, Instant};

    use serde_json::{Value, json};

    use crate::rebalance::fixtures::*;
    use crate::support::objects::{With, pod_template, workload};
    use crate::support::plane::Options;
    use crate::support::proxy::{Fault, is_write};
    use crate::support::{Lab, Run, eventually};

    fn add_budget(lab: &Lab, allowed: i32) {
        lab.create(&budget("web", "web", allowed));
        let path = format!("/apis/policy/v1/namespaces/{}/poddisruptionbudgets/web", lab.namespace);
        eventually("the budget is evaluated", || {
            let status = lab.api.get(&path)["status"].take();
            status["expectedPods"] == status["currentHealthy"]
                && status["observedGeneration"] == 1
                && status["disruptionsAllowed"] == allowed
        });
    }

    fn add_deployment(lab: &Lab, app: &str, replicas: usize) {
        let deployment = workload("Deployment", app, pod_template(app, "100m", "200Mi"));
        lab.create(&deployment.with(json!({"spec": {"replicas": replicas}})));
        lab.kubectl(&format!("rollout status deployment/{app}")).ok();
    }

    fn break_template(lab: &Lab) {
        let mut template = template("web");
        template["spec"]["containers"][0]["image"] = "registry.example/app:broken".into();
        lab.api.patch(&replica_set_path(lab, "web"), &json!({"spec": {"template": template}}));
    }

    #[test]
    fn a_scale_out_is_evened_with_evictions_alone_and_none_wasted() {
        let lab = Lab::new();
        add_nodes(&lab, &workers(&["a"]));
        for app in ["api", "web"] {
            add_deployment(&lab, app, 6);
        }
        add_budget(&lab, 1);
        add_nodes(&lab, &workers(&["b", "c"]));
        let writes = lab.writes_during(|| drop(lab.run("rebalance --rate 1 --yes").ok().says("Moved 8 of 8 pods.")));
        assert!(writes.iter().all(|write| write.starts_with("create pods/eviction ")), "{writes:?}");
        assert_eq!([spread(&lab, "api"), spread(&lab, "web")], ["a=2 b=2 c=2"; 2]);
        assert_eq!(lab.writes_during(|| drop(lab.run("rebalance --yes").ok().says("Nothing to evict"))), [""; 0]);
    }

    #[test]
    fn nothing_is_evicted_whose_replacement_would_be_refused() {
        let assert_stays = |lab: &Lab, command: &str, reason: &str| {
            assert_eq!(lab.writes_during(|| drop(lab.run(command).ok().says(reason))), [""; 0]);
        };
        let lab = skewed_lab();
        lab.set_quota("pods", "3");
        lab.run("rebalance --dry-run").ok().says("allows 3 of");
        assert_stays(&lab, "rebalance --yes", "a replacement would be refused");
        lab.set_quota("pods", "4");
        lab.run("rebalance --yes").ok().says("Moved 1 of 1");

        let lab = skewed_lab();
        lab.enforce(&["CREATE"], &["pods"], "false", "run probe --image a");
        assert_stays(&lab, "rebalance --yes", "our policy forbids that");
    }

    #[test]
    fn nothing_is_written_without_consent() {
        let lab = skewed_lab();
        let writes = lab.writes_during(|| {
            lab.run("rebalance --dry-run --exit-code").exits(1).says("a → b");
            lab.run("rebalance --dry-run=server").ok().says("evicted (server dry run)");
            lab.run("rebalance").exits(2).says("--yes");
            add_budget(&lab, 0);
            lab.run("rebalance --yes").ok().says("the disruption budget web allows no eviction");
        });
        assert_eq!((writes, spread(&lab, "web").as_str()), (vec![], "a=4"));
    }

    #[test]
    fn a_replacement_that_never_gets_ready_stops_its_workload_and_is_remembered() {
        let lab = skewed_lab();
        break_template(&lab);
        let writes = lab.writes_during(|| {
            lab.run("rebalance --rate 1 --yes --timeout 2s")
                .exits(2)
                .says("Moved 0 of 2 pods.")
                .says("left alone for 24h");
        });
        assert_eq!((evictions(&writes), writes.last().unwrap().as_str()), (1, "patch replicasets web"));
        let annotation = lab.api.get(&replica_set_path(&lab, "web"))["metadata"]["annotations"][COOLDOWN].take();
        assert_eq!(serde_json::from_str::<Value>(annotation.as_str().unwrap()).unwrap()["version"], 1);
    }

    #[test]
    fn a_workload_left_short_still_counts_against_parallel() {
        let lab = skewed_lab();
        pile(&lab, &template("worker"), &["a"; 2]);
        break_template(&lab);
        let run = lab.run("rebalance --yes --timeout 2s --parallel 1");
        run.exits(2).says("--parallel allows no more").says("Not evicted: worker-");
        assert_eq!(spread(&lab, "worker"), "a=2");
    }

    #[test]
    fn the_next_eviction_waits_for_min_ready_seconds() {
        let (lab, min_ready) = (skewed_lab(), Duration::from_secs(3));
        lab.api.patch(&replica_set_path(&lab, "web"), &json!({"spec": {"minReadySeconds": min_ready.as_secs()}}));
        eventually("the replicas are available", || lab.run("rebalance --dry-run --exit-code").code == 1);
        let (sender, evicted) = std::sync::mpsc::channel();
        let sandbox = lab.behind(move |request| {
            if is_write(request) {
                sender.send(Instant::now()).unwrap();
            }
            Fault::None
        });
        sandbox.run("rebalance --rate 1 --yes").ok().says("Moved 2 of 2 pods.");
        let times: Vec<_> = evicted.try_iter().collect();
        assert!(times[1] - times[0] >= min_ready, "{times:?}");
    }

    #[test]
    fn another_scheduler_profile_costs_one_eviction_per_workload_and_no_rollout() {
        let packing = json!({"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}});
        let plugins = json!({"score": {"enabled": [{"name": "NodeResourcesFit", "weight": 50}]}});
        let profiles = json!([{"schedulerName": "default-scheduler", "pluginConfig": [packing], "plugins": plugins}]);
        let lab = Lab::dedicated(&Options { scheduler_profiles: Some(profiles), ..Options::default() });
        add_nodes(&lab, &workers(&["a"]));
        for app in ["api", "web"] {
            add_deployment(&lab, app, 6);
        }
        // `kubectl rollout undo` leaves a cooldown on the Deployment, which keeps copying it over the ReplicaSet's.
        let expired = json!({"version": 1, "until": "2020-01-01T00:00:00Z", "reason": ""});
        lab.kubectl(&format!("annotate deployment/api '{COOLDOWN}={expired}'")).ok();
        lab.kubectl("rollout status deployment/api").ok();
        add_nodes(&lab, &workers(&["b"]));
        let writes = lab.writes_during(|| {
            lab.run("rebalance --rate 1 --yes").ok().says("landed back on a").says("Evicted, to no gain");
            for _ in 0..3 {
                for app in ["api", "web"] {
                    lab.kubectl(&format!("rollout status deployment/{app}")).ok();
                }
                lab.run("rebalance --rate 1 --yes").ok().says("in cooldown until").says("2 workloads left alone");
            }
        });
        assert_eq!(evictions(&writes), 2);
        assert_eq!(lab.api.list(&replica_set_path(&lab, "")).len(), 2);
    }

    #[test]
    fn a_signal_stops_the_run_with_an_account() {
        for signal in ["INT", "TERM"] {
            let lab = skewed_lab();
            break_template(&lab);
            let mut command = lab.command("rebalance --rate 1 --yes");
            let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            eventually("a replacement has landed", || spread(&lab, "web") == "a=3 b=1");
            Run::of(&mut lab.program("sh", &format!("-c 'kill -{signal} {}'", child.id()))).ok();
            let run = Run::from(child.wait_with_output().unwrap());
            run.exits(2).says("Interrupted").says("Moved 0 of 2 pods.").says("Not evicted: web-");
            assert_eq!(spread(&lab, "web"), "a=3 b=1");
        }
    }

    #[test]
    fn the_documented_permissions_are_enough_and_a_missing_patch_is_found_first() {
        let lab = skewed_lab();
        let user = format!("rebalancer-{}", lab.namespace);
        let grant = |verb: &str, resources: &str| {
            lab.kubectl(&format!("create clusterrole {user}-{verb} --verb {verb} --resource {resources}")).ok();
            lab.kubectl(&format!("create clusterrolebinding {user}-{verb} --clusterrole {user}-{verb} --user {user}"))
                .ok();
            let question = format!(
                "auth can-i {verb} {} --as {user}",
                resources.split(',').next().unwrap().replace('/', " --subresource ")
            );
            eventually("the role is in force", || lab.kubectl(&question).code == 0);
        };
        let run = || lab.run(&format!("rebalance --yes --as {user}"));
        grant("list", "nodes,pods,replicasets,deployments,poddisruptionbudgets,resourcequotas");
        grant("create", "pods/eviction");
        run().exits(2).says("nothing was evicted").says("--cooldown 0");
        grant("patch", "replicasets");
        run().ok().says("you may not list services").says("Moved 1 of 1 pod.");
    }
}
