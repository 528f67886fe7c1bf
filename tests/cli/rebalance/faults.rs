//! A cluster that changes, refuses or fails in the middle of a run.

mod live {
    use serde_json::json;

    use crate::rebalance::fixtures::*;
    use crate::support::objects::{With, pod_template};
    use crate::support::proxy::{Fault, is_write};
    use crate::support::{Lab, Sandbox, eventually};

    /// Calls `rule` with the number of each eviction, from 1.
    fn on_eviction(lab: &Lab, mut rule: impl FnMut(usize) -> Fault + Send + 'static) -> Sandbox {
        let mut seen = 0;
        lab.behind(move |request| {
            if !is_write(request) || !request.uri().path().ends_with("/eviction") {
                return Fault::None;
            }
            seen += 1;
            rule(seen)
        })
    }

    /// Creates a budget of 0 just before the first eviction, and deletes it before eviction number `until`.
    fn with_late_budget(lab: &Lab, until: usize) -> Sandbox {
        let (api, namespace) = (lab.api.clone(), lab.namespace.clone());
        on_eviction(lab, move |number| {
            let path = format!("/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets/late");
            if number == 1 {
                api.create(&budget("late", "web", 0).with(json!({"metadata": {"namespace": namespace}})));
                eventually("the budget is evaluated", || api.get(&path)["status"]["observedGeneration"] == 1);
            } else if number == until {
                api.delete(&path);
            }
            Fault::None
        })
    }

    #[test]
    fn a_spent_budget_is_waited_for() {
        let lab = skewed_lab();
        with_late_budget(&lab, 3).run("rebalance --yes").ok().says("Moved 1 of 1 pod.");
    }

    #[test]
    fn but_only_until_the_timeout() {
        let lab = skewed_lab();
        let run = with_late_budget(&lab, usize::MAX).run("rebalance --yes --timeout 1s");
        run.exits(2).says("The disruption budget late needs 4").says("Not evicted: web-");
        assert_eq!(spread(&lab, "web"), "a=4");
    }

    #[test]
    fn a_change_after_the_plan_was_shown_saves_the_next_eviction() {
        let lab = skewed_lab();
        let (api, replica_set) = (lab.api.clone(), replica_set_path(&lab, "web"));
        let sandbox = on_eviction(&lab, move |_| {
            api.patch(&replica_set, &json!({"spec": {"template": pod_template("web", "2600m", "1Gi")}}));
            Fault::None
        });
        sandbox.run("rebalance --rate 1 --yes").ok().says("is left as it is now: b has").says("Moved 1 of 2 pods.");
    }

    #[test]
    fn a_scale_down_in_mid_move_ends_the_workload_without_a_cooldown() {
        let lab = skewed_lab();
        let (api, replica_set) = (lab.api.clone(), replica_set_path(&lab, "web"));
        let (mut has_evicted, path) = (false, replica_set.clone());
        let sandbox = lab.behind(move |request| {
            if std::mem::replace(&mut has_evicted, is_write(request)) {
                api.patch(&path, &json!({"spec": {"replicas": 0}}));
                eventually("it has scaled down", || {
                    let status = api.get(&path)["status"].take();
                    status["observedGeneration"] == 2 && status["replicas"] == 0
                });
            }
            Fault::None
        });
        let run = sandbox.run("rebalance --rate 1 --yes");
        run.ok().says("has been scaled down").says("no replacement needed: web-").says("Not evicted: web-");
        assert!(lab.api.get(&replica_set)["metadata"]["annotations"][COOLDOWN].is_null());
    }

    #[test]
    fn a_failed_eviction_ends_with_an_account() {
        let denied: fn() -> Fault = || Fault::Status(403, "admission webhook denied the request");
        for (fault, code, account) in [
            (denied, 2, "Not evicted: web-"),
            (|| Fault::Status(504, "gateway timeout"), 2, "Perhaps evicted"),
            (|| Fault::ResetMidBody, 2, "Perhaps evicted"),
            (|| Fault::Status(404, "no such pod"), 0, "has just changed"),
            (|| Fault::Throttle, 0, "Moved 2 of 2 pods."),
        ] {
            let lab = skewed_lab();
            let sandbox = on_eviction(&lab, move |number| if number == 2 { fault() } else { Fault::None });
            sandbox.run("rebalance --rate 1 --yes").exits(code).says("ready on b").says(account);
        }
    }

    #[test]
    fn a_list_that_fails_plans_nothing() {
        let lab = skewed_lab();
        let sandbox = lab.behind(|request| {
            if request.uri().path().ends_with("/poddisruptionbudgets") {
                Fault::Status(403, "forbidden")
            } else {
                Fault::None
            }
        });
        sandbox.run("rebalance --yes").exits(2).says("cannot list poddisruptionbudgets").never_says("evict");
    }
}
