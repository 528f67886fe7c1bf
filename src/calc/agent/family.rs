//! The DaemonSets that make up one agent, in a cluster or in an earlier render.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::manifest::{self, DaemonSet};
use super::record::{ADMITTED_ANNOTATION, CatchAll, GROUP_LABEL, Held, Journal, Original, Previous, Record, Stored};
use super::{canonical, kubescape, marks, names, rollout};
use crate::model::object::{Json, MASKED_ANNOTATION};
use crate::model::pod::Pod;
use crate::model::selector::Selector;

#[derive(Clone, Debug)]
pub struct Member {
    pub daemon_set: DaemonSet,
    /// None on an original that is not split yet, and on what kubescape's operator made.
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

    pub fn is_held(&self) -> bool {
        self.object.annotation(Held::ANNOTATION).is_some()
    }

    /// Whether its pod template is no longer what was rendered. Of a masked one nobody can tell.
    pub fn is_edited(&self) -> bool {
        let Some(record) = self.record.as_ref().filter(|_| self.object.annotation(MASKED_ANNOTATION).is_none()) else {
            return false;
        };
        let digest = canonical::template_digest(&self.object);
        digest != record.digest && self.object.annotation(ADMITTED_ANNOTATION) != Some(&digest)
    }

    pub fn owns(&self, pod: &Pod) -> bool {
        pod.controller().is_some_and(|owner| owner.kind == "DaemonSet" && owner.name == self.name())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Family {
    pub agent: String,
    pub members: Vec<Member>,
    /// Of a handover that has not finished, with the DaemonSet that holds it.
    pub journal: Option<(Journal, Value)>,
}

/// The agent that a DaemonSet belongs to: its own name, unless we made it.
pub fn agent_of(object: &Value) -> Result<String> {
    let named =
        Record::read(object)?.map(|record| record.agent).or(Journal::read(object)?.map(|journal| journal.agent));
    Ok(named.unwrap_or_else(|| object.name().to_owned()))
}

impl Family {
    /// `daemon_sets` are those of one namespace. With `from_kubescape`, its operator's belong to the agent too.
    pub fn find<'a>(
        agent: &str,
        daemon_sets: impl IntoIterator<Item = &'a Value>,
        from_kubescape: bool,
    ) -> Result<Self> {
        let mut family = Self { agent: agent.to_owned(), ..Self::default() };
        for object in daemon_sets {
            let labelled = object.label(super::record::AGENT_LABEL) == Some(&names::agent_label(agent));
            let adopted = from_kubescape && kubescape::made_by_operator(object);
            // Another agent's record may be damaged, or from a later release, and is none of our business.
            if !(labelled || object.name() == agent || object.name() == names::journal(agent) || adopted) {
                continue;
            }
            match (Journal::read(object)?, Record::read(object)?) {
                (Some(journal), _) if journal.agent == agent => family.journal = Some((journal, object.clone())),
                (None, record)
                    if record.as_ref().map_or(object.name() == agent || adopted, |record| record.agent == agent) =>
                {
                    family.members.push(Member { daemon_set: DaemonSet::new(object.clone())?, record });
                }
                _ => {}
            }
        }
        Ok(family)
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

    /// The catch-all, or the original that is not split yet.
    pub fn catch_all(&self) -> Option<&Member> {
        let recorded =
            self.members.iter().find(|member| member.record.as_ref().is_some_and(|record| record.group.is_none()));
        recorded.or(self.member(&self.agent))
    }

    /// Including those that an unfinished handover has taken away.
    pub fn previous(&self) -> Vec<Previous> {
        let present = self
            .members
            .iter()
            .filter_map(|member| Some(Previous { name: member.name().to_owned(), record: member.record.clone()? }));
        let mut previous: Vec<Previous> = present.collect();
        for away in self.journal.iter().flat_map(|(journal, _)| &journal.previous) {
            if previous.iter().all(|own| own.name != away.name) {
                previous.push(away.clone());
            }
        }
        previous
    }

    pub fn catch_all_record(&self) -> Option<CatchAll> {
        self.previous().into_iter().find_map(|previous| previous.record.catch_all)
    }

    /// The single DaemonSet that this family stands for. During a handover, the one from before it.
    pub fn original(&self) -> Result<Option<Original>> {
        if let Some(kept) = self.journal.as_ref().map(|(_, holder)| Original::read(holder)).transpose()?.flatten() {
            return Ok(Some(kept));
        }
        let Some(catch_all) = self.catch_all() else { return Ok(None) };
        let revision = self.catch_all_record().map(|record| record.revision);
        let stored = Original::read(&catch_all.object)?.filter(|stored| Some(&stored.revision) == revision.as_ref());
        if stored.is_some() {
            return Ok(stored);
        }
        let mut manifest = unsplit(catch_all)?;
        manifest::remove_metadata(&mut manifest, marks::is_claim);
        Ok(Some(Original { revision: revision_of(&manifest), manifest, adopted: catch_all.record.is_none() }))
    }

    /// A patch that gives the catch-all's successor the claims of other tools.
    pub fn claims(&self) -> Value {
        let kept = || self.journal.as_ref().map(|(journal, _)| journal.claims.clone()).filter(Value::is_object);
        self.catch_all()
            .map(|member| marks::claims(&member.object))
            .or_else(kept)
            .unwrap_or_else(|| serde_json::json!({}))
    }

    /// Label selectors that together find the pods of these DaemonSets and of `others`, whatever their group.
    pub fn selectors<'a>(&'a self, others: impl IntoIterator<Item = &'a DaemonSet>) -> BTreeSet<String> {
        let whole_agent = |daemon_set: &DaemonSet| {
            let mut selector: Selector = daemon_set.selector.clone();
            selector.match_labels.retain(|key, _| key != GROUP_LABEL && key != kubescape::GROUP_LABEL);
            if selector.is_empty() { &daemon_set.selector } else { &selector }.to_string()
        };
        let kept = self.journal.iter().flat_map(|(journal, _)| journal.selectors.iter().cloned());
        self.members.iter().map(|member| &member.daemon_set).chain(others).map(whole_agent).chain(kept).collect()
    }
}

/// The manifest that a catch-all was made from, with any edits since.
pub fn unsplit(catch_all: &Member) -> Result<Value> {
    let mut manifest = manifest::cleaned(&rollout::release(&catch_all.object)?);
    manifest::remove_metadata(&mut manifest, |key| manifest::is_ours(key) && key != MASKED_ANNOTATION);
    if let Some(Record { group_by, catch_all: Some(own), .. }) = &catch_all.record {
        manifest::widen(&mut manifest, group_by, own.alternatives);
    }
    Ok(manifest)
}

/// The same for a manifest in a file and for what a server made of it.
pub fn revision_of(manifest: &Value) -> String {
    let mut manifest = manifest.clone();
    manifest::remove_metadata(&mut manifest, marks::is_mark);
    manifest.take_at(&["metadata", "namespace"]);
    manifest.take_at(&["spec", "template", "metadata", "annotations", manifest::RESTARTED_AT]);
    canonical::digest(&canonical::object(&manifest))
}
