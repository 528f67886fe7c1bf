//! Writes a snapshot as one List. In JSON, each object is on a line of its own.

use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;
use tempfile::{NamedTempFile, SpooledTempFile};

use super::header::{Header, ListMeta};
use crate::error::problem;
use crate::files::spool::{spool, spool_failed};
use crate::output::data::{DataFormat, yaml};

/// The objects of one kind. They wait in a temporary file until all kinds are read.
pub struct Part {
    text: BufWriter<SpooledTempFile>,
    pub count: usize,
}

impl Default for Part {
    fn default() -> Self {
        Self { text: BufWriter::new(spool()), count: 0 }
    }
}

impl Part {
    pub fn add(&mut self, object: &Value, format: DataFormat) -> Result<()> {
        self.count += 1;
        let text = match format {
            DataFormat::Json => {
                format!("{}{}", if self.count > 1 { ",\n" } else { "" }, serde_json::to_string(object)?)
            }
            DataFormat::Yaml => yaml(&[object])?,
        };
        self.text.write_all(text.as_bytes()).map_err(|cause| spool_failed("the snapshot", &cause))
    }
}

/// The fields of the List that come before its items in YAML.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct YamlStart {
    api_version: &'static str,
    metadata: ListMeta,
}

/// In YAML the kind comes last, as kubectl writes it, so that a reader notices a file that is cut off.
pub fn write_list(out: &mut dyn Write, header: &Header, parts: Vec<Part>, format: DataFormat) -> Result<()> {
    let parts: Vec<Part> = parts.into_iter().filter(|part| part.count > 0).collect();
    let metadata = header.metadata();
    let (start, between, end) = match format {
        DataFormat::Json => {
            let metadata = serde_json::to_string(&metadata)?;
            (format!(r#"{{"apiVersion":"v1","kind":"List","metadata":{metadata},"items":["#), ",\n", "\n]}\n")
        }
        DataFormat::Yaml => {
            let start = yaml(&YamlStart { api_version: "v1", metadata })?;
            (start + if parts.is_empty() { "items: []" } else { "items:" }, "", "kind: List\n")
        }
    };
    writeln!(out, "{start}")?;
    for (index, part) in parts.into_iter().enumerate() {
        out.write_all(if index > 0 { between.as_bytes() } else { b"" })?;
        let mut text = part.text.into_inner()?;
        text.rewind()?;
        io::copy(&mut text, out)?;
    }
    out.write_all(end.as_bytes())?;
    Ok(out.flush()?)
}

/// Replaces the file atomically with one that only its owner can read.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let context = || format!("cannot write {}", path.display());
    // A device or a pipe is written directly, because a rename would replace it with a regular file.
    if path.metadata().is_ok_and(|file| !file.is_file()) {
        return write(&mut std::fs::OpenOptions::new().write(true).open(path).with_context(context)?)
            .with_context(context);
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut draft = draft_beside(&target)?;
    write(&mut draft).with_context(context)?;
    draft.as_file().sync_all().with_context(context)?;
    draft.persist(target).with_context(context)?;
    Ok(())
}

/// Checks the path before a long read, so that the read is not wasted.
pub fn check_writable(path: &Path) -> Result<()> {
    match path.metadata() {
        Ok(file) if file.is_dir() => Err(problem(format!("{} is a folder", path.display()), "name a file in it")),
        Ok(file) if !file.is_file() => Ok(()),
        _ => draft_beside(&path.canonicalize().unwrap_or_else(|_| path.to_owned())).map(drop),
    }
}

fn draft_beside(path: &Path) -> Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    NamedTempFile::new_in(folder).map_err(|cause| {
        problem(
            format!("cannot write {}: {}", path.display(), cause.kind()),
            "name a file in a folder you can write to",
        )
    })
}
