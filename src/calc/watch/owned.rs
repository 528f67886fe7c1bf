//! The objects that a node or pod owns through one handler.
//!
//! Each has an owner reference, so it is garbage collected with its owner even when no watch runs. The owner also
//! lists them in an annotation, so that a later run can find an object of a kind that the handler no longer returns.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::calc::agent::installed::names::short_hash;
use crate::model::group;
use crate::model::kind::{Kind, group_of};
use crate::model::object::Json;

pub const RECORD_PREFIX: &str = "kubectl-nodeagent/set.";
const SET_LABEL: &str = "kubectl-nodeagent/set";
const RECORD_VERSION: u64 = 1;
/// How the name of a set starts if the user has given none.
const UNNAMED_PREFIX: &str = "handler-";
/// Version 0.1.0 put the objects of all such handlers in this one set.
const SHARED_SET: &str = "default";

/// The set of a handler without `--set`. Two handlers differ in their command or in the objects that they select.
pub fn unnamed_set(command: &[String], selector: &str) -> String {
    format!("{UNNAMED_PREFIX}{}", short_hash(&json!([command, selector]).to_string(), 10))
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub api_version: String,
    pub kind: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub name: String,
}

impl Member {
    pub fn of(object: &Value) -> Self {
        Self {
            api_version: object.text(&["apiVersion"]).into(),
            kind: object.kind().into(),
            namespace: object.namespace().into(),
            name: object.name().into(),
        }
    }

    /// An object that the handler now returns under a newer API version is still the same object.
    pub fn is(&self, other: &Self) -> bool {
        (&self.kind, &self.namespace, &self.name) == (&other.kind, &other.namespace, &other.name)
            && group_of(&self.api_version) == group_of(&other.api_version)
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&group::reference(&self.api_version, &self.kind, &self.name))
    }
}

/// The value of the owner's annotation.
#[derive(Deserialize, Serialize)]
struct Record {
    objects: BTreeSet<Member>,
    version: u64,
}

#[derive(Clone, Copy)]
pub struct OwnedSet<'a> {
    pub name: &'a str,
    pub owner: &'a Value,
}

impl OwnedSet<'_> {
    fn record_key(&self) -> String {
        format!("{RECORD_PREFIX}{}", self.name)
    }

    pub fn recorded(&self) -> Result<BTreeSet<Member>> {
        let key = self.record_key();
        let Some(text) = self.owner.annotation(&key) else { return Ok(BTreeSet::new()) };
        let broken = || format!("the annotation {key} is broken; remove it");
        let record: Value = serde_json::from_str(text).with_context(broken)?;
        ensure!(
            record["version"].as_u64().with_context(broken)? <= RECORD_VERSION,
            "the annotation {key} is from a newer kubectl-nodeagent; upgrade this one"
        );
        Ok(Record::deserialize(&record).with_context(broken)?.objects)
    }

    /// Returns the merge patch that records these members on the owner, or removes the record if there are none.
    pub fn record_patch(&self, members: &BTreeSet<Member>) -> Value {
        let record = Record { objects: members.clone(), version: RECORD_VERSION };
        // Going through a `Value` sorts the keys, which is how the annotation is stored.
        let text = (!members.is_empty()).then(|| json!(record).to_string());
        json!({"metadata": {"uid": self.owner.uid(), "annotations": {self.record_key(): text}}})
    }

    /// Returns the object with its namespace, label and owner reference, ready to apply.
    /// A node's objects go to `default_namespace` unless they name a namespace.
    pub fn marked(&self, mut object: Value, kind: &Kind, default_namespace: &str) -> Result<Value> {
        let owner_namespace = self.owner.namespace();
        let stated = [object.namespace(), owner_namespace, default_namespace]
            .into_iter()
            .find(|namespace| !namespace.is_empty());
        let namespace = stated.filter(|_| kind.namespaced).unwrap_or_default().to_owned();
        ensure!(
            owner_namespace.is_empty() || namespace == owner_namespace,
            "a pod can own only objects in its namespace, which {} is not",
            object.reference()
        );
        for field in ["namespace", "uid", "resourceVersion", "managedFields", "creationTimestamp"] {
            object.take_at(&["metadata", field]);
        }
        if kind.namespaced {
            *object.make(&["metadata", "namespace"]) = namespace.into();
        }
        *object.make(&["metadata", "labels", SET_LABEL]) = self.name.into();
        let owner = self.owner;
        let reference =
            json!({"apiVersion": owner["apiVersion"], "kind": owner.kind(), "name": owner.name(), "uid": owner.uid()});
        *object.make(&["metadata", "ownerReferences"]) = json!([reference]);
        Ok(object)
    }

    /// Whether the object belongs to this set. No other object is deleted, whatever the record says.
    pub fn holds(&self, object: &Value) -> bool {
        object.label(SET_LABEL) == Some(self.name) && self.is_owner_of(object)
    }

    /// An unnamed set gets another name when its command changes, so it takes over what it names from other such sets.
    pub fn may_write(&self, object: &Value) -> bool {
        let is_unnamed = |name: &str| name.starts_with(UNNAMED_PREFIX) || name == SHARED_SET;
        let may_take = self.name.starts_with(UNNAMED_PREFIX) && object.label(SET_LABEL).is_some_and(is_unnamed);
        self.holds(object) || may_take && self.is_owner_of(object)
    }

    fn is_owner_of(&self, object: &Value) -> bool {
        object.list(&["metadata", "ownerReferences"]).iter().any(|owner| owner["uid"] == self.owner.uid())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kind;

    #[test]
    fn a_record_reads_back_unless_it_is_newer_or_broken() {
        let members =
            BTreeSet::from([Member::of(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}))]);
        let owner = OwnedSet { name: "s", owner: &Value::Null }.record_patch(&members);
        assert_eq!(OwnedSet { name: "s", owner: &owner }.recorded().unwrap(), members);
        assert_eq!(OwnedSet { name: "other", owner: &owner }.recorded().unwrap(), BTreeSet::new());
        for (record, fault) in [(r#"{"version": 2}"#, "newer"), ("[]", "broken"), ("{", "broken")] {
            let owner = json!({"metadata": {"annotations": {"kubectl-nodeagent/set.s": record}}});
            assert!(OwnedSet { name: "s", owner: &owner }.recorded().unwrap_err().to_string().contains(fault));
        }
    }

    #[test]
    fn an_object_goes_where_its_owner_can_own_it() {
        for (home, kind, stated, expected) in [
            ("", kind::SECRET, "", Some("default")),
            ("", kind::SECRET, "other", Some("other")),
            ("", kind::VOLUME, "other", Some("")),
            ("home", kind::SECRET, "", Some("home")),
            ("home", kind::SECRET, "other", None),
            ("home", kind::VOLUME, "", None),
        ] {
            let set = OwnedSet { name: "s", owner: &json!({"metadata": {"namespace": home, "uid": "1"}}) };
            let marked = set.marked(json!({"metadata": {"namespace": stated}}), &kind, "default").ok();
            assert_eq!(marked.as_ref().map(Json::namespace), expected, "{home} {stated}");
            assert!(marked.is_none_or(|object| set.holds(&object)));
        }
    }
}
