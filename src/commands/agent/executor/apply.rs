//! Writes one object as it is wanted.

use anyhow::Result;
use serde_json::{Value, json};

use crate::calc::agent::managers;
use crate::calc::agent::manifest::{self, RESTARTED_AT_PATH};
use crate::calc::agent::record::{Held, Stored};
use crate::calc::rollout::object_change::{Action, ObjectChange};
use crate::calc::rollout::pace::Pace;
use crate::change::writer::Writer;
use crate::cluster::request::{Patch, Path, Request};
use crate::error::api::{ApiError, ErrorKind, FieldConflict, kind_of};
use crate::model::kind::{self, Kind};
use crate::model::object::{FIELD_MANAGER, Json};

pub struct Applied {
    pub object: Value,
    /// The fields that were taken from other managers, each with its manager's name.
    pub conflicts: Vec<String>,
}

/// Server-side apply. If other managers own some of the fields, it takes them if `may_take` allows every one.
pub async fn apply(
    writer: &Writer<'_>,
    kind: &Kind,
    object: &Value,
    may_take: impl Fn(&FieldConflict) -> bool,
) -> Result<Applied> {
    let error = match writer.write(Request::apply(kind, object, false)).await {
        Ok(object) => return Ok(Applied { object, conflicts: Vec::new() }),
        Err(error) => error,
    };
    let mut conflicts = ApiError::within(&error).map(ApiError::field_conflicts).unwrap_or_default();
    // Our own merge patches count as another manager of the same name.
    conflicts
        .retain(|conflict| ![FIELD_MANAGER, managers::RESTART_MANAGER_UNDER_FLUX].contains(&conflict.manager.as_str()));
    let object = match kind_of(&error) {
        Some(ErrorKind::FieldConflict) if conflicts.iter().all(may_take) => {
            writer.write(Request::apply(kind, object, true)).await?
        }
        Some(ErrorKind::DuplicateListKey) if *kind == kind::DAEMON_SET => create_or_replace(writer, object).await?,
        _ => return Err(error),
    };
    let conflicts = conflicts.iter().map(|FieldConflict { field, manager }| format!("{field} ({manager})")).collect();
    Ok(Applied { object, conflicts })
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
pub async fn try_apply(writer: &Writer<'_>, change: &ObjectChange, object: &Value) -> Result<Applied> {
    if change.action != Action::Recreate {
        return apply(writer, &change.kind, object, |_| true).await;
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
    Ok(Applied { object: created, conflicts: Vec::new() })
}

/// Sets the time of the last restart, and the pace. A resumed run has the same time, so it restarts no pod twice.
pub fn restart_request(change: &ObjectChange, pace: Pace, surges: bool, started: &str) -> Request {
    let wanted = change.object();
    let as_written = json!({
        "metadata": {"annotations": {Held::ANNOTATION: null}},
        "spec": {"updateStrategy": wanted.at(&["spec", "updateStrategy"])},
    });
    let mut patch = pace.impose(&as_written, surges);
    *patch.make(&RESTARTED_AT_PATH) = started.into();
    let request = Request::patch(Path::object(&change.kind, wanted.namespace(), wanted.name()), Patch::Merge, &patch);
    match &change.live {
        Some(live) if managers::is_from_flux(live) => request.by_manager(managers::RESTART_MANAGER_UNDER_FLUX),
        _ => request,
    }
}
