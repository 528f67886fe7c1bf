//! The last known state of each object. Comparing a new list with it shows what happened while the watch was down.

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

/// What a watch reports. `T` is the part of an object that the caller keeps.
pub enum Update<T> {
    /// Everything that exists. It is reported at the start, and whenever the watch had to list again.
    Listed(BTreeMap<Key, T>),
    /// The object was added or modified.
    Modified(Key, T),
    Deleted(Key),
}

#[derive(Debug, PartialEq)]
pub struct Delta<T> {
    pub key: Key,
    pub before: Option<T>,
    pub after: Option<T>,
}

/// It holds None until the first update. Upstream: client-go's `cache.Store`.
pub struct Store<T>(Option<BTreeMap<Key, T>>);

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Clone + PartialEq> Store<T> {
    pub fn has_listed(&self) -> bool {
        self.0.is_some()
    }

    pub fn get(&self, key: &Key) -> Option<&T> {
        self.0.as_ref()?.get(key)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.0.iter().flat_map(BTreeMap::keys)
    }

    /// Stores the update and returns what it changed. For a list, upstream is `DeltaFIFO.Replace`.
    pub fn update(&mut self, update: Update<T>) -> Vec<Delta<T>> {
        let objects = self.0.get_or_insert_default();
        let mut deltas = Vec::new();
        let mut compare = |key: &Key, before: Option<T>, after: Option<&T>| {
            if before.as_ref() != after {
                deltas.push(Delta { key: key.clone(), before, after: after.cloned() });
            }
        };
        match update {
            Update::Modified(key, object) => compare(&key, objects.insert(key.clone(), object.clone()), Some(&object)),
            Update::Deleted(key) => compare(&key, objects.remove(&key), None),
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
        deltas
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_list_gives_what_went_changed_and_came_in_the_gap() {
        let key = |name: &str| Key { namespace: String::new(), name: name.into() };
        let list = |objects: [(&str, u8); 3]| Update::Listed(objects.map(|(name, state)| (key(name), state)).into());
        let mut store = Store::default();
        assert_eq!(store.update(list([("same", 1), ("changed", 1), ("gone", 1)])).len(), 3);
        assert_eq!(
            store.update(list([("same", 1), ("changed", 2), ("new", 1)])),
            [("gone", Some(1), None), ("changed", Some(1), Some(2)), ("new", None, Some(1))]
                .map(|(name, before, after)| Delta { key: key(name), before, after })
        );
        assert_eq!(store.update(Update::Deleted(key("gone"))), []);
    }
}
