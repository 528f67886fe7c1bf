//! A JSON or YAML text that can be read any number of times, always as JSON.

use std::cell::RefCell;
use std::fs::File;
use std::io::{Cursor, Read, Seek, Write};

use anyhow::{Context, Result};

use super::input::{Input, spool};
use super::window::{Mode, NotJson, Window};
use super::yaml;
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
    mode: Mode,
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
                    copy.write_all(text.as_bytes()).with_context(|| format!("cannot keep a copy of {origin}"))
                })?;
                Content::Held(Box::new(copy))
            }
        };
        Ok(Self { origin, mode: Mode::Streamed, content: content.into() })
    }

    pub fn in_memory(origin: &str, text: impl Into<Vec<u8>>, mode: Mode) -> Self {
        Self { origin: origin.to_owned(), mode, content: Content::Held(Box::new(Cursor::new(text.into()))).into() }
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
        if let Err(yaml_error) = self.convert_from_yaml() {
            let Some(json_error) = json_error else { return Err(yaml_error) };
            let message = format!("{} is not valid JSON: {json_error}", self.origin);
            return Err(problem(message, "correct the file at that place"));
        }
        self.with_window(read)
    }

    fn with_window<T>(&self, read: impl FnOnce(Window<'_>) -> Result<T>) -> Result<T> {
        read(Window::new(self.content.borrow_mut().bytes()?, &self.origin, self.mode))
    }

    fn convert_from_yaml(&self) -> Result<()> {
        let mut looks_templated = false;
        self.with_window(|window| {
            window.each_chunk(|text| {
                looks_templated |= text.contains("{{");
                Ok(())
            })
        })?;
        let mut content = self.content.borrow_mut();
        let json = yaml::to_json(content.bytes()?, &self.origin, looks_templated)?;
        *content = Content::Held(Box::new(json));
        Ok(())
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
