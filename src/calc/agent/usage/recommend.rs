//! The whole method, for one agent.

use std::collections::BTreeSet;

use anyhow::Result;

use super::agent::Agent;
use super::causes::diagnose;
use super::cost::Prices;
use super::history::{self, History};
use super::layout::{self, Layout};
use super::nodes::{AgentNodes, PodSize};
use super::options::Options;
use super::previous::Previous;
use super::report::{Recommendation, Summary, Verdict, WithLowerLimits, rounded};
use super::sizes::Sizer;
use super::verdict::{is_skipped_by_config, judge, spare, with_leak};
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

/// `cluster_nodes` are sorted by name.
pub fn recommend(
    agent: &Agent,
    usage: &AgentUsage,
    cluster_nodes: &[Node],
    options: &Options,
) -> Result<Recommendation> {
    let usage = &history::complete(agent, usage);
    let nodes = &AgentNodes::new(agent, usage, cluster_nodes);
    let previous = Previous::find(agent, nodes, options.previous.as_ref())?;
    let histories = History::of_each(agent, usage, nodes, previous.is_some()).into_iter();
    let diagnoses: Vec<_> = histories.map(|history| diagnose(history, options.min_hours)).collect();
    let sizer = &Sizer::new(agent, nodes, &diagnoses, options, 0..usage.window.periods);
    let layout = layout::choose(sizer, previous.as_ref());

    let installed: Vec<Option<PodSize>> = nodes.all.iter().map(|node| Some(node.current.clone())).collect();
    let chosen = layout.by_node(nodes);
    let hours = readings::hours(usage, sizer.all_needs().flat_map(|needs| &needs.readings));
    let reserved = total(sizer, &installed);
    let (mut verdict, mut reason) = judge(sizer, hours, reserved, total(sizer, &chosen));
    // An agent that is fine as its manifest has it needs no rules, and no restart.
    let is_left_alone = verdict == Verdict::Fine && previous.is_none();
    let lowered = with_lower_limits(sizer, usage, total(sizer, &chosen))
        .filter(|_| verdict != Verdict::TooLittleData && verdict != Verdict::Skipped);
    if verdict == Verdict::Fine && lowered.is_some() {
        (verdict, reason) = (Verdict::Oversized, "Guaranteed, so it needs --lower-limits".into());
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
    let (via, method) = advice::choose(&agent.installed, &agent.policies, cluster_nodes, options.scales_from_zero)?;
    // A snapshot holds no policies, but the pods show one.
    let has_unseen_policy = !matches!(agent.policies.support, Support::Served(_)) || agent.policies.is_unknown;
    let is_marked = !agent.installed.is_split() && agent.pods.iter().any(health::was_sized);
    let (via, method) = if has_unseen_policy && is_marked { (Via::Policy, None) } else { (via, method) };
    let section = section.map(|section| Config { via: section.via.or((!section.skip).then_some(via)), ..section });
    let (verdict, reason) = with_leak(sizer, (verdict, reason));
    let found: Vec<_> = diagnoses.iter().flat_map(|diagnosis| diagnosis.findings.clone()).collect();
    let summary = Summary {
        namespace: agent.namespace.clone(),
        name: agent.name().to_owned(),
        verdict,
        reason,
        causes: Vec::from_iter(BTreeSet::from_iter(found.iter().map(|finding| finding.cause))),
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
        findings: found,
        with_lower_limits: lowered.map(|sizes| WithLowerLimits {
            recommended: total(sizer, &sizes),
            monthly_cost_change: rounded(cost(&sizes) - cost(&installed)),
        }),
        layout: match sizes {
            None => Vec::new(),
            Some(_) if is_left_alone => vec!["Leave it as it is.".into()],
            Some(_) => findings::explain_layout(sizer, &layout, via).into_iter().chain(method).collect(),
        },
        containers: evidence::gather(sizer, usage, &layout, sizes, section.as_ref()),
        backtest: sizes.filter(|_| !usage.is_from_kubelets).and_then(|_| backtest::run(sizer, usage)),
        warnings,
        section,
    })
}

/// The sizes that `--lower-limits` would give a Guaranteed agent, if they reserve notably less than `chosen`.
fn with_lower_limits(sizer: &Sizer, usage: &AgentUsage, chosen: PerResource<i64>) -> Option<Vec<Option<PodSize>>> {
    let Sizer { agent, nodes, diagnoses, options, .. } = *sizer;
    if !sizer.is_guaranteed || options.lowers_limits {
        return None;
    }
    let lowering = Options { lowers_limits: true, ..options.clone() };
    let sizer = &Sizer::new(agent, nodes, diagnoses, &lowering, 0..usage.window.periods);
    let sizes = layout::choose(sizer, None).by_node(nodes);
    spare(sizer, chosen, total(sizer, &sizes)).map(|_| sizes)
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
