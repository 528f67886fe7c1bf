//! A JSON or YAML text that can be read any number of times, always as JSON.

use std::cell::RefCell;
use std::fs::File;
use std::io::{Cursor, Read, Seek, Write};

use anyhow::{Context, Result};

use super::input::Input;
use super::spool::{spool, spool_failed};
use super::window::{Mode, NotJson, Window};
use super::yaml::{self, NotYaml};
use crate::calc::footprint::Footprint;
use crate::error::problem;

/// This is five times the size of a dump of the largest cluster that Kubernetes supports.
const LARGEST_FILE: u64 = 8 << 30;

trait Rewindable: Read + Seek {}

impl<T: Read + Seek> Rewindable for T {}

enum Content {
    /// The file is opened anew for each read, because a folder may hold more files than a process can keep open.
    File(Input),
    Held(Box<dyn Rewindable>),
}

pub struct Reader {
    /// Names the text in errors.
    pub origin: String,
    /// The memory that the text may take if it is read whole. This is `None` if it is streamed.
    footprint: Option<Footprint>,
    content: RefCell<Content>,
}

impl Reader {
    /// Opens a file to be streamed. A pipe can be read only once, so its text is copied first.
    pub fn open(input: &Input) -> Result<Self> {
        let (origin, bytes) = (input.to_string(), input.open()?);
        let content = match input.0.metadata() {
            Ok(file) if file.is_file() && !input.is_stdin() => {
                within_limit(file.len(), &origin)?;
                Content::File(input.clone())
            }
            _ => {
                let (mut copy, mut length) = (spool(), 0);
                Window::new(bytes, &origin, Mode::Streamed).each_chunk(|text| {
                    length += text.len() as u64;
                    within_limit(length, &origin)?;
                    copy.write_all(text.as_bytes()).map_err(|cause| spool_failed(&origin, &cause))
                })?;
                Content::Held(Box::new(copy))
            }
        };
        Ok(Self { origin, footprint: None, content: content.into() })
    }

    /// Streams a text that is in memory already.
    pub fn in_memory(origin: &str, text: impl Into<Vec<u8>>) -> Self {
        let content = Content::Held(Box::new(Cursor::new(text.into()))).into();
        Self { origin: origin.to_owned(), footprint: None, content }
    }

    /// For a text that will be held whole. It never needs a temporary file.
    pub fn whole(origin: &str, text: &str, footprint: Footprint) -> Self {
        Self { footprint: Some(footprint), ..Self::in_memory(origin, text) }
    }

    /// Calls `read` with the text as JSON. YAML is converted first.
    ///
    /// YAML may start with a bracket too. If such a text turns out not to be JSON, it is converted and `read` is
    /// called a second time.
    pub fn read_json<T>(&self, mut read: impl FnMut(Window<'_>) -> Result<T>) -> Result<T> {
        let mut json_error = None;
        if matches!(self.with_window(|mut window| window.peek())?, None | Some(b'{' | b'[')) {
            match self.with_window(&mut read) {
                Ok(result) => return Ok(result),
                Err(error) => json_error = Some(error.downcast::<NotJson>()?),
            }
        }
        let looks_templated = self.looks_templated()?;
        let converted = yaml::to_json(self.content.borrow_mut().bytes()?, &self.origin, self.footprint)?;
        let hint = "correct the file at that place";
        match (converted, json_error) {
            (Ok(json), _) => *self.content.borrow_mut() = Content::Held(Box::new(json)),
            (Err(_), Some(error)) => return Err(problem(format!("{} is not valid JSON: {error}", self.origin), hint)),
            (Err(NotYaml(error)), None) => {
                let more = if looks_templated {
                    "; a chart goes through `helm template` first, a template to --template"
                } else {
                    ""
                };
                return Err(problem(format!("{} is not valid YAML: {error}", self.origin), format!("{hint}{more}")));
            }
        }
        self.with_window(read)
    }

    fn with_window<T>(&self, read: impl FnOnce(Window<'_>) -> Result<T>) -> Result<T> {
        let mode = if self.footprint.is_some() { Mode::Whole } else { Mode::Streamed };
        read(Window::new(self.content.borrow_mut().bytes()?, &self.origin, mode))
    }

    /// Reads the whole text, so this also refuses bytes that are not text.
    fn looks_templated(&self) -> Result<bool> {
        let mut looks_templated = false;
        self.with_window(|window| {
            window.each_chunk(|text| {
                looks_templated |= text.contains("{{");
                Ok(())
            })
        })?;
        Ok(looks_templated)
    }
}

impl Content {
    fn bytes(&mut self) -> Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::File(input) => Box::new(File::open(&input.0).with_context(|| format!("cannot read {input}"))?),
            Self::Held(held) => {
                held.rewind()?;
                Box::new(held)
            }
        })
    }
}

fn within_limit(length: u64, origin: &str) -> Result<()> {
    if length > LARGEST_FILE {
        let message = format!("{origin} is over the limit of {} GiB", LARGEST_FILE >> 30);
        return Err(problem(message, "split it up, and pass --snapshot for each part"));
    }
    Ok(())
}
