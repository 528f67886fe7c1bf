//! Reading and editing a DaemonSet kept as JSON, so that fields we do not know survive.

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::amount::SIZED_RESOURCES;
use super::record::{AGENT_LABEL, GROUP_LABEL};
use super::sizing::{Size, Subject};
use crate::error::problem;
use crate::model::node::{Node, Taint};
use crate::model::object::{Json, LAST_APPLIED_ANNOTATION, Meta, decode, drop_nulls};
use crate::model::placement::{self, Refusal};
use crate::model::pod_spec::PodTemplate;
use crate::model::quantity::exact;
use crate::model::selector::{Requirement, Selector, is_dns_subdomain};
use crate::model::workload::{UpdateStrategy, Workload, WorkloadStatus};

pub const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
pub const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";
pub const REQUIRED_AFFINITY: [&str; 6] =
    ["spec", "template", "spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"];
const NOT_READY_TAINTS: [&str; 2] = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];
const SERVER_METADATA: [&str; 9] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "selfLink",
    "finalizers",
];

/// A DaemonSet with the parts that we calculate on decoded.
#[derive(Clone, Debug)]
pub struct DaemonSet {
    pub object: Value,
    pub meta: Meta,
    pub selector: Selector,
    /// With the tolerations that its pods get.
    pub template: PodTemplate,
    pub strategy: UpdateStrategy,
    pub status: WorkloadStatus,
}

impl DaemonSet {
    pub fn new(object: Value) -> Result<Self> {
        let Workload { metadata, spec, status } = decode(&object).with_context(|| object.reference())?;
        let template = PodTemplate { spec: placement::as_daemon(spec.template.spec), ..spec.template };
        Ok(Self { object, meta: metadata, selector: spec.selector, template, strategy: spec.update_strategy, status })
    }

    /// One that a user wrote, refused now if the server would refuse it later.
    pub fn checked(object: Value) -> Result<Self> {
        let own = Self::new(object)?;
        let fault = if !is_dns_subdomain(own.name()) {
            "metadata.name is missing, or not lower-case letters, digits, `-` and `.`"
        } else if own.template.spec.containers.is_empty() {
            "spec.template.spec.containers is missing"
        } else if own
            .template
            .spec
            .containers
            .iter()
            .any(|container| container.name.is_empty() || container.image.is_empty())
        {
            "a container has no name or no image"
        } else if own.selector.is_empty() || !own.selector.matches(&own.template.metadata.labels) {
            "spec.selector is missing, or does not match spec.template.metadata.labels"
        } else {
            return Ok(own);
        };
        Err(problem(
            format!("{}: {fault}", own.object.reference()),
            "correct the manifest; if the file was cut off, save it again",
        ))
    }

    pub fn name(&self) -> &str {
        &self.meta.name
    }

    pub fn pod_template(&self) -> &Value {
        self.object.at(&["spec", "template"])
    }

    pub fn may_run(&self, node: &Node) -> bool {
        placement::may_run(&self.template.spec, node).is_ok()
    }

    /// Whether it may run there once the node is Ready. Until then the node has a taint that few agents tolerate.
    pub fn is_for(&self, node: &Node) -> bool {
        let spec = &self.template.spec;
        let lasting = |taint: &&Taint| taint.effect != "PreferNoSchedule" && !NOT_READY_TAINTS.contains(&&*taint.key);
        matches!(placement::may_run(spec, node), Ok(()) | Err(Refusal::Taint(_)))
            && node.taints.iter().filter(lasting).all(|taint| placement::tolerates(spec, taint))
    }

    /// Whether its pod may stay there. Unlike a new one, a running pod outlives a NoSchedule taint.
    pub fn selects(&self, node: &Node) -> bool {
        placement::selects(&self.template.spec, node).is_ok()
    }

    pub fn subject(&self) -> Subject<'_> {
        let spec = &self.template.spec;
        let named = self.template.metadata.annotations.get("kubectl.kubernetes.io/default-container");
        let default = named.and_then(|name| spec.container(name)).or(spec.containers.first());
        Subject::Pod { spec, default_container: default.map_or("", |container| &container.name) }
    }

    /// The container as written, with the fields that [`PodTemplate`] leaves out.
    pub fn container(&self, name: &str) -> &Value {
        let mut all =
            ["containers", "initContainers"].into_iter().flat_map(|key| self.pod_template().list(&["spec", key]));
        all.find(|container| container["name"] == name).unwrap_or(&Value::Null)
    }
}

/// Without what only a live object has.
pub fn cleaned(object: &Value) -> Value {
    let mut object = object.clone();
    let live = !object.uid().is_empty();
    drop_nulls(&mut object);
    object.take_at(&["status"]);
    for key in SERVER_METADATA.into_iter().filter(|key| live || *key != "finalizers") {
        object.take_at(&["metadata", key]);
    }
    remove_metadata(&mut object, |key| [TEMPLATE_GENERATION, LAST_APPLIED_ANNOTATION].contains(&key));
    object
}

/// Removes labels and annotations of the object itself.
pub fn remove_metadata(object: &mut Value, unwanted: impl Fn(&str) -> bool) {
    for map in ["labels", "annotations"] {
        if let Some(Value::Object(mut entries)) = object.take_at(&["metadata", map]) {
            entries.retain(|key, _| !unwanted(key));
            if !entries.is_empty() {
                *object.make(&["metadata", map]) = entries.into();
            }
        }
    }
}

pub fn is_ours(key: &str) -> bool {
    key.starts_with("kubectl-nodeagent/")
}

pub fn label_with_agent(object: &mut Value, agent: &str, group: Option<&str>) {
    *object.make(&["metadata", "labels", AGENT_LABEL]) = super::names::agent_label(agent).into();
    if let Some(group) = group {
        *object.make(&["metadata", "labels", GROUP_LABEL]) = group.into();
    }
}

/// Makes the DaemonSet select only pods with this label, and gives its pods the label.
pub fn select_by(object: &mut Value, key: &str, value: &str) {
    *object.make(&["spec", "selector", "matchLabels", key]) = value.into();
    *object.make(&["spec", "template", "metadata", "labels", key]) = value.into();
}

fn is_empty_term(term: &Value) -> bool {
    term.list(&["matchExpressions"]).is_empty() && term.list(&["matchFields"]).is_empty()
}

fn terms(object: &Value) -> &[Value] {
    object.at(&REQUIRED_AFFINITY).list(&["nodeSelectorTerms"])
}

/// Limits the DaemonSet to the nodes that also meet one of the alternatives.
pub fn narrow(object: &mut Value, alternatives: &[Vec<Requirement>]) {
    if alternatives.is_empty() {
        return;
    }
    let with_each = |term: &Value| -> Vec<Value> {
        let narrowed = alternatives.iter().map(|alternative| {
            let added = alternative.iter().map(|requirement| json!(requirement));
            let mut narrowed = term.clone();
            *narrowed.make(&["matchExpressions"]) =
                term.list(&["matchExpressions"]).iter().cloned().chain(added).collect();
            narrowed
        });
        narrowed.collect()
    };
    let narrowed = match object.at(&REQUIRED_AFFINITY) {
        Value::Null => with_each(&json!({})),
        // An empty term matches no node. With a requirement added it would match some.
        _ => terms(object)
            .iter()
            .flat_map(|term| if is_empty_term(term) { vec![term.clone()] } else { with_each(term) })
            .collect(),
    };
    *object.make(&REQUIRED_AFFINITY).make(&["nodeSelectorTerms"]) = narrowed.into();
}

/// Undoes [`narrow`], given how many alternatives there were and that the first was one requirement on `label`.
pub fn widen(object: &mut Value, label: &str, alternatives: usize) {
    if alternatives == 0 {
        return;
    }
    let mut remaining = terms(object).to_vec().into_iter();
    let mut widened = Vec::new();
    while let Some(mut term) = remaining.next() {
        if let Some((_, own)) = term.list(&["matchExpressions"]).split_last().filter(|(last, _)| last["key"] == label) {
            *term.make(&["matchExpressions"]) = own.to_vec().into();
            remove_if_empty(&mut term, &["matchExpressions"]);
            remaining.by_ref().take(alternatives - 1).for_each(drop);
            if is_empty_term(&term) {
                object.take_at(&REQUIRED_AFFINITY);
                return [5, 4].into_iter().for_each(|depth| remove_if_empty(object, &REQUIRED_AFFINITY[..depth]));
            }
        }
        widened.push(term);
    }
    if !widened.is_empty() {
        *object.make(&REQUIRED_AFFINITY).make(&["nodeSelectorTerms"]) = widened.into();
    }
}

fn remove_if_empty(object: &mut Value, path: &[&str]) {
    let value = object.at(path);
    if value.as_object().is_some_and(Map::is_empty) || value.as_array().is_some_and(Vec::is_empty) {
        object.take_at(path);
    }
}

pub fn set_size(object: &mut Value, size: &Size) {
    let spec = object.make(&["spec", "template", "spec"]).as_object_mut().into_iter().flatten();
    let lists = spec
        .filter(|(key, _)| ["containers", "initContainers"].contains(&key.as_str()))
        .filter_map(|(_, list)| list.as_array_mut());
    for container in lists.flatten().filter(|container| container["name"] == size.container) {
        set_resources(container, size);
        let variables = container.get_mut("env").and_then(Value::as_array_mut).into_iter().flatten();
        for variable in variables.filter(|variable| variable["name"] == "GOMEMLIMIT") {
            // `off` and `$(OTHER)` are no amounts.
            let literal =
                variable["value"].is_number() || variable.text(&["value"]).starts_with(|c: char| c.is_ascii_digit());
            if let Some(limit) = size.go_mem_limit.as_deref().filter(|_| literal) {
                variable["value"] = limit.into();
            }
        }
    }
}

pub fn set_resources(container: &mut Value, size: &Size) {
    for (side, amounts) in [("requests", &size.resources.requests), ("limits", &size.resources.limits)] {
        for resource in SIZED_RESOURCES {
            let path = ["resources", side, resource];
            match amounts.get(resource) {
                Some(quantity) => *container.make(&path) = exact(resource, quantity.amount(resource)).into(),
                None => drop(container.take_at(&path)),
            }
        }
        remove_if_empty(container, &["resources", side]);
    }
}
