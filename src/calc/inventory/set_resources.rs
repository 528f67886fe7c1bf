//! The plan for changing a workload's requests, limits and replicas.

use std::fmt;
use std::str::FromStr;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::limit_range::{self, LimitRange};
use crate::calc::agent::installed::managers::{is_in_helm_release, reconciler};
use crate::calc::risks::lowered_limits;
use crate::error::problem;
use crate::model::group;
use crate::model::kind::{self, Kind};
use crate::model::object::{Json, Meta, controller, decode};
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::{Quantity, exact};
use crate::model::resources::{CPU, MEMORY};
use crate::model::selector::is_label_key;
use crate::model::workload::pod_spec_path;

/// No container can start with less memory, so a smaller number must be missing its unit.
const LEAST_MEMORY: i64 = 1 << 20;
/// From this many millicores on we warn of a missing `m`. Few containers get 100 cores, and many get 100m.
const SUSPECT_CPU: i64 = 100_000;

/// `cpu=250m`, or `cpu=none` to remove the value.
#[derive(Clone, Debug)]
pub struct Setting {
    pub resource: String,
    pub value: Option<Quantity>,
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (resource, value) = text.split_once('=').ok_or("write RESOURCE=QUANTITY, like cpu=250m,memory=512Mi")?;
        let standard = [CPU, MEMORY, "ephemeral-storage"].contains(&resource) || resource.starts_with("hugepages-");
        if !is_label_key(resource) || !standard && !resource.contains('/') {
            return Err(
                "the resources are cpu, memory, ephemeral-storage, hugepages-SIZE and names like nvidia.com/gpu".into(),
            );
        }
        let value = match value {
            "none" => None,
            text => Some(text.parse::<Quantity>().map_err(|error| error.to_string())?),
        };
        match value.map(|value| value.amount(resource)) {
            Some(..=-1) => Err("an amount cannot be negative".into()),
            Some(1..LEAST_MEMORY) if resource == MEMORY => Err("that is under 1Mi; write memory like 512Mi".into()),
            Some(units) if !standard && value != Some(Quantity::from_amount(resource, units)) => {
                Err("a device comes in whole units".into())
            }
            _ => Ok(Self { resource: resource.to_owned(), value }),
        }
    }
}

pub struct Wanted<'a> {
    /// If this is empty, the pod must have a single container. `*` means every regular container.
    pub containers: &'a [String],
    pub requests: &'a [Setting],
    pub limits: &'a [Setting],
    pub replicas: Option<i32>,
}

/// Amounts are millicores, bytes or units. They are None where the field is not set.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Edit {
    pub container: Option<String>,
    /// `requests`, `limits` or `replicas`.
    pub field: &'static str,
    pub resource: Option<String>,
    pub from: Option<i64>,
    pub to: Option<i64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    pub namespace: String,
    #[serde(rename = "apiVersion")]
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub changes: Vec<Edit>,
    pub warnings: Vec<String>,
    /// Describes each memory limit that falls.
    #[serde(skip)]
    pub lowered_limits: Vec<String>,
    /// A JSON merge patch. It holds the resourceVersion, so the server refuses it if the object has changed.
    #[serde(skip)]
    pub patch: Value,
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "change {}", group::reference(&self.api_version, &self.kind, &self.name))
    }
}

pub fn plan(kind: &Kind, object: &Value, wanted: &Wanted<'_>, ranges: &[LimitRange]) -> Result<Plan> {
    let resizes = !wanted.requests.is_empty() || !wanted.limits.is_empty();
    refuse_immutable(kind, object, resizes, wanted.replicas.is_some())?;
    let version = object.at(&["metadata", "resourceVersion"]);
    let (mut changes, mut patch) = (Vec::new(), json!({"metadata": {"resourceVersion": version}}));
    let (mut warnings, mut lowered) = (Vec::new(), Vec::new());
    if resizes {
        let path = pod_spec_path(object).ok_or_else(|| {
            problem(format!("{} has no pod template", object.reference()), "change its own fields with `kubectl edit`")
        })?;
        let (mut spec, ranges) = (object.at(path).clone(), Vec::from_iter(ranges));
        let old: PodSpec = decode(&spec)?;
        let chosen = choose_containers(object, &old, wanted.containers)?;
        for list in ["initContainers", "containers"] {
            let before = changes.len();
            for container in spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
                if chosen.iter().any(|name| name == container.text(&["name"])) {
                    edit(container, "requests", wanted.requests, &mut changes)?;
                    edit(container, "limits", wanted.limits, &mut changes)?;
                }
            }
            if changes.len() > before {
                *patch.make(path).make(&[list]) = spec[list].clone();
            }
        }
        let spec: PodSpec = decode(&spec)?;
        warnings.extend(changes.iter().filter_map(|edit| size_warning(edit, &spec)));
        warnings.dedup();
        warnings.extend(demotion_warning(&old, &spec));
        lowered = lowered_limits(&limit_range::admitted(&old, &ranges), &limit_range::admitted(&spec, &ranges));
        let reasons = limit_range::violations(&spec, &ranges);
        if !changes.is_empty() && !reasons.is_empty() {
            let message = format!("the pods of {} would be refused:\n  {}", object.reference(), reasons.join("\n  "));
            return Err(problem(message, "nothing was changed; set --requests and --limits that fit together"));
        }
    }
    warnings.extend(rollout_warning(kind, object).filter(|_| !changes.is_empty()));
    let (from, to) = (object.at(&["spec", "replicas"]).as_i64(), wanted.replicas.map(i64::from));
    if to.is_some() && to != from {
        changes.push(Edit { container: None, field: "replicas", resource: None, from, to });
        *patch.make(&["spec", "replicas"]) = to.into();
    }
    let meta: Meta = decode(&object["metadata"])?;
    if !changes.is_empty() {
        warnings.extend(overwrite_warning(object, &meta));
    }
    Ok(Plan {
        namespace: meta.namespace,
        api_version: kind.api_version.to_string(),
        kind: kind.name.to_string(),
        name: meta.name,
        changes,
        warnings,
        lowered_limits: lowered,
        patch,
    })
}

fn refuse_immutable(kind: &Kind, object: &Value, resizes: bool, scales: bool) -> Result<()> {
    let reference = object.reference();
    let scalable =
        [kind::DEPLOYMENT, kind::STATEFUL_SET, kind::REPLICA_SET, kind::REPLICATION_CONTROLLER].contains(kind);
    if *kind == kind::POD {
        Err(problem(format!("{reference} has no controller"), "resize it with `kubectl patch --subresource resize`"))
    } else if *kind == kind::JOB && resizes {
        Err(problem(
            format!("the pod template of {reference} cannot change"),
            "create the Job again, or name its CronJob",
        ))
    } else if scales && !scalable && object.at(&["spec", "replicas"]).is_null() {
        Err(problem(format!("{reference} has no replicas"), "leave out --replicas"))
    } else {
        Ok(())
    }
}

pub fn choose_containers(object: &Value, spec: &PodSpec, typed: &[String]) -> Result<Vec<String>> {
    let all: Vec<&str> =
        spec.containers.iter().chain(&spec.init_containers).map(|container| container.name.as_str()).collect();
    let regular = || spec.containers.iter().map(|container| container.name.clone());
    let hint = format!("pass --container with one of {}, or '*' for every regular one", all.join(", "));
    if let Some(unknown) = typed.iter().find(|name| *name != "*" && !all.contains(&name.as_str())) {
        return Err(problem(format!("{} has no container {unknown:?}", object.reference()), hint));
    }
    match typed {
        [] if spec.containers.len() > 1 => Err(problem(format!("{} has several containers", object.reference()), hint)),
        [] => Ok(regular().collect()),
        _ if typed.iter().any(|name| name == "*") => Ok(regular().chain(typed.iter().cloned()).collect()),
        _ => Ok(typed.to_vec()),
    }
}

fn edit(container: &mut Value, field: &'static str, settings: &[Setting], changes: &mut Vec<Edit>) -> Result<()> {
    for (index, Setting { resource, value }) in settings.iter().enumerate() {
        let path = ["resources", field, resource];
        let from = decode::<Option<Quantity>>(container.at(&path))?.map(|old| old.amount(resource));
        let to = value.map(|new| new.amount(resource));
        if from == to || settings[index + 1..].iter().any(|later| later.resource == *resource) {
            continue;
        }
        match to {
            Some(amount) => *container.make(&path) = exact(resource, amount).into(),
            None => {
                container.take_at(&path);
            }
        }
        let container = Some(container.text(&["name"]).to_owned());
        changes.push(Edit { container, field, resource: Some(resource.clone()), from, to });
    }
    Ok(())
}

pub fn suspect_cpu(resource: &str, amount: i64) -> Option<String> {
    let cores = (resource == CPU && amount >= SUSPECT_CPU).then(|| exact(CPU, amount))?;
    Some(format!("cpu={cores} means {cores} whole cores; millicores are written like 250m"))
}

/// Warns if the pods would get a size that the user probably did not mean.
fn size_warning(edit: &Edit, spec: &PodSpec) -> Option<String> {
    let (name, resource) = (edit.container.as_deref()?, edit.resource.as_deref()?);
    if let Some(warning) = edit.to.and_then(|to| suspect_cpu(resource, to)) {
        return Some(warning);
    }
    let resources =
        &spec.containers.iter().chain(&spec.init_containers).find(|container| container.name == name)?.resources;
    if resources.requests.get(resource).is_some() || resource.contains('/') {
        return None;
    }
    let limit = exact(resource, resources.limits.get(resource)?.amount(resource));
    Some(format!("container {name} has no {resource} request, so its pods will request the limit, {limit}"))
}

/// Warns if the pods are more likely to be evicted afterwards.
fn demotion_warning(old: &PodSpec, new: &PodSpec) -> Option<String> {
    let (class, new_class) = (old.qos_class(), new.qos_class());
    let is_loss = class != new_class && (class == "Guaranteed" || new_class == "BestEffort");
    is_loss.then(|| format!("its QoS class changes from {class} to {new_class}, so its pods are evicted sooner"))
}

fn rollout_warning(kind: &Kind, object: &Value) -> Option<String> {
    let strategy = object.at(&["spec", "updateStrategy"]);
    let partition = strategy.at(&["rollingUpdate", "partition"]).as_i64().filter(|partition| *partition > 0);
    let reason = if strategy.text(&["type"]) == "OnDelete" {
        "the strategy is OnDelete, so each pod keeps its size until you delete it".to_owned()
    } else if let Some(partition) = partition {
        format!("the partition is {partition}, so pods with a lower ordinal keep their size until you lower it")
    } else if object.at(&["spec", "paused"]) == true {
        "the rollout is paused until `kubectl rollout resume`".to_owned()
    } else if [kind::REPLICA_SET, kind::REPLICATION_CONTROLLER].contains(kind) {
        format!("a {} never replaces running pods, so each keeps its size until you delete it", kind.name)
    } else if *kind == kind::CRON_JOB {
        "only Jobs that start from now on get the new size".to_owned()
    } else {
        return None;
    };
    Some(format!("this will not roll out by itself: {reason}"))
}

fn overwrite_warning(object: &Value, meta: &Meta) -> Option<String> {
    if let Some(owner) = controller(&meta.owner_references) {
        return Some(format!("{} controls it and may undo this", owner.reference()));
    }
    let tool = reconciler(object).or(is_in_helm_release(object).then(|| "Helm".to_owned()));
    tool.map(|tool| format!("{tool} manages it and may undo this"))
}

/// Warns if an autoscaler would undo a change of replicas.
pub fn autoscaler_warning(object: &Value, autoscalers: &[Value]) -> Option<String> {
    let scales_it = |autoscaler: &&Value| {
        let target = autoscaler.at(&["spec", "scaleTargetRef"]);
        group::reference(target.text(&["apiVersion"]), target.kind(), target.text(&["name"])) == object.reference()
    };
    autoscalers
        .iter()
        .find(scales_it)
        .map(|autoscaler| format!("{} sets its replicas and will undo this", autoscaler.reference()))
}
