//! Times `apply -A` beside the resize requests that it has to send. docs/performance.md has the figures.
//!
//! It sizes the agents with `apply -A --via policy`. The floor sends only one resize request for each pod, 8 or 80 at
//! once, whichever is quicker.

#[path = "../fleet/support.rs"]
pub mod support;

use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::Instant;

use clap::Parser;
use serde_json::{Value, json};

use self::support::eventually;
use self::support::objects::{INSTANCE_TYPE, With, is_ready, node, pod_template, workload};
use self::support::plane::{Options, Plane};

const PODS: &str = "/api/v1/namespaces/default/pods";
/// The floor has as many requests under way as the plugin has for one agent, or for all: the quicker of the two counts.
const REQUESTS_AT_ONCE: [usize; 2] = [8, 80];

#[derive(Parser)]
struct Args {
    #[arg(long, default_value = "10")]
    agents: usize,
    #[arg(long, default_value = "100")]
    nodes: usize,
    #[arg(long, default_value = "3", value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// The build to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_kubectl-nodeagent"))]
    binary: PathBuf,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let args = Args::parse();
    let plane = Plane::start(&Options::default());
    for number in 0..args.nodes {
        let labels = json!({"metadata": {"labels": {INSTANCE_TYPE: format!("type-{}", number % 6)}}});
        plane.api.create(&node(&format!("node-{number}"), &format!("{}", 8 + number % 6), "32Gi").with(labels));
    }
    for name in (0..args.agents).map(|number| format!("agent-{number}")) {
        let agent = workload("DaemonSet", &name, pod_template(&name, "50m", "100Mi"));
        plane.api.create(&agent.with(json!({"metadata": {"namespace": "default"}})));
    }
    eventually("the agents run", || {
        plane.api.list(PODS).iter().filter(|pod| is_ready(pod)).count() == args.agents * args.nodes
    });
    let run = |arguments: &str| {
        let mut command = Command::new(&args.binary);
        command.args(arguments.split(' ')).env_clear().env("KUBECONFIG", plane.kubeconfig()).env("HOME", &plane.folder);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    };

    let (pods, mut floors, mut ours) = (plane.api.list(PODS), Vec::new(), Vec::new());
    for _ in 0..args.rounds {
        ours.push(seconds(|| run("apply -A --via policy --requests cpu=80m --yes")));
        let is_sized = |pod: &Value| pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] == "80m";
        assert!(plane.api.list(PODS).iter().all(is_sized));
        (0..args.agents).for_each(|number| run(&format!("revert agent-{number} --yes")));
        let [few, many] =
            [0, 1].map(|way| seconds(|| resize(&plane, &pods, ["80m", "50m"][way], REQUESTS_AT_ONCE[way])));
        floors.push(few.min(many));
    }
    let (floor, ours) = (median(floors), median(ours));
    println!("\n{} agents on {} nodes; median of {} rounds\n", args.agents, args.nodes, args.rounds);
    println!("  the resize requests alone {floor:>6.1} s");
    println!("  apply -A                  {ours:>6.1} s   the goal is {:.1} s", floor * 2.0 + 5.0);
}

fn resize(plane: &Plane, pods: &[Value], cpu: &str, at_once: usize) {
    let patch = &json!({"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": cpu}}}]}});
    thread::scope(|scope| {
        for share in pods.chunks(pods.len().div_ceil(at_once)) {
            let api = plane.api.clone();
            scope.spawn(move || {
                for name in share.iter().map(|pod| pod["metadata"]["name"].as_str().unwrap()) {
                    api.try_call(
                        "PATCH",
                        &format!("{PODS}/{name}/resize"),
                        "application/strategic-merge-patch+json",
                        patch,
                    )
                    .unwrap();
                }
            });
        }
    });
}

fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
