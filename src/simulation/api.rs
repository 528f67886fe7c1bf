//! The API server of the simulated cluster. It ignores selectors, because the client applies them again.

use serde_json::{Value, json};

use super::cluster::{Cluster, NAMESPACE, ORPHAN_FINALIZER, pod_object};
use crate::fixtures;
use crate::model::object::Json;

const DELETED_FINALIZERS: &str = "$deleteFromPrimitiveList/finalizers";

/// An HTTP status and a message.
pub type Refusal = (u16, String);

/// One request.
pub struct Call {
    /// `get`, `create`, `apply`, `patch` or `delete`.
    pub verb: &'static str,
    /// Such as `pods` or `pods/resize`. It is empty for discovery.
    pub resource: String,
    pub name: String,
    pub is_dry_run: bool,
    pub body: Value,
    path: String,
}

impl Call {
    pub fn new(head: &http::request::Parts, body: &[u8]) -> Self {
        let (path, body) = (head.uri.path(), serde_json::from_slice::<Value>(body).unwrap_or_default());
        let verb = match head.method.as_str() {
            "GET" => "get",
            "POST" => "create",
            "DELETE" => "delete",
            _ if head.headers["content-type"] == "application/apply-patch+yaml" => "apply",
            _ => "patch",
        };
        let within_group = path.replace(&format!("/namespaces/{NAMESPACE}/"), "/");
        let mut segments = within_group.split('/').skip(if path.starts_with("/apis") { 4 } else { 3 });
        let (plural, name) = (segments.next(), segments.next().unwrap_or(body.name()).to_owned());
        let resource = Vec::from_iter(plural.into_iter().chain(segments)).join("/");
        let is_dry_run = head.uri.query().is_some_and(|query| query.contains("dryRun"));
        Self { verb, resource, name, is_dry_run, body, path: path.to_owned() }
    }

    pub fn writes(&self) -> bool {
        self.verb != "get" && !self.is_dry_run
    }

    fn plural(&self) -> &str {
        self.resource.trim_end_matches("/resize")
    }
}

impl Cluster {
    /// Returns the body of the answer.
    pub fn answer(&mut self, call: &Call) -> Result<String, Refusal> {
        let not_found = || (404, format!("{} is not found", call.path));
        if call.resource.is_empty() {
            return discovery(&call.path).map(|found| found.to_string()).ok_or_else(not_found);
        }
        if call.verb == "get" && call.name.is_empty() {
            return Ok(format!(r#"{{"metadata":{{}},"items":[{}]}}"#, self.list(call.plural()).join(",")));
        }
        let live = self.get(call.plural(), &call.name);
        let uid = call.body["preconditions"]["uid"].as_str().or(call.body["metadata"]["uid"].as_str());
        let object = match (call.verb, &live) {
            ("create", None) if call.resource == "leases" => {
                patched(&call.body, &json!({"metadata": {"namespace": NAMESPACE}}))
            }
            ("create" | "apply", None) => call.body.clone(),
            (_, None) => return Err(not_found()),
            ("get", Some(live)) => return Ok(live.to_string()),
            ("create", Some(_)) => return Err((409, format!("{} exists already", call.name))),
            (_, Some(live)) if uid.is_some_and(|uid| uid != live.uid()) => return Err((409, "another UID".into())),
            ("apply", Some(_)) => call.body.clone(),
            ("patch", Some(live)) => patched(live, &call.body),
            (_, Some(live)) => deleted(live, &call.body),
        };
        let object = match (call.resource.as_str(), call.verb) {
            ("daemonsets", "create" | "apply" | "patch") => self.admit_daemon_set(object, call)?,
            ("pods", "create") => self.admit_pod(object),
            ("pods/resize", _) => super::admission::resize(live.unwrap(), &call.body)?,
            _ => object,
        };
        let answer = object.to_string();
        if !call.is_dry_run {
            self.put(call.plural(), object);
        }
        Ok(answer)
    }

    fn admit_daemon_set(&self, mut object: Value, call: &Call) -> Result<Value, Refusal> {
        if let Some(live) = self.daemon_sets.get(object.name()) {
            if live.object["spec"]["selector"] != object["spec"]["selector"] {
                assert!(call.is_dry_run, "the selector of {} is immutable", live.name());
                return Err((422, "spec.selector: field is immutable".into()));
            }
            if call.verb == "apply" {
                assert!(call.is_dry_run || !live.is_terminating(), "{} is still terminating", live.name());
                object["metadata"]["finalizers"] = live.finalizers().collect();
            }
        }
        Ok(self.versioned(object))
    }

    fn list(&mut self, plural: &str) -> Vec<String> {
        match plural {
            "pods" => texts(self.pods.iter(), &mut self.pod_texts, |pod| pod_object(pod).to_string()),
            "daemonsets" => {
                texts(self.daemon_sets.values().map(|it| &it.object), &mut self.daemon_set_texts, Value::to_string)
            }
            _ => self.all(plural).iter().map(Value::to_string).collect(),
        }
    }

    fn get(&self, plural: &str, name: &str) -> Option<Value> {
        match plural {
            "pods" => self.pods.iter().find(|pod| pod.name == name).map(pod_object),
            "daemonsets" => self.daemon_sets.get(name).map(|found| found.object.clone()),
            _ => self.all(plural).iter().find(|object| object.name() == name).cloned(),
        }
    }

    fn put(&mut self, plural: &str, object: Value) {
        match plural {
            "events" => {}
            "daemonsets" => self.store(object),
            "pods" => {
                let pod = self.pods.iter_mut().find(|pod| pod.name == object.name());
                *pod.expect("a command creates no pod") = fixtures::pod(object.clone());
            }
            _ => {
                let objects = self.all_mut(plural);
                objects.retain(|other| other.name() != object.name());
                objects.extend(Some(object).filter(|object| object["metadata"]["deletionTimestamp"].is_null()));
            }
        }
    }
}

/// Writes only the objects that have changed since the `last` list. Writing all would take a third of a test's time.
fn texts<'a, T: Clone + PartialEq + 'a>(
    objects: impl Iterator<Item = &'a T>,
    last: &mut Vec<(T, String)>,
    write: fn(&T) -> String,
) -> Vec<String> {
    let mut known = std::mem::take(last);
    last.extend(objects.map(|object| {
        known.extract_if(.., |(old, _)| old == object).next().unwrap_or_else(|| (object.clone(), write(object)))
    }));
    last.iter().map(|(_, text)| text.clone()).collect()
}

/// Of the kinds that a server may lack, this one serves only admission policies.
fn discovery(path: &str) -> Option<Value> {
    match path {
        "/version" => Some(json!({"major": "1", "minor": "36"})),
        "/apis" => Some(json!({"groups": []})),
        "/apis/admissionregistration.k8s.io/v1" => {
            Some(json!({"resources": [{"name": "mutatingadmissionpolicies", "kind": "MutatingAdmissionPolicy"}]}))
        }
        _ => None,
    }
}

/// A merge patch, which is strategic for finalizers.
fn patched(live: &Value, patch: &Value) -> Value {
    let [had, added] = [live, patch].map(|object| object.list(&["metadata", "finalizers"]));
    let removed = patch.list(&["metadata", DELETED_FINALIZERS]);
    let kept = had.iter().filter(|name| !added.contains(name) && !removed.contains(name));
    let mut object = live.clone();
    json_patch::merge(&mut object, patch);
    let finalizers = Vec::from_iter(kept.chain(added));
    json_patch::merge(&mut object["metadata"], &json!({"finalizers": finalizers, DELETED_FINALIZERS: null}));
    object
}

fn deleted(live: &Value, options: &Value) -> Value {
    let finalizers = Vec::from_iter((options["propagationPolicy"] == "Orphan").then_some(ORPHAN_FINALIZER));
    patched(live, &json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z", "finalizers": finalizers}}))
}
