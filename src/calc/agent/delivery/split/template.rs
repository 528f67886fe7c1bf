//! Splits an agent that comes from a template, by rendering it once for each group and once for the catch-all.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::companions::Companions;
use super::render::{Split, SplitInput};
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::manifest;
use crate::calc::agent::installed::record::{NamedRecord, Record, Stored};
use crate::calc::agent::rules::amount::Allocatable;
use crate::calc::agent::rules::config::Preset;
use crate::calc::agent::rules::grouping::GroupKey;
use crate::calc::agent::rules::groups::{Group, Groups};
use crate::calc::agent::rules::resolved::Rules;
use crate::calc::agent::rules::size::{self, Size};
use crate::error::problem;
use crate::model::kind;
use crate::model::node::Node;
use crate::model::object::Json;

pub trait Template {
    fn dialect(&self) -> &dyn Dialect;
    /// Returns the objects of each rendering. The limits on time and memory hold for all of them together.
    fn render(&self, renderings: &[Rendering]) -> Result<Vec<Vec<Value>>>;
}

#[derive(Deserialize, Serialize)]
pub struct Rendering {
    /// Names the group or the catch-all in errors.
    pub place: String,
    pub variables: Value,
}

impl Rendering {
    /// The context of an error.
    pub fn failure(&self) -> String {
        format!("cannot render {}", self.place)
    }
}

/// The conventions of a kind of template: which variables it gets, and how much of the split it does by itself.
pub trait Dialect {
    /// The preset that such a template is written for.
    fn preset(&self) -> Option<Preset>;

    fn variables(&self, rules: &Rules, target: &Target, sizes: &[Size]) -> Value;

    fn agent_name<'a>(&self, catch_all: &'a DaemonSet) -> &'a str;

    /// The name that the template is told to give the catch-all. Empty if the template chooses it.
    fn catch_all_name(&self, rules: &Rules) -> String;

    fn group_names(&self, input: &SplitInput, agent: &str, groups: &[Group]) -> Vec<String>;

    /// Makes a group's DaemonSet run on the group's nodes only, unless the template has done so.
    fn restrict_to_group(&self, input: &SplitInput, object: &mut Value, name: &str, key: &GroupKey);

    /// Makes the catch-all's DaemonSet run on all of the agent's nodes, unless the template has done so.
    fn widen_catch_all(&self, rules: &Rules, object: &mut Value) -> Result<()>;

    /// Refuses a split in which the template has done its part wrong.
    fn check(&self, split: &Split, nodes: &[Node]) -> Result<()>;

    /// Finds the agent among a namespace's DaemonSets, with the records of the groups that it has.
    fn find_installed(
        &self,
        agent: &str,
        daemon_sets: &[Value],
        rules: &Rules,
    ) -> Result<(InstalledAgent, Vec<NamedRecord>)>;
}

/// What the template is rendered for: one group, or the catch-all.
pub struct Target<'a> {
    /// Empty for the catch-all, whose rendering decides the agent's name.
    pub agent: &'a str,
    /// `None` for the catch-all.
    pub group: Option<&'a GroupKey>,
    /// The name of its DaemonSet.
    pub name: &'a str,
    pub nodes: &'a [&'a Node],
    pub allocatable: Allocatable,
}

struct Output {
    daemon_set: Value,
    companions: Vec<Value>,
    sizes: Vec<Size>,
}

/// Renders the template for no node in particular, to learn the agent's name, namespace and placement.
pub fn probe(template: &dyn Template, rules: &Rules) -> Result<(String, DaemonSet)> {
    let original =
        DaemonSet::new(render_catch_all(template, &rules.for_probe(), &[], Allocatable::default())?.daemon_set)?;
    Ok((template.dialect().agent_name(&original).to_owned(), original))
}

pub fn split(template: &dyn Template, input: &SplitInput, namespace: &str) -> Result<Split> {
    let dialect = template.dialect();
    let (agent, probed) = probe(template, input.rules)?;
    let Groups { groups, rest, warnings } = input.groups_for(&probed);
    let allocatable = input.catch_all_allocatable(&rest);
    let catch_all = render_catch_all(template, input.rules, &rest, allocatable)?;
    let original = DaemonSet::new(catch_all.daemon_set)?;

    let mut companions = Companions::new(&agent, namespace);
    companions.add(catch_all.companions, None)?;
    let names = dialect.group_names(input, &agent, &groups);
    let targets = groups.iter().zip(&names).map(|(Group { key, nodes, allocatable }, name)| Target {
        agent: &agent,
        group: Some(key),
        name,
        nodes,
        allocatable: *allocatable,
    });
    let outputs = render(template, input.rules, targets)?;
    let mut rendered = Vec::new();
    for ((group, name), mut output) in groups.iter().zip(&names).zip(outputs) {
        dialect.restrict_to_group(input, &mut output.daemon_set, name, &group.key);
        companions.add(output.companions, Some(&group.key.label()))?;
        rendered.push(input.finish_group(&agent, group, output.sizes, output.daemon_set)?);
    }
    let keys: Vec<&GroupKey> = groups.iter().map(|group| &group.key).collect();
    rendered.push(input.catch_all(&agent, &original, &keys, Some((allocatable, catch_all.sizes)))?);

    let companions = companions.finish();
    let kinds = companions.iter().map(|object| (object.text(&["apiVersion"]).to_owned(), object.kind().to_owned()));
    for object in rendered.iter_mut().map(|rendered| &mut rendered.daemon_set.object) {
        let mut record = Record::read(object)?.unwrap_or_default();
        record.kinds.extend(kinds.clone());
        input.write_record(&record, object);
    }
    let split = Split { agent, original, rendered, companions, from_template: true, warnings };
    dialect.check(&split, input.nodes)?;
    Ok(split)
}

fn render_catch_all(
    template: &dyn Template,
    rules: &Rules,
    nodes: &[&Node],
    allocatable: Allocatable,
) -> Result<Output> {
    let name = &template.dialect().catch_all_name(rules);
    let target = Target { agent: "", group: None, name, nodes, allocatable };
    let mut output = render(template, rules, [target])?.pop().context("the catch-all was not rendered")?;
    template.dialect().widen_catch_all(rules, &mut output.daemon_set)?;
    Ok(output)
}

fn render<'a>(
    template: &dyn Template,
    rules: &Rules,
    targets: impl IntoIterator<Item = Target<'a>>,
) -> Result<Vec<Output>> {
    let (mut renderings, mut all_sizes) = (Vec::new(), Vec::new());
    for target in targets {
        let label = target.group.map(GroupKey::label);
        let place = label.as_ref().map_or("the catch-all".into(), |label| format!("group {label}"));
        let sizes = size::sizes(rules, None, label.as_deref(), &target.allocatable, &place)?;
        renderings.push(Rendering { place, variables: template.dialect().variables(rules, &target, &sizes) });
        all_sizes.push(sizes);
    }
    let rendered = template.render(&renderings)?.into_iter().zip(&renderings).zip(all_sizes);
    rendered.map(|((objects, rendering), sizes)| output(objects, rendering, sizes)).collect()
}

fn output(objects: Vec<Value>, rendering: &Rendering, sizes: Vec<Size>) -> Result<Output> {
    let (daemon_sets, companions): (Vec<_>, Vec<_>) =
        objects.into_iter().partition(|object| kind::DAEMON_SET.describes(object));
    let [daemon_set] = daemon_sets.as_slice() else {
        let message = format!("the template gives {} DaemonSets for {}", daemon_sets.len(), rendering.place);
        return Err(problem(message, "it must give exactly one apps/v1 DaemonSet each time"));
    };
    let daemon_set = DaemonSet::checked(manifest::cleaned(daemon_set)).with_context(|| rendering.failure())?.object;
    Ok(Output { daemon_set, companions, sizes })
}
