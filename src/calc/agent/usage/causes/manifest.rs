//! What the manifest suggests about a container's habits. No value from it is ever printed, since any may be a secret.

use serde_json::Value;

use crate::calc::agent::usage::history::History;
use crate::model::object::Json;

/// The settings that tie a program's memory to its limit or to its node.
const HEAP_SETTINGS: [&str; 5] = ["GOMEMLIMIT", "MaxRAMPercentage", "-Xmx", "max-old-space-size", "GOMAXPROCS"];

pub struct Manifest<'a> {
    pod: &'a Value,
    container: &'a Value,
}

impl<'a> Manifest<'a> {
    pub fn of(history: &History<'a>) -> Self {
        let pod = &history.agent.original.object["spec"]["template"]["spec"];
        let mut containers = pod.list(&["containers"]).iter().chain(pod.list(&["initContainers"]));
        let container = containers.find(|container| container["name"] == *history.container.name);
        Self { pod, container: container.unwrap_or(&Value::Null) }
    }

    /// Whether its pod can write files that live in memory, which cAdvisor counts as cache.
    pub fn has_tmpfs(&self) -> bool {
        let in_memory = |volume: &Value| {
            volume["emptyDir"]["medium"] == "Memory" || volume.text(&["hostPath", "path"]).starts_with("/dev/shm")
        };
        self.pod["hostIPC"] == true || self.pod.list(&["volumes"]).iter().any(in_memory)
    }

    pub fn heap_setting(&self) -> Option<&'static str> {
        let settings = self.settings();
        HEAP_SETTINGS.into_iter().find(|setting| settings.contains(setting))
    }

    pub fn mentions_a_leader(&self) -> bool {
        self.settings().to_lowercase().contains("leader")
    }

    fn settings(&self) -> String {
        ["env", "command", "args"].map(|key| self.container[key].to_string()).concat()
    }
}
