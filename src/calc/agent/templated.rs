//! An agent from a template, which is rendered for each group and for the catch-all.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::amount::Basis;
use super::grouping::{self, GroupKey, Groups};
use super::manifest::{self, DaemonSet};
use super::record::{NAMESPACE_LABEL, Record, Stored};
use super::sizing::{self, Size, Subject};
use super::split::{Inputs, Split};
use super::{kubescape, names};
use crate::error::problem;
use crate::model::kind;
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::quantity::exact;
use crate::model::resources::Resources;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// We name the DaemonSet and aim it at its nodes.
    Tera,
    /// kubescape's Go template, which does both itself.
    Kubescape,
}

pub trait Template {
    fn dialect(&self) -> Dialect;
    fn render(&self, variables: &Value) -> Result<Vec<Value>>;
}

/// What one rendering is for.
pub struct Scene<'a> {
    /// None for the catch-all.
    pub group: Option<&'a GroupKey>,
    pub name: &'a str,
    pub nodes: &'a [&'a Node],
    pub basis: Basis,
}

struct Rendering {
    daemon_set: Value,
    companions: Vec<Value>,
    sizes: Vec<Size>,
}

/// The agent's name and its manifest for all nodes, before any is known.
pub fn probe(template: &dyn Template, inputs: &Inputs) -> Result<(String, DaemonSet)> {
    let (original, _) = render_catch_all(template, inputs, &[], Basis::default())?;
    let agent = if template.dialect() == Dialect::Kubescape { kubescape::AGENT } else { original.name() };
    Ok((agent.to_owned(), original))
}

pub fn split(template: &dyn Template, inputs: &Inputs, namespace: &str) -> Result<Split> {
    let (agent, probed) = probe(template, inputs)?;
    let Groups { groups, rest, warnings } = inputs.groups_for(&probed);
    let group_names = match template.dialect() {
        Dialect::Tera => inputs.names(&agent, &groups),
        Dialect::Kubescape => kubescape::names(inputs, &groups),
    };
    // With no node of its own, the catch-all gets the lower bounds, which fit anywhere.
    let earlier = inputs.previous.iter().find(|own| own.record.group.is_none()).and_then(|own| own.record.allocatable);
    let basis = grouping::steady(grouping::smallest(&rest), earlier).unwrap_or_default();
    let (original, Rendering { companions: shared, sizes, .. }) = render_catch_all(template, inputs, &rest, basis)?;

    let mut companions = Companions { agent: &agent, namespace, by_identity: BTreeMap::new() };
    companions.add(shared, None)?;
    let mut parts = Vec::new();
    for (group, name) in groups.iter().zip(&group_names) {
        let scene = Scene { group: Some(&group.key), name, nodes: &group.nodes, basis: group.basis };
        let mut rendering = render(template, inputs, &scene, &agent)?;
        if template.dialect() == Dialect::Tera {
            inputs.aim(&mut rendering.daemon_set, name, &group.key);
        }
        companions.add(rendering.companions, Some(&group.key.label()))?;
        parts.push(inputs.group_part(&agent, group, rendering.sizes, rendering.daemon_set)?);
    }
    let keys: Vec<&GroupKey> = groups.iter().map(|group| &group.key).collect();
    parts.push(inputs.catch_all_part(&agent, &original, &keys, Some((basis, sizes)))?);

    let companions = companions.finish();
    let kinds = companions.iter().map(|object| (object.text(&["apiVersion"]).to_owned(), object.kind().to_owned()));
    for object in parts.iter_mut().map(|part| &mut part.daemon_set.object) {
        let mut record = Record::read(object)?.unwrap_or_default();
        record.kinds.extend(kinds.clone());
        record.write(object);
    }
    let split = Split { agent, original, parts, companions, templated: true, warnings };
    if template.dialect() == Dialect::Kubescape {
        kubescape::check_targeting(&split, inputs.nodes)?;
    }
    Ok(split)
}

fn render_catch_all(
    template: &dyn Template,
    inputs: &Inputs,
    nodes: &[&Node],
    basis: Basis,
) -> Result<(DaemonSet, Rendering)> {
    let from_kubescape = template.dialect() == Dialect::Kubescape;
    let name = if from_kubescape { kubescape::catch_all_name(inputs.settings) } else { String::new() };
    let mut rendering = render(template, inputs, &Scene { group: None, name: &name, nodes, basis }, "")?;
    if from_kubescape {
        kubescape::widen_default_group(&mut rendering.daemon_set, inputs.settings)?;
    }
    Ok((DaemonSet::new(rendering.daemon_set.take())?, rendering))
}

fn render(template: &dyn Template, inputs: &Inputs, scene: &Scene, agent: &str) -> Result<Rendering> {
    let label = scene.group.map(GroupKey::label);
    let place = label.as_ref().map_or("the catch-all".into(), |label| format!("group {label}"));
    let sizes = sizing::sizes(inputs.settings, Subject::Unknown, label.as_deref(), &scene.basis, &place)?;
    let variables = match template.dialect() {
        Dialect::Tera => variables(inputs, scene, &sizes, agent),
        Dialect::Kubescape => kubescape::variables(inputs.settings, scene, &sizes),
    };
    let context = || format!("cannot render {place}");
    let objects = template.render(&variables).with_context(context)?;
    let (daemon_sets, companions): (Vec<_>, Vec<_>) =
        objects.into_iter().partition(|object| kind::DAEMON_SET.describes(object));
    let [daemon_set] = daemon_sets.as_slice() else {
        let message = format!("the template gives {} DaemonSets for {place}", daemon_sets.len());
        return Err(problem(message, "it must give exactly one apps/v1 DaemonSet each time"));
    };
    Ok(Rendering {
        daemon_set: DaemonSet::checked(manifest::cleaned(daemon_set)).with_context(context)?.object,
        companions,
        sizes,
    })
}

pub fn spelled(resources: &Resources) -> Value {
    resources.iter().map(|(resource, quantity)| (resource, exact(resource, quantity.amount(resource)))).collect()
}

fn variables(inputs: &Inputs, scene: &Scene, sizes: &[Size], agent: &str) -> Value {
    let of_container = |size: &Size| json!({"requests": spelled(&size.resources.requests), "limits": spelled(&size.resources.limits), "go_mem_limit": size.go_mem_limit});
    // A shortened name does not start with the agent's.
    let suffix =
        scene.name.strip_prefix(agent).map_or_else(|| format!("-{}", names::digest(scene.name, 8)), str::to_owned);
    let mut variables = sizes.first().map(of_container).unwrap_or_default();
    *variables.make(&["containers"]) = sizes.iter().map(|size| (size.container.clone(), of_container(size))).collect();
    variables["group"] = json!({
        "name": scene.group.map(GroupKey::label).unwrap_or_default(),
        "label": inputs.settings.grouping.label,
        "suffix": suffix,
        "catch_all": scene.group.is_none(),
        "allocatable": scene.basis,
    });
    variables
}

struct Companions<'a> {
    agent: &'a str,
    namespace: &'a str,
    /// Each object with its group; none if it is the catch-all's, or shared.
    by_identity: BTreeMap<(String, String), (Value, Option<String>)>,
}

impl Companions<'_> {
    fn add(&mut self, objects: Vec<Value>, group: Option<&str>) -> Result<()> {
        for object in objects.iter().map(manifest::cleaned) {
            if object.name().is_empty() || !["", self.namespace].contains(&object.namespace()) {
                let message = format!(
                    "the template's {} has no name, or another namespace than the DaemonSet",
                    object.reference()
                );
                return Err(problem(message, "a template's objects have names, and live beside their DaemonSet"));
            }
            let identity = (object.kind().to_owned(), object.name().to_owned());
            match self.by_identity.get_mut(&identity) {
                Some((same, owner)) if *same == object => *owner = None,
                Some(_) => {
                    let message =
                        format!("the template gives {} different content for different groups", object.reference());
                    return Err(problem(message, "end its name with {{ group.suffix }}"));
                }
                None => drop(self.by_identity.insert(identity, (object, group.map(str::to_owned)))),
            }
        }
        Ok(())
    }

    fn finish(self) -> Vec<Value> {
        let labelled = self.by_identity.into_values().map(|(mut object, group)| {
            manifest::label_with_agent(&mut object, self.agent, group.as_deref());
            *object.make(&["metadata", "labels", NAMESPACE_LABEL]) = self.namespace.into();
            object
        });
        labelled.collect()
    }
}
