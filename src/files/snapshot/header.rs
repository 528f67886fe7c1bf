//! What `snapshot` says about its own file, in the annotations of the List.

use anyhow::Result;
use serde_json::{Value, json};

use crate::error::problem;
use crate::model::object::Json;

const VERSION: &str = "1";
const VERSION_KEY: &str = "kubectl-nodeagent/snapshot-version";
const NAMESPACE_KEY: &str = "kubectl-nodeagent/namespace";
const REFUSED_KEY: &str = "kubectl-nodeagent/refused";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// The only one that was saved.
    pub namespace: Option<String>,
    /// The names of the kinds that the server would not list.
    pub refused: Vec<String>,
}

impl Header {
    /// None for a list that something else wrote.
    pub fn of(list: &Value, origin: &str) -> Result<Option<Self>> {
        match list.annotation(VERSION_KEY) {
            None => Ok(None),
            Some(VERSION) => Ok(Some(Self {
                namespace: list.annotation(NAMESPACE_KEY).map(str::to_owned),
                refused: list
                    .annotation(REFUSED_KEY)
                    .into_iter()
                    .flat_map(|kinds| kinds.split(','))
                    .map(Into::into)
                    .collect(),
            })),
            Some(other) => Err(problem(
                format!("{origin} is a snapshot of format {other}, and this version reads only format {VERSION}"),
                "upgrade kubectl-nodeagent",
            )),
        }
    }

    pub fn metadata(&self) -> Value {
        let mut annotations = json!({VERSION_KEY: VERSION});
        if let Some(namespace) = &self.namespace {
            annotations[NAMESPACE_KEY] = namespace.as_str().into();
        }
        if !self.refused.is_empty() {
            annotations[REFUSED_KEY] = self.refused.join(",").into();
        }
        json!({"annotations": annotations})
    }
}
