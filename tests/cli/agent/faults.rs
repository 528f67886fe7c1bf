//! Bad days, through a proxy in front of a real API server.

mod live {
    use super::super::*;
    use crate::support::http::Request;
    use crate::support::proxy::{Fault, is_write};

    type Misbehaviour = fn() -> Fault;

    /// `fault` for the first `times` requests that `applies` to.
    fn failing(lab: &Lab, times: usize, applies: fn(&Request) -> bool, fault: fn() -> Fault) -> Sandbox {
        let mut seen = 0;
        let sandbox = lab.behind(move |request| {
            seen += usize::from(applies(request));
            if applies(request) && seen <= times { fault() } else { Fault::None }
        });
        sandbox.save_agent(&agent("1"));
        sandbox
    }

    fn writes_second_group(request: &Request) -> bool {
        is_write(request) && request.uri().path().ends_with("/agent-m5-2xlarge")
    }

    #[test]
    fn a_passing_fault_is_ridden_out() {
        let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 1);
        let faults: [fn() -> Fault; 4] =
            [|| Fault::Throttle, || Fault::Status(503, "away"), || Fault::Status(500, "etcd"), || Fault::ResetMidBody];
        for fault in faults {
            assert_eq!(failing(&lab, 2, |_| true, fault).run("groups -o json").ok().items().len(), 2);
            failing(&lab, 2, writes_second_group, fault).run("apply -f agent.json --preset kubescape --yes").ok();
            lab.assert_sizes(2, size_of_type);
            lab.run("remove agent --yes").ok();
            lab.await_agents(0);
        }
    }

    #[test]
    fn a_lasting_fault_ends_with_its_cause_and_no_partial_answer() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        let faults: [(Misbehaviour, &str); 6] = [
            (|| Fault::Throttle, "Too many requests"),
            (|| Fault::Status(503, "the server is away"), "the server is away"),
            (|| Fault::Stall, "timed out"),
            (|| Fault::ResetMidBody, "connection to the server broke"),
            (|| Fault::Status(401, "Unauthorized"), "log in again"),
            (|| Fault::Status(403, "nodes is forbidden: User cannot list"), "doctor"),
        ];
        for (fault, cause) in faults {
            let run = failing(&lab, usize::MAX, |_| true, fault)
                .run("render -f agent.json --preset kubescape --request-timeout 2s")
                .exits(2)
                .says(cause);
            assert_eq!(run.stdout, "");
        }
    }

    #[test]
    fn a_list_that_expires_between_pages_starts_over_or_fails() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        (0..501).for_each(|number| {
            drop(lab.api.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {
                "name": format!("old-{number}"), "namespace": lab.namespace,
                "labels": {"kubectl-nodeagent/agent": "log-shipper", "kubectl-nodeagent/namespace": lab.namespace},
            }})))
        });
        let is_later_page = |request: &Request| request.uri().to_string().contains("continue=");
        let diff = |times| {
            failing(&lab, times, is_later_page, || Fault::Status(410, "too old"))
                .run("diff --template builtin --preset kubescape --prune")
        };
        diff(1).exits(1).says("501 to delete");
        diff(usize::MAX).exits(2).says("too old");
    }

    #[test]
    fn a_refusal_halfway_through_a_handover_is_accounted_for_and_resumed() {
        let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 1);
        lab.run_original(&agent("1"));
        lab.assert_within_budget(1, || {
            let refusing = failing(&lab, usize::MAX, writes_second_group, || {
                Fault::Status(403, "admission webhook denied the request")
            });
            refusing
                .run("apply daemonset/agent --preset kubescape --yes")
                .exits(2)
                .says("admission webhook denied")
                .says("Not done: daemonset.apps/agent-m5-2xlarge created");
            lab.run("status agent").exits(1).says("unfinished");
            lab.run("apply daemonset/agent --preset kubescape --yes").ok();
        });
        lab.assert_sizes(2, size_of_type);
    }

    #[test]
    fn a_plan_that_the_cluster_has_overtaken_is_not_carried_out() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        lab.run_original(&agent("1"));
        let (api, path) = (lab.api.clone(), format!("{}/agent", lab.daemon_sets_path()));
        let slow = lab.behind(move |request| {
            if request.method() == "POST" && request.uri().path().ends_with("/leases") {
                api.patch(&path, &json!({"spec": {"minReadySeconds": 1}}));
            }
            Fault::None
        });
        slow.run("apply daemonset/agent --preset kubescape --yes").exits(2).says("has changed since the plan was made");
        assert_eq!(lab.daemon_set_names(), ["agent"]);
        lab.kubectl("get leases").says("No resources found");
    }
}
