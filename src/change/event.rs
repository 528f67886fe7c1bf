//! The Events that record what a change did.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{self, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use serde_json::Value;

use crate::cluster::Cluster;
use crate::cluster::request::{Path, Request};
use crate::model::kind;
use crate::model::object::{FIELD_MANAGER, Json};
use crate::output;

const MAX_MESSAGE_LENGTH: usize = 1000;

pub struct Event(v1::Event);

impl Event {
    /// `object` needs only its apiVersion, kind and metadata.
    pub fn normal(object: &Value, reason: &str, message: &str) -> Self {
        let text = |text: &str| Some(text.to_owned());
        let namespace = if object.namespace().is_empty() { "default" } else { object.namespace() };
        let now = Some(Time(Timestamp::now()));
        Self(v1::Event {
            metadata: ObjectMeta {
                generate_name: Some(format!("{}-", object.name())),
                namespace: text(namespace),
                ..ObjectMeta::default()
            },
            involved_object: ObjectReference {
                api_version: text(object.text(&["apiVersion"])),
                kind: text(object.kind()),
                namespace: text(object.namespace()),
                name: text(object.name()),
                uid: text(object.uid()),
                ..ObjectReference::default()
            },
            type_: text("Normal"),
            reason: text(reason),
            message: Some(message.chars().take(MAX_MESSAGE_LENGTH).collect()),
            source: Some(EventSource { component: text(FIELD_MANAGER), host: None }),
            first_timestamp: now.clone(),
            last_timestamp: now,
            count: Some(1),
            ..v1::Event::default()
        })
    }

    pub fn warning(object: &Value, reason: &str, message: &str) -> Self {
        Self(v1::Event { type_: Some("Warning".into()), ..Self::normal(object, reason, message).0 })
    }

    /// The work that the Event tells of has been done either way, so a failure here is only a warning.
    pub(super) async fn record(&self, cluster: &Cluster) {
        let path = Path::collection(&kind::EVENT, self.0.metadata.namespace.as_deref());
        if let Err(error) = cluster.call(&Request::create(path, &serde_json::json!(self.0)).once()).await {
            output::warn(format!("events are not being recorded: {error}"));
        }
    }
}
