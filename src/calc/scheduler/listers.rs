//! The objects besides nodes and pods that the scheduler reads: Services, Namespaces, claims and volumes.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;

use super::label_index::SelectorIndex;
use super::volumes::Storage;
use crate::model::kind;
use crate::model::object::Meta;
use crate::model::selector::{Labels, Selector};
use crate::model::snapshot::Snapshot;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Service {
    metadata: Meta,
    spec: ServiceSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServiceSpec {
    selector: Labels,
}

#[derive(Deserialize)]
struct Namespace {
    metadata: Meta,
}

pub struct Listers {
    /// The namespace and the selector of each Service.
    services: Vec<(String, Selector)>,
    service_index: SelectorIndex,
    namespace_labels: BTreeMap<String, Labels>,
    pub storage: Storage,
}

impl Listers {
    pub fn new(snapshot: &Snapshot) -> Result<Self> {
        let (mut services, mut service_index) = (Vec::new(), SelectorIndex::default());
        for Service { metadata, spec } in snapshot.all(&kind::SERVICE)? {
            let selector = Selector { match_labels: spec.selector, ..Selector::default() };
            service_index.add(services.len(), Some(&metadata.namespace), &selector);
            services.push((metadata.namespace, selector));
        }
        let namespaces = snapshot.all::<Namespace>(&kind::NAMESPACE)?.into_iter();
        Ok(Self {
            services,
            service_index,
            namespace_labels: namespaces
                .map(|namespace| (namespace.metadata.name, namespace.metadata.labels))
                .collect(),
            storage: Storage::new(snapshot)?,
        })
    }

    /// Returns the selector of the default spread constraints. Upstream: `helper.DefaultSelector`.
    pub fn default_selector(&self, namespace: &str, labels: &Labels, owner: &Selector) -> Selector {
        let services = self.service_index.candidates(namespace, labels).into_iter().map(|id| &self.services[id]);
        let selecting = services.filter(|(within, selector)| within == namespace && selector.matches(labels));
        let mut selector = owner.clone();
        selector.match_labels.extend(selecting.flat_map(|(_, selector)| selector.match_labels.clone()));
        selector
    }

    /// Returns None if the selector needs the labels of a namespace that was not read.
    pub fn selects_namespace(&self, selector: &Selector, namespace: &str) -> Option<bool> {
        if selector.is_empty() {
            return Some(true);
        }
        self.namespace_labels.get(namespace).map(|labels| selector.matches(labels))
    }
}
