//! Notices when the user's files change while a command runs.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use crate::error::problem;
use crate::files::input::{ALL_ENDINGS, Input, expand_folders_to};
use crate::output;

/// Files are polled, because that works on every file system, including network mounts, and survives a folder swap.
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

    /// Keeps a new reading if it succeeded, and returns the last good one. Each distinct error is reported once.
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

/// Refuses a pipe, because it can be read only once.
pub fn require_reloadable(input: &Input) -> Result<()> {
    if input.is_stdin() || input.0.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()) {
        return Err(problem(format!("--watch cannot reload {input}"), "save it to a file, and pass that"));
    }
    Ok(())
}

/// Returns each file's real path, size and time. A ConfigMap mount changes by swapping a symlink, so the path matters.
fn stamps(input: &Input, recursive: bool) -> Vec<(PathBuf, u64, SystemTime)> {
    let stamp = |file: Input| {
        let metadata = file.0.metadata().ok()?;
        Some((file.0.canonicalize().ok()?, metadata.len(), metadata.modified().ok()?))
    };
    let files = expand_folders_to(ALL_ENDINGS, std::slice::from_ref(input), recursive);
    files.into_iter().flatten().filter_map(stamp).collect()
}

/// Polls the files and folders, and calls `changed` for each change that happens after this call.
pub fn follow_files(inputs: &[Input], recursive: bool, changed: impl Fn(&Input)) -> impl Future<Output = ()> {
    let mut known: Vec<_> = inputs.iter().map(|input| stamps(input, recursive)).collect();
    async move {
        while !inputs.is_empty() {
            tokio::time::sleep(POLL).await;
            for (input, known) in inputs.iter().zip(&mut known) {
                let current = stamps(input, recursive);
                if current != *known {
                    *known = current;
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
