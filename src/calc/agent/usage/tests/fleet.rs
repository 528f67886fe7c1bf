//! A made-up fleet with a week of one agent's usage.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::rules::file::ConfigFile;
use crate::calc::agent::rules::input::RulesInput;
use crate::calc::agent::usage::agent::Agent;
use crate::calc::agent::usage::kubelets::{self, Counters, Running};
use crate::calc::agent::usage::nodes::{AgentNodes, RequestAndLimit};
use crate::calc::agent::usage::options::Options;
use crate::calc::agent::usage::previous::sizes_under;
use crate::calc::agent::usage::recommend::recommend;
use crate::calc::agent::usage::report::Recommendation;
use crate::calc::agent::usage::section;
use crate::calc::inventory::limit_range::LimitRange;
use crate::fixtures;
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::usage::{AgentUsage, ContainerUsage, PerResource, Period, SLOTS, Window};

pub const MI: f64 = (1 << 20) as f64;
/// Cores and GiB.
pub const SHAPES: [(u32, u32); 6] = [(2, 4), (4, 32), (8, 16), (16, 128), (32, 64), (96, 384)];

/// From a node's cores and GiB to the millicores and MiB that the agent needs there.
pub type Law = fn(f64, f64) -> (f64, f64);
pub const FLAT: Law = |_, _| (40.0, 100.0);
pub const PER_CORE: Law = |cores, _| (20.0 + 10.0 * cores, 100.0 + 10.0 * cores);

pub struct Fleet {
    pub nodes: Vec<Node>,
    pub daemon_set: Value,
    pub pods: Vec<Pod>,
    pub limit_ranges: Vec<LimitRange>,
    pub usage: AgentUsage,
    pub options: Options,
}

/// A node of the type `cCORES`, named `cCORES-NUMBER`.
pub fn node((cores, gib): (u32, u32), number: usize) -> Node {
    let labels = json!({"node.kubernetes.io/instance-type": format!("c{cores}")});
    let changes = json!({"metadata": {"labels": labels}, "status": {"capacity": {"cpu": cores.to_string()}}});
    fixtures::node(&format!("c{cores}-{number}"), &cores.to_string(), &format!("{gib}Gi"), changes)
}

impl Fleet {
    /// Three nodes of each shape, with usage that differs by up to a tenth between nodes and days.
    pub fn new(law: Law) -> Self {
        Self::seeded(law, 3, 0)
    }

    pub fn seeded(law: Law, each: usize, seed: u64) -> Self {
        let mut dice = fastrand::Rng::with_seed(seed);
        let window = Window::ending(Timestamp::UNIX_EPOCH, Duration::from_hours(7 * 24));
        let (mut nodes, mut containers) = (Vec::new(), Vec::new());
        for (shape, number) in SHAPES.into_iter().flat_map(|shape| (0..each).map(move |number| (shape, number))) {
            let (node, (cpu, memory)) = (node(shape, number), law(shape.0.into(), shape.1.into()));
            let busy = 1.0 - 0.07 * dice.f64();
            let day = |_| {
                let load = busy * (1.0 - 0.03 * dice.f64());
                Period {
                    seen: (1 << SLOTS) - 1,
                    high: PerResource { cpu: Some(cpu * load), memory: Some(memory * load * MI) },
                }
            };
            let (pod, periods) = (format!("on-{}", node.name), (0..window.periods).map(day).collect());
            containers.push(ContainerUsage {
                pod,
                container: "app".into(),
                node: node.name.clone(),
                periods,
                ..Default::default()
            });
            nodes.push(node);
        }
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        let template =
            json!({"metadata": {"labels": {"app": "agent"}}, "spec": {"containers": [{"name": "app", "image": "a"}]}});
        let fleet = Self {
            nodes,
            pods: Vec::new(),
            limit_ranges: Vec::new(),
            daemon_set: json!({
                "apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "agent", "namespace": "ns"},
                "spec": {"selector": {"matchLabels": {"app": "agent"}}, "template": template},
            }),
            usage: AgentUsage::new("a test".into(), window, 95.0, containers),
            options: Options {
                scales_from_zero: false,
                margin: PerResource { cpu: 0.1, memory: 0.1 },
                min_hours: 24.0,
                lowers_limits: false,
                adds_limits: false,
                group_by: None,
                prices: PerResource::default(),
                previous: None,
                has_one_size: false,
                trusts_room: true,
                room: None,
            },
        };
        fleet.with_resources(json!({"requests": {"cpu": "2", "memory": "2Gi"}}))
    }

    pub fn with_resources(mut self, resources: Value) -> Self {
        self.daemon_set["spec"]["template"]["spec"]["containers"][0]["resources"] = resources;
        self
    }

    /// Gives the container a memory limit, and kills it wherever it needs more.
    pub fn limited_to(self, mebibytes: u32) -> Self {
        let resources =
            json!({"requests": {"cpu": "2", "memory": "64Mi"}, "limits": {"memory": format!("{mebibytes}Mi")}});
        let (mut fleet, limit) = (self.with_resources(resources), f64::from(mebibytes) * MI);
        for used in &mut fleet.usage.containers {
            for period in used.periods.iter_mut().filter(|period| period.high.memory > Some(limit)) {
                (period.high.memory, used.killed_at) = (Some(0.6 * limit), Some(limit));
                used.oom_kills += 1;
            }
        }
        fleet
    }

    /// Takes the usage from what the kubelets say about the container of each of these pods.
    pub fn read_kubelets<'a>(&mut self, pods: impl Iterator<Item = (&'a Pod, Counters)>) {
        let running = Vec::from_iter(pods.map(|(pod, counters)| Running { pod, container: "app", counters }));
        let (window, containers) = kubelets::summarise(&running, self.usage.window.end, Duration::from_hours(7 * 24));
        self.usage =
            AgentUsage { is_from_kubelets: true, ..AgentUsage::new("a test".into(), window, 95.0, containers) };
    }

    pub fn set_previous(&mut self, config: &Value) {
        self.options.previous = Some(ConfigFile::read(config).unwrap());
    }

    pub fn add_node(&mut self, node: Node) {
        self.nodes.push(node);
        self.nodes.sort_by(|a, b| a.name.cmp(&b.name));
    }

    pub fn on(&mut self, node: &str) -> &mut ContainerUsage {
        self.usage.containers.iter_mut().find(|used| used.node == node).unwrap()
    }

    pub fn agent(&self) -> Agent {
        let installed = InstalledAgent::find("agent", [&self.daemon_set]).unwrap();
        let agent = Agent::new("ns", installed, Default::default()).unwrap().unwrap();
        Agent { pods: self.pods.clone(), limit_ranges: self.limit_ranges.clone(), ..agent }
    }

    pub fn recommend(&self) -> Recommendation {
        recommend(&self.agent(), &self.usage, &self.nodes, &self.options).unwrap()
    }

    pub fn config(&self) -> Value {
        section::config([(&self.agent(), self.recommend().section.as_ref())].into_iter(), false, &self.options)
            .document()
    }

    /// What `apply` would give the container on a node under this config.
    pub fn size_under(&self, config: &Value, node: &str) -> PerResource<RequestAndLimit> {
        let input = RulesInput { config: Some(ConfigFile::read(config).unwrap()), ..RulesInput::default() };
        let (agent, rules) = (self.agent(), input.for_agent("ns", "agent", None).unwrap());
        let nodes = AgentNodes::new(&agent, &self.usage, &self.nodes);
        sizes_under(&rules, &agent, &nodes)[nodes.index_of(node).unwrap()].as_ref().expect("the config is valid")[0]
    }

    /// The recommended CPU request, memory request and memory limit, in millicores and MiB. No limit is 0.
    pub fn size(&self, node: &str) -> [i64; 3] {
        let size = self.size_under(&self.config(), node);
        [size.cpu.request, size.memory.request.map(|bytes| bytes >> 20), size.memory.limit.map(|bytes| bytes >> 20)]
            .map(Option::unwrap_or_default)
    }

    /// A warning or the evidence of a cause has this text.
    #[track_caller]
    pub fn assert_warns(&self, text: &str) {
        let Recommendation { mut warnings, findings, .. } = self.recommend();
        warnings.extend(findings.into_iter().map(|finding| finding.evidence));
        assert!(warnings.iter().any(|warning| warning.contains(text)), "{warnings:?}");
    }
}
