//! Usage from the kubelets. The API server does not proxy to a loopback address, so the test's proxy answers for them.

mod live {
    use super::super::*;
    use crate::support::cadvisor::{self, Cgroup};
    use crate::support::proxy::Fault;

    /// The requests that [`USAGE`] gives if it is the average of CPU and the peak of memory.
    const FROM_KUBELETS: &str = "m5.large 77m 132Mi, m5.2xlarge 193m 198Mi, c6i.4xlarge 350m 290Mi";

    /// `answer` gets each node's name, and the agent's container there.
    fn kubelets(lab: &Lab, answer: impl Fn(&str, Cgroup) -> Fault + Send + 'static) -> Sandbox {
        let (api, namespace) = (lab.api.clone(), lab.namespace.clone());
        lab.behind(move |request| {
            if request.uri().path().starts_with("/apis/metrics.k8s.io/") {
                return Fault::Status(404, "not found");
            }
            let path = request.uri().path().strip_prefix("/api/v1/nodes/");
            let Some(node) = path.and_then(|path| path.strip_suffix("/proxy/metrics/cadvisor")) else {
                return Fault::None;
            };
            let pods = api.list(&format!("/api/v1/namespaces/{namespace}/pods?fieldSelector=spec.nodeName%3D{node}"));
            let (millicores, peak) = placements().find(|placement| placement.0 == node).unwrap().3;
            let (namespace, pod) = (namespace.clone(), pods[0]["metadata"]["name"].as_str().unwrap().to_owned());
            let (container, held) = ("app".into(), 0.9 * peak);
            answer(node, Cgroup { namespace, pod, container, hours: 240.0, millicores, held, cache: 0.0, peak })
        })
    }

    fn healthy(_: &str, container: Cgroup) -> Fault {
        let whole_pod = Cgroup { container: String::new(), peak: 9000.0, ..container.clone() };
        let neighbour = Cgroup { pod: "agent-operator-bcdfg".into(), peak: 9000.0, ..container.clone() };
        Fault::Text(cadvisor::text(&[whole_pod, container, neighbour]))
    }

    #[test]
    fn a_cluster_without_a_store_is_sized_from_its_kubelets() {
        let lab = running(&[agent()]);
        let cluster = kubelets(&lab, healthy);
        let run = cluster.run("recommend -o json").ok().says("since no Prometheus was found");
        assert_eq!((&*requests(&run), &run.json()["source"]), (FROM_KUBELETS, &json!("the kubelets of 6 nodes")));
        cluster.run("recommend --usage-from kubelet").ok().says("AVERAGE").says("bursts of CPU").never_says("Backtest");
        cluster.run("recommend --usage-from prometheus").exits(2).says("no Prometheus was found");
        let checked = cluster.run("doctor recommend -o json").ok().json();
        assert_eq!(checked["usage"]["source"], "the kubelets");

        cluster.run(&format!("snapshot saved.json -n {} --usage-from kubelet", lab.namespace)).ok();
        assert_eq!(
            cluster.run(&format!("recommend -n {} --snapshot saved.json -o json", lab.namespace)).items(),
            run.items()
        );
        cluster.run("apply daemonset/agent --yes").ok();
        assert_eq!(cluster.run("recommend -o json --exit-code").ok().items()[0]["verdict"], "fine");
    }

    #[test]
    fn a_node_that_does_not_answer_is_named_and_stops_nothing() {
        let lab = running(&[agent()]);
        let cluster = kubelets(&lab, |node, container| match node {
            "m5.large-0" => Fault::Stall,
            "m5.2xlarge-0" => {
                Fault::Status(400, "error trying to reach service: dial tcp 192.0.2.1:10250: no route to host")
            }
            "c6i.4xlarge-0" => Fault::Text("<html>".into()),
            _ => healthy(node, container),
        });
        let run = cluster.run("recommend -o json --lower-limits").ok().says("Waiting for the kubelets");
        assert_eq!(requests(&run), FROM_KUBELETS);
        assert!(groups(&run).iter().all(|group| group["memory"]["recommendedLimit"] == 512 << 20), "{run}");
        cluster.run("doctor recommend").ok().says("to 3 nodes").says("not m5.large-0: no answer");
        run.says("(m5.large-0): no answer in 15s")
            .says("(m5.2xlarge-0): error trying to reach service: no route to host")
            .says("(c6i.4xlarge-0): cAdvisor has no series");
    }

    #[test]
    fn kubelets_that_give_nothing_say_which_step_failed() {
        let lab = running(&[agent()]);
        let forbidden = kubelets(&lab, |_, _| Fault::Status(403, "nodes is forbidden"));
        forbidden.run("recommend --usage-from kubelet").exits(2).says("reaching").says("deploy/rbac/kubelets.yaml");
        forbidden.run("recommend").exits(2).says("trying metrics-server").says("deploy/rbac/kubelets.yaml");
        let whole_pods =
            kubelets(&lab, |_, own| Fault::Text(cadvisor::text(&[Cgroup { container: String::new(), ..own }])));
        whole_pods.run("recommend --usage-from kubelet").exits(2).says("cri-dockerd").says("waiting will not help");
        whole_pods.run("doctor recommend").ok().says("no kubelet gives usage");
        let checked = whole_pods.run("doctor recommend --usage-from kubelet -o json").exits(1).json();
        assert_eq!(checked["usage"]["failedStep"], "labels");
    }

    #[test]
    fn an_agent_that_is_killed_is_starved_even_if_no_container_runs_and_a_restart_hides_no_peak() {
        let lab = running(&[agent()]);
        let whole = |own: &Cgroup| Cgroup { container: String::new(), ..own.clone() };
        let exit = |reason: &str, code: u8| {
            let last =
                json!({"terminated": {"reason": reason, "exitCode": code, "finishedAt": jiff::Timestamp::now()}});
            let status = json!({"name": "app", "image": "a", "imageID": "", "ready": true, "restartCount": 1, "lastState": last});
            for pod in lab.pods() {
                let path =
                    format!("/api/v1/namespaces/{}/pods/{}", lab.namespace, pod["metadata"]["name"].as_str().unwrap());
                lab.api.patch(&format!("{path}/status"), &json!({"status": {"containerStatuses": [status]}}));
            }
        };
        exit("Error", 1);
        let restarted = kubelets(&lab, move |_, own| {
            Fault::Text(cadvisor::text(&[whole(&own), Cgroup { held: 1.0, peak: 2.0, ..own }]))
        });
        assert_eq!(requests(&restarted.run("recommend -o json").ok()), FROM_KUBELETS);
        exit("OOMKilled", 137);
        let in_back_off = kubelets(&lab, move |_, own| Fault::Text(cadvisor::text(&[whole(&own)])));
        in_back_off.run("recommend").ok().says("starved").says("no usage from 6 nodes").never_says("cri-dockerd");
    }

    #[test]
    fn the_kubelets_stand_in_for_a_store_without_their_series_and_not_for_one_that_is_down() {
        let (lab, store) = (running(&[agent()]), Prometheus::start(1000));
        let metadata = json!({"name": "store", "labels": {"operated-prometheus": "true"}});
        lab.create(
            &json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"ports": [{"port": 9090}]}}),
        );
        let down = kubelets(&lab, healthy).run("recommend");
        let api = store.api.clone();
        let empty =
            lab.behind(move |request| match request.uri().to_string().split_once("/services/store%3A9090/proxy") {
                Some((_, query)) => Fault::Answer(api.get(query)),
                None => Fault::None,
            });
        let empty = empty.run("recommend");
        lab.kubectl("delete service store").ok();
        down.exits(2).says("reaching the source of usage failed").says("--usage-from kubelet");
        empty.says("Reading the kubelets, since").says("has no series container_memory_working_set_bytes");
    }
}
