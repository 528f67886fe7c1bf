//! `recommend`, against a real Prometheus.

mod applying;
mod causes;
mod faults;
mod html;
mod kills;
mod kubelets;
mod logins;
mod offline;
mod patch;
mod proof;
mod reaching;
mod series;
mod values;
mod verdicts;
mod weekly;

use serde_json::{Value, json};

use crate::support::objects::{With, is_ready, machine, pod_template, workload};
use crate::support::prometheus::{Labels, Minutes, Prometheus};
use crate::support::{Lab, Run, Sandbox, eventually};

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

/// A cluster of the six nodes, on each of which these agents run.
fn running(agents: &[Value]) -> Lab {
    let lab = Lab::new();
    placements().for_each(|(node, instance_type, ..)| drop(lab.api.create(&machine(&node, instance_type))));
    agents.iter().for_each(|agent| drop(lab.create(agent)));
    eventually("the agents run", || lab.pods().iter().filter(|pod| is_ready(pod)).count() == 6 * agents.len());
    lab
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

/// Six nodes of two types, an agent with these resources, and a week in a store.
struct Week {
    setup: Setup,
    agent: Value,
    objects: Vec<Value>,
}

const WEEK: Minutes = -10_080..0;
const MI: f64 = 1_048_576.0;
/// The millicores and MiB that the agent of a [`Week`] uses, unless a test says otherwise.
const USUAL: (f64, f64) = (50.0, 100.0);

impl Week {
    fn new(resources: Value) -> Self {
        let mut agent = agent().with(json!({"metadata": {"namespace": "default"}}));
        agent["spec"]["template"]["spec"]["containers"][0]["resources"] = resources;
        let objects =
            (0..6).map(|index| machine(&format!("node-{index}"), ["m5.large", "c6i.4xlarge"][index / 3])).collect();
        Self { setup: Setup::new(), agent, objects }
    }

    fn limited_to(memory: &str) -> Self {
        Self::new(json!({"requests": {"cpu": "250m", "memory": "256Mi"}, "limits": {"memory": memory}}))
    }

    /// Calls `write` for each node's pod, with the node's index and the container's labels.
    fn each(&self, pod: &str, more: Labels, write: impl Fn(&Prometheus, usize, Labels)) {
        for index in 0..6 {
            let (node, pod) = (format!("node-{index}"), format!("{pod}{index}"));
            write(&self.setup.prometheus, index, &container("default", &pod, &[&[("node", &*node)], more].concat()));
        }
    }

    fn uses(&self, usage: impl Fn(usize, i64) -> (f64, f64)) {
        self.each("agent-bcdf", &[], |store, index, labels| {
            store.write_usage(labels, WEEK, |minute| usage(index, minute))
        });
    }

    fn run(&self, command: &str) -> Run {
        self.setup.sandbox.write_list("cluster.json", &[&self.objects[..], std::slice::from_ref(&self.agent)].concat());
        self.setup.sandbox.run(&format!("{command} --snapshot cluster.json"))
    }

    fn recommend(&self, flags: &str) -> Run {
        self.run(&format!("recommend --prometheus {} {flags}", self.setup.prometheus.url)).ok()
    }

    /// The verdict, the causes, and for each group the recommended millicores, MiB and limit in MiB.
    fn result(&self, flags: &str) -> Value {
        let run = self.recommend(&format!("-o json {flags}"));
        let size = |group: &Value| {
            let mebibytes = |key: &str| group["memory"][key].as_i64().map(|bytes| bytes >> 20);
            json!([group["cpu"]["recommendedRequest"], mebibytes("recommendedRequest"), mebibytes("recommendedLimit")])
        };
        json!([run.items()[0]["verdict"], run.items()[0]["causes"], Vec::from_iter(groups(&run).iter().map(size))])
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
