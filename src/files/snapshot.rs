//! A cluster saved in files.

use anyhow::{Context, Result};
use serde_json::Value;

use super::documents;
use super::input::{Input, expand_folders};
use crate::model::query::Query;
use crate::model::snapshot::{Snapshot, SnapshotBuilder};

/// Can be read any number of times, even if it came through a pipe.
pub struct SnapshotFiles(Vec<(String, Vec<Value>)>);

impl SnapshotFiles {
    pub fn open(inputs: &[Input]) -> Result<Self> {
        let files = expand_folders(inputs, false)?;
        files.iter().map(|file| Ok((file.to_string(), documents::objects_in(file)?))).collect::<Result<_>>().map(Self)
    }

    pub fn demo() -> Self {
        Self(vec![("the demo cluster".into(), super::demo::objects())])
    }

    pub fn read(&self, queries: &[Query]) -> Result<Snapshot> {
        let mut builder = SnapshotBuilder::default();
        for (origin, objects) in &self.0 {
            for object in objects {
                builder.offer(object, queries).with_context(|| origin.clone())?;
            }
        }
        Ok(builder.finish())
    }
}
