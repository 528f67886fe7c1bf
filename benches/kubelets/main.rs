//! Times `recommend` on many kubelets, beside downloading their answers. docs/performance.md has the figures.
//!
//! A server with TLS answers for the kubelets, in front of a real API server. Each node has 30 pods of three cgroups,
//! five of them agents. Unlike the floor, `recommend` also lists the nodes and pods, and works out the sizes.

#[path = "../../tests/cli/support/cadvisor.rs"]
pub mod cadvisor;
#[path = "../../tests/cli/support/http.rs"]
pub mod http;
#[path = "../fleet/measure.rs"]
pub mod measure;
#[path = "../fleet/support.rs"]
pub mod support;

use std::path::PathBuf;
use std::process::Command;

use clap::Parser;
use serde_json::{Value, json};

use self::cadvisor::Cgroup;
use self::measure::side_by_side;
use self::support::api;
use self::support::objects::{MACHINES, With, kubeconfig, machine, pod_template, workload};
use self::support::plane::{Options, Plane};

const AGENTS: [&str; 5] = ["logs", "metrics", "network", "security", "storage"];
const OTHER_PODS: usize = 25;
/// This is how many the plugin reads at once.
const AT_ONCE: &str = "32";

#[derive(Parser)]
struct Args {
    /// The size of the cluster
    #[arg(default_value = "500", value_parser = clap::value_parser!(u16).range(6..=500))]
    nodes: u16,
    /// How often each program is timed
    #[arg(long, default_value = "5", value_parser = clap::value_parser!(u16).range(1..))]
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
    let plane = Plane::start(&Options { api_only: true, ..Options::default() });
    fill(&plane, args.nodes.into());

    // The API server does not proxy to a loopback address, so a server in front of it answers for the kubelets. All
    // nodes share the part about other pods, since a program's peak memory counts that of the benchmark.
    let others = cadvisor::text(&Vec::from_iter((0..OTHER_PODS).flat_map(|pod| cgroups(format!("web-{pod:05}"), 0))));
    let agents = |node: usize| {
        cadvisor::text(&AGENTS.map(|agent| cgroups(format!("{agent}-NODE#"), node % MACHINES.len())).concat())
    };
    let (by_shape, api) = (Vec::from_iter((0..MACHINES.len()).map(agents)), plane.api.clone());
    let megabytes = (others.len() + by_shape[0].len()) as f64 / 1e6;
    let url = http::serve_tls(&plane.folder, move |request, stream| {
        let path = request.uri().path().strip_prefix("/api/v1/nodes/node-");
        let Some(node) = path.and_then(|path| path.strip_suffix("/proxy/metrics/cadvisor")) else {
            return http::forward(&api, request, stream, false);
        };
        let own = by_shape[node.parse::<usize>().unwrap() % MACHINES.len()].replace("NODE#", node);
        http::write_head(stream, 200, &[("content-length", &(own.len() + others.len()).to_string())])?;
        [&own, &others].into_iter().try_for_each(|part| std::io::Write::write_all(stream, part.as_bytes()))
    });
    let (authority, config) = (plane.folder.join("ca.crt"), plane.folder.join("kubelets.kubeconfig"));
    std::fs::write(
        &config,
        kubeconfig(json!({"server": url, "certificate-authority": authority}), json!({})).to_string(),
    )
    .unwrap();

    let ours = || {
        let mut command = Command::new(&args.binary);
        command.args(["recommend", "-o", "json"]).env("KUBECONFIG", &config);
        command
    };
    // The answer must be right before its speed counts.
    let report: Value = serde_json::from_slice(&ours().output().unwrap().stdout).unwrap();
    assert_eq!(report["source"], format!("the kubelets of {} nodes", args.nodes));
    let is_whole = |item: &&Value| item["nodes"] == args.nodes && item["groupBy"].is_string();
    assert_eq!(report["items"].as_array().unwrap().iter().filter(is_whole).count(), AGENTS.len());

    let mut curl = Command::new("curl");
    curl.args([
        "--silent",
        "--fail",
        "--noproxy",
        "*",
        "--parallel",
        "--parallel-immediate",
        "--parallel-max",
        AT_ONCE,
    ]);
    curl.arg("--cacert").arg(authority);
    curl.arg(format!("{url}/api/v1/nodes/node-[00000-{:05}]/proxy/metrics/cadvisor", args.nodes - 1));
    println!("\n{} kubelets with {megabytes:.1} MB each; median of {} rounds", args.nodes, args.rounds);
    side_by_side(
        vec![("the floor: curl of the answers".into(), curl), ("recommend".into(), ours())],
        args.rounds.into(),
    );
}

/// The cgroups of a pod: its own, its sandbox's and its container's.
fn cgroups(pod: String, shape: usize) -> [Cgroup; 3] {
    let size = (1 + shape) as f64;
    ["", "", "app"].map(|container| Cgroup {
        namespace: "default".into(),
        pod: pod.clone(),
        container: container.into(),
        hours: 240.0,
        millicores: 30.0 * size,
        held: 60.0 * size,
        cache: 0.0,
        peak: 70.0 * size,
    })
}

fn fill(plane: &Plane, nodes: usize) {
    let daemon_sets = AGENTS.map(|name| {
        let daemon_set = workload("DaemonSet", name, pod_template(name, "200m", "256Mi"));
        plane.api.create(&daemon_set.with(json!({"metadata": {"namespace": "default"}})))
    });
    for index in 0..nodes {
        let node = format!("node-{index:05}");
        plane.api.create(&machine(&node, MACHINES[index % MACHINES.len()].0));
        for (daemon_set, agent) in daemon_sets.iter().zip(AGENTS) {
            let owner = json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "name": agent, "uid": daemon_set["metadata"]["uid"], "controller": true});
            let pod = daemon_set["spec"]["template"].clone().with(json!({
                "apiVersion": "v1", "kind": "Pod", "spec": {"nodeName": node},
                "metadata": {"name": format!("{agent}-{index:05}"), "namespace": "default", "ownerReferences": [owner]},
            }));
            plane.api.create(&pod);
            plane.api.patch(&format!("{}/status", api::path_of(&pod)), &json!({"status": {"phase": "Running"}}));
        }
    }
}
