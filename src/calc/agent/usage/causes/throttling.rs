//! Bursts that a CPU limit holds back, although the average is far below it. Such a limit never falls.

use super::diagnosis::Diagnosis;
use super::effects::Keep;
use crate::calc::agent::usage::statistics::highest;
use crate::model::resources::CPU;

/// A container counts as throttled in more than this share of its CFS periods.
const NOTABLE: f64 = 0.01;
/// A container is at its limit for at most the share of the time that its usage is of that limit. So without the series,
/// only usage below this share rules out much throttling.
const RULES_IT_OUT: f64 = 0.11;

pub fn find(Diagnosis { history, effects, .. }: &mut Diagnosis) {
    for life in &history.lives {
        let Some(limit) = history.nodes.all[life.node].in_effect[history.index].cpu.limit else { continue };
        let is_running = life.used.periods.last().is_some_and(|period| period.seen != 0);
        let could_be = is_running && highest(life.used.highs(CPU)) > Some(RULES_IT_OUT * limit as f64);
        if life.used.throttled.map_or(could_be, |share| share > NOTABLE) {
            effects.cpu.keep_on(life.node, Keep::LIMIT);
        }
    }
}
