//! One size for a DaemonSet, as Helm values.
//!
//! A chart does not say which key sizes which container. So each likely key gets a CPU request that no other has, and a
//! render shows where each of those arrives.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde_json::{Value, json};

use super::patch;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::model::image::Image;
use crate::model::kind;
use crate::model::object::{Json, decode};
use crate::model::pod_spec::Container;
use crate::model::resources::{CPU, Requirements, SIDES};

/// The millicores that the first key is tried with. Each other key gets one more than the last.
const FIRST_MARK: i64 = 777_001;

/// The place of a container's `resources` in the values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(Vec<String>);

impl Key {
    fn path(&self) -> Vec<&str> {
        self.0.iter().map(String::as_str).collect()
    }
}

/// As in Helm's `--set`, dots separate the parts, and a backslash keeps one within a part.
impl FromStr for Key {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = Vec::from_iter(text.replace("\\.", "\0").split('.').map(|part| part.replace('\0', ".")));
        match parts.iter().any(|part| part.is_empty() || part.ends_with(']')) {
            true => Err("write a path of keys, such as agent.resources; a list cannot be changed in part"),
            false => Ok(Self(parts)),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(|part| part.replace('.', "\\."))).join("."))
    }
}

/// Each map in the values, with its path.
fn maps<'a>(values: &'a Value, path: Vec<String>, found: &mut Vec<(Vec<String>, &'a Value)>) {
    for (key, inner) in values.as_object().into_iter().flatten() {
        maps(inner, [&path[..], std::slice::from_ref(key)].concat(), found);
    }
    found.extend((values.is_object() || values.is_null()).then_some((path, values)));
}

/// The keys that are named and shaped like `resources`.
pub fn declared_keys(values: &Value) -> Vec<Key> {
    let mut all = Vec::new();
    maps(values, Vec::new(), &mut all);
    let is_shaped = |value: &Value| {
        value.as_object().into_iter().flatten().all(|(key, _)| SIDES.contains(&key.as_str()) || key == "claims")
    };
    let is_named = |path: &[String]| path.last().is_some_and(|key| key.to_lowercase().ends_with("resources"));
    all.into_iter().filter(|(path, value)| is_named(path) && is_shaped(value)).map(|(path, _)| Key(path)).collect()
}

/// Where a chart may read `resources` although its values only mention them in a comment: at the top, and in a section
/// that is named like the container.
pub fn undeclared_keys(values: &Value, container: &str) -> Vec<Key> {
    let plain = |name: &str| name.to_lowercase().replace(['-', '_'], "");
    let mut all = Vec::new();
    maps(values, Vec::new(), &mut all);
    all.retain(|(path, value)| {
        value.get("resources").is_none() && path.last().is_none_or(|key| plain(key) == plain(container))
    });
    all.into_iter().map(|(path, _)| Key([path, vec!["resources".into()]].concat())).collect()
}

/// Values that give each of these keys its mark.
pub fn marks(keys: &[Key]) -> Value {
    let mut values = json!({});
    for (key, mark) in keys.iter().zip(FIRST_MARK..) {
        *values.make(&key.path()).make(&["requests", CPU]) = format!("{mark}m").into();
    }
    values
}

/// A container of a workload in a render.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// Such as `daemonset/agent`.
    pub workload: String,
    pub container: String,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "container {} of {}", self.container, self.workload)
    }
}

/// The resources of every container in a render, and of whatever else has some, such as an operator's custom resource.
/// A DaemonSet's init containers that run to completion are left out: many share the key of the main container.
pub fn containers(objects: &[Value]) -> BTreeMap<Place, Requirements> {
    let mut found = BTreeMap::new();
    for object in objects {
        let mut open = vec![(String::new(), object)];
        while let Some((path, value)) = open.pop() {
            let is_init = path.ends_with("initContainers") && value.is_object() && value["restartPolicy"] != "Always";
            match value {
                Value::Array(items) => open.extend(items.iter().map(|item| (path.clone(), item))),
                Value::Object(_) if is_init && kind::DAEMON_SET.describes(object) => {}
                Value::Object(fields) => {
                    if fields.contains_key("resources") || path.ends_with("ontainers") {
                        let container = value["name"].as_str().unwrap_or(path.trim_start_matches('.')).to_owned();
                        let resources = decode(&value["resources"]).unwrap_or_default();
                        found.insert(Place { workload: object.reference(), container }, resources);
                    }
                    open.extend(fields.iter().map(|(key, inner)| (format!("{path}.{key}"), inner)));
                }
                _ => {}
            }
        }
    }
    found
}

/// Which of the `keys` has reached each container, in a render with their [`marks`].
pub fn reached(keys: &[Key], objects: &[Value]) -> BTreeMap<Place, Key> {
    let key_of =
        |resources: &Requirements| keys.get(usize::try_from(resources.requests.amount(CPU) - FIRST_MARK).ok()?);
    containers(objects).into_iter().filter_map(|(place, own)| Some((place, key_of(&own)?.clone()))).collect()
}

/// The names that a running DaemonSet's release may have, the likeliest first. Only Helm itself records it.
pub fn releases_of(daemon_set: &Value) -> Vec<&str> {
    let application = daemon_set.annotation("argocd.argoproj.io/tracking-id").and_then(|id| id.split(':').next());
    let labelled = ["app.kubernetes.io/instance", "release"].map(|key| daemon_set.label(key));
    match daemon_set.annotation("meta.helm.sh/release-name") {
        Some(release) => vec![release],
        None => labelled.into_iter().chain([application, Some(daemon_set.name())]).flatten().collect(),
    }
}

/// The rendered DaemonSets that have a container of the running one.
pub fn alike<'a>(running: &DaemonSet, objects: &'a [Value]) -> Vec<&'a Value> {
    let has_container = |object: &&Value| {
        let mut rendered = object.list(&["spec", "template", "spec", "containers"]).iter();
        rendered.any(|container| running.template.spec.container(container.text(&["name"])).is_some())
    };
    objects.iter().filter(|object| kind::DAEMON_SET.describes(object)).filter(has_container).collect()
}

pub fn runs_same_program(running: &DaemonSet, rendered: &Value) -> bool {
    rendered.list(&["spec", "template", "spec", "containers"]).iter().any(|container| {
        let own = running.template.spec.container(container.text(&["name"])).and_then(|own| Image::parse(&own.image));
        own.zip(Image::parse(container.text(&["image"]))).is_some_and(|(own, other)| own.name == other.name)
    })
}

/// A container to size.
pub struct Target {
    pub place: Place,
    pub wanted: Requirements,
    /// What to write under its key.
    pub resources: Value,
}

impl Target {
    /// `rendered` is the DaemonSet as the chart has it now, and `sized` as it should be.
    pub fn all(rendered: &DaemonSet, sized: &DaemonSet) -> Vec<Self> {
        let target = |container: &Container| {
            let (before, name) = (rendered.container(&container.name), container.name.clone());
            // A key that is set may take the place of a default, so it repeats the other resources too.
            let mut resources = before["resources"].clone();
            let amounts = patch::resources(before, sized.container(&name));
            for (side, resource) in SIDES.into_iter().flat_map(|side| SIZED_RESOURCES.map(|resource| (side, resource)))
            {
                if let Some(amount) = amounts.at(&[side]).get(resource) {
                    *resources.make(&[side, resource]) = amount.clone();
                }
            }
            let place = Place { workload: rendered.object.reference(), container: name };
            Self { place, wanted: container.resources.clone(), resources }
        };
        let has_amounts = |target: &Self| target.resources.as_object().is_some_and(|sides| !sides.is_empty());
        sized.template.spec.lasting_containers().map(target).filter(has_amounts).collect()
    }

    pub fn is_met_by(&self, rendered: Option<&Requirements>) -> bool {
        let amounts = |own: &Requirements| {
            SIZED_RESOURCES.map(|resource| (own.defaulted_requests().amount(resource), own.limit(resource)))
        };
        rendered.map(amounts) == Some(amounts(&self.wanted))
    }
}

pub fn document<'a>(settings: impl Iterator<Item = (&'a Target, &'a Key)>) -> Value {
    let mut values = json!({});
    settings.for_each(|(target, key)| *values.make(&key.path()) = target.resources.clone());
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_tried_if_it_is_named_and_shaped_like_resources() {
        let values = json!({
            "resources": {}, "a.b": {"sidecarResources": {"limits": {"cpu": 1}}}, "unset": {"resources": null},
            "rbac": {"resources": ["pods"]}, "collect": {"resources": {"pods": true}}, "logShipper": {"tag": "1"},
        });
        let texts = |keys: Vec<Key>| Vec::from_iter(keys.iter().map(Key::to_string));
        assert_eq!(texts(declared_keys(&values)), ["a\\.b.sidecarResources", "resources", "unset.resources"]);
        assert_eq!(texts(undeclared_keys(&values, "log-shipper")), ["logShipper.resources"]);
        assert_eq!("a\\.b.sidecarResources".parse(), Ok(declared_keys(&values).remove(0)));
        assert!(["", "a..b", "sidecars[0].resources"].iter().all(|text| text.parse::<Key>().is_err()));
    }
}
