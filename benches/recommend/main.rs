//! Times `recommend` beside the two queries that any such tool must ask. docs/performance.md has the figures.
//!
//! Prometheus gets a week of samples, one a minute, for seven containers on each node, with RSS, active file pages,
//! restarts and requests. Every pod is replaced once, which gives one agent a new size. The floor asks its two
//! queries one after the other, where `recommend` asks three at a time.

#[path = "../fleet/measure.rs"]
pub mod measure;
#[path = "../fleet/support.rs"]
pub mod support;

use std::path::PathBuf;
use std::process::Command;

use clap::Parser;
use serde_json::{Value, json};

use self::measure::side_by_side;
use self::support::objects::{MACHINES, With, machine, pod_template, workload};
use self::support::plane::{Options, Plane};
use self::support::prometheus::{Labels, Minutes, Prometheus};

/// Each agent's name, and its containers.
const AGENTS: [(&str, &[&str]); 5] = [
    ("logs", &["shipper", "reloader"]),
    ("metrics", &["exporter"]),
    ("network", &["agent"]),
    ("security", &["sensor"]),
    ("storage", &["driver", "registrar"]),
];
const MINUTES_PER_DAY: i64 = 1440;
const MEBIBYTE: f64 = 1_048_576.0;

#[derive(Parser)]
struct Args {
    /// The size of each cluster
    #[arg(default_values = ["33", "500"], value_parser = clap::value_parser!(u16).range(6..))]
    nodes: Vec<u16>,
    /// How often each program is timed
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
    for &nodes in &args.nodes {
        let (plane, prometheus) =
            (Plane::start(&Options { api_only: true, ..Options::default() }), Prometheus::start(50_000_000));
        fill(&plane, &prometheus, nodes.into());
        let ours = || {
            let mut command = Command::new(&args.binary);
            command
                .args(["recommend", "-o", "json", "--prometheus", &prometheus.url])
                .env("KUBECONFIG", plane.kubeconfig());
            command
        };
        // The answer must be right before its speed counts.
        let report: Value = serde_json::from_slice(&ours().output().unwrap().stdout).unwrap();
        let is_whole = |item: &Value| {
            item["nodes"] == nodes && item["hours"].as_f64() > Some(160.0) && item["groupBy"].is_string()
        };
        let items = report["items"].as_array().unwrap();
        assert_eq!(items.iter().filter(|item| is_whole(item)).count(), AGENTS.len());
        let mut causes: Vec<String> = items.iter().map(|item| item["causes"].to_string()).collect();
        causes.sort();
        assert_eq!(causes, [r#"["cache"]"#, r#"["leak"]"#, r#"["startup"]"#, "[]", "[]"]);
        assert_eq!(items.iter().filter(|item| item["sinceChange"]["tooEarly"] == false).count(), 1);

        println!(
            "\n{nodes} nodes, {} agents, a week at one sample a minute; median of {} rounds",
            AGENTS.len(),
            args.rounds
        );
        side_by_side(
            vec![("the floor: two queries by curl".into(), floor(&prometheus)), ("recommend".into(), ours())],
            args.rounds.into(),
        );
    }
}

/// One query for each container's peak of memory, and then one for its percentile of CPU.
fn floor(prometheus: &Prometheus) -> Command {
    let series = r#"{namespace="default",container!=""}"#;
    let queries = [
        format!("max by (pod, container) (max_over_time(container_memory_working_set_bytes{series}[7d]))"),
        format!(
            "quantile_over_time(0.95, (max by (pod, container) (rate(container_cpu_usage_seconds_total{series}[5m])))[7d:5m])"
        ),
    ];
    let mut curl = Command::new("curl");
    for (index, query) in queries.iter().enumerate() {
        curl.args((index > 0).then_some("--next")).args(["--silent", "--fail", "--noproxy", "*", "--data-urlencode"]);
        curl.arg(format!("query={query}")).arg(format!("{}/api/v1/query", prometheus.url));
    }
    curl
}

/// Every pod was replaced once, three days ago. One container fills with page cache, one has a peak as it starts, and one
/// leaks until it is killed.
fn fill(plane: &Plane, prometheus: &Prometheus, nodes: usize) {
    let daemon_sets = AGENTS.map(|(name, containers)| {
        let mut template = pod_template(name, "200m", "256Mi");
        let container = template["spec"]["containers"][0].take();
        template["spec"]["containers"] =
            containers.iter().map(|name| container.clone().with(json!({"name": name}))).collect();
        plane.api.create(&workload("DaemonSet", name, template).with(json!({"metadata": {"namespace": "default"}})))
    });
    for index in 0..nodes {
        let (node, shape) = (format!("node-{index}"), index % MACHINES.len());
        plane.api.create(&machine(&node, MACHINES[shape].0));
        for (daemon_set, (agent, containers)) in daemon_sets.iter().zip(AGENTS) {
            let [earlier, pod] = ["b", "c"].map(|life| format!("{agent}-{life}{index:04}"));
            let owner = json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "name": agent, "uid": daemon_set["metadata"]["uid"], "controller": true});
            plane.api.create(&daemon_set["spec"]["template"].clone().with(json!({
                "apiVersion": "v1", "kind": "Pod", "spec": {"nodeName": node},
                "metadata": {"name": pod, "namespace": "default", "ownerReferences": [owner]},
            })));
            let usage = |minute: i64| {
                let wave = (minute as f64 / MINUTES_PER_DAY as f64 * std::f64::consts::TAU + index as f64).sin();
                let size = (1 + shape) as f64;
                (30.0 * size * (1.0 + 0.3 * wave), 60.0 * size * (1.0 + 0.05 * wave))
            };
            for (pod, days) in [(&earlier, -7..-3), (&pod, -3..0)] {
                for container in containers {
                    let image = format!("registry.example/{agent}:1");
                    let labels = [
                        ("namespace", "default"),
                        ("pod", pod),
                        ("container", container),
                        ("node", &node),
                        ("image", &image),
                    ];
                    write_container(
                        prometheus,
                        container,
                        &labels,
                        days.start * MINUTES_PER_DAY..days.end * MINUTES_PER_DAY,
                        usage,
                    );
                }
            }
        }
    }
}

/// What cAdvisor and kube-state-metrics report about one container of one pod.
fn write_container(
    prometheus: &Prometheus,
    name: &str,
    labels: Labels,
    minutes: Minutes,
    usage: impl Fn(i64) -> (f64, f64),
) {
    const BETWEEN_KILLS: i64 = 2000;
    let age = |minute: i64| minute - minutes.start;
    let cache = |minute: i64| if name == "shipper" { (age(minute) as f64 / 2.0).min(600.0) } else { 0.0 };
    let held = |minute: i64| match name {
        "sensor" if age(minute) < 3 => usage(minute).1 * 4.0,
        "exporter" => usage(minute).1 + (age(minute) % BETWEEN_KILLS) as f64 / 5.0,
        _ => usage(minute).1,
    };
    prometheus.write_usage(labels, minutes.clone(), |minute| (usage(minute).0, held(minute) + cache(minute)));
    prometheus.write("container_memory_rss", labels, minutes.clone(), |minute| (held(minute) * MEBIBYTE).round());
    prometheus
        .write("container_memory_total_active_file_bytes", labels, minutes.clone(), |minute| cache(minute) * MEBIBYTE);
    let mebibytes = if name == "agent" && minutes.end < 0 { 128.0 } else { 256.0 };
    for (resource, amount) in [("cpu", 0.2), ("memory", mebibytes * MEBIBYTE)] {
        let labels = [&labels[..4], &[("resource", resource)]].concat();
        prometheus.write("kube_pod_container_resource_requests", &labels, minutes.clone(), |_| amount);
    }
    let kills = |minute: i64| if name == "exporter" { (age(minute) / BETWEEN_KILLS) as f64 } else { 0.0 };
    prometheus.write("kube_pod_container_status_restarts_total", &labels[..3], minutes.clone(), kills);
    if name == "exporter" {
        let killed = [&labels[..3], &[("reason", "OOMKilled")]].concat();
        prometheus.write(
            "kube_pod_container_status_last_terminated_reason",
            &killed,
            minutes.start + BETWEEN_KILLS..minutes.end,
            |_| 1.0,
        );
    }
}
