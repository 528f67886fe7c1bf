//! The body of a watch: one JSON event a line.

use serde::Deserialize;
use serde_json::Value;

use crate::cluster::lines::Lines;
use crate::cluster::send::Reply;
use crate::error::api::{ApiError, Refusal, Status};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Event {
    Added,
    Modified,
    Deleted,
    Bookmark,
    Error,
}

#[derive(Deserialize)]
struct Line {
    r#type: Event,
    object: Value,
}

pub struct Events(Lines);

impl Events {
    pub fn new(reply: Reply) -> Self {
        Self(Lines::new(reply))
    }

    /// Nothing once the server has ended the watch. An error event is an error.
    pub async fn next(&mut self) -> Result<Option<(Event, Value)>, ApiError> {
        // If the last line was cut short, the next watch starts before it.
        let Some(line) = self.0.next().await? else { return Ok(None) };
        match serde_json::from_slice(line).map_err(|error| ApiError::Garbled(error.to_string()))? {
            Line { r#type: Event::Error, object } => {
                Err(ApiError::Refused(Refusal::from_status(Status::deserialize(object).unwrap_or_default(), true)))
            }
            Line { r#type, object } => Ok(Some((r#type, object))),
        }
    }
}
