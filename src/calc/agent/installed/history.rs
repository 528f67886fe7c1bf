//! The last sets of sizes that an agent has had. Each is a ControllerRevision in the agent's namespace.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::Timestamp;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use super::names;
use super::record::{PolicyRecord, Record, Run, Stored};
use crate::calc::agent::rules::config::Via;
use crate::calc::agent::rules::resolved::Rules;
use crate::model::object::is_default;
use crate::model::pod::{Exit, Pod};
use crate::model::resources::Resources;
use crate::model::usage::PerResource;

/// It holds the agent's name. A revision has no other label, so no DaemonSet adopts it.
pub const HISTORY_LABEL: &str = "kubectl-nodeagent/history";
pub const MOST_REVISIONS: usize = 10;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    #[serde(rename = "revision")]
    pub number: u32,
    /// When the command was first started.
    pub time: Timestamp,
    pub source: SizeSource,
    /// `None` for the sizes of the manifest.
    pub sizing: Option<Sizing>,
    /// For an undo, the revision whose sizes these are. That one is never an undo itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub restores: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch: Option<Batch>,
    /// The requests of all of its pods under these sizes.
    pub reserved: PerResource<i64>,
    /// What the pods showed just before the change.
    pub before: Before,
    /// For each group, the limits that fell or were first set.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lowered: BTreeMap<String, BTreeSet<Limit>>,
    /// If the change failed, this is when the earlier sizes were back. Such a revision has the number 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub put_back: Option<Timestamp>,
    /// If the change failed, these are the nodes that had its lower limits first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub canaries: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Limit {
    pub container: String,
    pub resource: String,
}

impl Stored for Revision {
    const ANNOTATION: &str = "kubectl-nodeagent/revision";
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Before {
    pub reserved: PerResource<i64>,
    /// A pod's status has the reason of its last exit only, so each container counts at most once.
    pub oom_kills: u32,
    pub restarts: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum SizeSource {
    /// They were there when a change began, and no revision had them.
    #[default]
    Found,
    Usage,
    Config,
    Flags,
    /// The rules were those of the revision before, and the method or the canary has changed.
    Stored,
    SetResources,
    Undo,
}

impl SizeSource {
    pub fn text(self) -> &'static str {
        match self {
            Self::Found => "found",
            Self::Usage => "usage",
            Self::Config => "config",
            Self::Flags => "flags",
            Self::Stored => "stored",
            Self::SetResources => "set-resources",
            Self::Undo => "history",
        }
    }
}

/// A run over several agents.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Batch {
    /// When it was first started. This identifies it.
    pub started: Timestamp,
    /// The agents that it set out to change, each as `NAMESPACE/NAME`.
    pub agents: BTreeSet<String>,
}

/// All that decides an agent's sizes, apart from its manifest and the nodes.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sizing {
    #[serde(deserialize_with = "read_via")]
    pub via: Via,
    pub rules: Rules,
    #[serde(default, skip_serializing_if = "is_default")]
    pub keeps_memory_limits: bool,
    /// If there are any, only these groups have the rules.
    #[serde(default, skip_serializing_if = "is_default")]
    pub canary: BTreeSet<String>,
}

fn read_via<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Via, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
}

impl Sizing {
    pub fn of_policy(record: PolicyRecord) -> Self {
        let canary = record.canary.map(|canary| canary.groups).unwrap_or_default();
        Self { via: Via::Policy, rules: record.rules, keeps_memory_limits: record.keeps_memory_limits, canary }
    }

    pub fn of_split(record: Record) -> Option<Self> {
        let catch_all = record.catch_all?;
        Some(Self { via: Via::Split, rules: catch_all.rules, keeps_memory_limits: false, canary: catch_all.canary })
    }
}

impl Revision {
    pub fn to_object(&self, namespace: &str, agent: &str) -> Value {
        let mut object = json!({
            "apiVersion": "apps/v1",
            "kind": "ControllerRevision",
            "metadata": {
                "name": names::revision(agent, self.number),
                "namespace": namespace,
                "labels": {HISTORY_LABEL: names::agent_label(agent)},
            },
            "revision": self.number,
            "data": {"agent": agent},
        });
        self.write(&mut object);
        object
    }

    /// What an undo to this revision gives, and the number that it records.
    pub fn as_target(&self) -> (Option<&Sizing>, Option<u32>) {
        (self.sizing.as_ref(), Some(self.origin()))
    }

    /// The revision that first had these sizes.
    pub fn origin(&self) -> u32 {
        self.restores.unwrap_or(self.number)
    }

    /// Whether these are the sizes that the run was on its way to.
    pub fn is_of(&self, run: &Run) -> bool {
        self.source != SizeSource::Found && run.started.parse::<Timestamp>().is_ok_and(|started| started == self.time)
    }

    pub fn is_of_batch(&self, started: Timestamp) -> bool {
        self.batch.as_ref().is_some_and(|batch| batch.started == started)
    }

    pub fn is_canary(&self) -> bool {
        self.sizing.as_ref().is_some_and(|sizing| !sizing.canary.is_empty())
    }

    /// Such as `usage`, or `undo to 3`.
    pub fn describe_source(&self) -> String {
        let source = match self.source {
            SizeSource::Found if self.sizing.is_none() => "manifest".into(),
            SizeSource::Undo => format!("undo to {}", self.origin()),
            source => source.text().to_owned(),
        };
        if self.is_canary() { source + ", canary" } else { source }
    }
}

/// The CPU and the memory among these resources.
pub fn amounts(resources: &Resources) -> PerResource<i64> {
    PerResource::from_fn(|resource| resources.amount(resource))
}

#[derive(Clone, Debug, Default)]
pub struct History {
    /// Oldest first.
    pub revisions: Vec<Revision>,
    /// The object of each revision.
    pub objects: Vec<Value>,
    /// The last change and its object, if that failed and was put back. It is none of the `revisions`.
    pub failure: Option<(Revision, Value)>,
    /// The user may not list ControllerRevisions.
    pub is_unknown: bool,
}

impl History {
    pub fn read(objects: &[Value]) -> Result<Self> {
        let mut found = Vec::new();
        for object in objects {
            found.extend(Revision::read(object)?.map(|revision| (revision, object.clone())));
        }
        found.sort_by_key(|(revision, _)| revision.number);
        let failure = found.extract_if(.., |(revision, _)| revision.put_back.is_some()).last();
        let (revisions, objects) = found.into_iter().unzip();
        Ok(Self { revisions, objects, failure, is_unknown: false })
    }

    pub fn failed(&self) -> Option<&Revision> {
        self.failure.as_ref().map(|(revision, _)| revision)
    }

    /// The revisions, and the change that failed.
    pub fn attempts(&self) -> impl Iterator<Item = &Revision> {
        self.revisions.iter().chain(self.failed())
    }

    /// Whether this pod exited as a canary, under sizes that have been put back since.
    pub fn is_exit_of_failed_canary(&self, pod: &Pod, exit: &Exit) -> bool {
        let Some((failed, time)) = self.failed().zip(exit.at) else { return false };
        let was_canary = pod.node_name().is_some_and(|node| failed.canaries.contains(node));
        was_canary && failed.time.as_second() <= time.as_second() && Some(time) <= failed.put_back
    }

    pub fn latest(&self) -> Option<&Revision> {
        self.revisions.last()
    }

    /// The last sizes that every group had before those of `revision`. Undoing an undo goes on further back.
    pub fn before(&self, revision: &Revision) -> Option<&Revision> {
        let mut earlier = self.revisions.iter().rev().filter(|earlier| earlier.number < revision.origin());
        earlier.find(|earlier| !earlier.is_canary() && earlier.sizing != revision.sizing)
    }
}
