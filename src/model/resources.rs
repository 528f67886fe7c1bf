//! Quantities by resource name.

use std::collections::BTreeMap;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use super::quantity::Quantity;

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";
pub const PODS: &str = "pods";

/// Read from Kubernetes' spellings; written as integer amounts, the form that `-o json` promises.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub struct Resources(BTreeMap<String, Quantity>);

impl Resources {
    pub fn get(&self, resource: &str) -> Option<Quantity> {
        self.0.get(resource).copied()
    }

    /// Millicores, bytes or units; 0 when absent.
    pub fn amount(&self, resource: &str) -> i64 {
        self.get(resource).unwrap_or_default().amount(resource)
    }

    pub fn set(&mut self, resource: &str, quantity: Quantity) {
        match self.0.get_mut(resource) {
            Some(present) => *present = quantity,
            None => drop(self.0.insert(resource.to_owned(), quantity)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Quantity)> {
        self.0.iter().map(|(resource, quantity)| (resource.as_str(), *quantity))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, other: &Self) {
        for (resource, quantity) in other.iter() {
            self.set(resource, self.get(resource).unwrap_or_default() + quantity);
        }
    }

    /// Each amount rounded up to whole millicores, bytes or units, then multiplied.
    pub fn times(&self, count: i64) -> Self {
        let multiplied = |resource, quantity: Quantity| quantity.amount(resource).saturating_mul(count);
        self.iter()
            .map(|(resource, one)| (resource, Quantity::from_amount(resource, multiplied(resource, one))))
            .collect()
    }

    /// Keeps the larger of the two for each resource.
    pub fn raise_to(&mut self, other: &Self) {
        for (resource, quantity) in other.iter() {
            self.set(resource, self.get(resource).map_or(quantity, |own| own.max(quantity)));
        }
    }
}

impl<K: Into<String>> FromIterator<(K, Quantity)> for Resources {
    fn from_iter<I: IntoIterator<Item = (K, Quantity)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(resource, quantity)| (resource.into(), quantity)).collect())
    }
}

impl Serialize for Resources {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.0.len()))?;
        for (resource, quantity) in self.iter() {
            map.serialize_entry(resource, &quantity.amount(resource))?;
        }
        map.end()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default)]
pub struct Requirements {
    pub requests: Resources,
    pub limits: Resources,
}

impl Requirements {
    /// The requests once the API server has filled each missing one from its limit, as it does on pods.
    pub fn defaulted_requests(&self) -> Resources {
        self.limits.iter().chain(self.requests.iter()).collect()
    }
}
