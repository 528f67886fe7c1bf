//! What is worth a change, and how the report says it.

mod live {
    use super::super::*;

    #[test]
    fn sizes_are_within_the_limit_range() {
        let mut week = Week::limited_to("512Mi");
        week.uses(|index, _| if index < 3 { USUAL } else { (400.0, 480.0) });
        let rule = json!({"type": "Container", "min": {"cpu": "100m", "memory": "128Mi"}, "max": {"memory": "600Mi"}});
        let metadata = json!({"name": "bounds", "namespace": "default"});
        week.objects
            .push(json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": metadata, "spec": {"limits": [rule]}}));
        assert_eq!(week.result("")[2], json!([[100, 128, 512], [440, 530, 600]]));
        week.setup.sandbox.write("sizes.yaml", week.recommend("-o config").stdout);
        week.run("apply daemonset/agent --config sizes.yaml").ok().never_says("LimitRange");
    }

    #[test]
    fn a_guaranteed_agent_is_shown_with_and_without_lower_limits() {
        let week = Week::new(json!({"limits": {"cpu": "1500m", "memory": "512Mi"}}));
        week.uses(|index, _| if index < 3 { USUAL } else { (1480.0, 100.0) });
        let [kept, lowered] =
            ["", "--lower-limits"].map(|flags| week.recommend(&format!("-o json {flags}")).items().remove(0));
        assert_eq!(kept["withLowerLimits"]["monthlyCostChange"], lowered["monthlyCostChange"]);
        assert!(
            kept["verdict"] == "starved" && kept["monthlyCostChange"].as_f64() > lowered["monthlyCostChange"].as_f64()
        );
        week.recommend("").says("With --lower-limits it needs");
    }

    #[test]
    fn a_missing_request_is_told_from_kills_in_the_summary() {
        let mut week = Week::new(json!({"requests": {"cpu": "55m"}}));
        week.uses(|_, _| USUAL);
        week.objects.push(week.agent.clone().with(json!({"metadata": {"name": "another-agent-with-a-long-name"}})));
        week.recommend("").says("undersized").says("no memory request on 6 nodes").never_says("starved");
    }

    #[test]
    fn a_small_saving_is_worth_neither_a_split_nor_a_restart() {
        let week = Week::limited_to("512Mi");
        week.uses(|index, _| (if index < 3 { 4.0 } else { 22.0 }, 100.0));
        assert_eq!(week.result(""), json!(["oversized", [], [[25, 110, 512]]]));
        assert_eq!(
            week.recommend("-o json").items()[0]["containers"][0]["formula"],
            json!({"cpu": null, "memory": null})
        );

        let week = Week::new(json!({"requests": {"cpu": "5m", "memory": "21Mi"}}));
        week.uses(|_, _| (0.3, 11.0));
        assert_eq!(week.result("--exit-code"), json!(["fine", [], [[5, 21, null]]]));
    }

    #[test]
    fn the_report_has_the_config_s_formula_for_a_new_type() {
        for resources in [json!({"requests": {"cpu": "1"}}), json!({"limits": {"cpu": "1", "memory": "1Gi"}})] {
            let week = Week::new(resources);
            week.uses(|index, _| if index < 3 { USUAL } else { (100.0, 600.0) });
            let config: Value = serde_saphyr::from_str(&week.recommend("--lower-limits -o config").stdout).unwrap();
            let formula = week.recommend("--lower-limits -o json").items()[0]["containers"][0]["formula"].take();
            assert_eq!(formula, config["agents"]["agent"]["containers"]["app"]["requests"]);
        }
    }
}
