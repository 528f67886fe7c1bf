//! The whole method, for one agent.

use anyhow::Result;

use super::agent::Agent;
use super::cost::Prices;
use super::layout::{self, LEAST_SAVING, Layout};
use super::nodes::{AgentNodes, PodSize};
use super::options::Options;
use super::previous::Previous;
use super::report::{Recommendation, Summary, Verdict, rounded};
use super::sizes::{Sizer, negligible};
use super::{backtest, evidence, findings, readings, section};
use crate::calc::agent::delivery::policy::{advice, health};
use crate::calc::agent::installed::policies::Support;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::config::{Config, Via};
use crate::model::node::Node;
use crate::model::quantity::Quantity;
use crate::model::requests::aggregate;
use crate::model::resources::Resources;
use crate::model::usage::{AgentUsage, PerResource};
use crate::model::words::length_of_time;

/// `cluster_nodes` are sorted by name.
pub fn recommend(
    agent: &Agent,
    usage: &AgentUsage,
    cluster_nodes: &[Node],
    options: &Options,
) -> Result<Recommendation> {
    let usage = &readings::with_kills_from_pods(agent, usage);
    let nodes = &AgentNodes::new(agent, usage, cluster_nodes);
    let sizer = &Sizer::new(agent, usage, nodes, options, 0..usage.window.periods);
    let previous = Previous::find(agent, nodes, options.previous.as_ref())?;
    let layout = layout::choose(sizer, previous.as_ref());

    let installed: Vec<Option<PodSize>> = nodes.all.iter().map(|node| Some(node.current.clone())).collect();
    let chosen = layout.by_node(nodes);
    let hours = readings::hours(usage, sizer.all_needs().flat_map(|needs| &needs.readings));
    let reserved = total(sizer, &installed);
    let (mut verdict, mut reason) = judge(sizer, hours, reserved, total(sizer, &chosen));
    // An agent that is fine as its manifest has it needs no rules, and no restart.
    let is_left_alone = verdict == Verdict::Fine && previous.is_none();
    if verdict == Verdict::Fine && sizer.is_guaranteed && !options.lowers_limits {
        let lowering = Options { lowers_limits: true, ..options.clone() };
        let sizer = &Sizer::new(agent, usage, nodes, &lowering, 0..usage.window.periods);
        if judge(sizer, hours, reserved, total(sizer, &layout::choose(sizer, None).by_node(nodes))).0
            == Verdict::Oversized
        {
            (verdict, reason) = (Verdict::Oversized, "Guaranteed, so it needs --lower-limits".into());
        }
    }
    let sizes = match verdict {
        Verdict::TooLittleData | Verdict::Skipped => None,
        _ => Some(if is_left_alone { &installed[..] } else { &chosen[..] }),
    };
    let layout = if is_left_alone { Layout::new(sizer, None, None) } else { layout };

    let differs =
        |from: &[Option<PodSize>]| sizes.is_some_and(|sizes| nodes.live().any(|node| sizes[node] != from[node]));
    let has_section =
        options.previous.as_ref().and_then(|file| file.section_of(&agent.namespace, agent.name())).is_some();
    let is_as_before = previous
        .as_ref()
        .is_some_and(|previous| !differs(&previous.sizes) && (sizes.is_none() || previous.grouping == layout.grouping));
    let mut warnings = if verdict == Verdict::Skipped { Vec::new() } else { findings::warnings(sizer, usage, &layout) };
    let section = match &previous {
        _ if is_skipped_by_config(sizer) => Some(Config { skip: true, ..Config::default() }),
        Some(previous) if is_as_before => Some(previous.rules.config.clone()),
        Some(previous) if sizes.is_some() => {
            let mut section = section::write(sizer, &layout)?;
            warnings.extend(section::carry_over(&previous.rules.config, &mut section));
            Some(section)
        }
        _ => sizes.filter(|_| !is_left_alone).map(|_| section::write(sizer, &layout)).transpose()?,
    };
    let prices = Prices::new(options.prices, &usage.prices);
    let cost = |sizes: &[Option<PodSize>]| -> f64 {
        nodes.live().map(|node| prices.monthly(&nodes.all[node].name, pod_requests(agent, &sizes[node]))).sum()
    };
    let grouping = layout.grouping.clone().filter(|_| sizes.is_some());
    let (via, method) = advice::choose(&agent.installed, &agent.policies, cluster_nodes)?;
    // A snapshot holds no policies, but the pods show one.
    let has_unseen_policy = !matches!(agent.policies.support, Support::Served(_)) || agent.policies.is_unknown;
    let is_marked = !agent.installed.is_split() && agent.pods.iter().any(health::was_sized);
    let (via, method) = if has_unseen_policy && is_marked { (Via::Policy, None) } else { (via, method) };
    let section = section.map(|section| Config { via: section.via.or((!section.skip).then_some(via)), ..section });
    let summary = Summary {
        namespace: agent.namespace.clone(),
        name: agent.name().to_owned(),
        verdict,
        reason,
        nodes: nodes.live().count(),
        hours: rounded(hours),
        oom_kills: sizer
            .all_needs()
            .flat_map(|needs| &needs.readings)
            .map(|reading| reading.oom_kills)
            .fold(0, u32::saturating_add),
        reserved,
        recommended: sizes.map(|sizes| total(sizer, sizes)),
        monthly_cost_change: sizes.map(|sizes| rounded(cost(sizes) - cost(&installed))),
        group_by: grouping.as_ref().map(|grouping| grouping.label.clone()),
        via,
        bands: grouping.map(|grouping| grouping.bands).unwrap_or_default(),
        needs_action: if has_section { sizes.is_some() && !is_as_before } else { differs(&installed) },
    };
    Ok(Recommendation {
        summary,
        layout: match sizes {
            None => Vec::new(),
            Some(_) if is_left_alone => vec!["Leave it as it is.".into()],
            Some(_) => findings::explain_layout(sizer, &layout, via).into_iter().chain(method).collect(),
        },
        containers: evidence::gather(sizer, usage, &layout, sizes),
        backtest: sizes.and_then(|_| backtest::run(sizer, usage)),
        warnings,
        section,
    })
}

/// A missing section does not mean skip. If it did, an agent that once had too little data would never get one.
fn is_skipped_by_config(sizer: &Sizer) -> bool {
    let (agent, Some(file)) = (sizer.agent, &sizer.options.previous) else { return false };
    file.section_of(&agent.namespace, agent.name()).map_or(&file.top_level, |(_, section)| section).skip
}

fn judge(sizer: &Sizer, hours: f64, reserved: PerResource<i64>, chosen: PerResource<i64>) -> (Verdict, String) {
    let (pod_level, nodes) = (&sizer.agent.original.template.spec.resources, sizer.nodes.live().count() as i64);
    if is_skipped_by_config(sizer) {
        return (Verdict::Skipped, "the config says so".into());
    }
    if nodes == 0 {
        return (Verdict::Skipped, "it runs on no node".into());
    }
    if !pod_level.requests.is_empty() || !pod_level.limits.is_empty() {
        return (Verdict::Skipped, "it has pod-level resources".into());
    }
    if let Some(reason) = findings::starvation(sizer) {
        return (Verdict::Starved, reason);
    }
    if !sizer.all_needs().any(|needs| needs.is_measured) {
        let needed = length_of_time(sizer.options.min_hours);
        let reason = match hours {
            0.0 => "no history".to_owned(),
            _ if hours >= sizer.options.min_hours => format!("no size of node has {needed} of history"),
            _ => format!("{} of history, needs {needed}", length_of_time(hours)),
        };
        return (Verdict::TooLittleData, reason);
    }
    let spare = PerResource::from_fn(|resource| {
        let (now, freed) = (*reserved.get(resource), reserved.get(resource) - chosen.get(resource));
        if freed > nodes * negligible(resource) { freed as f64 / now as f64 } else { 0.0 }
    });
    let (share, name) = if spare.cpu >= spare.memory { (spare.cpu, "CPU") } else { (spare.memory, "memory") };
    if share >= LEAST_SAVING {
        return (Verdict::Oversized, format!("{:.0}% of its {name} is spare", (share * 100.0).floor()));
    }
    // A node that has only just joined may be short of what the others show that it will need.
    match SIZED_RESOURCES.iter().any(|resource| findings::is_estimate_uncovered(sizer, resource)) {
        true => (Verdict::Starved, "too small for its newest nodes".into()),
        false => (Verdict::Fine, String::new()),
    }
}

/// What a pod of this size holds on its node, with its init containers counted as the scheduler counts them.
fn pod_requests(agent: &Agent, size: &Option<PodSize>) -> PerResource<i64> {
    let requests = aggregate(&agent.original.template.spec, |container| {
        let index = agent.containers().position(|sized| sized.name == container.name);
        let Some(size) = index.zip(size.as_ref()).map(|(index, size)| size[index]) else {
            return container.resources.defaulted_requests();
        };
        let mut requests = Resources::default();
        for resource in SIZED_RESOURCES {
            requests.set(resource, Quantity::from_amount(resource, size.get(resource).request.unwrap_or(0)));
        }
        requests
    });
    let pod_level = agent.original.template.spec.resources.defaulted_requests();
    PerResource::from_fn(|resource| {
        pod_level.get(resource).or(requests.get(resource)).map_or(0, |amount| amount.amount(resource))
    })
}

fn total(sizer: &Sizer, sizes: &[Option<PodSize>]) -> PerResource<i64> {
    let pods: Vec<PerResource<i64>> = sizer.nodes.live().map(|node| pod_requests(sizer.agent, &sizes[node])).collect();
    PerResource::from_fn(|resource| pods.iter().map(|pod| *pod.get(resource)).fold(0, i64::saturating_add))
}
