//! Times the commands and comparable tools on a large cluster that it starts. docs/performance.md has the figures.
//!
//! It starts etcd and an API server on loopback and fills them. Each node lists 25 images and brings one Deployment of
//! 30 pods. A pod has ten env values, two probes, a volume, a status and managed fields, and one in three has a native
//! sidecar. One Deployment in five is piled on three nodes. Before anything is timed, the pod count and CPU total of
//! `nodes` are checked against what was put in.
//!
//! The floor is `curl` of the pods, as protobuf from the server's cache. `nodes --snapshot` reads a dump from `kubectl
//! get -o json`.

mod fill;
mod measure;
mod shapes;
pub mod support;

use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use serde_json::Value;

use self::measure::{Figures, side_by_side};
use self::support::plane::{Options, PROGRAMS, Plane};

/// Above this, the peers that hold every pod in memory would exhaust the machine.
const MOST_NODES_FOR_PEERS: usize = 1000;
const PEER: &str = "kubectl-view-allocations";

#[derive(Parser)]
struct Args {
    /// The size of each cluster; every node brings 30 pods
    #[arg(default_value = "500", value_parser = clap::value_parser!(u16).range(1..=5000))]
    nodes: Vec<u16>,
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
    let mut first: Option<(u16, [Figures; 2])> = None;
    for &nodes in &args.nodes {
        let mut plane = Plane::start(&Options { api_only: true, ..Options::default() });
        fill::fill(&mut plane, nodes.into());
        println!("\n{nodes} nodes, {} pods; median of {} rounds", usize::from(nodes) * shapes::REPLICAS, args.rounds);
        let bench = Bench { args: &args, plane: &plane, nodes: nodes.into() };
        bench.check_totals();
        let figures = [bench.inventory(), bench.rebalance()];
        if let Some((fewer, base)) = first {
            for ((command, now), base) in ["nodes", "rebalance"].into_iter().zip(figures).zip(base) {
                println!("  {command} takes {:.1} times as long as at {fewer} nodes", now.seconds / base.seconds);
            }
        }
        first.get_or_insert((nodes, figures));
        bench.beside_kubectl();
        if bench.nodes <= MOST_NODES_FOR_PEERS {
            bench.dump();
            fill::add_agents(&mut plane, nodes.into());
            Bench { args: &args, plane: &plane, nodes: nodes.into() }.status();
        }
    }
}

struct Bench<'a> {
    args: &'a Args,
    plane: &'a Plane,
    nodes: usize,
}

impl Bench<'_> {
    fn command(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shell_words::split(arguments).unwrap()).current_dir(&self.plane.folder);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("KUBECONFIG", self.plane.kubeconfig()).env("HOME", &self.plane.folder);
        command
    }

    fn ours(&self, arguments: &str) -> (String, Command) {
        (arguments.to_owned(), self.command(std::path::absolute(&self.args.binary).unwrap(), arguments))
    }

    fn kubectl(&self, arguments: &str) -> (String, Command) {
        (format!("kubectl {arguments}"), self.command(PROGRAMS.join("kubectl"), arguments))
    }

    fn compare(&self, programs: Vec<(String, Command)>) -> Vec<Figures> {
        side_by_side(programs, self.args.rounds.into())
    }

    /// Checks that the answer is right before its speed is measured.
    fn check_totals(&self) {
        let totals = "nodes --group-by kubernetes.io/os -o 'jsonpath={.total.pods} {.total.requests.cpu}'";
        let found = self.ours(totals).1.output().unwrap();
        let millicores: usize = (0..self.nodes).map(shapes::millicores_of_app).sum();
        assert_eq!(String::from_utf8_lossy(&found.stdout), format!("{} {millicores}", self.nodes * shapes::REPLICAS));
    }

    fn floor(&self) -> (String, Command) {
        let (server, token) = (&self.plane.server, &self.plane.token);
        let download = format!(
            "--silent --fail --http1.1 --cacert ca.crt --oauth2-bearer {token} \
             --header 'Accept: application/vnd.kubernetes.protobuf' {server}/api/v1/pods?resourceVersion=0"
        );
        ("the floor: curl of the pods".into(), self.command("curl", &download))
    }

    fn items(&self, arguments: &str) -> Vec<Value> {
        let printed: Value = serde_json::from_slice(&self.ours(arguments).1.output().unwrap().stdout).unwrap();
        printed["items"].as_array().unwrap().clone()
    }

    fn rebalance(&self) -> Figures {
        assert!(!self.items("rebalance -A --dry-run -o json").is_empty());
        self.compare(vec![self.floor(), self.ours("rebalance -A --dry-run")])[1]
    }

    fn status(&self) {
        let healthy = self.items("status -A -o json").iter().filter(|agent| agent["healthy"] == true).count();
        assert_eq!(healthy, shapes::AGENTS);
        println!("\n  with {} agents on every node", shapes::AGENTS);
        self.compare(vec![self.ours("nodes"), self.ours("status -A")]);
    }

    fn inventory(&self) -> Figures {
        let mut programs = vec![self.floor(), self.ours("nodes")];
        if !is_installed(PEER) {
            println!("  {PEER} is not on PATH; `cargo install {PEER}` adds it to the comparison");
        } else if self.nodes <= MOST_NODES_FOR_PEERS {
            programs.push((PEER.into(), self.command(PEER, "--group-by node")));
        }
        self.compare(programs)[1]
    }

    fn beside_kubectl(&self) {
        let pod = format!("{} -n {}", shapes::pod_name(0, 0), shapes::namespace(0));
        self.compare(vec![self.kubectl(&format!("get pod {pod}")), self.ours(&format!("find-controller {pod}"))]);
        std::fs::write(self.plane.folder.join("instances.json"), shapes::instances(self.nodes)).unwrap();
        self.compare(vec![
            self.kubectl("get nodes"),
            self.ours("groups"),
            self.ours("sync-nodes --instances instances.json --dry-run"),
        ]);
    }

    fn dump(&self) {
        let path = self.plane.folder.join("dump.json");
        let saved = self.kubectl("get nodes,pods -A -o json").1.stdout(File::create(&path).unwrap()).status().unwrap();
        assert!(saved.success());
        println!("\n  dump.json is {} MB", path.metadata().unwrap().len() / 1_000_000);
        let jq = is_installed("jq").then(|| ("jq empty dump.json".into(), self.command("jq", "empty dump.json")));
        if jq.is_none() {
            println!("  jq is not on PATH; install it to compare");
        }
        self.compare(jq.into_iter().chain([self.ours("nodes --snapshot dump.json")]).collect());
    }
}

fn is_installed(program: impl AsRef<Path>) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(&program).is_file())
}
