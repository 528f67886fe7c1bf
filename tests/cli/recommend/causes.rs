//! Each cause, from the series that a real store has of it.

mod live {
    use super::super::*;

    #[test]
    fn page_cache_is_left_out_with_whichever_series_the_store_keeps() {
        let week = Week::limited_to("512Mi");
        // The container starts in the window, and its cache fills the limit within half a day.
        let cache = |minute: i64| ((minute + 6000) as f64 * 0.6).min(420.0);
        let stores: [(&str, &[&str], i64); 5] = [
            ("all", &["rss", "cache", "usage_bytes", "total_active_file_bytes"], 106),
            ("usage", &["rss", "cache", "usage_bytes"], 106),
            ("cache", &["rss", "cache"], 119),
            ("rss", &["rss"], 140),
            ("none", &[], 512),
        ];
        for (store, names, request) in stores {
            week.each("agent-bcdf", &[("store", store)], |prometheus, _, labels| {
                prometheus.write_usage(labels, -6000..0, |minute| (50.0, 80.0 + cache(minute)));
                for name in names {
                    let (own, cached) = (f64::from(matches!(*name, "rss" | "usage_bytes")), f64::from(*name != "rss"));
                    let value = |minute| (80.0 * own + cache(minute) * cached) * MI;
                    prometheus.write(&format!("container_memory_{name}"), labels, -6000..0, value);
                }
            });
            let result = week.result(&format!("--prometheus-selector store={store}"));
            let cause = if names.is_empty() { "fillsLimit" } else { "cache" };
            let given = result[2][0][1].as_i64().unwrap();
            assert!(
                result[0] != "starved" && result[1] == json!([cause]) && result[2][0][2] == 512,
                "{store}: {result}"
            );
            assert!((106..=request).contains(&given) && (given == 512) == names.is_empty(), "{store}: {result}");
        }
        week.recommend("--prometheus-selector store=none").says("no series that tell page cache");
    }

    #[test]
    fn a_container_that_waits_for_memory_is_starved_although_it_is_not_killed() {
        let week = Week::limited_to("512Mi");
        week.uses(|_, _| (50.0, 500.0));
        week.each("agent-bcdf", &[], |store, _, labels| {
            store.write("container_pressure_memory_stalled_seconds_total", labels, -1500..0, |minute| {
                (minute + 1500) as f64 * 6.0
            });
        });
        assert_eq!(week.result(""), json!(["starved", [], [[55, 550, 750]]]));
    }

    #[test]
    fn every_limit_covers_a_start_that_only_one_pod_has_shown() {
        let week = Week::limited_to("2Gi");
        week.each("agent-bcdf", &[], |store, index, labels| {
            let first = if index == 0 { -3000 } else { WEEK.start };
            let cpu = if index < 3 { 50.0 } else { 300.0 };
            store.write_usage(labels, first..0, |minute| {
                (cpu, if index == 0 && minute < first + 3 { 600.0 } else { 100.0 })
            });
        });
        assert_eq!(
            week.result("--lower-limits"),
            json!(["undersized", ["startup"], [[55, 110, 990], [330, 110, 990]]])
        );
    }

    #[test]
    fn the_starts_of_pods_that_live_for_an_hour_do_not_set_the_cpu() {
        let week = Week::limited_to("512Mi");
        for hour in -48..0 {
            let (first, node) = (hour * 60, format!("gone-{hour}"));
            let labels = [("node", &*node), ("node_kubernetes_io_instance_type", "m5.large")];
            let usage = |minute: i64| (if minute < first + 3 { 600.0 } else { 50.0 }, 100.0);
            week.setup.prometheus.write_usage(
                &container("default", &format!("agent-b{:04}", -hour), &labels),
                first..first + 60,
                usage,
            );
        }
        week.each("agent-bcdf", &[], |store, _, labels| store.write_usage(labels, -5..0, |_| (600.0, 100.0)));
        // The far larger type has no history yet, so it keeps its size.
        assert_eq!(week.result(""), json!(["oversized", ["startup"], [[55, 110, 512], [250, 256, 512]]]));
    }

    #[test]
    fn a_new_image_with_six_hours_of_history_lowers_nothing_with_or_without_its_name() {
        let week = Week::limited_to("512Mi");
        for (store, [old, new]) in
            [("named", ["registry.example/agent:0", "registry.example/agent:1"]), ("bare", ["", ""])]
        {
            week.each("agent-bbbb", &[("store", store), ("image", old)], |store, _, labels| {
                store.write_usage(labels, WEEK.start..-360, |_| USUAL)
            });
            week.each("agent-cccc", &[("store", store), ("image", new)], |store, _, labels| {
                store.write_usage(labels, -360..0, |_| (200.0, 100.0))
            });
        }
        let named = week.result("--prometheus-selector store=named");
        assert_eq!(named, json!(["tooLittleData", ["upgrade"], [[null, null, null]]]));
        assert_eq!(week.result("--prometheus-selector store=bare")[2], json!([[220, 110, 512]]));
    }

    #[test]
    fn every_limit_covers_the_leader() {
        let week = Week::limited_to("900Mi");
        week.uses(|index, minute| (50.0, if index == if minute < -4000 { 1 } else { 4 } { 850.0 } else { 100.0 }));
        assert_eq!(week.result(""), json!(["undersized", ["leader"], [[55, 110, 1280]]]));
    }

    #[test]
    fn a_leak_gets_no_higher_limit() {
        let week = Week::limited_to("384Mi");
        week.uses(|_, minute| (50.0, 60.0 + (minute - WEEK.start).rem_euclid(2400) as f64 * 0.135));
        week.each("agent-bcdf", &[], |store, _, labels| {
            store.write("kube_pod_container_status_restarts_total", labels, WEEK, |minute| {
                ((minute - WEEK.start) / 2400) as f64
            });
            let killed = [labels, &[("reason", "OOMKilled")]].concat();
            store.write("kube_pod_container_status_last_terminated_reason", &killed, WEEK.start + 2400..0, |_| 1.0);
        });
        assert_eq!(week.result(""), json!(["leaking", ["leak"], [[55, 256, 384]]]));
        week.recommend("").says("24 OOM kills").says("Mi a day on 6 nodes").says("the next kill is due in about 1.");
    }

    #[test]
    fn the_limit_of_a_throttled_container_never_falls() {
        let week = Week::new(json!({"requests": {"cpu": "100m", "memory": "110Mi"}, "limits": {"cpu": "200m"}}));
        week.uses(|_, _| (30.0, 100.0));
        week.each("agent-bcdf", &[], |store, _, labels| {
            for (name, share) in [("periods", 1.0), ("throttled_periods", 0.4)] {
                store.write(&format!("container_cpu_cfs_{name}_total"), labels, -1500..0, |minute| {
                    (minute + 1500) as f64 * 600.0 * share
                });
            }
        });
        let run = week.recommend("--lower-limits -o json");
        assert_eq!(
            json!([run.items()[0]["reason"], groups(&run)[0]["cpu"]["recommendedLimit"]]),
            json!(["throttled on 6 nodes", 200])
        );
    }
}
