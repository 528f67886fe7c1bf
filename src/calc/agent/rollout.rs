//! How far a DaemonSet has rolled, and how many nodes the whole agent may be missing from.

use anyhow::Result;
use serde_json::{Value, json};

use super::manifest::DaemonSet;
use super::record::{Held, Stored};
use crate::model::object::Json;

impl DaemonSet {
    /// Until then, its status describes an earlier spec.
    pub fn is_observed(&self) -> bool {
        self.status.observed_generation >= self.meta.generation.max(1)
    }

    /// Upstream: `DaemonSetStatusViewer.Status`.
    pub fn is_complete(&self) -> bool {
        self.is_observed()
            && self.status.updated_number_scheduled >= self.status.desired_number_scheduled
            && self.status.number_available >= self.status.desired_number_scheduled
    }

    /// Whether its controller is replacing pods, or may be about to.
    pub fn is_rolling(&self) -> bool {
        !self.strategy.is_on_delete()
            && (!self.is_observed() || self.status.updated_number_scheduled < self.status.desired_number_scheduled)
    }

    pub fn is_troubled(&self) -> bool {
        self.is_rolling() || self.unavailable() > 0
    }

    pub fn unavailable(&self) -> usize {
        self.status.desired_number_scheduled.saturating_sub(self.status.number_available)
    }
}

/// How a DaemonSet may roll at the moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    /// Not at all.
    Held,
    /// With a lower `maxUnavailable` than its own.
    Limited(usize),
    Own,
}

impl Pace {
    /// The nodes that lack an agent elsewhere use up the budget of the whole.
    pub fn within(budget: usize, own_budget: usize, lacking_here: usize, lacking_elsewhere: usize) -> Self {
        // Pods that are down already cost nothing to replace, and the change may be their cure.
        let allowed = budget.saturating_sub(lacking_elsewhere).max(lacking_here.min(1));
        match allowed {
            _ if allowed >= own_budget => Self::Own,
            0 => Self::Held,
            _ => Self::Limited(allowed),
        }
    }

    /// The object's own strategy goes into an annotation, for [`release`].
    pub fn imposed_on(self, object: &Value) -> Value {
        let mut object = object.clone();
        let strategy = match self {
            Self::Own => return object,
            Self::Held => json!({"type": "OnDelete"}),
            Self::Limited(count) => json!({"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": count}}),
        };
        let update_strategy = std::mem::replace(object.make(&["spec", "updateStrategy"]), strategy);
        Held { update_strategy }.write(&mut object);
        object
    }
}

/// The object with the strategy that it had before a pace was imposed.
pub fn release(object: &Value) -> Result<Value> {
    let mut object = object.clone();
    if let Some(held) = Held::read(&object)? {
        *object.make(&["spec", "updateStrategy"]) = held.update_strategy;
        object.take_at(&["metadata", "annotations", Held::ANNOTATION]);
    }
    Ok(object)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_that_lack_an_agent_elsewhere_slow_a_group_down() {
        for (case, (budget, own, here, elsewhere), pace) in [
            ("all is well", (3, 3, 0, 0), Pace::Own),
            ("some of the budget is spent", (3, 3, 0, 1), Pace::Limited(2)),
            ("all of it is", (1, 1, 0, 1), Pace::Held),
            ("a fix for pods that are down everywhere", (1, 1, 2, 9), Pace::Own),
            ("a surge takes nothing away", (0, 0, 0, 5), Pace::Own),
        ] {
            assert_eq!(Pace::within(budget, own, here, elsewhere), pace, "{case}");
        }
    }
}
