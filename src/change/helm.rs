//! Keeps a patch of ours from making the next `helm upgrade` fail.

use serde_json::{Value, json};

use super::writer::Writer;
use crate::calc::agent::installed::managers::HELM_MANAGER;
use crate::cluster::request::{Patch, Path, Request};
use crate::model::kind::Kind;
use crate::model::object::{FIELD_MANAGER, Json};
use crate::output;

/// Helm 4 takes a field that we manage for a conflict. This gives up the fields that we have `patched`, so that they
/// keep their values until Helm writes its own. Returns the object as it is afterwards.
pub async fn give_up_fields(writer: &Writer<'_>, kind: &Kind, patched: Value) -> Value {
    let is = |entry: &Value, manager, operation| entry["manager"] == manager && entry["operation"] == operation;
    let entries = patched.list(&["metadata", "managedFields"]);
    if writer.is_dry_run() || !entries.iter().any(|entry| is(entry, HELM_MANAGER, "Apply")) {
        return patched;
    }
    let others: Vec<&Value> = entries.iter().filter(|entry| !is(entry, FIELD_MANAGER, "Update")).collect();
    let patch = json!({"metadata": {"uid": patched.uid(), "managedFields": others}});
    let path = Path::object(kind, patched.namespace(), patched.name());
    writer.write(Request::patch(path, Patch::Merge, &patch)).await.unwrap_or_else(|error| {
        output::warn(format!("the next `helm upgrade` may need --force-conflicts: {error:#}"));
        patched
    })
}
