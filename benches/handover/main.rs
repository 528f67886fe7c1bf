//! Times a first `apply` beside a plain rolling update of the same DaemonSet. docs/performance.md has the figures.
//!
//! It runs the real controllers and scheduler, with pods that are Ready at once unless `--min-ready-seconds` slows
//! them. Both rollouts have at most a tenth of the nodes down, so the difference is the handover itself.

#[path = "../fleet/support.rs"]
pub mod support;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::Instant;

use clap::Parser;
use serde_json::{Value, json};

use self::support::eventually;
use self::support::objects::{INSTANCE_TYPE, With, is_ready, node, pod_template, workload};
use self::support::plane::{Options, PROGRAMS, Plane};

const PODS: &str = "/api/v1/namespaces/default/pods";

#[derive(Parser)]
struct Args {
    /// The number of groups in each cluster
    #[arg(default_values = ["6", "30"], value_parser = clap::value_parser!(u16).range(1..))]
    groups: Vec<u16>,
    #[arg(long, default_value = "100")]
    nodes: usize,
    /// How often each rollout is timed
    #[arg(long, default_value = "3", value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// The DaemonSet's minReadySeconds, which stands for the time that a real agent takes to start
    #[arg(long, default_value = "0")]
    min_ready_seconds: u16,
    /// The build to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_kubectl-nodeagent"))]
    binary: PathBuf,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

/// One rollout: how long it took, and the most nodes that had no ready agent at once.
#[derive(Clone, Copy)]
struct Rollout {
    seconds: f64,
    most_down: usize,
}

fn main() {
    let args = Args::parse();
    for &groups in &args.groups {
        let plane = Plane::start(&Options::default());
        for number in 0..args.nodes {
            let group = number % usize::from(groups);
            let labels = json!({"metadata": {"labels": {INSTANCE_TYPE: format!("type-{group}")}}});
            let (cpu, memory) = (format!("{}", 8 + group), format!("{}Gi", 32 + group));
            plane.api.create(&node(&format!("node-{number}"), &cpu, &memory).with(labels));
        }
        let bench = Bench { args: &args, plane: &plane };
        let (mut plain, mut ours): (Vec<_>, Vec<_>) = (0..args.rounds).map(|_| bench.round()).unzip();
        println!("\n{} nodes in {groups} groups, maxUnavailable 10%; median of {} rounds\n", args.nodes, args.rounds);
        let floor = summary(&mut plain).seconds;
        for (name, rollouts) in [("a plain rolling update", &mut plain), ("a first apply", &mut ours)] {
            let Rollout { seconds, most_down } = summary(rollouts);
            println!("  {name:<24} {seconds:>6.1} s {:>6.2}x   at most {most_down} nodes down", seconds / floor);
        }
    }
}

/// The median time and the worst outage.
fn summary(rollouts: &mut [Rollout]) -> Rollout {
    rollouts.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let most_down = rollouts.iter().map(|rollout| rollout.most_down).max().unwrap();
    Rollout { seconds: rollouts[rollouts.len() / 2].seconds, most_down }
}

struct Bench<'a> {
    args: &'a Args,
    plane: &'a Plane,
}

impl Bench<'_> {
    fn run(&self, program: PathBuf, arguments: &str) {
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).env_clear().env("KUBECONFIG", self.plane.kubeconfig());
        let output = command.env("HOME", &self.plane.folder).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn kubectl(&self, arguments: &str) {
        self.run(PROGRAMS.join("kubectl"), arguments);
    }

    /// Installs the DaemonSet, rolls it with kubectl, splits it, and removes it.
    fn round(&self) -> (Rollout, Rollout) {
        let spec = json!({
            "minReadySeconds": self.args.min_ready_seconds,
            "updateStrategy": {"rollingUpdate": {"maxUnavailable": "10%"}},
        });
        let agent = workload("DaemonSet", "agent", pod_template("agent", "50m", "100Mi"));
        self.plane.api.create(&agent.with(json!({"metadata": {"namespace": "default"}, "spec": spec})));
        self.kubectl("rollout status daemonset/agent");
        let plain = self.measure(|| {
            self.kubectl("set resources daemonset/agent --requests cpu=60m");
            self.kubectl("rollout status daemonset/agent");
        });
        let ours = self.measure(|| {
            self.run(self.args.binary.clone(), "apply daemonset/agent --preset kubescape --yes --force --verify 0")
        });
        self.kubectl("delete daemonsets --all");
        eventually("the pods are gone", || self.plane.api.list(PODS).is_empty());
        (plain, ours)
    }

    /// Times `roll`, which must replace every pod.
    fn measure(&self, roll: impl FnOnce()) -> Rollout {
        let (nodes, events) = (self.args.nodes, self.plane.api.watch(PODS));
        let watcher = thread::spawn(move || most_down(nodes, events));
        let started = Instant::now();
        roll();
        let seconds = started.elapsed().as_secs_f64();
        eventually("every pod has been replaced", || watcher.is_finished());
        Rollout { seconds, most_down: watcher.join().unwrap() }
    }
}

/// Follows the pods until each node has a second one that is ready.
fn most_down(nodes: usize, events: impl Iterator<Item = Value>) -> usize {
    let (mut is_ready_by_uid, mut most) = (BTreeMap::new(), 0);
    for event in events {
        let pod = &event["object"];
        is_ready_by_uid.insert(pod["metadata"]["uid"].to_string(), event["type"] != "DELETED" && is_ready(pod));
        let ready = is_ready_by_uid.values().filter(|is_ready| **is_ready).count();
        // The first events are the pods that were there.
        if is_ready_by_uid.len() >= nodes {
            most = most.max(nodes - ready);
        }
        if is_ready_by_uid.len() == nodes * 2 && ready == nodes {
            return most;
        }
    }
    panic!("the watch ended early");
}
