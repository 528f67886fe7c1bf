//! The series as real stacks label, repeat and drop them.

mod live {
    use super::super::*;

    #[test]
    fn each_stack_s_labels_and_duplicates_give_the_same_sizes() {
        let setup = Setup::new();
        for (node, _, pod, usage) in placements() {
            let instance = format!("{node}:cadvisor");
            let scrapes: [Labels; 6] = [
                &[("stack", "operator"), ("node", &node), ("instance", "192.0.2.1:10250"), ("prometheus_replica", "0")],
                &[("stack", "operator"), ("node", &node), ("instance", "192.0.2.1:10250"), ("prometheus_replica", "1")],
                &[("stack", "chart"), ("kubernetes_io_hostname", &node), ("job", "cadvisor")],
                &[("stack", "chart"), ("instance", &node), ("job", "kubelet")],
                &[("stack", "google"), ("instance", &instance)],
                &[("stack", "bare")],
            ];
            scrapes
                .iter()
                .for_each(|more| setup.prometheus.write_usage(&container("default", &pod, more), TWO_DAYS, |_| usage));
            let info = [("stack", "bare"), ("namespace", "default"), ("pod", &pod), ("node", &node)];
            setup.prometheus.write("kube_pod_info", &info, -10..0, |_| 1.0);
            // The pod's total, and a Deployment whose name and container are like the agent's.
            let whole_pod = [("stack", "operator"), ("namespace", "default"), ("pod", &pod), ("node", &node)];
            let operator = [("stack", "operator"), ("node", &*node)];
            for labels in [&whole_pod[..], &container("default", "agent-operator-7c9f6d5b8-bcdfg", &operator)] {
                setup.prometheus.write_usage(labels, TWO_DAYS, |_| (900.0, 900.0));
            }
        }
        for stack in ["operator", "chart", "google", "bare"] {
            let run = setup.run(&format!("--prometheus-selector stack={stack}")).ok();
            assert_eq!((&*requests(&run), &run.items()[0]["warnings"]), (REQUESTS, &json!([])), "{stack}");
            assert!(
                groups(&run).iter().all(|group| group["pods"] == 2 && group["hours"].as_f64() > Some(47.0)),
                "{run}"
            );
        }
    }

    #[test]
    fn one_sample_is_a_peak_of_memory_and_a_rare_burst_of_cpu_is_above_the_percentile() {
        let setup = Setup::new();
        for (node, _, pod, (cpu, memory)) in placements() {
            // A restart changes the series' id, and the old series lingers.
            for (id, minutes) in [("a", -2880..-995), ("b", -1000..0)] {
                let usage = |minute: i64| {
                    (if minute % 300 > -6 { cpu * 2.0 } else { cpu }, memory * if minute == -2001 { 1.5 } else { 1.0 })
                };
                setup.prometheus.write_usage(
                    &container("default", &pod, &[("node", &node), ("id", id)]),
                    minutes,
                    usage,
                );
            }
        }
        assert!(requests(&setup.run("").ok()).starts_with("m5.large 44m 198Mi"));
        let strict = "--percentile 100 --cpu-margin 0% --memory-margin 50%";
        assert!(requests(&setup.run(strict).ok()).starts_with("m5.large 80m 270Mi"));
    }

    #[test]
    fn a_departed_node_counts_for_its_type_however_its_size_is_known() {
        let setup = Setup::new();
        let prometheus = &setup.prometheus;
        for (clue, name) in [("label", "node_kubernetes_io_instance_type"), ("state", "other"), ("machine", "other")] {
            write_history(prometheus, "default", &[("clue", clue)]);
            let labels = [("clue", clue), ("node", "gone"), (name, "m5.2xlarge")];
            prometheus
                .write_usage(&container("default", "agent-m5-2xlarge-zzzzz", &labels), -2880..-600, |_| (100.0, 200.0));
        }
        for (resource, series, amount) in [("cpu", "machine_cpu_cores", 8.0), ("memory", "machine_memory_bytes", 32e9)]
        {
            let labels = [("clue", "state"), ("node", "gone"), ("resource", resource)];
            prometheus.write("kube_node_status_allocatable", &labels, -700..-600, |_| amount);
            prometheus.write(series, &[("clue", "machine"), ("node", "gone")], -700..-600, |_| amount);
        }
        for clue in ["label", "state", "machine"] {
            let run = setup.run(&format!("--prometheus-selector clue={clue}")).ok();
            assert_eq!(requests(&run), REQUESTS.replace("110m 198Mi", "110m 220Mi"), "{clue}");
        }
    }

    #[test]
    fn kills_are_read_from_kube_state_metrics_and_from_the_pods() {
        let owner =
            json!([{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "uid": "u", "controller": true}]);
        let killed = json!({"terminated": {"reason": "OOMKilled", "finishedAt": jiff::Timestamp::now()}});
        let pod = agent()["spec"]["template"].take().with(json!({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "agent-bcdf7", "namespace": "default", "ownerReferences": owner},
            "spec": {"nodeName": "c6i.4xlarge-1"},
            "status": {"phase": "Running", "containerStatuses": [{"name": "app", "state": killed}]},
        }));
        let setup = Setup::with(Prometheus::start(50_000_000), &[pod]);
        write_history(&setup.prometheus, "default", &[]);
        // The last exit of the first pod was before the window.
        for (pod, restarts) in [("agent-bcdf2", 0.0), ("agent-bcdf6", 3.0)] {
            let write = |name, more, value: &dyn Fn(i64) -> f64| {
                setup.prometheus.write(name, &container("default", pod, more), TWO_DAYS, value)
            };
            write("kube_pod_container_status_last_terminated_reason", &[("reason", "OOMKilled")], &|_| 1.0);
            write("kube_pod_container_status_restarts_total", &[], &|minute| {
                if minute < -99 { 5.0 } else { 5.0 + restarts }
            });
            write("kube_pod_container_resource_limits", &[("resource", "memory")], &|_| 512.0 * 1_048_576.0);
        }
        let run = setup.run("").ok();
        assert_eq!(run.items()[0]["reason"], "4 OOM kills on 2 nodes");
        let kills: Vec<Value> = groups(&run).iter().map(|group| group["oomKills"].clone()).collect();
        assert_eq!(kills, [0, 0, 4]);
        assert!(groups(&run)[2]["memory"]["recommendedLimit"].as_i64() > Some(1 << 30));
    }

    #[test]
    fn a_store_that_holds_two_clusters_needs_a_selector() {
        let setup = Setup::new();
        write_history(&setup.prometheus, "default", &[("cluster", "prod \"eu\"")]);
        setup
            .prometheus
            .write_usage(&container("default", "agent-zzzzz", &[("cluster", "test")]), TWO_DAYS, |_| (900.0, 900.0));
        setup.run("").exits(2).says("several clusters").says("--prometheus-selector cluster=");
        assert_eq!(requests(&setup.run(r#"--prometheus-selector 'cluster=prod "eu"'"#).ok()), REQUESTS);
        setup
            .run("--prometheus-selector cluster=none")
            .exits(2)
            .says("has no series container_memory_working_set_bytes that match");
    }

    /// One of the agent's pods, which has run for this long.
    fn live_pod(hours: i64) -> Value {
        let owner =
            json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "uid": "u", "controller": true});
        agent()["spec"]["template"].take().with(json!({
            "apiVersion": "v1", "kind": "Pod", "spec": {"nodeName": "m5.large-0"},
            "metadata": {"name": "agent-bcdf2", "namespace": "default", "ownerReferences": [owner]},
            "status": {"phase": "Running", "startTime": jiff::Timestamp::now() - jiff::SignedDuration::from_hours(hours)},
        }))
    }

    #[test]
    fn another_cluster_s_series_do_not_count_where_ours_have_no_label() {
        for pods in [&[live_pod(48)][..], &[]] {
            let setup = Setup::with(Prometheus::start(50_000_000), pods);
            write_history(&setup.prometheus, "default", &[]);
            let other = [("cluster", "test"), ("node", "m5.large-0")];
            setup.prometheus.write_usage(&container("default", "agent-zzzzz", &other), TWO_DAYS, |_| (70.0, 200.0));
            match pods {
                [] => drop(setup.run("").exits(2).says("several clusters").says("leave NAME out")),
                _ => assert_eq!(requests(&setup.run("").ok().says("only cluster=\"\" counts")), REQUESTS),
            }
            assert_eq!(requests(&setup.run("--prometheus-selector cluster=").ok()), REQUESTS);
        }
    }

    #[test]
    fn series_that_waiting_will_not_mend_name_the_step_that_failed() {
        let setup = Setup::with(Prometheus::start(50_000_000), &[live_pod(240)]);
        let write = |case, labels: Labels, minutes| {
            let common = [("case", case), ("namespace", "default"), ("node", "m5.large-0")];
            setup.prometheus.write_usage(&[&common[..], labels].concat(), minutes, |_| (1.0, 1.0));
            setup.run(&format!("--prometheus-selector case={case}"))
        };
        let whole_pods = write("dockerd", &[("pod", "agent-bcdf2")], TWO_DAYS).exits(2);
        whole_pods.says("the check of labels failed").says("waiting will not help").says("cri-dockerd");
        write("others", &[("pod", "web-bcdf2"), ("container", "app")], TWO_DAYS).exits(2).says("`pod` of these agents");
        let short = write("short", &[("pod", "agent-bcdf2"), ("container", "app")], -120..0).ok();
        short.says("the check of retention failed").says("up to 10 days").says("--usage-from kubelet");
    }

    #[test]
    fn a_store_that_holds_only_another_cluster_is_refused() {
        let setup = Setup::new();
        setup
            .prometheus
            .write_usage(&container("default", "agent-zzzzz", &[("node", "elsewhere")]), TWO_DAYS, |_| (9.0, 9.0));
        setup.run("").exits(2).says("only on nodes that this cluster does not have: elsewhere");
    }

    #[test]
    fn a_missing_series_or_a_short_history_is_said() {
        let setup = Setup::new();
        setup.run("").exits(2).says("has no series container_memory_working_set_bytes");
        for (node, _, pod, usage) in placements() {
            let labels = [("node", &*node), ("has", "memory")];
            setup.prometheus.write(
                "container_memory_working_set_bytes",
                &container("default", &pod, &labels),
                TWO_DAYS,
                |_| usage.1 * 1_048_576.0,
            );
            setup.prometheus.write_usage(
                &container("default", &pod, &[("node", &node), ("has", "hours")]),
                -180..0,
                |_| usage,
            );
        }
        let run = setup.run("--prometheus-selector has=memory").ok().says("so CPU is not sized");
        assert!(requests(&run).starts_with("m5.large 500m 132Mi"), "{run}");
        let run = setup.run("--prometheus-selector has=hours --exit-code").ok();
        assert_eq!(
            (&run.items()[0]["verdict"], &run.items()[0]["recommended"]),
            (&json!("tooLittleData"), &Value::Null)
        );
        assert_eq!(requests(&setup.run("--prometheus-selector has=hours --min-history 2h").ok()), REQUESTS);
    }

    #[test]
    fn opencost_s_prices_are_used() {
        let setup = Setup::new();
        write_history(&setup.prometheus, "default", &[]);
        for (node, ..) in placements() {
            setup.prometheus.write("node_cpu_hourly_cost", &[("node", &node)], -3..0, |_| 1.0);
            setup.prometheus.write("node_ram_hourly_cost", &[("node", &node)], -3..0, |_| 0.0);
        }
        // 3000m become 704m, for 730 hours.
        assert_eq!(setup.run("").ok().json()["total"]["monthlyCostChange"], -1676.08);
    }
}
