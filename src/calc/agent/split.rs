//! From one DaemonSet to one per group, and the catch-all.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use super::amount::Basis;
use super::family::revision_of;
use super::grouping::{self, Group, GroupKey, Groups};
use super::manifest::{self, DaemonSet};
use super::record::{CatchAll, GROUP_LABEL, Previous, Record, Stored};
use super::settings::Settings;
use super::sizing::{self, Size};
use super::{canonical, names};
use crate::error::{closest, problem};
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::words::some_of;

/// Everything that decides a split, apart from the agent itself.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub settings: &'a Settings,
    pub nodes: &'a [Node],
    pub previous: &'a [Previous],
    pub prune: bool,
}

#[derive(Clone, Debug)]
pub struct Part {
    /// None for the catch-all.
    pub group: Option<GroupKey>,
    pub nodes: Vec<String>,
    pub basis: Option<Basis>,
    /// Empty where the manifest's own stay.
    pub sizes: Vec<Size>,
    pub daemon_set: DaemonSet,
}

#[derive(Clone, Debug)]
pub struct Split {
    pub agent: String,
    /// The one DaemonSet that would cover all of its nodes.
    pub original: DaemonSet,
    /// The groups, smallest first, then the catch-all.
    pub parts: Vec<Part>,
    /// The other objects of a template.
    pub companions: Vec<Value>,
    pub templated: bool,
    pub warnings: Vec<String>,
}

impl Inputs<'_> {
    pub fn groups_for(&self, original: &DaemonSet) -> Groups<'_> {
        let eligible: Vec<&Node> = self.nodes.iter().filter(|node| original.is_for(node)).collect();
        grouping::form(self.settings, &eligible, self.previous, self.prune)
    }

    /// The names that the groups already have.
    pub fn given_names(&self) -> BTreeMap<GroupKey, String> {
        self.previous.iter().filter_map(|own| Some((self.settings.grouping.key_from(own)?, own.name.clone()))).collect()
    }

    pub fn names(&self, agent: &str, groups: &[Group]) -> Vec<String> {
        let keys: Vec<&GroupKey> = groups.iter().map(|group| &group.key).collect();
        let reserved = [agent.to_owned(), names::journal(agent)];
        names::assign(&keys, self.given_names(), &reserved, |key, attempt| {
            names::suffixed(agent, &key.label(), attempt)
        })
    }

    fn record(&self, agent: &str, object: &Value) -> Record {
        Record {
            agent: agent.to_owned(),
            group_by: self.settings.grouping.label.clone(),
            digest: canonical::template_digest(object),
            kinds: self.previous.iter().flat_map(|previous| previous.record.kinds.clone()).collect(),
            ..Record::default()
        }
    }

    /// Gives a copy of the agent the name, pods and nodes of a group.
    pub fn aim(&self, object: &mut Value, name: &str, key: &GroupKey) {
        *object.make(&["metadata", "name"]) = name.into();
        manifest::select_by(object, GROUP_LABEL, &key.label());
        manifest::narrow(object, &[key.condition(&self.settings.grouping.label)]);
    }

    pub fn group_part(&self, agent: &str, group: &Group, sizes: Vec<Size>, mut object: Value) -> Result<Part> {
        let (key, basis) = (Some(group.key.clone()), Some(group.basis));
        manifest::label_with_agent(&mut object, agent, Some(&group.key.label()));
        Record { group: key.clone(), allocatable: basis, ..self.record(agent, &object) }.write(&mut object);
        Ok(Part { group: key, nodes: names_of(&group.nodes), basis, sizes, daemon_set: DaemonSet::new(object)? })
    }

    /// The original, narrowed to wherever none of `groups` runs. A template's has a `sized` of its own.
    pub fn catch_all_part(
        &self,
        agent: &str,
        original: &DaemonSet,
        groups: &[&GroupKey],
        sized: Option<(Basis, Vec<Size>)>,
    ) -> Result<Part> {
        let grouping = &self.settings.grouping;
        let eligible = || self.nodes.iter().filter(|node| original.selects(node));
        let earlier =
            self.previous.iter().filter(|own| own.record.group_by == grouping.label && !grouping.bands.is_empty());
        let earlier = earlier.flat_map(|own| &own.record.catch_all).flat_map(|own| own.odd_values.clone());
        let odd =
            eligible().filter(|node| grouping.key_of(node).is_none()).filter_map(|node| node.label(&grouping.label));
        let odd_values: BTreeSet<String> = odd.map(str::to_owned).chain(earlier).collect();
        let remainder = grouping.remainder(groups, &odd_values);

        let mut object = original.object.clone();
        manifest::narrow(&mut object, &remainder);
        manifest::label_with_agent(&mut object, agent, None);
        let catch_all = Some(CatchAll {
            alternatives: remainder.len(),
            revision: revision_of(&original.object),
            settings: self.settings.source.clone(),
            odd_values,
            templated: sized.is_some(),
        });
        let (basis, sizes) = sized.unzip();
        Record { catch_all, allocatable: basis, ..self.record(agent, &object) }.write(&mut object);
        let daemon_set = DaemonSet::new(object)?;
        let nodes = eligible().filter(|node| daemon_set.is_for(node)).map(|node| node.name.clone()).collect();
        Ok(Part { group: None, nodes, basis, sizes: sizes.unwrap_or_default(), daemon_set })
    }
}

fn names_of(nodes: &[&Node]) -> Vec<String> {
    nodes.iter().map(|node| node.name.clone()).collect()
}

pub fn split(original: &DaemonSet, inputs: &Inputs) -> Result<Split> {
    let agent = original.name();
    let Groups { groups, warnings, .. } = inputs.groups_for(original);
    let mut parts = Vec::new();
    for (group, name) in groups.iter().zip(inputs.names(agent, &groups)) {
        let label = group.key.label();
        let sizes =
            sizing::sizes(inputs.settings, original.subject(), Some(&label), &group.basis, &format!("group {label}"))?;
        let mut object = original.object.clone();
        sizes.iter().for_each(|size| manifest::set_size(&mut object, size));
        inputs.aim(&mut object, &name, &group.key);
        parts.push(inputs.group_part(agent, group, sizes, object)?);
    }
    let keys: Vec<&GroupKey> = groups.iter().map(|group| &group.key).collect();
    parts.push(inputs.catch_all_part(agent, original, &keys, None)?);
    Ok(Split {
        agent: agent.to_owned(),
        original: original.clone(),
        parts,
        companions: Vec::new(),
        templated: false,
        warnings,
    })
}

impl Split {
    /// A canary: only the chosen groups change. The catch-all stays `running`, and only makes room for new groups.
    pub fn limit_to(&mut self, chosen: &[String], running: &DaemonSet, inputs: &Inputs) -> Result<()> {
        let labels: Vec<String> = self.parts.iter().filter_map(|part| Some(part.group.as_ref()?.label())).collect();
        if let Some(unknown) = chosen.iter().find(|name| !labels.contains(name)) {
            let meant =
                closest(unknown, labels.iter().map(String::as_str)).map(|meant| format!("did you mean {meant}?"));
            let hint = meant.unwrap_or_else(|| format!("the groups are {}", some_of(&labels)));
            return Err(problem(format!("{} has no group {unknown:?}", self.agent), hint));
        }
        let grouping = &inputs.settings.grouping;
        if inputs.previous.iter().any(|own| own.record.group.is_some() && grouping.key_from(own).is_none()) {
            return Err(problem(
                "a change of grouping moves every group, so it has no canary",
                "leave out --only-group",
            ));
        }
        let catch_all =
            self.parts.pop().map(|part| part.basis.filter(|_| self.templated).map(|basis| (basis, part.sizes)));
        self.parts.retain(|part| part.group.as_ref().is_some_and(|key| chosen.contains(&key.label())));
        self.companions
            .retain(|object| object.label(GROUP_LABEL).is_none_or(|group| chosen.iter().any(|own| own == group)));
        let given = inputs.given_names();
        let keys: BTreeSet<&GroupKey> = given.keys().chain(self.parts.iter().flat_map(|part| &part.group)).collect();
        let catch_all = inputs.catch_all_part(&self.agent, running, &Vec::from_iter(keys), catch_all.flatten())?;
        self.parts.push(catch_all);
        self.original = running.clone();
        Ok(())
    }
}
