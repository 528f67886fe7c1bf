//! What we store in the cluster. Each format has a version, and every later release must read it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::calc::agent::rules::amount::Allocatable;
use crate::calc::agent::rules::grouping::GroupKey;
use crate::calc::agent::rules::resolved::{Canary, Rules};
use crate::error::problem;
use crate::model::object::{Json, is_default};

pub const AGENT_LABEL: &str = "kubectl-nodeagent/agent";
pub const GROUP_LABEL: &str = "kubectl-nodeagent/group";
/// The pod labels that tell an agent's groups apart: ours, and the one that kubescape's templates set.
/// Stored digests leave these out, so the list must not change.
pub const GROUP_SELECTOR_LABELS: [&str; 2] = [GROUP_LABEL, "kubescape.io/node-group"];
/// The agent's namespace, on its companions. They need it because they may be cluster-wide.
pub const NAMESPACE_LABEL: &str = "kubectl-nodeagent/namespace";
/// The digest of the pod template as the server admitted it, where that differs from the record's.
pub const ADMITTED_ANNOTATION: &str = "kubectl-nodeagent/admitted";
/// Keeps a deleted catch-all in place during a handover, so that nothing else can create one of its name.
pub const NAME_FINALIZER: &str = "kubectl-nodeagent/handover";

/// A value that is stored as JSON in an annotation.
pub trait Stored: Serialize + DeserializeOwned {
    const ANNOTATION: &str;
    const VERSION: u64 = 1;

    /// Turns a value of version 1 into one of the present version.
    fn migrate(_: &mut Value) {}

    fn read(object: &Value) -> Result<Option<Self>> {
        let Some(text) = object.annotation(Self::ANNOTATION) else { return Ok(None) };
        let place = || format!("the annotation {} on {}", Self::ANNOTATION, object.reference());
        let mut value: Value = serde_json::from_str(text).with_context(|| format!("{} is damaged", place()))?;
        if value["version"] == 1 {
            Self::migrate(&mut value);
        } else if value["version"] != Self::VERSION {
            let (found, known) = (&value["version"], Self::VERSION);
            let message = format!("{} has version {found}, and this release reads up to {known}", place());
            return Err(problem(message, "upgrade kubectl-nodeagent"));
        }
        Self::deserialize(value).map(Some).with_context(|| format!("{} is damaged", place()))
    }

    fn write(&self, object: &mut Value) {
        let mut value = json!(self);
        *value.make(&["version"]) = Self::VERSION.into();
        *object.make(&["metadata", "annotations", Self::ANNOTATION]) = value.to_string().into();
    }
}

/// Version 1 stored only a config, under `key`. This puts rules in its place, with the defaults that the releases of
/// that version had. THESE VALUES ARE PART OF THE STORED FORMAT.
fn resolve_config(holder: Option<&mut Value>, key: &str) {
    let Some(holder) = holder.filter(|holder| holder.is_object()) else { return };
    let mut config = holder.take_at(&[key]).unwrap_or_default();
    if config.is_null() || config.is_object() {
        let is_exact = config.take_at(&["exact"]) == Some(true.into());
        *config.make(&["preset"]) = if is_exact { "none" } else { "kubescape" }.into();
    }
    let defaults = json!({
        "groupBy": "node.kubernetes.io/instance-type",
        "request": "2%",
        "limit": "5%",
        "min": {"cpu": 100, "memory": 188_743_680},
        "max": {"cpu": 2000, "memory": 4_294_967_296_i64},
        "goMemLimit": "80%",
        "pods": 110,
    });
    *holder.make(&["rules"]) = json!({"config": config, "defaults": defaults});
}

/// Every DaemonSet of a split agent has this, in the cluster and in rendered manifests.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    pub agent: String,
    pub group_by: String,
    /// `None` on the catch-all.
    #[serde(skip_serializing_if = "is_default")]
    pub group: Option<GroupKey>,
    /// What the size was calculated from.
    #[serde(skip_serializing_if = "is_default")]
    pub allocatable: Option<Allocatable>,
    /// The digest of the pod template as it was rendered. An edit by hand no longer matches it.
    pub digest: String,
    /// The apiVersion and kind of every companion that the template has ever rendered.
    #[serde(skip_serializing_if = "is_default")]
    pub kinds: BTreeSet<(String, String)>,
    #[serde(skip_serializing_if = "is_default")]
    pub catch_all: Option<CatchAll>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CatchAll {
    /// How many affinity terms each of the original's became.
    pub alternatives: usize,
    /// The digest of the original.
    pub revision: String,
    pub rules: Rules,
    /// The values of a banded label that are not integers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub odd_values: BTreeSet<String>,
    #[serde(default, rename = "templated", skip_serializing_if = "is_default")]
    pub from_template: bool,
    /// The catch-all is sized under `split: false`, and by fixed amounts. This is what the original says for each
    /// sized container.
    #[serde(default, skip_serializing_if = "is_default")]
    pub written_sizes: BTreeMap<String, WrittenSize>,
    /// The groups of `apply --only-group`, until an `apply` without that flag takes the change to the others.
    #[serde(default, skip_serializing_if = "is_default")]
    pub canary: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WrittenSize {
    pub resources: Value,
    #[serde(skip_serializing_if = "is_default")]
    pub go_mem_limit: Option<Value>,
}

impl Stored for Record {
    const ANNOTATION: &str = "kubectl-nodeagent/record";
    const VERSION: u64 = 2;

    fn migrate(value: &mut Value) {
        resolve_config(value.get_mut("catchAll"), "settings");
    }
}

/// What the policy that sizes an agent was compiled from.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PolicyRecord {
    pub rules: Rules,
    /// The container that is sized if the rules name none.
    pub default_container: String,
    /// The containers that `*` in the rules stands for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub containers: Vec<String>,
    /// Whether no pod gets a lower memory limit than its manifest has.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keeps_memory_limits: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub canary: Option<Canary>,
    /// The digest of the expressions, which the policy leaves on each pod that it sizes.
    pub digest: String,
}

impl Stored for PolicyRecord {
    const ANNOTATION: &str = "kubectl-nodeagent/policy";
    const VERSION: u64 = 2;

    fn migrate(value: &mut Value) {
        resolve_config(Some(value), "config");
    }
}

/// The highest memory limit at which each container was seen to run out of memory. A pod takes that knowledge with it
/// when it is replaced, so it is kept on the catch-all or on the policy.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Kills {
    pub memory_limits: BTreeMap<String, i64>,
}

impl Stored for Kills {
    const ANNOTATION: &str = "kubectl-nodeagent/kills";
}

impl Kills {
    pub fn keep_on(&self, object: &mut Value) {
        if !self.memory_limits.is_empty() {
            self.write(object);
        }
    }
}

/// A record with the name of its DaemonSet.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct NamedRecord {
    pub name: String,
    pub record: Record,
    /// The annotation that it was read from. A render keeps this for as long as it says the same, so that an earlier
    /// version or another spelling is no reason to write.
    #[serde(skip)]
    pub text: Option<String>,
}

/// What `revert` returns to. It is stored on the catch-all, so only those who may read DaemonSets see its env values.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Original {
    /// If this differs from the catch-all's revision, another tool has installed a later render since it was stored.
    pub revision: String,
    pub manifest: Value,
    /// Whether it was running before a template replaced it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub adopted: bool,
    /// The tool that managed it, if only its managed fields said so. Recreating the DaemonSet loses those.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reconciler: Option<String>,
}

impl Stored for Original {
    const ANNOTATION: &str = "kubectl-nodeagent/original";
}

/// What a handover would lose when it deletes DaemonSets. The DaemonSet that holds it also has the [`Original`].
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Journal {
    pub agent: String,
    /// The records from before the handover.
    pub previous: Vec<NamedRecord>,
    /// The labels and annotations with which other tools track the catch-all.
    #[serde(rename = "claims")]
    pub tracking_metadata: Value,
    /// The template hash of each revision that has pods, by its revision hash.
    #[serde(rename = "essences")]
    pub template_hashes: BTreeMap<String, String>,
    /// Label selectors that together find the agent's pods.
    pub selectors: BTreeSet<String>,
}

impl Stored for Journal {
    const ANNOTATION: &str = "kubectl-nodeagent/journal";
    const VERSION: u64 = 2;

    fn migrate(value: &mut Value) {
        let previous = value.get_mut("previous").and_then(Value::as_array_mut).into_iter().flatten();
        previous.filter_map(|named| named.get_mut("record")).for_each(Record::migrate);
    }
}

/// The update strategy that a DaemonSet gets back, once a rollout no longer needs to impose another.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Held {
    pub update_strategy: Value,
}

impl Stored for Held {
    const ANNOTATION: &str = "kubectl-nodeagent/held";
}

impl Held {
    /// Returns the object with another update strategy, and with the one that it had in the annotation.
    pub fn impose(object: &Value, strategy: Value) -> Value {
        let mut object = object.clone();
        let update_strategy = std::mem::replace(object.make(&["spec", "updateStrategy"]), strategy);
        Self { update_strategy }.write(&mut object);
        object
    }

    /// Returns the object as it was before [`Self::impose`].
    pub fn undo(object: &Value) -> Result<Value> {
        let mut object = object.clone();
        if let Some(held) = Self::read(&object)? {
            *object.make(&["spec", "updateStrategy"]) = held.update_strategy;
            object.take_at(&["metadata", "annotations", Self::ANNOTATION]);
        }
        Ok(object)
    }
}

/// Which command holds the agent's Lease. The Lease stays until that command has finished its work.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Run {
    /// Such as `apply`.
    #[serde(rename = "operation")]
    pub command: String,
    pub started: String,
    /// For a run over several agents, when that was first started.
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch: Option<Timestamp>,
}

impl Stored for Run {
    const ANNOTATION: &str = "kubectl-nodeagent/run";
}
