//! Indexes that spare testing every selector against every set of labels.
//!
//! Each returns candidates in ascending order. They include every match, and the caller tests them.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::model::selector::{Labels, Operator, Selector};

/// The hash of a namespace and a label, where None stands for any. A collision only adds candidates.
type Key = u64;

fn key(namespace: Option<&str>, label: Option<(&String, &String)>) -> Key {
    FxBuildHasher.hash_one((namespace, label))
}

/// For each requirement that names its values, returns the keys of the labels that meet it.
fn required(namespace: Option<&str>, selector: &Selector) -> impl Iterator<Item = Vec<Key>> {
    let equal = selector.match_labels.iter().map(move |label| vec![key(namespace, Some(label))]);
    let among = selector.match_expressions.iter().filter(|requirement| requirement.operator == Operator::In);
    equal.chain(among.map(move |one| one.values.iter().map(|value| key(namespace, Some((&one.key, value)))).collect()))
}

#[derive(Default)]
struct Buckets(FxHashMap<Key, Vec<usize>>);

impl Buckets {
    fn add(&mut self, id: usize, keys: impl IntoIterator<Item = Key>) {
        for key in keys {
            self.0.entry(key).or_default().push(id);
        }
    }

    fn least_used(&self, choices: impl Iterator<Item = Vec<Key>>) -> Option<Vec<Key>> {
        choices.min_by_key(|keys| keys.iter().filter_map(|key| self.0.get(key)).map(Vec::len).sum::<usize>())
    }

    fn union(&self, keys: impl IntoIterator<Item = Key>) -> Vec<usize> {
        let mut ids: Vec<_> = keys.into_iter().filter_map(|key| self.0.get(&key)).flatten().copied().collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

/// Finds the labelled objects that a selector may match.
#[derive(Default)]
pub struct LabelIndex(Buckets);

impl LabelIndex {
    pub fn add(&mut self, id: usize, namespace: &str, labels: &Labels) {
        self.0.add(id, [key(None, None), key(Some(namespace), None)]);
        self.0.add(id, labels.iter().map(|label| key(None, Some(label))));
    }

    /// Without a namespace, it looks in all of them.
    pub fn candidates(&self, namespace: Option<&str>, selector: &Selector) -> Vec<usize> {
        let choices = required(None, selector).chain([vec![key(namespace, None)]]);
        self.0.union(self.0.least_used(choices).unwrap_or_default())
    }
}

/// Finds the selectors that may match an object's labels.
#[derive(Default)]
pub struct SelectorIndex(Buckets);

impl SelectorIndex {
    /// Without a namespace, the selector applies in all of them.
    pub fn add(&mut self, id: usize, namespace: Option<&str>, selector: &Selector) {
        let keys = self.0.least_used(required(namespace, selector));
        self.0.add(id, keys.unwrap_or_else(|| vec![key(namespace, None)]));
    }

    pub fn candidates(&self, namespace: &str, labels: &Labels) -> Vec<usize> {
        let labels = labels.iter().map(Some).chain([None]);
        self.0.union(labels.flat_map(|label| [key(Some(namespace), label), key(None, label)]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(app: &str) -> Labels {
        Labels::from([("app".into(), app.into()), ("team".into(), "blue".into())])
    }

    #[test]
    fn a_selector_is_tested_only_on_the_objects_with_its_rarest_label() {
        let mut index = LabelIndex::default();
        for (id, (namespace, app)) in [("a", "web"), ("a", "api"), ("a", "db"), ("b", "web")].into_iter().enumerate() {
            index.add(id, namespace, &labels(app));
        }
        for (namespace, selector, expected) in [
            (None, "team=blue,app=web", vec![0, 3]),
            (None, "app in (db,api,db)", vec![1, 2]),
            (None, "app=queue", vec![]),
            (None, "app!=web", vec![0, 1, 2, 3]),
            (Some("a"), "", vec![0, 1, 2]),
            (Some("b"), "team=blue", vec![3]),
        ] {
            assert_eq!(index.candidates(namespace, &selector.parse().unwrap()), expected, "{selector}");
        }
    }

    #[test]
    fn labels_are_tested_only_against_the_selectors_that_may_match() {
        let mut index = SelectorIndex::default();
        let selectors = [(Some("a"), "app=web"), (None, "app in (web,api)"), (Some("b"), "app"), (None, "app=db")];
        for (id, (namespace, selector)) in selectors.into_iter().enumerate() {
            index.add(id, namespace, &selector.parse().unwrap());
        }
        for (namespace, app, expected) in
            [("a", "web", vec![0, 1]), ("b", "web", vec![1, 2]), ("c", "db", vec![3]), ("a", "queue", vec![])]
        {
            assert_eq!(index.candidates(namespace, &labels(app)), expected, "{app} in {namespace}");
        }
    }
}
