//! YAML and JSON, told apart by content, read into JSON values as kubectl reads them.

use std::io::{BufReader, Seek};

use anyhow::Result;
use serde_json::Value;

use super::input::Input;
use super::yaml;
use crate::error::problem;
use crate::model::object::Json;

pub const DEEPEST_NESTING: usize = 100;

/// Every document that is not empty. `origin` names the text in errors.
pub fn parse(text: &str, origin: &str) -> Result<Vec<Value>> {
    let as_json = text
        .trim_start()
        .starts_with(['{', '['])
        .then(|| serde_json::Deserializer::from_str(text).into_iter().collect::<Result<Vec<Value>, _>>());
    let mut documents = match as_json {
        Some(Ok(documents)) => documents,
        Some(Err(error)) if error.is_eof() => {
            return Err(problem(format!("{origin} is cut off at line {}", error.line()), "save or download it again"));
        }
        // YAML may start with a bracket too.
        Some(Err(error)) => parse_yaml(text, origin)
            .map_err(|_| problem(format!("{origin} is not valid JSON: {error}"), "correct the file at that place"))?,
        None => parse_yaml(text, origin)?,
    };
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

fn parse_yaml(text: &str, origin: &str) -> Result<Vec<Value>> {
    let mut json = yaml::to_json(text.as_bytes(), origin, text.contains("{{"))?;
    json.rewind()?;
    Ok(serde_json::Deserializer::from_reader(BufReader::new(json)).into_iter().collect::<Result<_, _>>()?)
}

/// The Kubernetes objects in a text, with Lists and arrays unpacked.
pub fn objects(text: &str, origin: &str) -> Result<Vec<Value>> {
    let mut objects = Vec::new();
    for (index, document) in parse(text, origin)?.into_iter().enumerate() {
        unpack(document, &format!("{origin}, document {}", index + 1), &mut objects)?;
    }
    Ok(objects)
}

pub fn objects_in(input: &Input) -> Result<Vec<Value>> {
    objects(&input.text()?, &input.to_string())
}

fn unpack(mut document: Value, place: &str, objects: &mut Vec<Value>) -> Result<()> {
    let item_kind = document.kind().strip_suffix("List").filter(|_| document.get("items").is_some()).map(str::to_owned);
    if document.is_array() || item_kind.is_some() {
        if !document.text(&["metadata", "continue"]).is_empty() {
            return Err(one_page(place));
        }
        let api_version = document.at(&["apiVersion"]).clone();
        let items = document.take_at(&["items"]).unwrap_or(document);
        let items = if let Value::Array(items) = items { items } else { Vec::new() };
        for (index, mut item) in items.into_iter().enumerate() {
            // The items of a raw NodeList do not say what they are.
            if let Some(kind) =
                item_kind.as_deref().filter(|kind| !kind.is_empty() && item.is_object() && item.kind().is_empty())
            {
                (item["apiVersion"], item["kind"]) = (api_version.clone(), kind.into());
            }
            unpack(item, &format!("{place}, item {}", index + 1), objects)?;
        }
        return Ok(());
    }
    if !document.is_object() {
        return Err(not_an_object(place));
    }
    if let Some(missing) = ["kind", "apiVersion"].into_iter().find(|key| document.text(&[key]).is_empty()) {
        return Err(untyped(place, missing));
    }
    objects.push(document);
    Ok(())
}

pub fn one_page(place: &str) -> anyhow::Error {
    problem(format!("{place} is only one page of a list"), "save it with `kubectl get -o json`")
}

pub fn not_an_object(place: &str) -> anyhow::Error {
    let message = format!("{place} is plain text or a table, not a Kubernetes object");
    problem(message, "save objects with `kubectl get -o yaml` or `-o json`")
}

pub fn untyped(place: &str, missing: &str) -> anyhow::Error {
    let hint = "every Kubernetes object has an apiVersion and a kind; if the file was cut off, save it again";
    problem(format!("{place} has no {missing}"), hint)
}
