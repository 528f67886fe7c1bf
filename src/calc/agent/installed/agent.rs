//! The DaemonSets that make up one agent, in a cluster or in an earlier render.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::daemon_set::DaemonSet;
use super::pods::{is_orphan, node_of};
use super::policies::Policies;
use super::record::{
    ADMITTED_ANNOTATION, AGENT_LABEL, CatchAll, GROUP_SELECTOR_LABELS, Held, Journal, NamedRecord, Original, Record,
    Stored,
};
use super::{affinity, digest, managers, manifest, names};
use crate::calc::agent::rules::resolved::Rules;
use crate::model::object::{Json, MASKED_ANNOTATION};
use crate::model::pod::Pod;

/// One DaemonSet of an agent.
#[derive(Clone, Debug)]
pub struct Member {
    pub daemon_set: DaemonSet,
    /// `None` if we did not make it: it is an original that is not split yet, or an operator's.
    pub record: Option<Record>,
}

impl std::ops::Deref for Member {
    type Target = DaemonSet;

    fn deref(&self) -> &DaemonSet {
        &self.daemon_set
    }
}

impl Member {
    pub fn group(&self) -> Option<String> {
        Some(self.record.as_ref()?.group.as_ref()?.label())
    }

    /// Whether a rollout has replaced its update strategy for the time being.
    pub fn is_held(&self) -> bool {
        self.object.annotation(Held::ANNOTATION).is_some()
    }

    /// Whether its pod template differs from the one that was rendered.
    pub fn is_edited(&self) -> bool {
        let Some(record) = &self.record else { return false };
        // A snapshot has masked the env values, so the digest cannot match.
        if self.object.annotation(MASKED_ANNOTATION).is_some() {
            return false;
        }
        let digest = digest::of_template(&self.object);
        digest != record.digest && self.object.annotation(ADMITTED_ANNOTATION) != Some(&digest)
    }

    /// The tool that would put this DaemonSet back as it was.
    pub fn reconciler(&self) -> Option<String> {
        let stored = || Original::read(&self.object).ok()??.reconciler;
        managers::reconciler(&self.object).or_else(stored)
    }

    /// For a catch-all, the manifest that it was made from, with any edits since.
    pub fn unsplit(&self) -> Result<Value> {
        let mut manifest = manifest::cleaned(&Held::undo(&self.object)?);
        manifest::remove_metadata(&mut manifest, |key| manifest::is_ours(key) && key != MASKED_ANNOTATION);
        if let Some(Record { group_by, catch_all: Some(catch_all), .. }) = &self.record {
            affinity::widen(&mut manifest, group_by, catch_all.alternatives);
            for (container, written) in &catch_all.written_sizes {
                manifest::restore_size(&mut manifest, container, written);
            }
        }
        Ok(manifest)
    }
}

#[derive(Clone, Debug, Default)]
pub struct InstalledAgent {
    pub name: String,
    pub members: Vec<Member>,
    /// The journal of an unfinished handover, with the DaemonSet that holds it.
    pub journal: Option<(Journal, Value)>,
    /// Recognises the DaemonSets that another tool made for this agent under names of its own.
    predecessors: Option<fn(&Value) -> bool>,
}

/// The name of the agent that a DaemonSet belongs to. Unless we made the DaemonSet, that is its own name.
pub fn agent_of(object: &Value) -> Result<String> {
    let (record, journal) = (Record::read(object)?, Journal::read(object)?);
    let stored = record.map(|record| record.agent).or(journal.map(|journal| journal.agent));
    Ok(stored.unwrap_or_else(|| object.name().to_owned()))
}

impl InstalledAgent {
    /// Picks the agent's DaemonSets from those of one namespace.
    pub fn find<'a>(name: &str, daemon_sets: impl IntoIterator<Item = &'a Value>) -> Result<Self> {
        Self::find_with_predecessors(name, daemon_sets, None)
    }

    /// Every agent among the DaemonSets of one namespace, by name. A damaged record fails only its own agent.
    pub fn all(daemon_sets: &[Value]) -> Vec<Result<Self>> {
        let name = |object: &Value| {
            agent_of(object).unwrap_or_else(|_| object.label(AGENT_LABEL).unwrap_or(object.name()).to_owned())
        };
        let names: BTreeSet<String> = daemon_sets.iter().map(name).collect();
        let namespace = daemon_sets.first().map_or("", Json::namespace);
        names.iter().map(|name| Self::find(name, daemon_sets).with_context(|| format!("{namespace}/{name}"))).collect()
    }

    /// Finds the same agent in a later list of DaemonSets.
    pub fn find_again<'a>(&self, daemon_sets: impl IntoIterator<Item = &'a Value>) -> Result<Self> {
        Self::find_with_predecessors(&self.name, daemon_sets, self.predecessors)
    }

    pub fn find_with_predecessors<'a>(
        name: &str,
        daemon_sets: impl IntoIterator<Item = &'a Value>,
        predecessors: Option<fn(&Value) -> bool>,
    ) -> Result<Self> {
        let mut agent = Self { name: name.to_owned(), predecessors, ..Self::default() };
        let (label, holder_name) = (names::agent_label(name), names::journal_holder(name));
        for object in daemon_sets {
            let is_original = object.name() == name || predecessors.is_some_and(|matches| matches(object));
            // Another agent's record is not read, since it may be damaged or from a later release.
            if !is_original && object.label(AGENT_LABEL) != Some(&label) && object.name() != holder_name {
                continue;
            }
            let (journal, record) = (Journal::read(object)?, Record::read(object)?);
            if let Some(journal) = journal {
                if journal.agent == name {
                    agent.journal = Some((journal, object.clone()));
                }
            } else if record.as_ref().map_or(is_original, |record| record.agent == name) {
                agent.members.push(Member { daemon_set: DaemonSet::new(object.clone())?, record });
            }
        }
        Ok(agent)
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty() && self.journal.is_none()
    }

    pub fn is_split(&self) -> bool {
        self.journal.is_some() || self.members.iter().any(|member| member.record.is_some())
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name() == name)
    }

    pub fn journal_holder(&self) -> Option<&Value> {
        self.journal.as_ref().map(|(_, holder)| holder)
    }

    /// The catch-all, or the original if the agent is not split yet.
    pub fn catch_all(&self) -> Option<&Member> {
        let is_catch_all = |member: &&Member| member.record.as_ref().is_some_and(|record| record.group.is_none());
        self.members.iter().find(is_catch_all).or(self.member(&self.name))
    }

    /// The records of its DaemonSets, including those that an unfinished handover has deleted.
    pub fn records(&self) -> Vec<NamedRecord> {
        let mut records = Vec::new();
        for member in &self.members {
            if let Some(record) = &member.record {
                let text = member.object.annotation(Record::ANNOTATION).map(str::to_owned);
                records.push(NamedRecord { name: member.name().to_owned(), record: record.clone(), text });
            }
        }
        for journaled in self.journal.iter().flat_map(|(journal, _)| &journal.previous) {
            if records.iter().all(|present| present.name != journaled.name) {
                records.push(journaled.clone());
            }
        }
        records
    }

    pub fn catch_all_record(&self) -> Option<CatchAll> {
        self.records().into_iter().find_map(|named| named.record.catch_all)
    }

    /// The rules that the agent was last sized by, whether through a policy or a split.
    pub fn stored_rules(&self, policies: &Policies) -> Result<Option<Rules>> {
        Ok(policies.record()?.map(|policy| policy.rules).or(self.catch_all_record().map(|record| record.rules)))
    }

    /// Whether another tool keeps the agent's policy or its split as Git has it.
    pub fn is_sized_in_git(&self, policies: &Policies) -> bool {
        match policies.sizing() {
            Some(policy) => managers::reconciler(policy).is_some(),
            None => self.is_split() && self.members.iter().any(|member| member.reconciler().is_some()),
        }
    }

    /// The single DaemonSet that the agent was split from. During a handover, it is the one from before it began.
    pub fn original(&self) -> Result<Option<Original>> {
        // An unsplit DaemonSet that is running is the original itself, and may have been edited since the journal.
        let is_running_unsplit =
            self.catch_all().is_some_and(|member| member.record.is_none() && !member.is_terminating());
        if let Some(holder) = self.journal_holder().filter(|_| !is_running_unsplit)
            && let Some(original) = Original::read(holder)?
        {
            return Ok(Some(original));
        }
        let Some(catch_all) = self.catch_all() else { return Ok(None) };
        let revision = self.catch_all_record().map(|record| record.revision);
        if let Some(stored) = Original::read(&catch_all.object)?
            && Some(&stored.revision) == revision.as_ref()
        {
            return Ok(Some(stored));
        }
        let mut manifest = catch_all.unsplit()?;
        manifest::remove_metadata(&mut manifest, managers::is_tracking_key);
        // A tool that is known by a label or an annotation is still known after the DaemonSet has been recreated.
        let reconciler =
            managers::reconciler_by_field_manager(&catch_all.object).filter(|_| catch_all.record.is_none());
        let revision = digest::of_manifest(&manifest);
        Ok(Some(Original { revision, manifest, adopted: catch_all.record.is_none(), reconciler }))
    }

    pub fn original_daemon_set(&self) -> Result<Option<DaemonSet>> {
        self.original()?.map(|original| DaemonSet::new(original.manifest)).transpose()
    }

    /// The labels and annotations with which other tools track the catch-all, as a merge patch for its successor.
    pub fn tracking_metadata(&self) -> Value {
        match (self.catch_all(), &self.journal) {
            (Some(catch_all), _) => managers::tracking_metadata(&catch_all.object),
            (None, Some((journal, _))) if journal.tracking_metadata.is_object() => journal.tracking_metadata.clone(),
            _ => json!({}),
        }
    }

    /// Label selectors that together find the agent's pods and those of `others`, whichever group they are in.
    pub fn selectors<'a>(&'a self, others: impl IntoIterator<Item = &'a DaemonSet>) -> BTreeSet<String> {
        let mut selectors = self.journal.as_ref().map(|(journal, _)| journal.selectors.clone()).unwrap_or_default();
        for daemon_set in self.members.iter().map(|member| &member.daemon_set).chain(others) {
            let mut any_group = daemon_set.selector.clone();
            any_group.match_labels.retain(|key, _| !GROUP_SELECTOR_LABELS.contains(&key.as_str()));
            selectors.insert(if any_group.is_empty() { &daemon_set.selector } else { &any_group }.to_string());
        }
        selectors
    }

    /// Whether a pod that has the agent's labels is the agent's: a member owns it, or it is between two owners.
    pub fn has(&self, pod: &Pod) -> bool {
        pod.is_active() && (is_orphan(pod) || self.members.iter().any(|member| member.owns(pod)))
    }

    /// The agent's pods that are not terminating, by node name.
    pub fn pods_by_node<'a>(&self, pods: &'a [Pod]) -> BTreeMap<&'a str, Vec<&'a Pod>> {
        let mut by_node = BTreeMap::<_, Vec<_>>::new();
        for pod in pods.iter().filter(|pod| self.has(pod) && !pod.terminating) {
            by_node.entry(node_of(pod)).or_default().push(pod);
        }
        by_node
    }
}
