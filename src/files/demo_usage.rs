//! A made-up week for the demo's log shipper. Its usage grows with the node, and on the largest it is being killed.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::calc::agent::usage::stored;
use crate::model::object::Json;
use crate::model::usage::{AgentUsage, ContainerUsage, PerResource, Period, SLOTS, Window};

const MEBIBYTE: f64 = (1 << 20) as f64;
const MEMORY_LIMIT: f64 = 1024.0 * MEBIBYTE;
/// 2026-01-08, a week after the demo's objects were created.
const END: Timestamp = Timestamp::constant(1_767_830_400, 0);

/// `pods` has the agent's pod for each of `nodes`.
pub fn of(nodes: &[Value], pods: &[Value]) -> Value {
    let window = Window::ending(END, Duration::from_hours(7 * 24));
    let used = |(index, (node, pod)): (usize, (&Value, &Value))| {
        let cores: f64 = node.text(&["status", "capacity", "cpu"]).parse().unwrap_or_default();
        let typical = PerResource { cpu: 14.0 + 7.0 * cores, memory: (70.0 + 12.0 * cores) * MEBIBYTE };
        let day = |day: usize| {
            // Each node and each day is up to a tenth busier than the quietest.
            let load = 1.0 + ((index * 3 + day * 5) % 11) as f64 / 100.0;
            let memory = (typical.memory * 1.15 * load).min(MEMORY_LIMIT).round();
            let high = PerResource { cpu: Some((typical.cpu * 1.4 * load).round()), memory: Some(memory) };
            Period { seen: (1 << SLOTS) - 1, high }
        };
        let is_killed = typical.memory > MEMORY_LIMIT;
        ContainerUsage {
            pod: pod.name().to_owned(),
            container: pod["spec"]["containers"][0].text(&["name"]).to_owned(),
            node: node.name().to_owned(),
            periods: (0..window.periods).map(day).collect(),
            typical: PerResource {
                cpu: Some(typical.cpu),
                memory: Some(typical.memory.min(0.85 * MEMORY_LIMIT).round()),
            },
            oom_kills: if is_killed { 14 } else { 0 },
            killed_at: is_killed.then_some(MEMORY_LIMIT),
            ..ContainerUsage::default()
        }
    };
    let usage = AgentUsage {
        source: "the demo's made-up history".into(),
        window,
        percentile: 95.0,
        containers: nodes.iter().zip(pods).enumerate().map(used).collect(),
        past_nodes: Vec::new(),
        prices: Vec::new(),
        warnings: Vec::new(),
    };
    stored::to_object(pods[0].namespace(), pods[0]["metadata"]["ownerReferences"][0].text(&["name"]), &usage)
}
