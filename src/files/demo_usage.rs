//! A made-up week for the demo's agents. The log shipper's usage grows with the node, and on the largest it is being
//! killed. Each of the others has a habit.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::calc::agent::usage::stored;
use crate::model::object::Json;
use crate::model::usage::{
    AgentUsage, CacheSeries, ChangeSource, ContainerUsage, PerResource, Period, SLOTS, SizeChange, Stretch, Trace,
    Window,
};

const MEBIBYTE: f64 = (1 << 20) as f64;
const LOG_SHIPPER_LIMIT: f64 = 1024.0 * MEBIBYTE;
/// 2026-01-08, a week after the demo's objects were created.
const END: Timestamp = Timestamp::constant(1_767_830_400, 0);

const WITH_LEADER: &str = "metrics-agent";

/// Changes an ordinary week on the node with this index.
type Habit = fn(usize, &mut ContainerUsage);

/// Each with its CPU request, its memory request and its memory limit.
pub const OTHER_AGENTS: [(&str, [&str; 3], Habit); 3] = [
    ("file-scanner", ["20m", "256Mi", "512Mi"], fill_with_cache),
    (WITH_LEADER, ["20m", "64Mi", "512Mi"], lead_in_turn),
    ("trace-relay", ["20m", "64Mi", "384Mi"], leak),
];

fn fill_with_cache(_: usize, used: &mut ContainerUsage) {
    used.without_cache = used.periods.iter().map(|period| period.high.memory).collect();
    used.periods.iter_mut().for_each(|period| period.high.memory = Some(505.0 * MEBIBYTE));
    used.typical.memory = Some(490.0 * MEBIBYTE);
}

fn lead_in_turn(node: usize, used: &mut ContainerUsage) {
    let leads = |day: usize| node == if day < 4 { 1 } else { 6 };
    let days = used.periods.iter_mut().map(|period| &mut period.high.memory).enumerate();
    let led = days.chain([(6, &mut used.typical.memory)]).filter(|(day, _)| leads(*day));
    led.for_each(|(_, memory)| *memory = memory.map(|memory| memory + 340.0 * MEBIBYTE));
}

fn leak(node: usize, used: &mut ContainerUsage) {
    let at = |hour: usize| (48.0 + hour as f64 * (1.4 + node as f64 / 50.0)) * MEBIBYTE;
    used.periods.iter_mut().zip(1..).for_each(|(period, days)| period.high.memory = Some(at(days * 24).round()));
    used.typical.memory = Some(at(156).round());
    used.trace =
        Some(Trace { step_seconds: 4 * 3600, memory: (0..=168).step_by(4).map(|hour| at(hour).round()).collect() });
}

/// `pods` has the agent's pod for each of `nodes`.
pub fn of_log_shipper(nodes: &[Value], pods: &[Value]) -> Value {
    let law = |cores: f64| PerResource { cpu: 14.0 + 7.0 * cores, memory: (70.0 + 12.0 * cores) * MEBIBYTE };
    of(nodes, pods, law, |_, used| {
        if used.typical.memory > Some(LOG_SHIPPER_LIMIT) {
            used.periods.iter_mut().for_each(|period| period.high.memory = Some(LOG_SHIPPER_LIMIT));
            used.typical.memory = Some((0.85 * LOG_SHIPPER_LIMIT).round());
            (used.oom_kills, used.killed_at) = (14, Some(LOG_SHIPPER_LIMIT));
        }
    })
}

pub fn with_habit(nodes: &[Value], pods: &[Value], habit: Habit) -> Value {
    of(nodes, pods, |_| PerResource { cpu: 11.0, memory: 45.0 * MEBIBYTE }, habit)
}

/// `law` gives the typical usage on a node with so many cores.
fn of(nodes: &[Value], pods: &[Value], law: fn(f64) -> PerResource<f64>, habit: Habit) -> Value {
    let window = Window::ending(END, Duration::from_hours(7 * 24));
    let used = |(index, (node, pod)): (usize, (&Value, &Value))| {
        let typical = law(node.text(&["status", "capacity", "cpu"]).parse().unwrap_or_default());
        let day = |day: usize| {
            // Each node and each day is up to a tenth busier than the quietest.
            let load = 1.0 + ((index * 3 + day * 5) % 11) as f64 / 100.0;
            let (cpu, memory) = (typical.cpu * 1.4 * load, typical.memory * 1.15 * load);
            Period {
                seen: (1 << SLOTS) - 1,
                high: PerResource { cpu: Some(cpu.round()), memory: Some(memory.round()) },
            }
        };
        let mut used = ContainerUsage {
            pod: pod.name().to_owned(),
            container: pod["spec"]["containers"][0].text(&["name"]).to_owned(),
            node: node.name().to_owned(),
            periods: (0..window.periods).map(day).collect(),
            typical: PerResource { cpu: Some(typical.cpu), memory: Some(typical.memory.round()) },
            ..ContainerUsage::default()
        };
        habit(index, &mut used);
        used
    };
    let containers = nodes.iter().zip(pods).enumerate().map(used).collect();
    let name = pods[0]["metadata"]["ownerReferences"][0].text(&["name"]);
    let usage = AgentUsage {
        change: (name == WITH_LEADER).then(|| mended_leader(window)),
        cache_series: Some(CacheSeries::ActiveFile),
        ..AgentUsage::new("the demo's made-up history".into(), window, 95.0, containers)
    };
    stored::to_object(pods[0].namespace(), name, &usage)
}

/// The agent with a leader was killed whenever it led, until its limit was raised a week ago.
fn mended_leader(window: Window) -> SizeChange {
    let stretch = |oom_kills, above_memory_request| Stretch {
        hours: window.hours(),
        oom_kills: Some(oom_kills),
        throttled: None,
        above_request: PerResource { cpu: Some(0.0), memory: Some(above_memory_request) },
    };
    SizeChange {
        at: END - Duration::from_hours(7 * 24),
        found_in: ChangeSource::History,
        reserved_before: Some(PerResource { cpu: 1200, memory: 3072 << 20 }),
        killed_before: Some(2),
        before: Some(stretch(406, 0.02)),
        after: Some(stretch(0, 0.08)),
    }
}
