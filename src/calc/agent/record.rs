//! What we leave on DaemonSets. Each format has a version, and every later release must read it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::amount::Basis;
use super::grouping::GroupKey;
use crate::error::problem;
use crate::model::object::Json;

pub const AGENT_LABEL: &str = "kubectl-nodeagent/agent";
pub const GROUP_LABEL: &str = "kubectl-nodeagent/group";
/// On a template's other objects, which may be cluster-wide: the agent's namespace.
pub const NAMESPACE_LABEL: &str = "kubectl-nodeagent/namespace";
/// The digest of the pod template as the server admitted it, where that differs from the record's.
pub const ADMITTED_ANNOTATION: &str = "kubectl-nodeagent/admitted";

const VERSION: u64 = 1;

/// JSON in an annotation.
pub trait Stored: Serialize + DeserializeOwned {
    const ANNOTATION: &str;

    fn read(object: &Value) -> Result<Option<Self>> {
        let Some(text) = object.annotation(Self::ANNOTATION) else { return Ok(None) };
        let place = || format!("the annotation {} on {}", Self::ANNOTATION, object.reference());
        let value: Value = serde_json::from_str(text).with_context(|| format!("{} is damaged", place()))?;
        if value["version"] != VERSION {
            let message = format!("{} has version {}, and this release reads {VERSION}", place(), value["version"]);
            return Err(problem(message, "upgrade kubectl-nodeagent"));
        }
        Self::deserialize(value).map(Some).with_context(|| format!("{} is damaged", place()))
    }

    fn write(&self, object: &mut Value) {
        let mut value = serde_json::json!(self);
        *value.make(&["version"]) = VERSION.into();
        *object.make(&["metadata", "annotations", Self::ANNOTATION]) = value.to_string().into();
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// On every DaemonSet of an agent, in the cluster and in rendered manifests.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    pub agent: String,
    pub group_by: String,
    /// None on the catch-all.
    #[serde(skip_serializing_if = "is_default")]
    pub group: Option<GroupKey>,
    /// What the size was calculated from.
    #[serde(skip_serializing_if = "is_default")]
    pub allocatable: Option<Basis>,
    /// Of the pod template as rendered, to notice edits by hand.
    pub digest: String,
    /// The apiVersion and kind of every other object that the template has ever rendered.
    #[serde(skip_serializing_if = "is_default")]
    pub kinds: BTreeSet<(String, String)>,
    #[serde(skip_serializing_if = "is_default")]
    pub catch_all: Option<CatchAll>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CatchAll {
    /// How many affinity terms each of the original's became.
    pub alternatives: usize,
    /// The digest of the original.
    pub revision: String,
    /// In the config file's format.
    pub settings: Value,
    /// Values of a banded label that are no integers.
    #[serde(skip_serializing_if = "is_default")]
    pub odd_values: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub templated: bool,
}

impl Stored for Record {
    const ANNOTATION: &str = "kubectl-nodeagent/record";
}

/// A DaemonSet of an earlier render or apply.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Previous {
    pub name: String,
    pub record: Record,
}

/// What `revert` returns to. `apply` keeps it on the catch-all, so it is exactly as readable as the DaemonSet.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Original {
    /// Out of date if it is not the catch-all's: something else has installed a later render.
    pub revision: String,
    pub manifest: Value,
    /// It ran before a template took its place.
    #[serde(default, skip_serializing_if = "is_default")]
    pub adopted: bool,
}

impl Stored for Original {
    const ANNOTATION: &str = "kubectl-nodeagent/original";
}

/// What a handover must not lose while DaemonSets are gone. Its holder also carries the [`Original`].
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Journal {
    pub agent: String,
    pub previous: Vec<Previous>,
    /// The labels and annotations with which other tools claim the catch-all.
    pub claims: Value,
    /// The essence of each pod template by its revision hash.
    pub essences: BTreeMap<String, String>,
    /// Label selectors that together find the agent's pods.
    pub selectors: BTreeSet<String>,
}

impl Stored for Journal {
    const ANNOTATION: &str = "kubectl-nodeagent/journal";
}

/// On a DaemonSet whose update strategy is changed until its turn to roll: its own.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Held {
    pub update_strategy: Value,
}

impl Stored for Held {
    const ANNOTATION: &str = "kubectl-nodeagent/held";
}

/// On the Lease of a run, which stays until the job is done.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Run {
    /// The command, such as `apply`.
    pub operation: String,
    pub started: String,
}

impl Stored for Run {
    const ANNOTATION: &str = "kubectl-nodeagent/run";
}
