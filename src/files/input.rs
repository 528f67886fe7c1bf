//! A file or standard input that the user named.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};

use super::window::{Mode, Window};
use crate::error::problem;

/// The size limit for files that are read whole: manifests, config, templates and instance lists.
pub const LARGEST_TEXT: u64 = 256 << 20;

const OBJECT_ENDINGS: &[&str] = &["json", "yaml", "yml"];
/// Every file name ending that some command reads from a folder.
pub const ALL_ENDINGS: &[&str] = &["csv", "json", "yaml", "yml"];

static STDIN_TAKEN: AtomicBool = AtomicBool::new(false);

/// A path as the user gave it. `-` means standard input.
#[derive(Clone, Debug, PartialEq)]
pub struct Input(pub PathBuf);

impl From<std::ffi::OsString> for Input {
    fn from(path: std::ffi::OsString) -> Self {
        Self(path.into())
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_stdin() { f.write_str("standard input") } else { self.0.display().fmt(f) }
    }
}

pub fn stdin_was_read() -> bool {
    STDIN_TAKEN.load(Ordering::Relaxed)
}

impl Input {
    pub fn is_stdin(&self) -> bool {
        self.0 == Path::new("-")
    }

    pub fn open(&self) -> Result<Box<dyn Read>> {
        if !self.is_stdin() {
            let file = File::open(&self.0)
                .map_err(|cause| problem(format!("cannot read {self}: {cause}"), "check the path"))?;
            return Ok(Box::new(file));
        }
        if STDIN_TAKEN.swap(true, Ordering::Relaxed) {
            return Err(problem("standard input is given twice", "pass `-` once, and a file for the other"));
        }
        Ok(Box::new(io::stdin()))
    }

    /// When the file was last written. Standard input has such a time if the shell has opened a file for it.
    pub fn modified(&self) -> Option<jiff::Timestamp> {
        let path = if self.is_stdin() { Path::new("/dev/stdin") } else { &self.0 };
        path.metadata().ok().filter(|file| file.is_file())?.modified().ok()?.try_into().ok()
    }

    /// Reads the whole input, which may be UTF-8 or UTF-16.
    pub fn text(&self) -> Result<String> {
        let too_large = || problem(format!("{self} is over the limit of {} MiB", LARGEST_TEXT >> 20), "split it up");
        if self.0.metadata().is_ok_and(|file| file.len() > LARGEST_TEXT) {
            return Err(too_large());
        }
        let mut text = String::new();
        Window::new(self.open()?, &self.to_string(), Mode::Whole).each_chunk(|chunk| {
            if (text.len() + chunk.len()) as u64 > LARGEST_TEXT {
                return Err(too_large());
            }
            text.push_str(chunk);
            Ok(())
        })?;
        Ok(text)
    }
}

/// Replaces each folder with the .json, .yaml and .yml files in it, sorted by name.
pub fn expand_folders(inputs: &[Input], recursive: bool) -> Result<Vec<Input>> {
    expand_folders_to(OBJECT_ENDINGS, inputs, recursive)
}

/// Replaces each folder with the files in it that have one of these endings, sorted by name.
pub fn expand_folders_to(endings: &[&str], inputs: &[Input], recursive: bool) -> Result<Vec<Input>> {
    let mut files = Vec::new();
    for input in inputs {
        if input.is_stdin() || !input.0.is_dir() {
            files.push(input.clone());
            continue;
        }
        let before = files.len();
        list_folder(&input.0, endings, recursive, &mut files)
            .with_context(|| format!("cannot read the folder {input}"))?;
        if files.len() == before {
            let (last, others) = endings.split_last().unwrap_or((&"", &[]));
            let message = format!("{input} holds no .{} or .{last} file", others.join(", ."));
            return Err(problem(message, "name the file itself"));
        }
    }
    Ok(files)
}

fn list_folder(folder: &Path, endings: &[&str], recursive: bool, files: &mut Vec<Input>) -> io::Result<()> {
    let mut entries = folder.read_dir()?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(|entry| entry.file_name());
    // Hidden entries are skipped, because a mounted ConfigMap holds each file a second time under `..2026_01_01`.
    for entry in entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
        let path = entry.path();
        let known = |ending: &std::ffi::OsStr| endings.iter().any(|wanted| ending.eq_ignore_ascii_case(wanted));
        if recursive && entry.file_type()?.is_dir() {
            list_folder(&path, endings, recursive, files)?;
        } else if path.is_file() && path.extension().is_some_and(known) {
            files.push(Input(path));
        }
    }
    Ok(())
}
