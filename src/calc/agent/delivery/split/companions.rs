//! Collects the companions: the objects that a template renders beside its DaemonSet, such as a ConfigMap.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::Result;
use serde_json::Value;

use crate::calc::agent::installed::manifest;
use crate::calc::agent::installed::record::NAMESPACE_LABEL;
use crate::error::problem;
use crate::model::object::Json;

pub struct Companions<'a> {
    agent: &'a str,
    namespace: &'a str,
    by_kind_and_name: BTreeMap<(String, String), Companion>,
}

struct Companion {
    object: Value,
    /// `None` if it is the catch-all's, or if several groups share it.
    group: Option<String>,
}

impl<'a> Companions<'a> {
    pub fn new(agent: &'a str, namespace: &'a str) -> Self {
        Self { agent, namespace, by_kind_and_name: BTreeMap::new() }
    }

    /// Adds what the template rendered for one group, or for the catch-all.
    pub fn add(&mut self, objects: Vec<Value>, group: Option<&str>) -> Result<()> {
        for object in objects.iter().map(manifest::cleaned) {
            let reference = object.reference();
            if object.name().is_empty() || !["", self.namespace].contains(&object.namespace()) {
                let message =
                    format!("the template's {reference} has no name, or another namespace than the DaemonSet");
                return Err(problem(message, "a template's objects have names, and live beside their DaemonSet"));
            }
            match self.by_kind_and_name.entry((object.kind().to_owned(), object.name().to_owned())) {
                Entry::Vacant(entry) => {
                    entry.insert(Companion { object, group: group.map(str::to_owned) });
                }
                Entry::Occupied(mut entry) if entry.get().object == object => entry.get_mut().group = None,
                Entry::Occupied(_) => {
                    let message = format!("the template gives {reference} different content for different groups");
                    return Err(problem(message, "end its name with {{ group.suffix }}"));
                }
            }
        }
        Ok(())
    }

    /// Returns the objects, with the labels by which a later run finds them.
    pub fn finish(self) -> Vec<Value> {
        let labelled = self.by_kind_and_name.into_values().map(|Companion { mut object, group }| {
            manifest::label_with_agent(&mut object, self.agent, group.as_deref());
            *object.make(&["metadata", "labels", NAMESPACE_LABEL]) = self.namespace.into();
            object
        });
        labelled.collect()
    }
}
