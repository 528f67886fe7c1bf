//! The other tools that may manage a DaemonSet, and the labels and annotations with which they track it.

use serde_json::{Value, json};

use super::manifest::remove_metadata;
use crate::model::object::{FIELD_MANAGER, Json, LAST_APPLIED_ANNOTATION};

/// Flux removes the fields of every manager whose name starts with `kubectl`, as ours does.
pub const RESTART_MANAGER_UNDER_FLUX: &str = "nodeagent-restart";

/// Helm 4 applies on the server under this name, and takes any other manager of a field for a conflict.
pub const HELM_MANAGER: &str = "helm";

pub const SYNC_WAVE: &str = "argocd.argoproj.io/sync-wave";

pub const ARGO_CD: &str = "Argo CD";
const FLUX: &str = "Flux";
const CLUSTER_SERVICE: &str = "kubernetes.io/cluster-service";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const HELM_RELEASE: &str = "meta.helm.sh/release-name";
const HELM_NAMESPACE: &str = "meta.helm.sh/release-namespace";
const HELM_KEEP: &str = "helm.sh/resource-policy";
const ADDON_MODE: &str = "addonmanager.kubernetes.io/mode";
const ARGO_KEYS: [&str; 3] =
    ["argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "argocd.argoproj.io/installation-id"];
const FLUX_KEYS: [&str; 4] = [
    "kustomize.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/namespace",
    "helm.toolkit.fluxcd.io/name",
    "helm.toolkit.fluxcd.io/namespace",
];
const OTHER_KEYS: [&str; 5] =
    [HELM_RELEASE, HELM_NAMESPACE, "applyset.kubernetes.io/part-of", ADDON_MODE, LAST_APPLIED_ANNOTATION];
const ARGO_NO_PRUNE: [(&str, &str); 2] =
    [("argocd.argoproj.io/compare-options", "IgnoreExtraneous"), ("argocd.argoproj.io/sync-options", "Prune=false")];
const OTHER_NO_PRUNE: [(&str, &str); 2] = [("kustomize.toolkit.fluxcd.io/prune", "disabled"), (HELM_KEEP, "keep")];

/// Whether a tool uses this label or annotation to say that an object is its own.
pub fn is_tracking_key(key: &str) -> bool {
    ARGO_KEYS.contains(&key) || FLUX_KEYS.contains(&key) || OTHER_KEYS.contains(&key)
}

/// Whether this label or annotation depends on the tool that installed an object, and so is not drift.
/// The digest of an original leaves these keys out, so a key that is added here changes stored digests.
pub fn is_installer_key(key: &str) -> bool {
    let mut no_prune = ARGO_NO_PRUNE.iter().chain(&OTHER_NO_PRUNE);
    is_tracking_key(key) || key == MANAGED_BY || no_prune.any(|(no_prune_key, _)| *no_prune_key == key)
}

/// An object's tracking labels and annotations, as a merge patch.
pub fn tracking_metadata(object: &Value) -> Value {
    let (labels, annotations) = (object.at(&["metadata", "labels"]), object.at(&["metadata", "annotations"]));
    let mut patch = json!({"metadata": {"labels": labels, "annotations": annotations}});
    remove_metadata(&mut patch, |key| !is_tracking_key(key) && key != MANAGED_BY);
    patch
}

/// Keeps other tools from tracking or pruning an object that is in none of their sources.
pub fn protect_from_pruning(object: &mut Value) {
    remove_metadata(object, is_tracking_key);
    let mut annotations = ARGO_NO_PRUNE.to_vec();
    // A DaemonSet that replaces one of kubescape's operator gets only what the operator gave it.
    if !is_from_kubescape_operator(object) {
        annotations.extend(OTHER_NO_PRUNE);
        if object.label(MANAGED_BY) == Some("Helm") {
            *object.make(&["metadata", "labels", MANAGED_BY]) = FIELD_MANAGER.into();
        }
    }
    for (key, value) in annotations {
        *object.make(&["metadata", "annotations", key]) = value.into();
    }
}

/// Whether it still has the marks of [`protect_from_pruning`].
pub fn is_kept_by_sync(object: &Value) -> bool {
    ARGO_NO_PRUNE.iter().all(|(key, value)| object.annotation(key) == Some(value))
}

/// The name of the tool that would put the object back as it was, perhaps in the middle of our change.
pub fn reconciler(object: &Value) -> Option<String> {
    reconciler_by_metadata(object).map(str::to_owned).or_else(|| reconciler_by_field_manager(object))
}

fn reconciler_by_metadata(object: &Value) -> Option<&'static str> {
    let has_any = |keys: &[&str]| keys.iter().any(|key| object.label(key).or(object.annotation(key)).is_some());
    // In its mode `Reconcile` the add-on manager overwrites, and in `EnsureExists` it recreates what is missing.
    let is_addon = matches!(object.label(ADDON_MODE), Some("Reconcile" | "EnsureExists"));
    // Manifests copied from the Kubernetes repository carry this older label too, but it counts only in kube-system.
    let is_older_addon = object.label(CLUSTER_SERVICE) == Some("true") && object.namespace() == "kube-system";
    if has_any(&ARGO_KEYS) {
        Some(ARGO_CD)
    } else if has_any(&FLUX_KEYS) {
        Some(FLUX)
    } else if is_addon || is_older_addon {
        Some("the add-on manager")
    } else {
        None
    }
}

/// The reconciler, if the object's managed fields are the only sign of it.
pub fn reconciler_by_field_manager(object: &Value) -> Option<String> {
    if reconciler_by_metadata(object).is_some() {
        return None;
    }
    let mut managers = object.list(&["metadata", "managedFields"]).iter().map(|entry| entry.text(&["manager"]));
    managers.find_map(|manager| match manager {
        "eks" => Some("an EKS add-on".into()),
        "kustomize-controller" | "helm-controller" => Some(FLUX.into()),
        _ => manager.starts_with("argocd").then(|| ARGO_CD.into()),
    })
}

pub fn is_from_flux(object: &Value) -> bool {
    reconciler(object).is_some_and(|tool| tool == FLUX)
}

pub fn is_from_helm(object: &Value) -> bool {
    object.annotation(HELM_RELEASE).is_some() || object.label(MANAGED_BY) == Some("Helm")
}

/// Helm creates a hook anew for each operation, and does not keep it in the release.
pub fn is_helm_hook(object: &Value) -> bool {
    object.annotation("helm.sh/hook").is_some()
}

/// Whether the object is part of a release that the Helm command manages, and no controller does.
pub fn is_in_helm_release(object: &Value) -> bool {
    object.annotation(HELM_RELEASE).is_some() && reconciler_by_metadata(object).is_none()
}

/// Marks a group as part of the release that `catch_all` is in, so that Helm may take it over and later delete it.
pub fn join_helm_release(group: &mut Value, catch_all: &Value) {
    *group.make(&["metadata", "labels", MANAGED_BY]) = "Helm".into();
    for key in [HELM_RELEASE, HELM_NAMESPACE, HELM_KEEP] {
        match catch_all.annotation(key) {
            Some(value) => *group.make(&["metadata", "annotations", key]) = value.into(),
            None => drop(group.take_at(&["metadata", "annotations", key])),
        }
    }
}

/// Whether we have applied fields of the object under our own name.
pub fn has_our_applied_fields(object: &Value) -> bool {
    let mut entries = object.list(&["metadata", "managedFields"]).iter();
    entries.any(|entry| entry["manager"] == FIELD_MANAGER && entry["operation"] == "Apply")
}

/// Whether an operator finds its DaemonSets by this label or annotation.
pub fn is_operator_key(key: &str) -> bool {
    key.starts_with("kubescape.io/")
}

pub fn is_from_kubescape_operator(object: &Value) -> bool {
    object.kind() == "DaemonSet" && object.label("kubescape.io/managed-by") == Some("operator-autoscaler")
}
