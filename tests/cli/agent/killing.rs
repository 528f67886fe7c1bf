//! Kills a run at a chosen write.

use std::process::{ExitStatus, Stdio};
use std::sync::mpsc;

use serde_json::json;

use crate::support::proxy::{Fault, is_write};
use crate::support::{Lab, eventually};

/// Kills the command just before its write number `cut`. Returns false if it succeeded with fewer writes.
pub fn kill_at_write(lab: &Lab, command: &str, cut: usize) -> bool {
    run_until_write(lab, command, cut).inspect(|status| assert!(status.success())).is_none()
}

/// Returns `None` if the command was killed at that write, or else how it ended.
/// Events change nothing, and renewals of the Lease come by the clock, so neither counts.
pub fn run_until_write(lab: &Lab, command: &str, cut: usize) -> Option<ExitStatus> {
    let (reached, signal) = mpsc::channel();
    let mut writes = 0;
    let proxied = lab.behind(move |request| {
        let path = request.uri().path();
        let renewal = path.contains("/leases/") && request.method() == "PATCH";
        writes += usize::from(is_write(request) && !renewal && !path.ends_with("/events"));
        if writes <= cut {
            return Fault::None;
        }
        let _ = reached.send(());
        Fault::Stall
    });
    proxied.write("agent.json", std::fs::read(lab.path().join("agent.json")).unwrap());
    let mut child = proxied.command(command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut was_cut = false;
    eventually("the command ends or reaches the write", || {
        was_cut = signal.try_recv().is_ok();
        was_cut || child.try_wait().unwrap().is_some()
    });
    child.kill().unwrap();
    Some(child.wait().unwrap()).filter(|_| !was_cut)
}

/// Spares the next run the seconds for which it would watch the dead one's Lease.
pub fn expire_lease(lab: &Lab) {
    let path = format!("/apis/coordination.k8s.io/v1/namespaces/{}/leases/kubectl-nodeagent-agent", lab.namespace);
    lab.api.patch(&path, &json!({"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}}));
}
