//! An agent with habits, which runs on a fleet week after week and reacts to the sizes that it is given.

use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use super::fleet::{Fleet, Law, MI};
use crate::calc::agent::usage::causes::{leak, startup};
use crate::calc::agent::usage::kubelets::Counters;
use crate::calc::agent::usage::nodes::RequestAndLimit;
use crate::calc::agent::usage::statistics::{highest, lowest, median};
use crate::fixtures;
use crate::model::node::Node;
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::{CacheSeries, ContainerUsage, PerResource, Period, Settled, Trace};

/// There is a sample every twenty minutes, and a start lasts for one.
const STEP_SECONDS: u32 = 1200;
const DAY: usize = 72;
const WEEK: usize = 7 * DAY;
/// Every pod is replaced at this step of the first week.
const ROLLOUT: usize = 4 * DAY + 7;

/// Amounts are in MiB.
#[derive(Clone, Copy, Debug, Default)]
pub struct Habits {
    /// The page cache that it touches in a day.
    pub cache: f64,
    /// The share of its memory that is the kernel's.
    pub kernel: f64,
    /// What a start adds, as a multiple of its usage.
    pub startup: f64,
    pub leader: f64,
    /// The growth in a day.
    pub leak: f64,
    /// What the rollout adds, as a share of its usage.
    pub upgrade: f64,
    pub fills: bool,
}

#[derive(Clone, Copy)]
struct Sample {
    step: usize,
    cpu: f64,
    held: f64,
    cache: f64,
    is_starting: bool,
    is_killed: bool,
}

/// The agent on one node.
struct Place {
    usual: (f64, f64),
    phase: f64,
    size: PerResource<RequestAndLimit>,
    /// The steps since its container started.
    age: usize,
    /// What its kubelet says, and at which step of this week the pod was last killed.
    counters: Counters,
    killed: Option<usize>,
}

pub struct World {
    pub fleet: Fleet,
    habits: Habits,
    /// The best series for cache that the store has.
    series: Option<CacheSeries>,
    dice: Rng,
    places: Vec<Place>,
    /// How often the pods have been replaced.
    generation: usize,
    leader: usize,
    /// For the last week: the kills, and the share of the time that a settled pod that did not lead was above its request.
    pub kills: u32,
    pub above_request: f64,
}

impl World {
    /// The agent is installed with 200m, 256Mi and this limit.
    pub fn new(law: Law, limit: u32, habits: Habits, series: Option<CacheSeries>, seed: u64) -> Self {
        let resources =
            json!({"requests": {"cpu": "200m", "memory": "256Mi"}, "limits": {"memory": format!("{limit}Mi")}});
        let (fleet, mut dice) = (Fleet::seeded(law, 3, seed).with_resources(resources), Rng::with_seed(seed));
        let size = RequestAndLimit::of(&fleet.agent().original.template.spec.containers[0].resources);
        let mut place = |node: &Node| {
            let (cpu, memory) =
                law((node.allocatable.amount(CPU) / 1000) as f64, (node.allocatable.amount(MEMORY) >> 30) as f64);
            Place {
                usual: (cpu * (0.85 + 0.3 * dice.f64()), memory * (0.93 + 0.14 * dice.f64())),
                phase: dice.f64(),
                size,
                age: DAY,
                counters: Counters { cpu_time: Some(cpu / 1e3 * 86_400.0), ..Counters::default() },
                killed: None,
            }
        };
        let places: Vec<Place> = fleet.nodes.iter().map(&mut place).collect();
        let leader = dice.usize(..places.len());
        Self { fleet, habits, series, dice, places, generation: 0, leader, kills: 0, above_request: 0.0 }
    }

    pub fn sizes(&self) -> Vec<PerResource<RequestAndLimit>> {
        self.places.iter().map(|place| place.size).collect()
    }

    /// Gives every pod the size of this config, in place or by replacing it.
    pub fn apply(&mut self, config: &Value, is_in_place: bool) {
        let before = self.sizes();
        if config["agents"]["agent"].is_object() {
            for (place, node) in self.places.iter_mut().zip(&self.fleet.nodes) {
                place.size = self.fleet.size_under(config, &node.name);
            }
            self.fleet.set_previous(config);
        }
        if !is_in_place && self.sizes() != before {
            self.replace_pods();
        }
    }

    fn replace_pods(&mut self) {
        self.places.iter_mut().for_each(|place| (place.age, place.killed) = (0, None));
        (self.generation, self.leader) = (self.generation + 1, self.dice.usize(..self.places.len()));
    }

    fn image(&self) -> String {
        format!("registry.example/agent:{}", 1 + u8::from(self.generation > 0 && self.habits.upgrade != 0.0))
    }

    /// Runs for a week, and leaves in the fleet what a store would say about it.
    pub fn run_a_week(&mut self) {
        let stretches =
            if self.generation == 0 { vec![0..ROLLOUT, ROLLOUT..WEEK] } else { Vec::from_iter(Some(0..WEEK)) };
        let (mut lives, mut above) = (Vec::new(), 0);
        self.places.iter_mut().for_each(|place| place.killed = None);
        for steps in stretches {
            if steps.start > 0 {
                self.replace_pods();
            }
            for node in 0..self.places.len() {
                let samples: Vec<Sample> = steps.clone().map(|step| self.sample(node, step)).collect();
                let request = self.places[node].size.memory.request.unwrap() as f64;
                above += samples
                    .iter()
                    .filter(|sample| node != self.leader && !sample.is_starting && sample.held > request)
                    .count();
                lives.push((self.summarise(node, &samples), samples));
            }
        }
        self.ask_costly_questions(&mut lives);
        self.kills = lives.iter().map(|(used, _)| used.oom_kills).sum();
        self.above_request = above as f64 / (WEEK * self.places.len()) as f64;
        self.fleet.usage.containers = lives.into_iter().map(|(used, _)| used).collect();
        self.fleet.usage.cache_series = self.series;
        self.fleet.daemon_set["spec"]["template"]["spec"]["containers"][0]["image"] = self.image().into();
        self.fleet.pods = (0..self.places.len()).map(|node| fixtures::pod(self.pod(node))).collect();
    }

    /// Puts in place of the store's usage what the kubelets would say now.
    pub fn read_kubelets(&mut self) {
        let pods = self.fleet.pods.clone();
        let running = pods.iter().zip(&self.places).filter(|(_, place)| place.age > 0);
        self.fleet.read_kubelets(running.map(|(pod, place)| (pod, place.counters)));
    }

    fn pod_name(&self, node: usize) -> String {
        format!("agent-{}{node:04}", self.generation)
    }

    fn pod(&self, node: usize) -> Value {
        let (size, cpu) = (self.places[node].size, |amount: Option<i64>| format!("{}m", amount.unwrap()));
        let resources = json!({
            "requests": {"cpu": cpu(size.cpu.request), "memory": size.memory.request}, "limits": {"memory": size.memory.limit},
        });
        let age = Duration::from_secs(self.places[node].age as u64 * u64::from(STEP_SECONDS));
        let owner = json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "controller": true});
        let kill = |step: usize| {
            let at =
                self.fleet.usage.window.end - Duration::from_secs((WEEK - 1 - step) as u64 * u64::from(STEP_SECONDS));
            json!({"name": "app", "restartCount": 1, "lastState": {"terminated": {"reason": "OOMKilled", "finishedAt": at}}})
        };
        let statuses = Vec::from_iter(self.places[node].killed.map(kill));
        json!({
            "metadata": {"name": self.pod_name(node), "namespace": "ns", "ownerReferences": [owner]},
            "spec": {"nodeName": self.fleet.nodes[node].name, "containers": [{"name": "app", "image": self.image(), "resources": resources}]},
            "status": {"phase": "Running", "startTime": self.fleet.usage.window.end - age, "containerStatuses": statuses},
        })
    }

    /// A daily wave, noise, and about one burst a day.
    fn sample(&mut self, node: usize, step: usize) -> Sample {
        let (habits, place) = (self.habits, &mut self.places[node]);
        let (limit, days) = (place.size.memory.limit.unwrap() as f64 / MI, place.age as f64 / DAY as f64);
        let wave = ((step as f64 / DAY as f64 + place.phase) * std::f64::consts::TAU).sin();
        let (burst, noise) = (f64::from(self.dice.usize(..DAY) == 0), self.dice.f64() - 0.5);
        let is_starting = place.age == 0;
        let factor =
            (1.0 + habits.upgrade * f64::from(self.generation > 0)) * (1.0 + habits.startup * f64::from(is_starting));
        let needed = match habits.fills {
            true => limit * (0.89 + 0.06 * noise),
            false => {
                let settled = place.usual.1 * (1.0 + 0.06 * wave + 0.06 * noise + 0.15 * burst);
                settled * factor + habits.leak * days + habits.leader * f64::from(node == self.leader)
            }
        };
        let (is_killed, held) = (needed > limit, needed.min(0.99 * limit));
        place.age = if is_killed { 0 } else { place.age + 1 };
        let cpu = place.usual.0 * factor * (1.0 + 0.35 * wave + 0.3 * noise + 1.5 * burst);
        let cache = (habits.cache * days).min(0.99 * limit - held);
        let (before, usage) = (if is_starting { Counters::default() } else { place.counters }, (held + cache) * MI);
        place.counters = Counters {
            cpu_time: Some(before.cpu_time.unwrap_or(0.0) + cpu / 1e3 * f64::from(STEP_SECONDS)),
            working_set: Some(usage),
            max_usage: highest([before.max_usage, Some(usage)]),
            active_file: Some(cache * MI),
            ..before
        };
        place.killed = is_killed.then_some(step).or(place.killed);
        Sample { step, cpu, held: held * MI, cache: cache * MI, is_starting, is_killed }
    }

    fn summarise(&self, node: usize, samples: &[Sample]) -> ContainerUsage {
        let period = |day: usize| {
            let samples = on_day(samples, day, true);
            Period {
                seen: samples.iter().fold(0, |seen, sample| seen | 1 << (sample.step % DAY / 3)),
                high: highs(&samples),
            }
        };
        let (last, kills) = (on_day(samples, 6, true), samples.iter().filter(|sample| sample.is_killed).count() as u32);
        ContainerUsage {
            pod: self.pod_name(node),
            container: "app".into(),
            node: self.fleet.nodes[node].name.clone(),
            image: self.image(),
            periods: (0..7).map(period).collect(),
            typical: PerResource {
                cpu: median(last.iter().map(|sample| sample.cpu)),
                memory: median(last.iter().map(|sample| sample.held + sample.cache)),
            },
            cpu_in_window: highs(samples).cpu,
            oom_kills: kills,
            restarts: kills,
            killed_at: self.places[node].size.memory.limit.filter(|_| kills > 0).map(|limit| limit as f64),
            ..ContainerUsage::default()
        }
    }

    fn ask_costly_questions(&self, lives: &mut [(ContainerUsage, Vec<Sample>)]) {
        let outside_rss = if self.series == Some(CacheSeries::Rss) { self.habits.kernel } else { 0.0 };
        let reads_cache = self.series.is_some() && (self.habits.cache > 0.0 || outside_rss > 0.0);
        let rest =
            |sample: &Sample| if reads_cache { sample.held * (1.0 - outside_rss) } else { sample.held + sample.cache };
        for (used, samples) in lives.iter_mut().filter(|_| reads_cache) {
            used.without_cache = (0..7).map(|day| highest(on_day(samples, day, true).iter().map(rest))).collect();
            let settled = samples.iter().filter(|sample| !sample.is_starting);
            used.least_outside_rss = lowest(settled.map(|sample| sample.held + sample.cache - rest(sample)));
        }
        let reads_starts = startup::is_suspected(&Vec::from_iter(lives.iter().map(|(used, _)| used)));
        for (used, samples) in lives.iter_mut().filter(|_| reads_starts) {
            let settled = |period: usize| {
                let samples = on_day(samples, period, false);
                Settled {
                    period,
                    high: highs(&samples),
                    without_cache: highest(samples.iter().map(rest)).filter(|_| reads_cache),
                }
            };
            used.settled = startup::periods_with_a_start(used).into_iter().map(settled).collect();
        }
        let suspects: Vec<&ContainerUsage> =
            lives.iter().map(|(used, _)| used).filter(|used| leak::is_suspected(used)).collect();
        let Some((length, step)) = leak::trace_steps(self.fleet.usage.window, &suspects) else { return };
        let (every, first) = (step.div_ceil(STEP_SECONDS), WEEK - length as usize / STEP_SECONDS as usize);
        for (used, samples) in lives.iter_mut().filter(|(used, _)| leak::is_suspected(used)) {
            let memory =
                samples.iter().filter(|sample| sample.step >= first).step_by(every as usize).map(rest).collect();
            used.trace = Some(Trace { step_seconds: every * STEP_SECONDS, memory });
        }
    }
}

fn on_day(samples: &[Sample], day: usize, with_starts: bool) -> Vec<Sample> {
    samples.iter().filter(|sample| sample.step / DAY == day && (with_starts || !sample.is_starting)).copied().collect()
}

fn highs(samples: &[Sample]) -> PerResource<Option<f64>> {
    let mut cpu: Vec<f64> = samples.iter().map(|sample| sample.cpu).collect();
    cpu.sort_by(f64::total_cmp);
    let memory = highest(samples.iter().map(|sample| sample.held + sample.cache));
    PerResource { cpu: cpu.get(cpu.len().saturating_sub(1) * 95 / 100).copied(), memory }
}
