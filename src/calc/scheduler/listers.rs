//! The objects besides nodes and pods that the scheduler reads: Services, Namespaces, claims and volumes.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;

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
    service_selectors: BTreeMap<String, Vec<Labels>>,
    namespace_labels: BTreeMap<String, Labels>,
    pub storage: Storage,
}

impl Listers {
    pub fn new(snapshot: &Snapshot) -> Result<Self> {
        let mut service_selectors = BTreeMap::<_, Vec<_>>::new();
        for service in snapshot.all::<Service>(&kind::SERVICE)? {
            service_selectors.entry(service.metadata.namespace).or_default().push(service.spec.selector);
        }
        let namespaces = snapshot.all::<Namespace>(&kind::NAMESPACE)?.into_iter();
        Ok(Self {
            service_selectors,
            namespace_labels: namespaces
                .map(|namespace| (namespace.metadata.name, namespace.metadata.labels))
                .collect(),
            storage: Storage::new(snapshot)?,
        })
    }

    /// Returns the selector of the default spread constraints. Upstream: `helper.DefaultSelector`.
    pub fn default_selector(&self, namespace: &str, labels: &Labels, owner: &Selector) -> Selector {
        let services = self.service_selectors.get(namespace).into_iter().flatten();
        let selecting = services.filter(|selector| selector.iter().all(|(key, value)| labels.get(key) == Some(value)));
        let mut selector = owner.clone();
        selector.match_labels.extend(selecting.flat_map(Labels::clone));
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
