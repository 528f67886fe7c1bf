//! Sizes an agent from the earlier part of the window, and checks those sizes against the rest.

use super::report::{Backtest, rounded};
use super::sizes::Sizer;
use super::{layout, readings};
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::model::usage::{AgentUsage, PerResource};

/// Returns `None` if either part has too little history.
pub fn run(whole: &Sizer, usage: &AgentUsage) -> Option<Backtest> {
    let Sizer { agent, nodes, diagnoses, options, .. } = *whole;
    // The history may be shorter than the window.
    let has_data = |period: &usize| {
        diagnoses.iter().all(|diagnosis| {
            diagnosis.history.lives.is_empty()
                || diagnosis.history.lives.iter().any(|life| life.used.periods[*period].seen != 0)
        })
    };
    let (first, end) = ((0..usage.window.periods).find(has_data)?, usage.window.periods);
    let split = end - (end - first).div_ceil(4);
    let earlier = Sizer::new(agent, nodes, diagnoses, options, 0..split);
    if !earlier.all_needs().any(|needs| needs.is_measured) {
        return None;
    }
    let sizes = layout::choose(&earlier, None).by_node(nodes);
    let fitted_hours = rounded(readings::hours(usage, earlier.all_needs().flat_map(|needs| &needs.readings)));
    let mut backtest = Backtest { fitted_hours, ..Backtest::default() };
    for (index, diagnosis) in diagnoses.iter().enumerate() {
        let later = PerResource::from_fn(|resource| readings::read(&diagnosis.history, resource, split..end));
        backtest.checked_hours = backtest.checked_hours.max(rounded(readings::hours(usage, &later.memory)));
        let has_both = |node: usize| SIZED_RESOURCES.iter().all(|resource| later.get(resource)[node].level.is_some());
        for (node, size) in sizes.iter().enumerate() {
            let Some(size) = size.as_ref().map(|size| size[index]).filter(|_| has_both(node)) else {
                continue;
            };
            if SIZED_RESOURCES.iter().any(|resource| later.get(resource)[node].cut_off_at.is_some()) {
                backtest.cut_off += 1;
                continue;
            }
            let is_above = |resource: &str, amount: i64| later.get(resource)[node].level > Some(amount as f64);
            backtest.containers += 1;
            for resource in SIZED_RESOURCES {
                *backtest.above_request.get_mut(resource) +=
                    usize::from(is_above(resource, size.get(resource).request.unwrap_or(0)));
            }
            backtest.above_memory_limit +=
                usize::from(size.memory.limit.is_some_and(|limit| is_above("memory", limit)));
        }
    }
    (backtest.containers > 0).then_some(backtest)
}
