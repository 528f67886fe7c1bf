//! Every change of size has one plan and passes one gate, whatever the command or the method.

mod lifecycle;
mod permissions;
mod pods;
mod rivals;
mod room;
mod set_resources;
mod shapes;

use super::*;
use crate::support::each;

/// Flags for the methods of `apply`. [`Lab::on_three_nodes`] writes the config.
const ONE_SIZE: &str = "--config one-size.yaml";
const SPLIT: &str = "--via split";
const POLICY: &str = "--via policy";
const METHODS: [&str; 3] = [ONE_SIZE, SPLIT, POLICY];
const SIZED_BY_POLICY: &str = "120m 100Mi 250m 180Mi";

/// A DaemonSet whose one container, `app`, has these resources.
fn agent_with(name: &str, resources: Value) -> Value {
    let mut template = pod_template(name, "0", "0");
    template["spec"]["containers"][0]["resources"] = resources;
    workload("DaemonSet", name, template)
}

fn with_pod_spec(agent: Value, changes: Value) -> Value {
    agent.with(json!({"spec": {"template": {"spec": changes}}}))
}

/// A command that changes only the amounts that `flags` name.
fn apply(method: &str, flags: &str) -> String {
    format!("{BARE_APPLY} {method} --exact {flags}")
}

impl Lab {
    /// Three nodes of three types, on which each of `agents` runs. They are saved as `agents.json`.
    fn on_three_nodes(self, agents: &[Value]) -> Self {
        self.add_machines(&THREE_TYPES, 1);
        self.write("one-size.yaml", "{version: 2, split: false}");
        self.write_list("agents.json", agents);
        self.kubectl("apply -f agents.json").ok();
        self.await_agents(3 * agents.len());
        self
    }

    /// One agent, whose pods a policy has given [`SIZED_BY_POLICY`].
    fn under_a_policy() -> Self {
        let lab = Self::new().on_three_nodes(&[agent("1")]);
        lab.run(&apply(POLICY, "--requests cpu=120m")).ok();
        lab.assert_sizes(3, |_| SIZED_BY_POLICY);
        lab
    }

    /// The command is refused with the name of the flag, and passes a server dry run with the flag.
    #[track_caller]
    fn assert_needs_force(&self, command: &str) {
        self.assert_always_refuses(command, "--force");
        self.run(&format!("{command} --force --dry-run=server")).ok();
    }

    /// Has the controller make every pod anew, as an upgrade of the nodes would.
    fn recreate_pods(&self) {
        let count = self.pods().len();
        self.api.delete(&format!("/api/v1/namespaces/{}/pods", self.namespace));
        self.await_agents(count);
    }
}
