//! One file of a snapshot, which can be walked any number of times.

use std::cell::RefCell;
use std::fs::File;
use std::io::{Cursor, Read, Seek, Write};

use anyhow::{Context, Result};

use super::header::Header;
use super::text::{NotJson, Window};
use super::walk::{Findings, Visit, Walk};
use crate::error::problem;
use crate::files::input::{Input, spool};
use crate::files::yaml;

/// Five times a dump of the largest cluster that Kubernetes supports.
const LARGEST_FILE: u64 = 8 << 30;

trait Rewindable: Read + Seek {}

impl<T: Read + Seek> Rewindable for T {}

enum Content {
    /// Opened for each walk, since a folder may hold more files than a process can keep open.
    File(Input),
    Held(Box<dyn Rewindable>),
}

pub struct Saved {
    origin: String,
    content: RefCell<Content>,
}

impl Saved {
    pub fn open(input: &Input) -> Result<Self> {
        let (origin, reader) = (input.to_string(), input.open()?);
        let content = match input.0.metadata().ok().filter(|file| file.is_file() && !input.is_stdin()) {
            Some(file) => within_limit(file.len(), &origin).map(|()| Content::File(input.clone()))?,
            None => {
                let (mut copy, mut length) = (spool(), 0);
                each_chunk(reader, &origin, |text| {
                    length += text.len() as u64;
                    within_limit(length, &origin)?;
                    copy.write_all(text.as_bytes()).with_context(|| format!("cannot keep a copy of {origin}"))
                })?;
                Content::Held(Box::new(copy))
            }
        };
        Ok(Self { origin, content: content.into() })
    }

    pub fn in_memory(origin: &str, text: impl Into<Vec<u8>>) -> Self {
        Self { origin: origin.to_owned(), content: Content::Held(Box::new(Cursor::new(text.into()))).into() }
    }

    /// An object may be visited twice.
    pub fn walk(&self, visit: &mut Visit<'_>) -> Result<Vec<Header>> {
        let first = Window::new(self.content.borrow_mut().reader()?, &self.origin).peek()?;
        let json_error = match first {
            None => return Ok(Vec::new()),
            Some(b'{' | b'[') => match self.walk_json(visit).map_err(anyhow::Error::downcast::<NotJson>) {
                Ok(headers) => return Ok(headers),
                Err(Ok(error)) => Some(error),
                Err(Err(other)) => return Err(other),
            },
            Some(_) => None,
        };
        let not_json = |error: NotJson| {
            problem(format!("{} is not valid JSON: {error}", self.origin), "correct the file at that place")
        };
        self.rewrite_as_json().map_err(|error| json_error.map_or(error, not_json))?;
        self.walk_json(visit)
    }

    fn walk_json(&self, visit: &mut Visit<'_>) -> Result<Vec<Header>> {
        let (mut findings, mut content) = (Findings::default(), self.content.borrow_mut());
        loop {
            let known = findings.late_types.len();
            findings.headers.clear();
            Walk::run(Window::new(content.reader()?, &self.origin), &mut findings, &mut |found| visit(found))?;
            if findings.late_types.len() == known {
                return Ok(findings.headers);
            }
        }
    }

    fn rewrite_as_json(&self) -> Result<()> {
        let (mut content, mut looks_templated) = (self.content.borrow_mut(), false);
        each_chunk(content.reader()?, &self.origin, |text| {
            looks_templated |= text.contains("{{");
            Ok(())
        })?;
        let json = yaml::to_json(content.reader()?, &self.origin, looks_templated)?;
        *content = Content::Held(Box::new(json));
        Ok(())
    }
}

impl Content {
    fn reader(&mut self) -> Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::File(input) => Box::new(File::open(&input.0).with_context(|| format!("cannot read {input}"))?),
            Self::Held(held) => {
                held.rewind()?;
                Box::new(held)
            }
        })
    }
}

/// Fails at the first bytes that are not text.
fn each_chunk(bytes: impl Read, origin: &str, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let mut window = Window::new(bytes, origin);
    while window.grow()? {
        visit(window.rest())?;
        window.advance(window.rest().len());
    }
    Ok(())
}

fn within_limit(length: u64, origin: &str) -> Result<()> {
    if length > LARGEST_FILE {
        let message = format!("{origin} is over the limit of {} GiB", LARGEST_FILE >> 30);
        return Err(problem(message, "split it up, and pass --snapshot for each part"));
    }
    Ok(())
}
