//! Writes one object as it is wanted.

use anyhow::Result;
use serde_json::{Value, json};

use crate::calc::agent::installed::managers;
use crate::calc::agent::installed::manifest::{self, RESTARTED_AT_PATH};
use crate::calc::agent::installed::record::{Held, Stored};
use crate::calc::agent::plan::object_change::{Action, ObjectChange, Prediction};
use crate::calc::agent::plan::pace::Pace;
use crate::change::writer::Writer;
use crate::cluster::request::{Patch, Path, Request};
use crate::error::api::{ApiError, ErrorKind, FieldConflict, kind_of};
use crate::model::kind::{self, Kind};
use crate::model::object::{FIELD_MANAGER, Json};

/// Server-side apply. If other managers own some of the fields, it takes them if `may_take` allows every one.
pub async fn apply(
    writer: &Writer<'_>,
    kind: &Kind,
    object: &Value,
    may_take: impl Fn(&FieldConflict) -> bool,
) -> Result<Prediction> {
    // Helm would take our fields for a conflict, so we write a DaemonSet of a release under its name.
    let is_for_helm = *kind == kind::DAEMON_SET && managers::is_in_helm_release(object);
    let manager = if is_for_helm { managers::HELM_MANAGER } else { FIELD_MANAGER };
    let write = async |force| {
        let applied = writer.write(Request::apply(kind, object, force).by_manager(manager)).await?;
        if !is_for_helm || writer.is_dry_run() || !managers::has_our_applied_fields(&applied) {
            return Ok(applied);
        }
        // Applying nothing gives up the fields that an earlier release applied under our own name.
        let identity = json!({"name": object.name(), "namespace": object.namespace()});
        let nothing = json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": identity});
        writer.write(Request::apply(kind, &nothing, false)).await
    };
    let error = match write(false).await {
        Ok(object) => return Ok(Prediction { object, conflicts: Vec::new() }),
        Err(error) => error,
    };
    let mut conflicts = ApiError::within(&error).map(ApiError::field_conflicts).unwrap_or_default();
    // A patch counts as another manager of the same name.
    conflicts.retain(|conflict| {
        ![manager, FIELD_MANAGER, managers::RESTART_MANAGER_UNDER_FLUX].contains(&conflict.manager.as_str())
    });
    let object = match kind_of(&error) {
        Some(ErrorKind::FieldConflict) if conflicts.iter().all(may_take) => write(true).await?,
        Some(ErrorKind::DuplicateListKey) if *kind == kind::DAEMON_SET => create_or_replace(writer, object).await?,
        _ => return Err(error),
    };
    let conflicts = conflicts.iter().map(|FieldConflict { field, manager }| format!("{field} ({manager})")).collect();
    Ok(Prediction { object, conflicts })
}

/// The server runs a DaemonSet that names an env variable or a port twice, but refuses to apply it.
async fn create_or_replace(writer: &Writer<'_>, wanted: &Value) -> Result<Value> {
    let (kind, namespace) = (&kind::DAEMON_SET, wanted.namespace());
    let Some(mut live) = writer.cluster.get(kind, namespace, wanted.name()).await? else {
        return writer
            .write(Request::create(Path::collection(kind, namespace), wanted).with("fieldValidation", "Strict"))
            .await;
    };
    // Other tools' labels and annotations stay, as they would in an apply.
    manifest::remove_metadata(&mut live, manifest::is_ours);
    json_patch::merge(&mut live, &json!({"metadata": wanted["metadata"]}));
    let set = |path: &str, value: &Value| json!({"op": "add", "path": path, "value": value});
    let patch = json!([
        set("/spec", &wanted["spec"]),
        set("/metadata/labels", live.at(&["metadata", "labels"])),
        set("/metadata/annotations", live.at(&["metadata", "annotations"])),
        set("/metadata/ownerReferences", wanted.at(&["metadata", "ownerReferences"])),
    ]);
    let request = Request::patch(Path::object(kind, namespace, wanted.name()), Patch::Json, &patch);
    writer.write(request.with("fieldValidation", "Strict")).await
}

/// A dry run of writing `object` for this change, whatever fields it would take.
pub async fn try_apply(writer: &Writer<'_>, change: &ObjectChange, object: &Value) -> Result<Prediction> {
    if let Some(patch) = &change.patch {
        let object = writer.write(paced_patch(change, patch, Pace::AsWritten, false)).await?;
        return Ok(Prediction { object, conflicts: Vec::new() });
    }
    if change.action != Action::Recreate {
        return match apply(writer, &change.kind, object, |_| true).await {
            // The guard lets the catch-all gain nodes only while it is held, as it is in the real run.
            Err(error) if kind_of(&error) == Some(ErrorKind::Denied) && change.is_catch_all() => {
                let mut marked = object.clone();
                Held { update_strategy: Value::Null }.write(&mut marked);
                let mut applied = apply(writer, &change.kind, &marked, |_| true).await?;
                applied.object.take_at(&["metadata", "annotations", Held::ANNOTATION]);
                Ok(applied)
            }
            result => result,
        };
    }
    // The object that has its name is not deleted yet, so it is tried under another.
    let mut trial = object.clone();
    trial.take_at(&["metadata", "name"]);
    *trial.make(&["metadata", "generateName"]) = format!("{}-", object.name()).into();
    let create = async |object: &Value| {
        let request = Request::create(Path::collection(&change.kind, object.namespace()), object);
        writer.write(request.with("fieldValidation", "Strict")).await
    };
    let mut created = match create(&trial).await {
        // A policy may allow only certain names. The server reports a name as taken after admission has passed.
        Err(error) if kind_of(&error) == Some(ErrorKind::Denied) => match create(object).await {
            Err(error) if kind_of(&error) == Some(ErrorKind::Conflict) => object.clone(),
            result => result?,
        },
        result => result?,
    };
    created.take_at(&["metadata", "generateName"]);
    *created.make(&["metadata", "name"]) = object.name().into();
    Ok(Prediction { object: created, conflicts: Vec::new() })
}

/// Sets the time of the last restart, and the pace. A resumed run has the same time, so it restarts no pod twice.
pub fn restart_request(change: &ObjectChange, pace: Pace, surges: bool, started: &str) -> Request {
    let mut patch = Value::Null;
    *patch.make(&RESTARTED_AT_PATH) = started.into();
    let request = paced_patch(change, &patch, pace, surges);
    match &change.live {
        Some(live) if managers::is_from_flux(live) => request.by_manager(managers::RESTART_MANAGER_UNDER_FLUX),
        _ => request,
    }
}

/// Patches a DaemonSet, and sets its pace in the same write.
pub fn paced_patch(change: &ObjectChange, patch: &Value, pace: Pace, surges: bool) -> Request {
    let (wanted, mut patch) = (change.object(), patch.clone());
    *patch.make(&["metadata", "annotations", Held::ANNOTATION]) = Value::Null;
    *patch.make(&["spec", "updateStrategy"]) = wanted.at(&["spec", "updateStrategy"]).clone();
    let kind = if change.patch.is_some() { Patch::Strategic } else { Patch::Merge };
    Request::patch(Path::object(&change.kind, wanted.namespace(), wanted.name()), kind, &pace.impose(&patch, surges))
}
