//! Holds a snapshot that may be larger than memory.

use std::{env, io};

use tempfile::SpooledTempFile;

use crate::error::problem;

const IN_MEMORY: usize = 16 << 20;

/// Returns a buffer that starts in memory, and moves to an unnamed temporary file if it outgrows [`IN_MEMORY`].
pub fn spool() -> SpooledTempFile {
    SpooledTempFile::new(IN_MEMORY)
}

/// The error for a write to a [`spool`] that failed. `what` names its content.
pub fn spool_failed(what: &str, cause: &io::Error) -> anyhow::Error {
    let (size, folder) = (IN_MEMORY >> 20, env::temp_dir());
    problem(
        format!("{what} is over {size} MiB and needs a temporary file in {}: {}", folder.display(), cause.kind()),
        "set TMPDIR to a folder that you can write to and that has room",
    )
}
