//! What `snapshot` records about the file that it writes. It is stored in the annotations of the List.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::problem;
use crate::model::object::Json;

const VERSION: &str = "1";

/// The `metadata` of the List.
#[derive(Serialize)]
pub struct ListMeta {
    annotations: Annotations,
}

/// A [`Header`] as it is stored. Lists of names are joined with commas.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Annotations {
    #[serde(
        rename = "kubectl-nodeagent/from-dump",
        skip_serializing_if = "Option::is_none",
        deserialize_with = "text"
    )]
    from_dump: Option<String>,
    #[serde(
        rename = "kubectl-nodeagent/namespace",
        skip_serializing_if = "Option::is_none",
        deserialize_with = "text"
    )]
    namespaces: Option<String>,
    #[serde(rename = "kubectl-nodeagent/refused", skip_serializing_if = "Option::is_none", deserialize_with = "text")]
    refused: Option<String>,
    #[serde(rename = "kubectl-nodeagent/snapshot-version", deserialize_with = "text")]
    version: Option<String>,
}

/// Treats an annotation that is not a string as absent.
fn text<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Value::deserialize(deserializer)?.as_str().map(str::to_owned))
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// The only namespaces that were saved. It is empty if all were.
    pub namespaces: Vec<String>,
    /// The names of the kinds that the server would not list.
    pub refused: Vec<String>,
    /// The snapshot was copied from files that another tool wrote, so a kind that it lacks may still have existed.
    pub from_dump: bool,
}

impl Header {
    /// Returns None for a list that another tool wrote.
    pub fn of(list: &Value, origin: &str) -> Result<Option<Self>> {
        let stored = Annotations::deserialize(list.at(&["metadata", "annotations"])).unwrap_or_default();
        let split = |names: Option<String>| names.iter().flat_map(|names| names.split(',')).map(Into::into).collect();
        match stored.version.as_deref() {
            None => Ok(None),
            Some(VERSION) => Ok(Some(Self {
                namespaces: split(stored.namespaces),
                refused: split(stored.refused),
                from_dump: stored.from_dump.is_some(),
            })),
            Some(other) => Err(problem(
                format!("{origin} is a snapshot of format {other}, and this version reads only format {VERSION}"),
                "upgrade kubectl-nodeagent",
            )),
        }
    }

    pub fn metadata(&self) -> ListMeta {
        let join = |names: &[String]| (!names.is_empty()).then(|| names.join(","));
        let annotations = Annotations {
            from_dump: self.from_dump.then(|| "true".to_owned()),
            namespaces: join(&self.namespaces),
            refused: join(&self.refused),
            version: Some(VERSION.to_owned()),
        };
        ListMeta { annotations }
    }
}
