//! Running the binary.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::plane::PROGRAMS;

pub const BINARY: &str = env!("CARGO_BIN_EXE_kubectl-nodeagent");

const WITH_CANARY: [&str; 5] = ["apply", "undo", "revert", "resize", "set-resources"];

/// Puts kubectl and both of our binaries on the command's PATH.
pub fn installed(mut command: Command) -> Command {
    let ours = [Path::new(BINARY).parent().unwrap().to_owned(), PROGRAMS.clone()];
    let path = std::env::var_os("PATH").unwrap();
    command.env("PATH", std::env::join_paths(ours.into_iter().chain(std::env::split_paths(&path))).unwrap());
    command
}

/// An empty home and working folder. Commands that run in it can reach only the given cluster.
pub struct Sandbox {
    folder: TempDir,
    kubeconfig: Option<PathBuf>,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), kubeconfig: None }
    }

    pub fn with_kubeconfig(kubeconfig: PathBuf) -> Self {
        Self { kubeconfig: Some(kubeconfig), ..Self::new() }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn kubeconfig(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.kubeconfig.as_ref().unwrap()).unwrap()).unwrap()
    }

    /// Writes a file in the working folder, so commands can refer to it by `name`.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Saves objects as `kubectl get -o json` does.
    pub fn write_list(&self, name: &str, items: &[Value]) -> PathBuf {
        self.write(name, serde_json::json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string())
    }

    /// Prepares to run any program, with `arguments` split as a shell would split them.
    pub fn program(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(shell_words::split(arguments).unwrap()).current_dir(self.path()).stdin(Stdio::null());
        command.env_clear().env("HOME", self.path()).envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.envs(self.kubeconfig.as_ref().map(|path| ("KUBECONFIG", path)));
        command
    }

    /// A change of size has no canary unless the test gives it `--verify`, since the default is to wait two minutes.
    pub fn command(&self, arguments: &str) -> Command {
        let changes_sizes = arguments.split(' ').next().is_some_and(|verb| WITH_CANARY.contains(&verb));
        let would_wait = changes_sizes && arguments.contains(" --yes") && !arguments.contains("--verify");
        self.program(BINARY, &format!("{arguments}{}", if would_wait { " --verify 0" } else { "" }))
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn run_with_input(&self, arguments: &str, input: impl AsRef<[u8]>) -> Run {
        let mut command = self.command(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        child.wait_with_output().unwrap().into()
    }
}

/// A finished command. It displays as a transcript, for `insta::assert_snapshot!`.
pub struct Run {
    /// The exit code, or -1 if a signal ended the command.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.stdout)?;
        if !self.stderr.is_empty() {
            write!(f, "--- stderr\n{}", self.stderr)?;
        }
        write!(f, "--- exit {}", self.code)
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{self}");
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Asserts that the text is on standard output or standard error.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "{text:?} is missing from:\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "{text:?} is in:\n{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{self}"))
    }

    #[track_caller]
    pub fn items(&self) -> Vec<Value> {
        self.json()["items"].as_array().unwrap().clone()
    }
}
