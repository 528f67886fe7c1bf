//! Narrows a DaemonSet's required node affinity to some of its nodes, and undoes that.

use serde_json::{Value, json};

use super::manifest::remove_if_empty;
use crate::model::object::Json;
use crate::model::selector::Requirement;

pub const REQUIRED_AFFINITY: [&str; 6] =
    ["spec", "template", "spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"];

fn is_empty_term(term: &Value) -> bool {
    term.list(&["matchExpressions"]).is_empty() && term.list(&["matchFields"]).is_empty()
}

fn terms(object: &Value) -> &[Value] {
    object.at(&REQUIRED_AFFINITY).list(&["nodeSelectorTerms"])
}

/// Limits the DaemonSet to the nodes that also meet one of the alternatives.
pub fn narrow(object: &mut Value, alternatives: &[Vec<Requirement>]) {
    if alternatives.is_empty() {
        return;
    }
    let with_each = |term: &Value| -> Vec<Value> {
        let narrowed = alternatives.iter().map(|alternative| {
            let added = alternative.iter().map(|requirement| json!(requirement));
            let mut narrowed = term.clone();
            *narrowed.make(&["matchExpressions"]) =
                term.list(&["matchExpressions"]).iter().cloned().chain(added).collect();
            narrowed
        });
        narrowed.collect()
    };
    let narrowed = match object.at(&REQUIRED_AFFINITY) {
        Value::Null => with_each(&json!({})),
        // An empty term matches no node. With a requirement added it would match some.
        _ => terms(object)
            .iter()
            .flat_map(|term| if is_empty_term(term) { vec![term.clone()] } else { with_each(term) })
            .collect(),
    };
    *object.make(&REQUIRED_AFFINITY).make(&["nodeSelectorTerms"]) = narrowed.into();
}

/// Undoes [`narrow`], given how many alternatives there were and that the first was one requirement on `label`.
pub fn widen(object: &mut Value, label: &str, alternatives: usize) {
    if alternatives == 0 {
        return;
    }
    let mut remaining = terms(object).to_vec().into_iter();
    let mut widened = Vec::new();
    while let Some(mut term) = remaining.next() {
        if let Some((last, original)) = term.list(&["matchExpressions"]).split_last()
            && last["key"] == label
        {
            *term.make(&["matchExpressions"]) = original.to_vec().into();
            remove_if_empty(&mut term, &["matchExpressions"]);
            // The terms that follow are copies of this one, with the other alternatives.
            remaining.by_ref().take(alternatives - 1).for_each(drop);
            if is_empty_term(&term) {
                // The original had no required affinity, so the maps that held ours go too.
                object.take_at(&REQUIRED_AFFINITY);
                remove_if_empty(object, &REQUIRED_AFFINITY[..5]);
                remove_if_empty(object, &REQUIRED_AFFINITY[..4]);
                return;
            }
        }
        widened.push(term);
    }
    if !widened.is_empty() {
        *object.make(&REQUIRED_AFFINITY).make(&["nodeSelectorTerms"]) = widened.into();
    }
}
