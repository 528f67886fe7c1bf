//! Decodes a text a chunk at a time, and parses JSON values from the part that is in memory.

use std::io::Read;

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::calc::footprint::Footprint;
use crate::error::problem;

pub const CHUNK: usize = 256 << 10;
/// This is far above the 1.5 MiB that etcd allows an object.
const LARGEST_OBJECT: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// The text may be larger than memory. A single object is limited in size, and binary data is refused early.
    Streamed,
    /// The caller limits the size of the text, so any part of it may be held in memory.
    Whole,
}

/// Converts a stream to UTF-8 if it starts with a byte order mark, as PowerShell's UTF-16 does.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// A JSON syntax error. It has a type so that the caller can try the text as YAML.
#[derive(Debug)]
pub struct NotJson(pub String);

impl std::fmt::Display for NotJson {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NotJson {}

pub struct Window<'a> {
    reader: Box<dyn Read + 'a>,
    pub origin: &'a str,
    pub mode: Mode,
    text: String,
    /// The offset of the first byte of `text` that is not consumed.
    position: usize,
    /// The line and column at which `text` starts, counted from 0.
    line: usize,
    column: usize,
    /// Between reads, this holds the first bytes of a character that is not complete yet.
    incoming: Vec<u8>,
}

impl<'a> Window<'a> {
    pub fn new(bytes: impl Read + 'a, origin: &'a str, mode: Mode) -> Self {
        let reader = Box::new(decoded(bytes));
        Self { reader, origin, mode, text: String::new(), position: 0, line: 0, column: 0, incoming: Vec::new() }
    }

    /// Passes the whole text to `visit` in pieces. It fails at the first bytes that are not text.
    pub fn each_chunk(mut self, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        while self.grow()? {
            visit(self.rest())?;
            self.advance(self.rest().len());
        }
        Ok(())
    }

    pub fn rest(&self) -> &str {
        &self.text[self.position..]
    }

    pub fn advance(&mut self, bytes: usize) {
        self.position += bytes;
    }

    /// Drops the consumed text and reads at least as much again as is left. Returns false at the end of the file.
    pub fn grow(&mut self) -> Result<bool> {
        (self.line, self.column) = self.place_of(self.position);
        self.text.drain(..std::mem::take(&mut self.position));
        if self.mode == Mode::Streamed && self.text.len() >= LARGEST_OBJECT {
            let message = format!("{}, line {}: an object is over the limit of 64 MiB", self.origin, self.line + 1);
            return Err(problem(message, "check that the file is what `kubectl get -o json` wrote"));
        }
        let mut more = self.reader.by_ref().take(self.text.len().max(CHUNK) as u64);
        let read = more.read_to_end(&mut self.incoming).with_context(|| format!("cannot read {}", self.origin))?;
        let (text, broken) = match str::from_utf8(&self.incoming) {
            Ok(text) => (text, false),
            Err(error) => (str::from_utf8(&self.incoming[..error.valid_up_to()])?, error.error_len().is_some()),
        };
        let nul = if self.mode == Mode::Streamed { memchr::memchr(0, text.as_bytes()) } else { None };
        self.text.push_str(&text[..nul.unwrap_or(text.len())]);
        self.incoming.drain(..text.len());
        if broken || nul.is_some() || read == 0 && !self.incoming.is_empty() {
            let line = self.place_of(self.text.len()).0 + 1;
            return Err(problem(format!("{}, line {line}: not UTF-8 or UTF-16 text", self.origin), "save it as UTF-8"));
        }
        // The window grows beyond a few chunks only for a single object.
        if self.mode == Mode::Streamed && self.text.len() > 4 * CHUNK {
            let mut footprint = Footprint::MANIFESTS;
            footprint.add(self.text.as_bytes(), &format!("{}, line {}: an object", self.origin, self.line + 1))?;
        }
        Ok(read > 0)
    }

    fn place_of(&self, offset: usize) -> (usize, usize) {
        let before = &self.text.as_bytes()[..offset];
        let column = memchr::memrchr(b'\n', before).map_or(self.column + offset, |newline| offset - newline - 1);
        (self.line + memchr::memchr_iter(b'\n', before).count(), column)
    }

    /// Skips white space and returns the next byte, without consuming it.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            self.position = self.text.len() - self.rest().trim_ascii_start().len();
            if !self.rest().is_empty() || !self.grow()? {
                return Ok(self.rest().bytes().next());
            }
        }
    }

    /// Consumes `byte` if it is next.
    pub fn take_if(&mut self, byte: u8) -> Result<bool> {
        let found = self.peek()? == Some(byte);
        self.advance(found.into());
        Ok(found)
    }

    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.take_if(byte)? { Ok(()) } else { Err(self.unexpected(&format!("`{}`", char::from(byte)))) }
    }

    pub fn unexpected(&self, expected: &str) -> anyhow::Error {
        if self.rest().is_empty() { self.cut_off() } else { self.not_json(&format!("expected {expected}"), 1, 1) }
    }

    /// Returns the next value and its length, without consuming it. Returns None for valid JSON that is not a `T`.
    pub fn look<T: DeserializeOwned>(&mut self) -> Result<Option<(T, usize)>> {
        loop {
            let mut values = serde_json::Deserializer::from_str(self.rest()).into_iter();
            let (parsed, length) = (values.next(), values.byte_offset());
            // A number at the very end of the window may continue in the next chunk.
            let needs_more = match &parsed {
                Some(Err(error)) => self.ran_out(error),
                _ => length == self.rest().len(),
            };
            if needs_more && self.grow()? {
                continue;
            }
            return match parsed {
                Some(Ok(value)) => Ok(Some((value, length))),
                Some(Err(error)) if error.is_data() => Ok(None),
                Some(Err(error)) if error.is_syntax() => {
                    let message = error.to_string();
                    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
                    Err(self.not_json(cause, error.line(), error.column()))
                }
                _ => Err(self.cut_off()),
            };
        }
    }

    /// Whether parsing failed only because the window ends too early.
    pub fn ran_out(&self, error: &serde_json::Error) -> bool {
        // When the parser skips a value, it reports a number that is cut short as a syntax error.
        let at_end = || {
            let last_line = self.rest().rsplit('\n').next().unwrap_or_default();
            error.column() >= last_line.len() && error.line() > self.rest().matches('\n').count()
        };
        error.is_eof() || error.is_syntax() && at_end()
    }

    /// Consumes the next value, which must be a `T`.
    pub fn take<T: DeserializeOwned>(&mut self, expected: &str) -> Result<T> {
        let (value, length) = self.look()?.ok_or_else(|| self.unexpected(expected))?;
        self.advance(length);
        Ok(value)
    }

    pub fn skip(&mut self) -> Result<()> {
        let IgnoredAny = self.take("a value")?;
        Ok(())
    }

    fn cut_off(&self) -> anyhow::Error {
        let line = self.place_of(self.text.len()).0 + 1;
        problem(format!("{} is cut off at line {line}", self.origin), "save or download it again")
    }

    /// `line` and `column` are relative to the current position, and count from 1.
    fn not_json(&self, cause: &str, line: usize, column: usize) -> anyhow::Error {
        let (lines_before, columns_before) = self.place_of(self.position);
        let column = if line == 1 { columns_before + column } else { column };
        NotJson(format!("{cause} at line {} column {column}", lines_before + line)).into()
    }
}
