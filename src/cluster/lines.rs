//! The lines of an answer, as they arrive.

use bytes::{Buf, Bytes};

use super::send::Reply;
use crate::error::api::ApiError;

/// etcd holds no object over 1.5 MiB unless it is told to.
const LONGEST_LINE: usize = 64 << 20;

pub struct Lines {
    reply: Reply,
    /// What has arrived and is not yet part of `line`.
    chunk: Bytes,
    line: Vec<u8>,
}

impl Lines {
    pub fn new(reply: Reply) -> Self {
        Self { reply, chunk: Bytes::new(), line: Vec::new() }
    }

    /// The next line with its line feed, or nothing at the end. Half a line at the end is dropped.
    pub async fn next(&mut self) -> Result<Option<&[u8]>, ApiError> {
        self.line.clear();
        while !self.line.ends_with(b"\n") {
            if self.chunk.is_empty() {
                let Some(chunk) = self.reply.chunk().await? else { return Ok(None) };
                self.chunk = chunk;
            }
            let end = memchr::memchr(b'\n', &self.chunk).map_or(self.chunk.len(), |newline| newline + 1);
            self.line.extend_from_slice(&self.chunk[..end]);
            self.chunk.advance(end);
            if self.line.len() > LONGEST_LINE {
                return Err(ApiError::Garbled(format!("a line is over {} MiB", LONGEST_LINE >> 20)));
            }
        }
        Ok(Some(&self.line))
    }
}
