//! Exits by SIGKILL that were not reported as OOM kills. They may be some, so the memory does not fall.

use std::collections::BTreeSet;

use super::diagnosis::Diagnosis;
use super::effects::Keep;
use crate::model::words::some_of;

pub fn find(Diagnosis { history, effects, warnings, .. }: &mut Diagnosis) {
    let nodes: BTreeSet<usize> =
        history.lives.iter().filter(|life| life.used.suspected_kills > 0).map(|life| life.node).collect();
    nodes.iter().for_each(|node| effects.memory.keep_on(*node, Keep::BOTH));
    if !nodes.is_empty() {
        warnings.push(format!(
            "container {} exited with the code 137 on {}. These are suspected OOM kills, so its memory does not fall there; \
             a failed liveness probe looks the same",
            history.container.name,
            some_of(nodes.iter().map(|node| &history.nodes.all[*node].name))
        ));
    }
}
