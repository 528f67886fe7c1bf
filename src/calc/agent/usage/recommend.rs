//! The whole method, for one agent.

use std::collections::BTreeSet;

use anyhow::Result;

use super::agent::Agent;
use super::causes::diagnose;
use super::cost::Costs;
use super::history::{self, History};
use super::layout::{self, Layout};
use super::nodes::{AgentNodes, PodSize, pod_requests};
use super::one_size::{self, OneSize};
use super::options::Options;
use super::previous::Previous;
use super::report::{AgainstGroups, Recommendation, Summary, Verdict, WithLowerLimits, rounded};
use super::sizes::{Sizer, negligible};
use super::verdict::{is_skipped_by_config, judge, spare, with_leak};
use super::{backtest, evidence, findings, proof, readings, section};
use crate::calc::agent::delivery::policy::{advice, health};
use crate::calc::agent::installed::policies::Support;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::config::{Config, Via};
use crate::model::node::Node;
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
    let mut sizer = Sizer::new(agent, nodes, &diagnoses, options, 0..usage.window.periods);
    let one_size = one_size::is_required(agent, options)?.then(|| one_size::choose(&mut sizer, previous.as_ref()));
    let sizer = &sizer;
    let layout = one_size.as_ref().map_or_else(|| layout::choose(sizer, previous.as_ref()), |one| one.layout.clone());
    // The backtest and the lower limits would be about groups that this agent does not get.
    let lacks_groups = one_size.as_ref().is_some_and(|one| one.per_group.grouping.is_some());

    let installed: Vec<Option<PodSize>> = nodes.all.iter().map(|node| Some(node.current.clone())).collect();
    let chosen = layout.by_node(nodes);
    let hours = readings::hours(usage, sizer.all_needs().flat_map(|needs| &needs.readings));
    let reserved = nodes.total(agent, &installed);
    let (mut verdict, mut reason) = judge(sizer, hours, reserved, nodes.total(agent, &chosen));
    // An agent that is fine as its manifest has it needs no rules, and no restart.
    // A patch is for the manifest, though, which may lack what `resize` has given the pods.
    let written = Previous::of_manifest(agent, nodes).sizes;
    let lacks_resize = options.has_one_size && nodes.live().any(|node| installed[node] != written[node]);
    let is_left_alone = verdict == Verdict::Fine && previous.is_none() && !lacks_resize;
    let lowered = with_lower_limits(sizer, usage, nodes.total(agent, &chosen))
        .filter(|_| verdict != Verdict::TooLittleData && verdict != Verdict::Skipped && !lacks_groups);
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
    warnings.extend(one_size.iter().flat_map(|one| one.warnings.clone()).filter(|_| sizes.is_some() && !is_left_alone));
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
    let costs = Costs::new(sizer, &usage.prices);
    let cost = sizes.map(|sizes| costs.change(&installed, sizes));
    let against_groups =
        one_size.as_ref().zip(sizes).and_then(|(one, sizes)| against_groups(sizer, one, sizes, &costs));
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
        recommended: sizes.map(|sizes| nodes.total(agent, sizes)),
        monthly_cost_change: cost.map(|cost| cost.net()),
        group_by: grouping.as_ref().map(|grouping| grouping.label.clone()),
        via,
        bands: grouping.map(|grouping| grouping.bands).unwrap_or_default(),
        needs_action: if has_section { sizes.is_some() && !is_as_before } else { differs(&installed) },
    };
    Ok(Recommendation {
        summary,
        findings: found,
        with_lower_limits: lowered.map(|sizes| WithLowerLimits {
            recommended: nodes.total(agent, &sizes),
            monthly_cost_change: costs.change(&installed, &sizes).net(),
        }),
        layout: match (sizes, &against_groups) {
            (None, _) => Vec::new(),
            (Some(_), _) if is_left_alone && verdict == Verdict::Leaking => vec!["No size mends a leak.".into()],
            (Some(_), _) if is_left_alone => vec!["Leave it as it is.".into()],
            (Some(_), Some(_)) => {
                vec!["One size, as asked: the limit is for the largest node, and the request fits on all.".into()]
            }
            (Some(_), None) => {
                let method = method.filter(|_| !options.has_one_size);
                findings::explain_layout(sizer, &layout, via).into_iter().chain(method).collect()
            }
        },
        against_groups,
        is_sized_in_git: agent.installed.is_sized_in_git(&agent.policies),
        cost: cost.unwrap_or_default(),
        since_change: proof::since_change(agent, usage, reserved),
        growth: sizes.map(|sizes| growth(sizer, &installed, sizes)).unwrap_or_default(),
        containers: evidence::gather(sizer, usage, &layout, sizes, section.as_ref()),
        backtest: sizes.filter(|_| !usage.is_from_kubelets && !lacks_groups).and_then(|_| backtest::run(sizer, usage)),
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
    spare(sizer, chosen, nodes.total(agent, &sizes)).map(|_| sizes)
}

/// What one size gives up, if groups would have been worth having.
fn against_groups(
    sizer: &Sizer,
    one_size: &OneSize,
    sizes: &[Option<PodSize>],
    costs: &Costs,
) -> Option<AgainstGroups> {
    let (agent, nodes, per_group) = (sizer.agent, sizer.nodes, &one_size.per_group);
    let own_sizes = per_group.by_node(nodes);
    let is_above = |node: &usize| {
        let [own, given] = [&own_sizes[*node], &sizes[*node]].map(|size| pod_requests(agent, size));
        let is_short = |resource: &&str| {
            *own.get(resource) as f64 / sizer.request_factor(resource)
                > (given.get(resource) + negligible(resource)) as f64
        };
        SIZED_RESOURCES.iter().any(is_short)
    };
    Some(AgainstGroups {
        group_by: per_group.grouping.as_ref()?.label.clone(),
        groups: per_group.groups.iter().filter(|group| group.key.is_some()).count(),
        recommended: nodes.total(agent, &own_sizes),
        extra_monthly_cost: costs.change(&own_sizes, sizes).net(),
        nodes_above_request: nodes.live().filter(is_above).count(),
    })
}

/// What each node must have free for these sizes.
fn growth(sizer: &Sizer, from: &[Option<PodSize>], to: &[Option<PodSize>]) -> Vec<(String, PerResource<i64>)> {
    let on_node = |node: usize| {
        let [from, to] = [from, to].map(|sizes| pod_requests(sizer.agent, &sizes[node]));
        let more = PerResource::from_fn(|resource| (to.get(resource) - from.get(resource)).max(0));
        (sizer.nodes.all[node].name.clone(), more)
    };
    sizer.nodes.live().map(on_node).collect()
}
