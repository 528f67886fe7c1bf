//! Gathers what speaks for each container's sizes.

use super::layout::Layout;
use super::nodes::{PodSize, node_or_pod};
use super::readings;
use super::report::{Amounts, ContainerReport, Evidence, Highs, rounded};
use super::section;
use super::sizes::Sizer;
use super::statistics::{highest, median};
use crate::calc::agent::rules::config::Config;
use crate::calc::agent::rules::grouping::GroupKey;
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::{AgentUsage, ContainerUsage, PerResource};
use crate::model::words::count;

/// `recommended` has the size for each node, and is `None` if there is no recommendation.
pub fn gather(
    sizer: &Sizer,
    usage: &AgentUsage,
    layout: &Layout,
    recommended: Option<&[Option<PodSize>]>,
    section: Option<&Config>,
) -> Vec<ContainerReport> {
    let nodes = sizer.nodes;
    let rest = if layout.grouping.is_some() { "(catch-all)" } else { "(all nodes)" };
    let groups = layout
        .groups
        .iter()
        .map(|group| (group.key.as_ref().map_or(rest.to_owned(), GroupKey::label), group.nodes.clone()));
    let sizes = nodes.by_size().into_iter().filter_map(|(size, members)| {
        let size = nodes.sizes[size?];
        Some((
            format!("{}, {}", count((size.cpu as usize).div_ceil(1000), "core"), approximate(MEMORY, size.memory)),
            members,
        ))
    });
    let (groups, sizes): (Vec<_>, Vec<_>) = (groups.collect(), sizes.collect());
    let containers = sizer.agent.containers().enumerate().map(|(index, container)| {
        let evidence = |(name, members): &(String, Vec<usize>)| {
            let readings = || members.iter().map(|node| &sizer.needs[index].memory.readings[*node]);
            Evidence {
                name: name.clone(),
                nodes: members.iter().filter(|node| nodes.all[**node].is_live).count(),
                pods: readings().map(|reading| reading.pods).sum(),
                hours: rounded(readings::hours(usage, readings())),
                oom_kills: readings().map(|reading| reading.oom_kills).fold(0, u32::saturating_add),
                cpu: amounts(sizer, (index, CPU), members, recommended),
                memory: amounts(sizer, (index, MEMORY), members, recommended),
            }
        };
        ContainerReport {
            name: container.name.clone(),
            formula: PerResource::from_fn(|resource| section::written_formula(section?, &container.name, resource)),
            groups: groups.iter().map(evidence).collect(),
            node_sizes: sizes.iter().map(evidence).collect(),
            over_time: sizes.iter().map(|(_, members)| over_time(sizer, usage, index, members)).collect(),
        }
    });
    containers.collect()
}

/// `members` are sorted.
fn over_time(sizer: &Sizer, usage: &AgentUsage, container: usize, members: &[usize]) -> PerResource<Highs> {
    let (history, is_member) = (&sizer.diagnoses[container].history, |node| members.binary_search(&node).is_ok());
    let measured = Vec::from_iter(usage.containers.iter().filter(|used| {
        used.container == history.container.name
            && sizer.nodes.index_of(node_or_pod(&used.node, &used.pod)).is_some_and(is_member)
    }));
    let needed = Vec::from_iter(history.lives.iter().filter(|life| is_member(life.node)).map(|life| &life.used));
    PerResource::from_fn(|resource| {
        let highs = |pods: &[&ContainerUsage]| {
            let of_period = |at: usize| highest(pods.iter().map(|used| *used.periods[at].high.get(resource)));
            (0..usage.window.periods).map(of_period).collect()
        };
        Highs { measured: highs(&measured), needed: highs(&needed) }
    })
}

fn amounts(
    sizer: &Sizer,
    (container, resource): (usize, &str),
    members: &[usize],
    recommended: Option<&[Option<PodSize>]>,
) -> Amounts {
    let needs = sizer.needs[container].get(resource);
    let readings = || members.iter().map(|node| &needs.readings[*node]);
    let live = || members.iter().filter(|node| sizer.nodes.all[**node].is_live);
    let sizes = || live().filter_map(|node| Some(*recommended?[*node].as_ref()?[container].get(resource)));
    let current = sizer.current(container, resource, members);
    Amounts {
        typical: median(readings().map(|reading| reading.typical)).map(|typical| typical.ceil() as i64),
        high: highest(readings().map(|reading| reading.level)).map(|high| high.ceil() as i64),
        basis: needs.of_group(sizer.nodes, members).map(|need| need.basis),
        request: current.request,
        limit: current.limit,
        recommended_request: sizes().filter_map(|size| size.request).max(),
        recommended_limit: sizes().filter_map(|size| size.limit).max(),
    }
}
