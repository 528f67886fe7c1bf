//! What `snapshot` says about its own file, in the annotations of the List.

use anyhow::Result;
use serde_json::{Value, json};

use crate::error::problem;
use crate::model::object::Json;

const VERSION: &str = "1";
const VERSION_KEY: &str = "kubectl-nodeagent/snapshot-version";
const NAMESPACE_KEY: &str = "kubectl-nodeagent/namespace";
const REFUSED_KEY: &str = "kubectl-nodeagent/refused";
const FROM_DUMP_KEY: &str = "kubectl-nodeagent/from-dump";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// The only ones that were saved; empty for all.
    pub namespaces: Vec<String>,
    /// The names of the kinds that the server would not list.
    pub refused: Vec<String>,
    /// Copied from files that something else wrote, so a kind that it lacks may have existed.
    pub from_dump: bool,
}

impl Header {
    /// None for a list that something else wrote.
    pub fn of(list: &Value, origin: &str) -> Result<Option<Self>> {
        let names = |key| list.annotation(key).into_iter().flat_map(|text| text.split(',')).map(Into::into).collect();
        match list.annotation(VERSION_KEY) {
            None => Ok(None),
            Some(VERSION) => Ok(Some(Self {
                namespaces: names(NAMESPACE_KEY),
                refused: names(REFUSED_KEY),
                from_dump: list.annotation(FROM_DUMP_KEY).is_some(),
            })),
            Some(other) => Err(problem(
                format!("{origin} is a snapshot of format {other}, and this version reads only format {VERSION}"),
                "upgrade kubectl-nodeagent",
            )),
        }
    }

    pub fn metadata(&self) -> Value {
        let mut annotations = json!({VERSION_KEY: VERSION});
        for (key, names) in [(NAMESPACE_KEY, &self.namespaces), (REFUSED_KEY, &self.refused)] {
            if !names.is_empty() {
                annotations[key] = names.join(",").into();
            }
        }
        if self.from_dump {
            annotations[FROM_DUMP_KEY] = "true".into();
        }
        json!({"annotations": annotations})
    }
}
