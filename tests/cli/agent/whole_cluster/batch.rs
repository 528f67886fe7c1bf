//! `apply`, `diff` and `undo` for all agents.

use super::*;

#[test]
fn the_demo_has_one_plan_for_all_its_agents() {
    let sandbox = Sandbox::new();
    insta::assert_snapshot!(sandbox.run("apply -A --demo").ok());
    sandbox.run("diff -A --demo -o wide").exits(1).says("Plan for log-shipper in the namespace");
    let plan = sandbox.run("diff -A --demo -o json").exits(1).json();
    assert!(plan["leftOut"].is_array() && plan["agents"].as_array().unwrap().len() > 1, "{plan}");
    sandbox.run("apply -A --demo daemonset/log-shipper").exits(2).says("cannot be used with");
    sandbox.run("apply -A --demo -l no=such").exits(2).says("has no DaemonSet with the labels");
}

mod live {
    use super::*;
    use crate::agent::killing::kill_at_write;

    const GROWN: &str = "80m 100Mi - 200Mi";
    const GROW: &str = "apply -A --requests cpu=80m --yes";

    #[test]
    fn each_agent_gets_its_own_rules_and_method_and_the_run_is_undone_as_one() {
        let names = ["argo", "helm", "plain", "skipped", "stored"];
        let lab = Lab::with_agents(
            &[of_argo(named("argo")), of_helm(named("helm")), named("plain"), named("skipped"), named("stored")],
            1,
        );
        let owned = || ["argo", "helm"].map(|name| lab.daemon_set(name)["metadata"]["generation"].clone());
        lab.run("apply daemonset/stored --via policy --requests cpu=60m --yes").ok();
        let sized = json!({"requests": {"cpu": "80m"}});
        let config =
            json!({"version": 3, "agents": {"argo": sized, "helm": sized, "plain": sized, "skipped": {"skip": true}}});
        lab.write("sizes.json", config.to_string());

        lab.assert_refuses("apply -A --config sizes.json", "--yes");
        assert_eq!(lab.writes_during(|| drop(lab.run("apply -A --config sizes.json --dry-run=server").ok())), [""; 0]);
        lab.run("diff -A --config sizes.json").exits(1).says("150m -> 240m");
        let run =
            lab.run("apply -A --config sizes.json --yes").ok().says("3 agents changed").says("the config skips it");
        assert!(run.stdout.lines().count() + run.stderr.lines().count() <= 20, "{run}");
        names
            .into_iter()
            .zip([GROWN, GROWN, GROWN, OLD, "60m 100Mi - 200Mi"])
            .for_each(|(name, size)| lab.assert_all_have(name, size));
        assert_eq!(owned(), [1, 1]);
        assert_eq!(lab.writes_during(|| drop(lab.run("apply --all --config sizes.json --yes").ok())), [""; 0]);
        lab.run("diff -A --config sizes.json").ok();

        lab.run("apply daemonset/helm --requests cpu=90m --yes").ok();
        lab.run("undo -A --yes").exits(2).says("helm has been sized again since that run");
        names
            .into_iter()
            .zip([OLD, "90m 100Mi - 200Mi", OLD, OLD, "60m 100Mi - 200Mi"])
            .for_each(|(name, size)| lab.assert_all_have(name, size));
        assert_eq!(lab.writes_during(|| drop(lab.run("undo -l agent!=helm --yes").ok())), [""; 0]);
    }

    #[test]
    fn an_agent_that_is_refused_or_fails_is_left_as_it_was_and_the_others_go_on() {
        let frugal = named("frugal").with(json!({"spec": {"template": {"metadata": {"annotations": {NEED: "20"}}}}}));
        let lab = Lab::with_agents(&[frugal, named("hungry"), named("huge"), named("mistyped")], 1);
        let lower = json!({"limits": {"memory": "120Mi"}});
        let agents = json!({"frugal": lower, "hungry": lower, "huge": {"requests": {"cpu": "500"}}, "mistyped": {"container": ["absent"], "requests": {"cpu": "60m"}}});
        lab.write("sizes.json", json!({"version": 3, "agents": agents}).to_string());
        let run = lab.run("apply -A --config sizes.json --force --yes --verify 2s -o json").exits(2);
        let results = run.json()["results"].take();
        let result = |agent: &Value| format!("{} {}", text(&agent["name"]), text(&agent["result"]));
        assert_eq!(
            Vec::from_iter(results.as_array().unwrap().iter().map(result)),
            ["frugal changed", "huge refused", "hungry putBack"]
        );
        run.says("fits on no node")
            .says("OOMKilled")
            .says("1 agent changed, 1 refused (huge), 2 failed (mistyped, hungry)");
        lab.await_agents(12);
        lab.assert_all_have("frugal", "50m 100Mi - 120Mi");
        for name in ["hungry", "huge", "mistyped"] {
            lab.assert_all_have(name, OLD);
            assert_eq!(lab.history(name), "");
        }
        lab.kubectl("get leases").says("No resources found");

        // A second try is a run of its own, and one that was put back leaves nothing to undo.
        lab.run("apply -l agent=hungry --limits memory=130Mi --force --yes --verify 2s").exits(2);
        assert_eq!(lab.writes_during(|| drop(lab.run("undo -A --yes").ok().says("has put it back"))), [""; 0]);
        lab.run("apply -l agent=hungry --limits memory=160Mi --force --yes").ok();
        lab.run("undo -A --yes").ok();
        lab.assert_all_have("hungry", OLD);
        lab.assert_all_have("frugal", "50m 100Mi - 120Mi");
    }

    #[test]
    fn a_damaged_agent_and_a_mistyped_section_are_named_and_stop_no_other() {
        let lab = Lab::with_agents(&[named("damaged"), named("sound")], 1);
        lab.kubectl("annotate daemonset damaged kubectl-nodeagent/original={oops").ok();
        lab.write(
            "sizes.yaml",
            "{version: 3, requests: {cpu: 80m}, agents: {sund: {}, sound: {}, damaged: {}, far/a: {}}}",
        );
        let run = lab.run("diff --all --config sizes.yaml -l agent=sound").exits(1);
        run.says("name no DaemonSet here: sund\n").never_says("damaged");
        lab.run("apply --all --config sizes.yaml --yes").exits(2).says("1 agent changed, 1 failed (damaged)");
        lab.assert_all_have("sound", GROWN);
        lab.write("sizes.yaml", "{version: 3, requests: {cpu: 90m}, agents: {sund: {skip: true}}}");
        lab.assert_refuses("apply -l agent=sound --config sizes.yaml --yes", "no section for it, but one for sund");
    }

    #[test]
    fn no_two_agents_are_down_at_once() {
        let lab = Lab::with_agents(&["network", "logs"].map(|name| with_max_unavailable(named(name), 3)), 1);
        let (mut is_up, mut most_down) = (BTreeMap::new(), 0);
        for pod in lab.pod_events_during(|| drop(lab.run(GROW).ok())).iter().map(|event| &event["object"]) {
            let place = (text(&pod["metadata"]["labels"]["app"]), text(&pod["spec"]["nodeName"]));
            if !place.1.is_empty() {
                is_up.insert(place, is_ready(pod) && pod["metadata"]["deletionTimestamp"].is_null());
            }
            let down = is_up.iter().filter(|(_, is_up)| !**is_up).map(|((agent, _), _)| agent);
            most_down = most_down.max(BTreeSet::from_iter(down).len());
        }
        assert_eq!(most_down, 1);
    }

    /// A run that is killed at any write is finished and undone. At every third write, it is also undone at once.
    #[test]
    fn a_run_that_is_killed_is_finished_by_running_it_again_and_undone_by_undo() {
        each([(0, true), (1, true), (1, false), (2, true)], |(first, finishes)| {
            let lab = Lab::new();
            lab.add_machines(&THREE_TYPES[..1], 1);
            lab.save_agent(&agent("1"));
            lab.write_list("agents.json", &[of_helm(named("helm")), named("plain")]);
            lab.kubectl("apply -f agents.json").ok();
            lab.await_agents(2);
            let mut cut = first;
            while kill_at_write(&lab, GROW, cut) {
                let leases = format!("/apis/coordination.k8s.io/v1/namespaces/{}/leases", lab.namespace);
                for lease in lab.api.list(&leases) {
                    lab.api.patch(
                        &format!("{leases}/{}", text(&lease["metadata"]["name"])),
                        &json!({"spec": {"holderIdentity": ""}}),
                    );
                }
                if finishes {
                    lab.run(GROW).ok();
                    ["helm", "plain"].into_iter().for_each(|name| lab.assert_all_have(name, GROWN));
                }
                lab.run("undo -A --yes").ok();
                lab.await_agents(2);
                ["helm", "plain"].into_iter().for_each(|name| lab.assert_all_have(name, OLD));
                assert_eq!((lab.daemon_set_names().len(), lab.api.list(&leases).len()), (2, 0), "after write {cut}");
                cut += 3;
            }
            assert!(cut > 15, "{cut}");
        });
    }
}
