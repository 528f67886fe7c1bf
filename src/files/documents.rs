//! Reads small texts whole: manifests, config, the output of templates and the answers of handlers.
//!
//! A document is one top-level JSON value or one YAML document. In every function, `origin` names the text in errors.

use anyhow::Result;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::input::Input;
use super::reader::Reader;
use super::walk::{Findings, Walk};
use super::window::{Mode, Window};
use crate::calc::footprint::Footprint;

/// Returns every document that is not empty.
pub fn parse(text: &str, origin: &str) -> Result<Vec<Value>> {
    parse_within(text, origin, &mut { Footprint::MANIFESTS })
}

/// Like [`parse`], but adds the documents to a footprint that the caller chooses.
pub fn parse_within(text: &str, origin: &str, footprint: &mut Footprint) -> Result<Vec<Value>> {
    let before = *footprint;
    Reader::whole(origin, text, before).read_json(|mut window| {
        *footprint = before;
        let mut documents = Vec::new();
        while window.peek()?.is_some() {
            let length = window.look::<IgnoredAny>()?.map_or(0, |(_, length)| length);
            // The space ends a number, so that the next document is counted by itself.
            footprint.add(&window.rest().as_bytes()[..length], origin).and_then(|()| footprint.add(b" ", origin))?;
            let document: Value = window.take("a value")?;
            if !document.is_null() {
                documents.push(document);
            }
        }
        Ok(documents)
    })
}

/// Returns the Kubernetes objects in a text, each once and in order. Lists and arrays are unpacked.
pub fn objects(text: &str, origin: &str) -> Result<Vec<Value>> {
    objects_within(text, origin, &mut { Footprint::MANIFESTS })
}

/// Like [`objects`], but adds them to a footprint that several texts can share.
pub fn objects_within(text: &str, origin: &str, footprint: &mut Footprint) -> Result<Vec<Value>> {
    // Parsing comes first, so that a syntax error is reported before any other, and the last of a repeated key wins.
    let json: String = parse_within(text, origin, footprint)?.iter().map(|document| format!("{document}\n")).collect();
    let window = Window::new(json.as_bytes(), origin, Mode::Whole);
    let mut objects = Vec::new();
    Walk::run(window, &mut Findings::default(), &|_| Ok(()), &mut |found| {
        objects.push(found.whole()?);
        Ok(())
    })?;
    Ok(objects)
}

/// Returns the objects of each file. The files share one limit on memory.
pub fn objects_in(files: &[Input]) -> Result<Vec<Vec<Value>>> {
    let mut footprint = Footprint::MANIFESTS;
    files.iter().map(|file| objects_within(&file.text()?, &file.to_string(), &mut footprint)).collect()
}
