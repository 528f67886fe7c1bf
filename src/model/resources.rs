//! Quantities by resource name.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

use super::quantity::{Quantity, approximate};

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";
pub const PODS: &str = "pods";
/// The two fields of a container's resources.
pub const SIDES: [&str; 2] = ["requests", "limits"];

/// `CPU` or `memory`, as in a sentence.
pub fn noun(resource: &str) -> &'static str {
    if resource == CPU { "CPU" } else { MEMORY }
}

/// Read and written as Kubernetes spells quantities, such as `{"cpu": "250m"}`.
/// A field of our `-o json` holds integers instead, and so is written with [`as_amounts`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub struct Resources(BTreeMap<String, Quantity>);

impl Resources {
    pub fn get(&self, resource: &str) -> Option<Quantity> {
        self.0.get(resource).copied()
    }

    /// Returns millicores, bytes or units, and 0 for a resource that is absent.
    pub fn amount(&self, resource: &str) -> i64 {
        self.get(resource).unwrap_or_default().amount(resource)
    }

    pub fn set(&mut self, resource: &str, quantity: Quantity) {
        match self.0.get_mut(resource) {
            Some(present) => *present = quantity,
            None => {
                self.0.insert(resource.to_owned(), quantity);
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Quantity)> {
        self.0.iter().map(|(resource, quantity)| (resource.as_str(), *quantity))
    }

    /// CPU and memory, such as `158m/611Mi`, with `-` for what is not set.
    pub fn pair(&self) -> String {
        let text = |resource| self.get(resource).map_or("-".into(), |quantity| quantity.to_text(resource));
        format!("{}/{}", text(CPU), text(MEMORY))
    }

    /// Like [`Self::pair`], but rounded, for a sum.
    pub fn rough_pair(&self) -> String {
        format!("{}/{}", approximate(CPU, self.amount(CPU)), approximate(MEMORY, self.amount(MEMORY)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, other: &Self) {
        for (resource, quantity) in other.iter() {
            self.set(resource, self.get(resource).unwrap_or_default() + quantity);
        }
    }

    /// Rounds each amount up to whole millicores, bytes or units, then multiplies it.
    pub fn times(&self, count: i64) -> Self {
        let multiplied = |resource, quantity: Quantity| quantity.amount(resource).saturating_mul(count);
        self.iter()
            .map(|(resource, one)| (resource, Quantity::from_amount(resource, multiplied(resource, one))))
            .collect()
    }

    /// By how much each resource is above the other's. One that is not above it is left out.
    pub fn beyond(&self, other: &Self) -> Self {
        let excess = self.iter().map(|(resource, own)| (resource, own - other.get(resource).unwrap_or_default()));
        excess.filter(|(_, excess)| *excess > Quantity::ZERO).collect()
    }

    /// Keeps the larger of the two for each resource.
    pub fn raise_to(&mut self, other: &Self) {
        for (resource, quantity) in other.iter() {
            self.set(resource, self.get(resource).map_or(quantity, |present| present.max(quantity)));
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
        serializer.collect_map(self.iter().map(|(resource, quantity)| (resource, quantity.to_text(resource))))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default)]
pub struct Requirements {
    pub requests: Resources,
    pub limits: Resources,
}

impl Requirements {
    /// Returns the requests with each missing one taken from its limit, as the API server does on pods.
    pub fn defaulted_requests(&self) -> Resources {
        self.limits.iter().chain(self.requests.iter()).collect()
    }

    /// `side` is one of [`SIDES`].
    pub fn side(&self, side: &str) -> &Resources {
        if side == SIDES[0] { &self.requests } else { &self.limits }
    }

    /// Sets one request or limit, or removes it.
    pub fn put(&mut self, side: &str, resource: &str, quantity: Option<Quantity>) {
        let amounts = if side == SIDES[0] { &mut self.requests } else { &mut self.limits };
        match quantity {
            Some(quantity) => amounts.set(resource, quantity),
            None => drop(amounts.0.remove(resource)),
        }
    }

    /// The limit in millicores or bytes. A limit of 0 means that there is none.
    pub fn limit(&self, resource: &str) -> Option<i64> {
        Some(self.limits.amount(resource)).filter(|limit| *limit > 0)
    }

    pub fn sum<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut total = Self::default();
        for requirements in all {
            total.requests.add(&requirements.requests);
            total.limits.add(&requirements.limits);
        }
        total
    }
}

/// Writes resources as `-o json` promises them: CPU in millicores, and the rest in bytes or units.
/// Use it as `#[serde(serialize_with = "as_amounts")]`.
pub fn as_amounts<S: Serializer>(value: &impl ToAmounts, serializer: S) -> Result<S::Ok, S::Error> {
    value.to_amounts().serialize(serializer)
}

/// The types that [`as_amounts`] can write.
pub trait ToAmounts {
    fn to_amounts(&self) -> impl Serialize;
}

impl ToAmounts for Resources {
    fn to_amounts(&self) -> impl Serialize {
        BTreeMap::from_iter(self.iter().map(|(resource, quantity)| (resource, quantity.amount(resource))))
    }
}

impl ToAmounts for Requirements {
    fn to_amounts(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Amounts<T> {
            requests: T,
            limits: T,
        }
        Amounts { requests: self.requests.to_amounts(), limits: self.limits.to_amounts() }
    }
}

impl<T: ToAmounts> ToAmounts for Option<T> {
    fn to_amounts(&self) -> impl Serialize {
        self.as_ref().map(T::to_amounts)
    }
}

impl<T: ToAmounts> ToAmounts for &T {
    fn to_amounts(&self) -> impl Serialize {
        T::to_amounts(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn resources_read_back_what_they_write() {
        for spelled in [
            json!({"cpu": "250m", "memory": "611Mi", "nvidia.com/gpu": "2"}),
            json!({"cpu": "2", "memory": "1G", "pods": "110"}),
            json!({"cpu": "123456789n", "memory": "500000000n"}),
        ] {
            let resources = Resources::deserialize(&spelled).unwrap();
            assert_eq!(json!(resources), spelled);
        }
    }

    #[test]
    fn amounts_are_millicores_and_bytes() {
        let requirements = Requirements::deserialize(json!({"requests": {"cpu": "1.5", "memory": "1Ki"}})).unwrap();
        assert_eq!(json!(requirements.to_amounts()), json!({"requests": {"cpu": 1500, "memory": 1024}, "limits": {}}));
    }
}
