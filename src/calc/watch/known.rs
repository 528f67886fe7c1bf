//! The objects as last seen, so that a new list tells what happened while nobody watched.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use crate::model::object::Json;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn of(object: &Value) -> Self {
        Self { namespace: object.namespace().to_owned(), name: object.name().to_owned() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{}{slash}{}", self.namespace, self.name)
    }
}

/// What a watch reports. `T` is as much of an object as its reader keeps.
pub enum Update<T> {
    /// Everything that exists: at the start, and after each gap.
    Listed(BTreeMap<Key, T>),
    Put(Key, T),
    Gone(Key),
}

#[derive(Debug, PartialEq)]
pub struct Difference<T> {
    pub key: Key,
    pub before: Option<T>,
    pub after: Option<T>,
}

/// Nothing until the first list.
pub struct Known<T>(Option<BTreeMap<Key, T>>);

impl<T> Default for Known<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Clone + PartialEq> Known<T> {
    pub fn has_listed(&self) -> bool {
        self.0.is_some()
    }

    pub fn get(&self, key: &Key) -> Option<&T> {
        self.0.as_ref()?.get(key)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.0.iter().flat_map(BTreeMap::keys)
    }

    /// Upstream: `DeltaFIFO.Replace`, for a list.
    pub fn absorb(&mut self, update: Update<T>) -> Vec<Difference<T>> {
        let objects = self.0.get_or_insert_default();
        let mut differences = Vec::new();
        let mut compare = |key: &Key, before: Option<T>, after: Option<&T>| {
            if before.as_ref() != after {
                differences.push(Difference { key: key.clone(), before, after: after.cloned() });
            }
        };
        match update {
            Update::Put(key, object) => compare(&key, objects.insert(key.clone(), object.clone()), Some(&object)),
            Update::Gone(key) => compare(&key, objects.remove(&key), None),
            Update::Listed(listed) => {
                let mut earlier = std::mem::replace(objects, listed);
                for (key, before) in earlier.extract_if(.., |key, _| !objects.contains_key(key)) {
                    compare(&key, Some(before), None);
                }
                for (key, object) in objects.iter() {
                    compare(key, earlier.remove(key), Some(object));
                }
            }
        }
        differences
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_list_gives_what_went_changed_and_came_in_the_gap() {
        let key = |name: &str| Key { namespace: String::new(), name: name.into() };
        let list = |objects: [(&str, u8); 3]| Update::Listed(objects.map(|(name, state)| (key(name), state)).into());
        let mut known = Known::default();
        assert_eq!(known.absorb(list([("same", 1), ("changed", 1), ("gone", 1)])).len(), 3);
        assert_eq!(
            known.absorb(list([("same", 1), ("changed", 2), ("new", 1)])),
            [("gone", Some(1), None), ("changed", Some(1), Some(2)), ("new", None, Some(1))]
                .map(|(name, before, after)| Difference { key: key(name), before, after })
        );
        assert_eq!(known.absorb(Update::Gone(key("gone"))), []);
    }
}
