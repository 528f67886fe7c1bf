//! Files that change under a running command.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use crate::error::problem;
use crate::files::input::{ALL_ENDINGS, Input, expand_folders_to};
use crate::output;

/// Polling works on every file system, network mounts included, and needs no care when a folder is swapped.
const POLL: Duration = Duration::from_secs(1);

/// What was last read from the user's files without an error.
pub struct LastGood<T> {
    value: T,
    complaint: Option<String>,
}

impl<T> LastGood<T> {
    pub fn new(value: T) -> Self {
        Self { value, complaint: None }
    }

    /// Takes a fresh reading if it is good. A broken one is reported, once.
    pub fn update(&mut self, reading: Result<T>) -> &T {
        match reading {
            Ok(value) => {
                if self.complaint.take().is_some() {
                    output::note("The files can be used again.");
                }
                self.value = value;
            }
            Err(error) => {
                let complaint = Some(format!("{error:#}"));
                if self.complaint != complaint {
                    output::error(&error);
                    output::note("Going on with the last good version.");
                }
                self.complaint = complaint;
            }
        }
        &self.value
    }
}

/// A pipe gives its text once.
pub fn require_reloadable(input: &Input) -> Result<()> {
    if input.is_stdin() || input.0.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()) {
        return Err(problem(format!("--watch cannot reload {input}"), "save it to a file, and pass that"));
    }
    Ok(())
}

/// The real path is part of it, since a ConfigMap mount changes by swapping a symlink.
fn stamps(input: &Input, recursive: bool) -> Vec<(PathBuf, u64, SystemTime)> {
    let stamp = |file: Input| {
        let metadata = file.0.metadata().ok()?;
        Some((file.0.canonicalize().ok()?, metadata.len(), metadata.modified().ok()?))
    };
    let files = expand_folders_to(ALL_ENDINGS, std::slice::from_ref(input), recursive);
    files.into_iter().flatten().filter_map(stamp).collect()
}

/// Calls `changed` for each file or folder that differs from how it was at this call, or at the last look.
pub fn follow_files(inputs: &[Input], recursive: bool, changed: impl Fn(&Input)) -> impl Future<Output = ()> {
    let mut known: Vec<_> = inputs.iter().map(|input| stamps(input, recursive)).collect();
    async move {
        while !inputs.is_empty() {
            tokio::time::sleep(POLL).await;
            for (input, known) in inputs.iter().zip(&mut known) {
                if std::mem::replace(known, stamps(input, recursive)) != *known {
                    changed(input);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_reading_leaves_the_last_good_one() {
        let mut held = LastGood::new(1);
        let readings = [Ok(2), Err(anyhow::anyhow!("broken")), Ok(3)];
        assert_eq!(readings.map(|reading| *held.update(reading)), [2, 2, 3]);
    }

    #[test]
    fn a_csv_file_in_a_folder_is_followed() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("machines.csv"), "ip").unwrap();
        assert_eq!(stamps(&Input(folder.path().into()), false).len(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_symlink_swap_is_a_change_even_at_the_same_size_and_time() {
        use std::os::unix::fs::symlink;
        let mount = tempfile::tempdir().unwrap();
        let at = |name: &str| mount.path().join(name);
        let publish = |version: &str| {
            std::fs::create_dir(at(version)).unwrap();
            let file = std::fs::File::create(at(version).join("agent.yaml")).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
            symlink(version, at("..new")).unwrap();
            std::fs::rename(at("..new"), at("..data")).unwrap();
        };
        publish("..1");
        symlink("..data/agent.yaml", at("agent.yaml")).unwrap();
        let look = || [at("agent.yaml"), at("")].map(|path| stamps(&Input(path), false));
        let before = look();
        assert_eq!(before, look());
        publish("..2");
        assert!(before.iter().zip(look()).all(|(before, after)| *before != after && after.len() == 1));
    }
}
