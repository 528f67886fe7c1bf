//! A value of the config together with its spelling, so that rules are printed as their author wrote them.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::amount::{Amount, FromText};
use crate::model::quantity::exact;
use crate::model::resources::{CPU, MEMORY};

/// Two spellings of the same value are equal.
#[derive(Clone, Debug)]
pub struct Spelled<T> {
    pub value: T,
    /// A string, or a number such as the one in `cpu: 2`.
    spelling: Value,
}

impl<T: FromText> Spelled<T> {
    pub fn parse(resource: &str, text: &str) -> Result<Self, String> {
        Ok(Self { value: T::parse(resource, text)?, spelling: text.into() })
    }

    pub fn read<E: Error>(resource: &str, spelling: Value) -> Result<Self, E> {
        let value = match &spelling {
            Value::String(text) => T::parse(resource, text),
            Value::Number(number) => T::parse(resource, &number.to_string()),
            _ => Err("expected one value after the colon, such as `2%` or `100Mi + 8Mi/core`".into()),
        };
        Ok(Self { value: value.map_err(E::custom)?, spelling })
    }

    /// A quantity in millicores or bytes.
    pub fn quantity(resource: &str, amount: i64) -> Result<Self, String> {
        Self::parse(resource, &exact(resource, amount))
    }
}

impl Spelled<Amount> {
    pub fn keep() -> Self {
        Self { value: Amount::Keep, spelling: "keep".into() }
    }

    /// A quantity, or without one `none`.
    pub fn fixed(resource: &str, amount: Option<i64>) -> Self {
        let spelling = amount.map_or("none".into(), |amount| exact(resource, amount)).into();
        Self { value: amount.map_or(Amount::None, Amount::fixed), spelling }
    }
}

impl<T: PartialEq> PartialEq for Spelled<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T> Serialize for Spelled<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.spelling.serialize(serializer)
    }
}

/// A value for CPU and one for memory. Either may be left out.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, bound(deserialize = "T: FromText", serialize = ""))]
pub struct Pair<T> {
    #[serde(deserialize_with = "cpu", skip_serializing_if = "Option::is_none")]
    cpu: Option<Spelled<T>>,
    #[serde(deserialize_with = "memory", skip_serializing_if = "Option::is_none")]
    memory: Option<Spelled<T>>,
}

impl<T> Default for Pair<T> {
    fn default() -> Self {
        Self { cpu: None, memory: None }
    }
}

impl<T: Copy> Pair<T> {
    pub fn get(&self, resource: &str) -> Option<T> {
        self.values().find(|(name, _)| *name == resource).map(|(_, value)| value)
    }

    /// The value as it was written, if that is a text.
    pub fn spelling(&self, resource: &str) -> Option<&str> {
        (if resource == CPU { &self.cpu } else { &self.memory }).as_ref()?.spelling.as_str()
    }

    pub fn get_mut(&mut self, resource: &str) -> &mut Option<Spelled<T>> {
        if resource == CPU { &mut self.cpu } else { &mut self.memory }
    }

    pub fn set(&mut self, resource: &str, value: Spelled<T>) {
        *self.get_mut(resource) = Some(value);
    }

    /// The values that are given, by resource name.
    pub fn values(&self) -> impl Iterator<Item = (&'static str, T)> {
        let both = [(CPU, &self.cpu), (MEMORY, &self.memory)];
        both.into_iter().filter_map(|(resource, given)| Some((resource, given.as_ref()?.value)))
    }

    /// Takes over each value that `other` gives.
    pub fn overwrite(&mut self, other: &Self) {
        self.cpu = other.cpu.clone().or(self.cpu.take());
        self.memory = other.memory.clone().or(self.memory.take());
    }

    /// Leaves out each resource that `other` gives.
    pub fn remove(&mut self, other: &Self) {
        other.values().for_each(|(resource, _)| *self.get_mut(resource) = None);
    }
}

pub fn cpu<'de, D: Deserializer<'de>, T: FromText>(deserializer: D) -> Result<Option<Spelled<T>>, D::Error> {
    Spelled::read(CPU, Value::deserialize(deserializer)?).map(Some)
}

pub fn memory<'de, D: Deserializer<'de>, T: FromText>(deserializer: D) -> Result<Option<Spelled<T>>, D::Error> {
    Spelled::read(MEMORY, Value::deserialize(deserializer)?).map(Some)
}

/// Reads a count or a share, which belongs to no resource and may be null.
pub fn plain<'de, D: Deserializer<'de>, T: FromText>(deserializer: D) -> Result<Option<Spelled<T>>, D::Error> {
    Option::deserialize(deserializer)?.map(|spelling| Spelled::read("", spelling)).transpose()
}
