//! `recommend`, against a real Prometheus.

mod applying;
mod faults;
mod offline;
mod series;

use serde_json::{Value, json};

use crate::support::objects::{With, machine, pod_template, workload};
use crate::support::prometheus::{Labels, Minutes, Prometheus};
use crate::support::{Run, Sandbox};

const TWO_DAYS: Minutes = -2880..0;
/// Two nodes of each of these types, named `TYPE-0` and `TYPE-1`, with the millicores and MiB that the agent uses.
const USAGE: [(&str, f64, f64); 3] =
    [("m5.large", 40.0, 120.0), ("m5.2xlarge", 100.0, 180.0), ("c6i.4xlarge", 180.0, 260.0)];
/// The requests that this usage gives with the default margins.
const REQUESTS: &str = "m5.large 44m 132Mi, m5.2xlarge 110m 198Mi, c6i.4xlarge 198m 290Mi";

fn agent() -> Value {
    let mut template = pod_template("agent", "500m", "512Mi");
    template["spec"]["containers"][0]["resources"]["limits"] = json!({"memory": "512Mi"});
    workload("DaemonSet", "agent", template)
}

/// Each node's name and type, a name for a pod that it has had, and that pod's usage.
fn placements() -> impl Iterator<Item = (String, &'static str, String, (f64, f64))> {
    (0..6).map(|index| {
        let (instance_type, cpu, memory) = USAGE[index / 2];
        (format!("{instance_type}-{}", index % 2), instance_type, format!("agent-bcdf{}", index + 2), (cpu, memory))
    })
}

fn container<'a>(namespace: &'a str, pod: &'a str, more: Labels<'a>) -> Vec<(&'a str, &'a str)> {
    [&[("namespace", namespace), ("pod", pod), ("container", "app")], more].concat()
}

/// Two days of [`USAGE`], labelled as kube-prometheus-stack labels it.
fn write_history(prometheus: &Prometheus, namespace: &str, more: Labels) {
    for (node, _, pod, usage) in placements() {
        prometheus.write_usage(&container(namespace, &pod, &[&[("node", &*node)], more].concat()), TWO_DAYS, |_| usage);
    }
}

/// A saved cluster with the six nodes and the agent, and a Prometheus beside it.
struct Setup {
    sandbox: Sandbox,
    prometheus: Prometheus,
}

impl Setup {
    fn new() -> Self {
        Self::with(Prometheus::start(50_000_000), &[])
    }

    fn with(prometheus: Prometheus, more_objects: &[Value]) -> Self {
        let sandbox = Sandbox::new();
        let nodes = placements().map(|(node, instance_type, ..)| machine(&node, instance_type));
        let agent = agent().with(json!({"metadata": {"namespace": "default"}}));
        sandbox.write_list("cluster.json", &nodes.chain([agent]).chain(more_objects.to_vec()).collect::<Vec<_>>());
        Self { sandbox, prometheus }
    }

    fn run_at(&self, url: &str, flags: &str) -> Run {
        self.sandbox.run(&format!("recommend --snapshot cluster.json --window 2d --prometheus {url} -o json {flags}"))
    }

    fn run(&self, flags: &str) -> Run {
        self.run_at(&self.prometheus.url, flags)
    }
}

fn groups(run: &Run) -> Vec<Value> {
    run.items()[0]["containers"][0]["groups"].as_array().unwrap().clone()
}

fn requests(run: &Run) -> String {
    let describe = |group: &Value| {
        let [cpu, memory] =
            ["cpu", "memory"].map(|resource| group[resource]["recommendedRequest"].as_i64().unwrap_or(0));
        format!("{} {cpu}m {}Mi", group["name"].as_str().unwrap(), memory >> 20)
    };
    groups(run).iter().map(describe).collect::<Vec<_>>().join(", ")
}
