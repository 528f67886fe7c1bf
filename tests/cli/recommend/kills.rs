//! Which exits are kills, and which pods were the agent's.

mod live {
    use super::super::*;

    /// Writes what kube-state-metrics says about a container with these exits: the minute, the reason and the code.
    fn write_exits(store: &Prometheus, family: &str, labels: Labels, exits: &[(i64, &str, f64)]) {
        let name = |what: &str| format!("{family}_status_{what}");
        let so_far = |minute: i64| exits.iter().filter(move |exit| exit.0 <= minute);
        store.write(&name("restarts_total"), labels, WEEK, |minute| so_far(minute).count() as f64);
        store.write(&name("last_terminated_exitcode"), labels, exits[0].0.max(WEEK.start)..0, |minute| {
            so_far(minute).next_back().unwrap().2
        });
        let runs: Vec<_> = exits.chunk_by(|a, b| a.1 == b.1).collect();
        for (index, run) in runs.iter().enumerate() {
            let minutes = run[0].0.max(WEEK.start)..runs.get(index + 1).map_or(0, |next| next[0].0);
            store.write(&name("last_terminated_reason"), &[labels, &[("reason", run[0].1)]].concat(), minutes, |_| 1.0);
        }
    }

    /// The pod on node-0.
    fn pod(week: &Week, status: Value) -> Value {
        let owner =
            json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "uid": "u", "controller": true});
        week.agent["spec"]["template"].clone().with(json!({
            "apiVersion": "v1", "kind": "Pod", "spec": {"nodeName": "node-0"},
            "metadata": {"name": "agent-bcdf0", "namespace": "default", "ownerReferences": [owner]},
            "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}], "containerStatuses": [status]},
        }))
    }

    fn after(reason: &str, code: i32, restarts: u32) -> Value {
        let exit = json!({"reason": reason, "exitCode": code, "finishedAt": jiff::Timestamp::now()});
        json!({"name": "app", "restartCount": restarts, "lastState": {"terminated": exit}})
    }

    #[test]
    fn a_restart_is_a_kill_only_if_that_was_its_reason() {
        let daily = || (-6..0).map(|day| (day * 1440 + 7, "Error", 1.0));
        let long_ago = Vec::from_iter([(-28_800, "OOMKilled", 137.0)].into_iter().chain(daily()));
        let just_now = Vec::from_iter(daily().chain([(-100, "OOMKilled", 137.0)]));
        for (exits, last, kills) in [(long_ago, after("Error", 1, 7), 0), (just_now, after("OOMKilled", 137, 7), 1)] {
            let mut week = Week::limited_to("512Mi");
            week.uses(|_, _| USUAL);
            write_exits(
                &week.setup.prometheus,
                "kube_pod_container",
                &container("default", "agent-bcdf0", &[]),
                &exits,
            );
            week.objects.push(pod(&week, last));
            let counts =
                [week.recommend("-o json"), week.run("status -o json")].map(|run| run.items()[0]["oomKills"].clone());
            assert_eq!(counts, [kills, kills]);
            assert!(kills > 0 || week.result("") == json!(["oversized", [], [[55, 110, 512]]]));
        }
    }

    #[test]
    fn exits_with_the_code_137_are_suspected_kills_and_memory_does_not_fall() {
        let mut week = Week::limited_to("512Mi");
        week.uses(|_, _| USUAL);
        let hourly = Vec::from_iter((-100..0).map(|hour| (hour * 60 + 7, "Error", 137.0)));
        week.each("agent-bcdf", &[], |store, _, labels| write_exits(store, "kube_pod_container", labels, &hourly));
        week.recommend("").says("starved (600 suspected kills on 6 nodes)");
        assert_eq!(week.result("--lower-limits")[2], json!([[55, 256, 512]]));
        week.objects.truncate(1);
        let counts = [
            "desiredNumberScheduled",
            "currentNumberScheduled",
            "updatedNumberScheduled",
            "numberReady",
            "numberAvailable",
        ];
        week.agent["status"] = Value::from_iter(counts.into_iter().chain(["observedGeneration"]).map(|key| (key, 1)));
        week.agent["metadata"]["generation"] = 1.into();
        week.objects.push(pod(&week, after("Error", 137, 100)));
        week.run("status").says("suspected kills");
        week.run("status agent").says("exited with the code 137");
    }

    #[test]
    fn past_kills_count_for_a_sidecar_and_under_exported_labels() {
        let exits = [(-900, "OOMKilled", 137.0), (-800, "OOMKilled", 137.0)];
        let mut week = Week::limited_to("512Mi");
        week.uses(|_, _| USUAL);
        let exporter = [("namespace", "monitoring"), ("pod", "exporter-0"), ("container", "exporter")];
        let exported =
            [("exported_namespace", "default"), ("exported_pod", "agent-bcdf0"), ("exported_container", "app")];
        write_exits(&week.setup.prometheus, "kube_pod_container", &[exporter, exported].concat(), &exits);
        week.recommend("").says("starved (2 OOM kills on 1 node)");

        week.setup = Setup::new();
        week.uses(|_, _| USUAL);
        let spec = &mut week.agent["spec"]["template"]["spec"];
        spec["initContainers"] = json!([spec["containers"][0].clone().with(json!({"restartPolicy": "Always"}))]);
        spec["containers"][0]["name"] = "main".into();
        write_exits(
            &week.setup.prometheus,
            "kube_pod_init_container",
            &container("default", "agent-bcdf0", &[]),
            &exits,
        );
        week.recommend("").says("starved (2 OOM kills on 1 node)");
    }

    #[test]
    fn kills_are_over_only_once_a_resize_is_in_effect() {
        for (is_deferred, verdict) in [(true, "starved"), (false, "undersized")] {
            let mut week = Week::limited_to("1Gi");
            week.uses(|_, _| USUAL);
            let (store, labels) = (&week.setup.prometheus, container("default", "agent-bcdf0", &[]));
            let exits = Vec::from_iter((1..6).rev().map(|day| (-day * 1440, "OOMKilled", 137.0)));
            write_exits(store, "kube_pod_container", &labels, &exits);
            let (limits, resized_at) =
                ([&labels[..], &[("resource", "memory")]].concat(), if is_deferred { -9000 } else { -1000 });
            store.write("kube_pod_container_resource_limits", &limits, WEEK, |minute| {
                MI * if minute < resized_at { 256.0 } else { 1024.0 }
            });
            let in_effect = json!({"requests": {"cpu": "250m", "memory": "256Mi"}, "limits": {"memory": if is_deferred { "256Mi" } else { "1Gi" }}});
            let mut pod = pod(&week, after("OOMKilled", 137, 5).with(json!({"resources": in_effect})));
            if is_deferred {
                pod["status"]["conditions"] =
                    json!([{"type": "PodResizePending", "status": "True", "reason": "Deferred"}]);
            }
            week.objects.push(pod);
            assert_eq!(week.result("")[0], verdict);
        }
    }

    #[test]
    fn the_pods_of_another_owner_or_another_program_do_not_count() {
        let mut week = Week::limited_to("512Mi");
        let windows = json!({"metadata": {"labels": {"kubernetes.io/os": "windows"}}, "spec": {"taints": [{"key": "os", "effect": "NoSchedule"}]}});
        week.objects.push(machine("windows", "m5.large").with(windows));
        week.each("agent-bcdf", &[], |store, _, labels| store.write_usage(labels, -5000..0, |_| USUAL));
        let heavy = |store: &Prometheus, _, labels: Labels| store.write_usage(labels, -9000..-6000, |_| (50.0, 800.0));
        week.each("agent-linux-bcdf", &[("image", "registry.example/other:1")], heavy);
        week.each("agent-zzzz", &[], heavy);
        week.each("agent-zzzz", &[("owner_kind", "Job"), ("owner_name", "agent")], |store, _, labels| {
            store.write("kube_pod_owner", labels, -9000..-6000, |_| 1.0);
        });
        assert_eq!(week.result(""), json!(["oversized", [], [[55, 110, 512]]]));
    }
}
