//! What ships around the commands: completion, the docs, the release archive and deploy/.

mod completion;
mod docs;
mod drift_flags;
mod pipelines;
mod release;
mod roles;

use std::path::{Path, PathBuf};

use crate::support::objects::{is_ready, machine, pod_template, workload};
use crate::support::run::installed;
use crate::support::{Lab, eventually};

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Returns a cluster with one DaemonSet running on two kinds of node. Its manifest is saved as agent.json.
fn with_running_agent() -> Lab {
    let lab = Lab::new();
    lab.api.create(&machine("a", "m5.large"));
    lab.api.create(&machine("b", "m5.2xlarge"));
    lab.write("agent.json", workload("DaemonSet", "agent", pod_template("agent", "10m", "10Mi")).to_string());
    lab.kubectl("apply -f agent.json").ok();
    await_pods(&lab, 2);
    lab
}

fn await_pods(lab: &Lab, count: usize) {
    eventually(&format!("{count} pods are ready"), || {
        let pods = lab.pods();
        pods.len() == count && pods.iter().all(is_ready)
    });
}
