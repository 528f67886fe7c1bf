//! The body of a watch: one JSON event a line.

use serde::Deserialize;
use serde_json::Value;

use crate::cluster::send::Reply;
use crate::error::api::{ApiError, Refusal, Status};

/// etcd holds no object over 1.5 MiB unless it is told to.
const LARGEST_EVENT: usize = 64 << 20;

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

pub struct Events {
    reply: Reply,
    /// What has arrived and is not yet part of `line`.
    chunk: bytes::Bytes,
    line: Vec<u8>,
}

impl Events {
    pub fn new(reply: Reply) -> Self {
        Self { reply, chunk: bytes::Bytes::new(), line: Vec::new() }
    }

    /// Nothing once the server has ended the watch. An error event is an error.
    pub async fn next(&mut self) -> Result<Option<(Event, Value)>, ApiError> {
        self.line.clear();
        while !self.line.ends_with(b"\n") {
            if self.chunk.is_empty() {
                // Half a line is dropped: the next watch starts before it.
                let Some(chunk) = self.reply.chunk().await? else { return Ok(None) };
                self.chunk = chunk;
            }
            let end = memchr::memchr(b'\n', &self.chunk).map_or(self.chunk.len(), |newline| newline + 1);
            self.line.extend_from_slice(&self.chunk.split_to(end));
            if self.line.len() > LARGEST_EVENT {
                return Err(ApiError::Garbled(format!("an event is over {} MiB", LARGEST_EVENT >> 20)));
            }
        }
        match serde_json::from_slice(&self.line).map_err(|error| ApiError::Garbled(error.to_string()))? {
            Line { r#type: Event::Error, object } => {
                Err(ApiError::Refused(Refusal::from_status(Status::deserialize(object).unwrap_or_default(), true)))
            }
            Line { r#type, object } => Ok(Some((r#type, object))),
        }
    }
}
