//! A pod that a controller is about to create.

use crate::model::pod_spec::PodSpec;
use crate::model::selector::{Labels, Operator, Requirement, Selector};

pub struct NewPod<'a> {
    pub namespace: &'a str,
    pub labels: &'a Labels,
    pub spec: &'a PodSpec,
    pub owner_selector: &'a Selector,
}

impl NewPod<'_> {
    /// Merges `matchLabelKeys` and `mismatchLabelKeys` into a selector, with the values that this pod has.
    pub(super) fn with_label_keys(&self, base: &Selector, matching: &[String], mismatching: &[String]) -> Selector {
        let mut selector = base.clone();
        for (keys, operator) in [(matching, Operator::In), (mismatching, Operator::NotIn)] {
            for key in keys {
                if let Some(value) = self.labels.get(key) {
                    selector.match_expressions.push(Requirement::new(key, operator, [value]));
                }
            }
        }
        selector
    }
}
