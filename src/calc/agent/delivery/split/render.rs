//! Splits one DaemonSet into one for each group, and the catch-all.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use crate::calc::agent::delivery::container;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::record::{CatchAll, GROUP_LABEL, NamedRecord, Record, Stored};
use crate::calc::agent::installed::{affinity, digest, manifest, names};
use crate::calc::agent::rules::amount::{Allocatable, SIZED_RESOURCES};
use crate::calc::agent::rules::grouping::GroupKey;
use crate::calc::agent::rules::groups::{self, Group, Groups};
use crate::calc::agent::rules::resolved::Rules;
use crate::calc::agent::rules::size::{self, Size};
use crate::error::problem;
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::quantity::exact;
use crate::model::requests::aggregate;

/// Everything that decides a split, apart from the agent's manifest.
#[derive(Clone, Copy)]
pub struct SplitInput<'a> {
    pub rules: &'a Rules,
    pub nodes: &'a [Node],
    /// The records of the last split, whose names and sizes are kept where they still fit.
    pub previous: &'a [NamedRecord],
    /// Whether to drop the earlier groups that have no nodes now.
    pub prune: bool,
    /// The groups that are not made, so that their nodes stay with the catch-all.
    pub withheld: &'a [GroupKey],
}

/// One DaemonSet of a split, with what it was calculated from.
#[derive(Clone, Debug)]
pub struct Rendered {
    /// `None` for the catch-all.
    pub group: Option<GroupKey>,
    pub nodes: Vec<String>,
    pub allocatable: Option<Allocatable>,
    /// Empty if it keeps the manifest's resources.
    pub sizes: Vec<Size>,
    pub daemon_set: DaemonSet,
}

#[derive(Clone, Debug)]
pub struct Split {
    pub agent: String,
    /// The one DaemonSet that would cover all of the agent's nodes.
    pub original: DaemonSet,
    /// The groups, smallest first, and then the catch-all.
    pub rendered: Vec<Rendered>,
    pub companions: Vec<Value>,
    pub from_template: bool,
    pub warnings: Vec<String>,
}

pub fn split(original: &DaemonSet, input: &SplitInput) -> Result<Split> {
    let agent = original.name();
    let Groups { groups, rest, warnings } = input.groups_for(original);
    let mut rendered = Vec::new();
    for (group, name) in groups.iter().zip(input.group_names(agent, &groups)) {
        let label = group.key.label();
        let place = format!("group {label}");
        let sizes = size::sizes(input.rules, Some(original.pod_to_size()), Some(&label), &group.allocatable, &place)?;
        let mut object = original.object.clone();
        for size in &sizes {
            container::set_size(&mut object, size);
        }
        input.restrict_to_group(&mut object, &name, &group.key);
        rendered.push(input.finish_group(agent, group, sizes, object)?);
    }
    let keys: Vec<&GroupKey> = groups.iter().map(|group| &group.key).collect();
    rendered.push(match input.rules.config.is_split() {
        true => input.with_fixed_amounts(input.catch_all(agent, original, &keys, None)?, input.rules)?,
        false => input.one_size(original, &rest)?,
    });
    for sized in rendered.iter().filter(|rendered| !rendered.sizes.is_empty()) {
        check_pod_level_resources(sized)?;
    }
    Ok(Split {
        agent: agent.to_owned(),
        original: original.clone(),
        rendered,
        companions: Vec::new(),
        from_template: false,
        warnings,
    })
}

/// The server refuses a pod whose containers need more than its pod-level resources allow.
fn check_pod_level_resources(Rendered { group, daemon_set, .. }: &Rendered) -> Result<()> {
    let spec = &daemon_set.template.spec;
    let requests = aggregate(spec, |container| container.resources.defaulted_requests());
    for resource in SIZED_RESOURCES {
        let highest_limit = spec.containers.iter().map(|container| container.resources.limits.amount(resource)).max();
        let pod_request = spec.resources.defaulted_requests().get(resource);
        for (field, needed, allowed) in [
            ("request", requests.amount(resource), pod_request.map(|request| request.amount(resource))),
            ("limit", highest_limit.unwrap_or(0), spec.resources.limit(resource)),
        ] {
            let Some(allowed) = allowed.filter(|allowed| needed > *allowed) else { continue };
            let place = group.as_ref().map_or("all nodes".into(), |key| format!("group {}", key.label()));
            let (needed, allowed) = (exact(resource, needed), exact(resource, allowed));
            return Err(problem(
                format!(
                    "the containers in {place} would have a {resource} {field} of {needed}, above the pod-level {allowed}"
                ),
                "keep the sizes within spec.resources with --max, or remove spec.resources from the manifest",
            ));
        }
    }
    Ok(())
}

impl SplitInput<'_> {
    pub fn groups_for(&self, original: &DaemonSet) -> Groups<'_> {
        let eligible: Vec<&Node> = self.nodes.iter().filter(|node| original.is_for(node)).collect();
        let earlier = self.previous_groups().filter_map(|(key, named)| Some((key, named.record.allocatable?)));
        let mut formed = groups::form(self.rules, &eligible, &earlier.collect(), self.prune);
        let withheld = formed.groups.extract_if(.., |group| self.withheld.contains(&group.key));
        formed.rest.extend(withheld.flat_map(|group| group.nodes));
        formed
    }

    /// The earlier groups that the present grouping could have made too.
    fn previous_groups(&self) -> impl Iterator<Item = (GroupKey, &NamedRecord)> {
        self.previous.iter().filter_map(|named| {
            let key = named.record.group.as_ref()?;
            self.rules.grouping.could_make(&named.record.group_by, key).then(|| (key.clone(), named))
        })
    }

    pub fn previous_names(&self) -> BTreeMap<GroupKey, String> {
        self.previous_groups().map(|(key, named)| (key, named.name.clone())).collect()
    }

    /// The name of each group's DaemonSet.
    pub fn group_names(&self, agent: &str, groups: &[Group]) -> Vec<String> {
        let keys: Vec<&GroupKey> = groups.iter().map(|group| &group.key).collect();
        let reserved = [agent.to_owned(), names::journal_holder(agent)];
        let propose = |key: &GroupKey, attempt| names::suffixed(agent, &key.label(), attempt);
        names::assign(&keys, self.previous_names(), &reserved, propose)
    }

    fn record(&self, agent: &str, object: &Value) -> Record {
        Record {
            agent: agent.to_owned(),
            group_by: self.rules.grouping.label.clone(),
            digest: digest::of_template(object),
            kinds: self.previous.iter().flat_map(|named| named.record.kinds.clone()).collect(),
            ..Record::default()
        }
    }

    /// Keeps the text of an earlier record that says the same.
    pub fn write_record(&self, record: &Record, object: &mut Value) {
        match self.previous.iter().filter(|named| named.record == *record).find_map(|named| named.text.as_deref()) {
            Some(text) => *object.make(&["metadata", "annotations", Record::ANNOTATION]) = text.into(),
            None => record.write(object),
        }
    }

    pub fn edit_record(&self, catch_all: &mut DaemonSet, edit: impl FnOnce(&mut CatchAll)) -> Result<()> {
        let mut object = catch_all.object.take();
        let mut record = Record::read(&object)?.unwrap_or_default();
        edit(record.catch_all.get_or_insert_default());
        self.write_record(&record, &mut object);
        *catch_all = DaemonSet::new(object)?;
        Ok(())
    }

    /// Gives a copy of the agent the name, the selector and the node affinity of one group.
    pub fn restrict_to_group(&self, object: &mut Value, name: &str, key: &GroupKey) {
        *object.make(&["metadata", "name"]) = name.into();
        manifest::select_by(object, GROUP_LABEL, &key.label());
        affinity::narrow(object, &[key.requirements(&self.rules.grouping.label)]);
    }

    /// Adds our labels and the record to a group's DaemonSet.
    pub fn finish_group(&self, agent: &str, group: &Group, sizes: Vec<Size>, mut object: Value) -> Result<Rendered> {
        let (key, allocatable) = (Some(group.key.clone()), Some(group.allocatable));
        manifest::label_with_agent(&mut object, agent, Some(&group.key.label()));
        self.write_record(&Record { group: key.clone(), allocatable, ..self.record(agent, &object) }, &mut object);
        let nodes = group.nodes.iter().map(|node| node.name.clone()).collect();
        Ok(Rendered { group: key, nodes, allocatable, sizes, daemon_set: DaemonSet::new(object)? })
    }

    /// The original, narrowed to the nodes that are in none of `groups`.
    /// Only a template's catch-all is sized, and `sized` then says from what and how.
    pub fn catch_all(
        &self,
        agent: &str,
        original: &DaemonSet,
        groups: &[&GroupKey],
        sized: Option<(Allocatable, Vec<Size>)>,
    ) -> Result<Rendered> {
        let odd_values = self.odd_values(original);
        let remainder = self.rules.grouping.remainder(groups, &odd_values);
        let mut object = original.object.clone();
        affinity::narrow(&mut object, &remainder);
        manifest::label_with_agent(&mut object, agent, None);
        let catch_all = Some(CatchAll {
            alternatives: remainder.len(),
            revision: digest::of_manifest(&original.object),
            rules: self.rules.clone(),
            odd_values,
            from_template: sized.is_some(),
            ..CatchAll::default()
        });
        let (allocatable, sizes) = sized.unzip();
        self.write_record(&Record { catch_all, allocatable, ..self.record(agent, &object) }, &mut object);
        let daemon_set = DaemonSet::new(object)?;
        let nodes = self.nodes.iter().filter(|node| original.selects(node) && daemon_set.is_for(node));
        let nodes = nodes.map(|node| node.name.clone()).collect();
        Ok(Rendered { group: None, nodes, allocatable, sizes: sizes.unwrap_or_default(), daemon_set })
    }

    /// The only DaemonSet under `split: false`: a catch-all that is sized for the smallest of `nodes`.
    fn one_size(&self, original: &DaemonSet, nodes: &[&Node]) -> Result<Rendered> {
        let allocatable = self.catch_all_allocatable(nodes);
        let sizes = size::sizes(self.rules, Some(original.pod_to_size()), None, &allocatable, "all nodes")?;
        self.set_sizes(self.catch_all(original.name(), original, &[], None)?, Some(allocatable), sizes)
    }

    /// Gives the catch-all the amounts that `rules` fix for every node.
    fn with_fixed_amounts(&self, catch_all: Rendered, rules: &Rules) -> Result<Rendered> {
        let Some(rules) = rules.for_catch_all() else { return Ok(catch_all) };
        let pod = Some(catch_all.daemon_set.pod_to_size());
        let sizes = size::sizes(&rules, pod, None, &Allocatable::default(), "the catch-all")?;
        self.set_sizes(catch_all, None, sizes)
    }

    /// Sizes a catch-all that has the manifest's resources, and keeps those in its record.
    fn set_sizes(&self, catch_all: Rendered, allocatable: Option<Allocatable>, sizes: Vec<Size>) -> Result<Rendered> {
        let mut object = catch_all.daemon_set.object.clone();
        let mut record = Record::read(&object)?.unwrap_or_default();
        for size in &sizes {
            let written = manifest::written_size(catch_all.daemon_set.container(&size.container));
            record.catch_all.get_or_insert_default().written_sizes.insert(size.container.clone(), written);
            container::set_size(&mut object, size);
        }
        self.write_record(&Record { digest: digest::of_template(&object), allocatable, ..record }, &mut object);
        Ok(Rendered { allocatable, sizes, daemon_set: DaemonSet::new(object)?, ..catch_all })
    }

    /// What a sized catch-all is sized for. One that has never had a node gets the lower bounds.
    pub fn catch_all_allocatable(&self, nodes: &[&Node]) -> Allocatable {
        let previous = self.previous.iter().find(|named| named.record.group.is_none());
        let previous = previous.and_then(|named| named.record.allocatable);
        groups::without_jitter(groups::smallest(nodes), previous).unwrap_or_default()
    }

    /// The values of a banded label that are not integers, on today's nodes or in an earlier split.
    fn odd_values(&self, original: &DaemonSet) -> BTreeSet<String> {
        let grouping = &self.rules.grouping;
        let mut values = BTreeSet::new();
        if grouping.bands.is_empty() {
            return values;
        }
        for node in self.nodes.iter().filter(|node| original.selects(node) && grouping.key_of(node).is_none()) {
            values.extend(node.label(&grouping.label).map(str::to_owned));
        }
        for named in self.previous.iter().filter(|named| named.record.group_by == grouping.label) {
            values.extend(named.record.catch_all.iter().flat_map(|catch_all| catch_all.odd_values.clone()));
        }
        values
    }
}

impl Split {
    /// Makes only the `chosen` groups change. If this `is_canary`, the record says that the others are to follow.
    /// The catch-all keeps the manifest that is `running` and its amounts, and only gives up the nodes of new groups.
    pub fn limit_to(
        &mut self,
        chosen: &[String],
        is_canary: bool,
        running: &DaemonSet,
        input: &SplitInput,
    ) -> Result<()> {
        let labels = self.rendered.iter().flat_map(|rendered| &rendered.group).map(GroupKey::label);
        groups::require_known(&self.agent, chosen, labels)?;
        let earlier = input.previous.iter().find_map(|named| named.record.catch_all.as_ref());
        if earlier.is_some_and(|record| !record.from_template && !record.rules.config.is_split())
            || input.previous_groups().count()
                < input.previous.iter().filter(|named| named.record.group.is_some()).count()
        {
            let message = "a change of grouping moves every group, so it has no canary";
            return Err(problem(message, "leave out --only-group"));
        }
        let catch_all = self.rendered.pop().filter(|_| self.from_template);
        let sized = catch_all.and_then(|catch_all| Some((catch_all.allocatable?, catch_all.sizes)));
        let is_chosen = |group: &str| chosen.iter().any(|name| name == group);
        self.rendered.retain(|rendered| rendered.group.as_ref().is_some_and(|key| is_chosen(&key.label())));
        self.companions.retain(|object| object.label(GROUP_LABEL).is_none_or(is_chosen));
        let previous = input.previous_names();
        let keys: BTreeSet<&GroupKey> =
            previous.keys().chain(self.rendered.iter().flat_map(|rendered| &rendered.group)).collect();
        let catch_all = input.catch_all(&self.agent, running, &Vec::from_iter(keys), sized)?;
        let mut catch_all = match earlier.filter(|_| !self.from_template) {
            Some(earlier) => input.with_fixed_amounts(catch_all, &earlier.rules)?,
            None => catch_all,
        };
        let canary = earlier.iter().flat_map(|earlier| &earlier.canary).chain(chosen.iter().filter(|_| is_canary));
        input.edit_record(&mut catch_all.daemon_set, |record| record.canary = canary.cloned().collect())?;
        self.rendered.push(catch_all);
        self.original = running.clone();
        Ok(())
    }
}
