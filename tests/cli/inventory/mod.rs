mod doctor;
mod faults;
mod files;
mod listings;
mod nodes;
mod owners;
mod set_resources;
mod snapshot;
mod wire;
mod workloads;

use serde_json::{Value, json};

use crate::support::{Lab, eventually};

/// Creates a user with these rules in the test's namespace and these cluster-wide. Returns the `--as` flag for it.
fn user_with(lab: &Lab, in_namespace: Value, in_cluster: Value) -> String {
    const RBAC: &str = "rbac.authorization.k8s.io";
    let name = format!("user-of-{}", lab.namespace);
    for (kind, namespace, mut rules) in
        [("Role", Some(&lab.namespace), in_namespace), ("ClusterRole", None, in_cluster)]
    {
        // This marker rule is granted with the others, so checking for it shows when they have taken effect.
        let marker = json!({"verbs": [kind.to_lowercase()], "apiGroups": [""], "resources": ["endpoints"]});
        rules.as_array_mut().unwrap().push(marker);
        let (version, metadata) = (format!("{RBAC}/v1"), json!({"name": name, "namespace": namespace}));
        lab.api.create(&json!({"apiVersion": version, "kind": kind, "metadata": metadata, "rules": rules}));
        lab.api.create(&json!({
            "apiVersion": version, "kind": format!("{kind}Binding"), "metadata": metadata,
            "roleRef": {"apiGroup": RBAC, "kind": kind, "name": name}, "subjects": [{"kind": "User", "name": name}],
        }));
        let attributes = json!({"namespace": namespace, "verb": kind.to_lowercase(), "resource": "endpoints"});
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview",
            "spec": {"user": name, "resourceAttributes": attributes},
        });
        eventually("the role is in effect", || lab.api.create(&review)["status"]["allowed"] == true);
    }
    format!("--as {name}")
}

/// Defines a kind whose objects may hold anything, and waits until it is served.
fn define_kind(lab: &Lab, api_version: &str, kind: &str, plural: &str, scope: &str) {
    let (group, version) = api_version.split_once('/').unwrap();
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    lab.api.create(&json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved, a test"}},
        "spec": {
            "group": group, "scope": scope, "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
        },
    }));
    let served = |path: &str| lab.api.try_get(path).is_ok_and(|answer| answer.to_string().contains(group));
    eventually("the kind is served", || {
        served("/apis") && served(&format!("/apis/{api_version}")) && served(&format!("/apis/{api_version}/{plural}"))
    });
}

fn controlled_by(owner: &Value) -> Value {
    let meta = &owner["metadata"];
    let reference = json!({
        "apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": meta["name"], "uid": meta["uid"], "controller": true,
    });
    json!({"metadata": {"ownerReferences": [reference]}})
}

fn container(name: &str, resources: Value) -> Value {
    json!({"name": name, "image": "registry.example/app:1", "resources": resources})
}
