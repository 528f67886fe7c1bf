//! The write requests that several commands make.

use serde_json::{Value, json};

use super::request::{Patch, Path, Request};
use crate::model::kind::Kind;
use crate::model::object::Json;

/// What becomes of the things that a deleted object owns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dependents {
    Delete,
    Orphan,
}

impl Request {
    /// Server-side apply.
    pub fn apply(kind: &Kind, object: &Value, force: bool) -> Self {
        Self::patch(Path::object(kind, object.namespace(), object.name()), Patch::Apply { force }, object)
    }

    /// Deletes exactly this object, never a later one of the same name.
    pub fn delete_object(kind: &Kind, object: &Value, dependents: Dependents) -> Self {
        let policy = if dependents == Dependents::Orphan { "Orphan" } else { "Background" };
        let options = json!({"propagationPolicy": policy, "preconditions": {"uid": object.uid()}});
        Self::delete(Path::object(kind, object.namespace(), object.name()), &options)
    }
}
