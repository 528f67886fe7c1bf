//! The labels and annotations with which Argo CD, Flux, Helm and kubectl claim an object, or let it be.

use serde_json::{Value, json};

use super::manifest::remove_metadata;
use crate::model::object::{FIELD_MANAGER, Json, LAST_APPLIED_ANNOTATION};

const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const ARGO_CLAIMS: [&str; 3] =
    ["argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "argocd.argoproj.io/installation-id"];
const FLUX_CLAIMS: [&str; 4] = [
    "kustomize.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/namespace",
    "helm.toolkit.fluxcd.io/name",
    "helm.toolkit.fluxcd.io/namespace",
];
const OTHER_CLAIMS: [&str; 5] = [
    "meta.helm.sh/release-name",
    "meta.helm.sh/release-namespace",
    "applyset.kubernetes.io/part-of",
    "addonmanager.kubernetes.io/mode",
    LAST_APPLIED_ANNOTATION,
];
/// Argo CD's come first: kubescape's operator sets only those.
const HANDS_OFF: [(&str, &str); 4] = [
    ("argocd.argoproj.io/compare-options", "IgnoreExtraneous"),
    ("argocd.argoproj.io/sync-options", "Prune=false"),
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
    ("helm.sh/resource-policy", "keep"),
];

pub fn is_claim(key: &str) -> bool {
    ARGO_CLAIMS.contains(&key) || FLUX_CLAIMS.contains(&key) || OTHER_CLAIMS.contains(&key)
}

/// These differ between an object that `apply` wrote and the same one from Git, and are no drift.
pub fn is_mark(key: &str) -> bool {
    is_claim(key) || key == MANAGED_BY || HANDS_OFF.iter().any(|(own, _)| *own == key)
}

/// An object's claims, as a patch that gives them to its successor.
pub fn claims(object: &Value) -> Value {
    let metadata =
        json!({"labels": object.at(&["metadata", "labels"]), "annotations": object.at(&["metadata", "annotations"])});
    let mut claims = json!({"metadata": metadata});
    remove_metadata(&mut claims, |key| !is_claim(key) && key != MANAGED_BY);
    claims
}

/// Keeps other tools from claiming or pruning an object that is in none of their sources.
pub fn protect(object: &mut Value, as_kubescape: bool) {
    remove_metadata(object, is_claim);
    if !as_kubescape && object.label(MANAGED_BY) == Some("Helm") {
        *object.make(&["metadata", "labels", MANAGED_BY]) = FIELD_MANAGER.into();
    }
    for (key, value) in &HANDS_OFF[..if as_kubescape { 2 } else { HANDS_OFF.len() }] {
        *object.make(&["metadata", "annotations", key]) = (*value).into();
    }
}

/// What would put the object back as it was, halfway through a change.
pub fn reconciler(object: &Value) -> Option<String> {
    let has = |keys: &[&str]| keys.iter().any(|key| object.label(key).or(object.annotation(key)).is_some());
    let written_by = |names: &[&str]| {
        let mut managers = object.list(&["metadata", "managedFields"]).iter().map(|entry| entry.text(&["manager"]));
        managers.any(|manager| names.iter().any(|name| manager.starts_with(name)))
    };
    if has(&ARGO_CLAIMS) || written_by(&["argocd"]) {
        return Some("Argo CD".into());
    }
    if has(&FLUX_CLAIMS) || written_by(&["kustomize-controller", "helm-controller"]) {
        return Some("Flux".into());
    }
    (object.label("addonmanager.kubernetes.io/mode") == Some("Reconcile")).then(|| "the add-on manager".into())
}

pub fn is_from_helm(object: &Value) -> bool {
    object.annotation(OTHER_CLAIMS[0]).is_some() || object.label(MANAGED_BY) == Some("Helm")
}
