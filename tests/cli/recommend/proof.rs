//! `sinceChange`, for sizes that the cluster has no record of.

mod live {
    use super::super::*;

    /// Until `changed`, the agent requests 128Mi, is throttled, and is killed twice an hour on one node.
    fn write_change(week: &Week, changed: i64, is_in_place: bool) {
        let store = &week.setup.prometheus;
        for (pod, minutes, is_old) in [("agent-bcdf", changed - 4320..changed, true), ("agent-ghjk", changed..0, false)]
        {
            week.each(if is_in_place { "agent-bcdf" } else { pod }, &[], |_, node, labels| {
                let write = |name: &str, more: Labels, value: &dyn Fn(i64) -> f64| {
                    store.write(name, &[labels, more].concat(), minutes.clone(), value);
                };
                let age = |minute: i64| (minute - changed + 4320) as f64;
                write("container_memory_working_set_bytes", &[], &|_| if node < 3 { 100.0 * MI } else { 200.0 * MI });
                write("container_cpu_usage_seconds_total", &[], &|minute| age(minute) * 3.0);
                write("container_cpu_cfs_periods_total", &[], &|minute| age(minute) * 600.0);
                write("container_cpu_cfs_throttled_periods_total", &[], &|minute| age(minute.min(changed)) * 150.0);
                let memory = if is_old { 128.0 * MI } else { 256.0 * MI };
                write("kube_pod_container_resource_requests", &[("resource", "memory")], &|_| memory);
                write("kube_pod_container_resource_requests", &[("resource", "cpu")], &|_| 0.25);
                write("kube_pod_container_resource_limits", &[("resource", "memory")], &|_| 2.0 * memory);
                let is_killed = node == 5 && (is_old || is_in_place);
                let restarts =
                    |minute: i64| if is_killed { (age(minute.min(changed - 1)) / 30.0).floor() } else { 0.0 };
                write("kube_pod_container_status_restarts_total", &[], &restarts);
                if is_killed {
                    write("kube_pod_container_status_last_terminated_reason", &[("reason", "OOMKilled")], &|_| 1.0);
                }
            });
        }
    }

    #[test]
    fn a_change_is_found_in_the_store_even_before_the_window() {
        for is_in_place in [false, true] {
            let week = Week::limited_to("512Mi");
            write_change(&week, -4000, is_in_place);
            let since = week.recommend("--window 2d -o json").items().remove(0)["sinceChange"].take();
            let age = jiff::Timestamp::now().duration_since(since["at"].as_str().unwrap().parse().unwrap()).as_mins();
            assert!((3995..4010).contains(&age), "{age}");
            let figures = |side: &Value| {
                let kills = side["oomKillsPerDay"].as_f64().unwrap().round();
                json!([
                    side["reserved"]["memory"].as_i64().unwrap() >> 20,
                    kills,
                    (side["throttled"].as_f64().unwrap() * 20.0).round() / 20.0,
                    side["aboveRequest"]
                ])
            };
            assert_eq!(figures(&since["before"]), json!([768, 48.0, 0.25, {"cpu": 0.0, "memory": 0.5}]), "{since}");
            assert_eq!(figures(&since["after"]), json!([1536, 0.0, 0.0, {"cpu": 0.0, "memory": 0.0}]), "{since}");

            let saved =
                week.run(&format!("snapshot --window 2d --prometheus {}", week.setup.prometheus.url)).ok().stdout;
            week.setup.sandbox.run_with_input("recommend --snapshot -", saved).ok().says("OOM kills a day");
        }
    }

    #[test]
    fn kills_that_the_store_has_not_counted_are_not_taken_for_none() {
        let week = Week::limited_to("512Mi");
        write_change(&week, -4000, false);
        week.each("agent-mnpq", &[], |store, _, labels| store.write_usage(labels, -2880..0, |_| USUAL));
        let since = week.recommend("--window 2d -o json").items().remove(0)["sinceChange"].take();
        assert!(since["before"]["oomKills"].is_number() && since["after"]["oomKills"].is_null(), "{since}");
    }

    #[test]
    fn it_is_too_early_until_there_is_data_and_without_a_change_there_is_nothing() {
        let week = Week::limited_to("512Mi");
        write_change(&week, -20, false);
        let since = week.recommend("-o json").items().remove(0)["sinceChange"].take();
        assert_eq!([&since["tooEarly"], &since["after"]["oomKillsPerDay"]], [&json!(true), &Value::Null]);
        week.recommend("").says("too early to tell");

        let steady = Week::limited_to("512Mi");
        steady.uses(|_, _| USUAL);
        assert_eq!(steady.recommend("-o json").items()[0]["sinceChange"], Value::Null);
    }
}
