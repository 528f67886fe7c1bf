//! A command that is left running.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use crate::support::{Run, Sandbox, eventually};

/// The process is killed when this is dropped.
pub struct Running {
    child: Child,
    stdout: Arc<Mutex<String>>,
    stderr: Arc<Mutex<String>>,
    readers: Vec<JoinHandle<()>>,
}

fn collect(pipe: impl Read + Send + 'static, text: &Arc<Mutex<String>>) -> JoinHandle<()> {
    let text = Arc::clone(text);
    let lines = BufReader::new(pipe).lines().map_while(Result::ok);
    thread::spawn(move || lines.for_each(|line| text.lock().unwrap().extend([&line, "\n"])))
}

impl Running {
    /// Starts the command and waits until it says that it is watching.
    pub fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut running = Self::unread(sandbox, arguments);
        running.read_stdout();
        running
    }

    /// Like `start`, but nothing reads the command's standard output.
    pub fn unread(sandbox: &Sandbox, arguments: &str) -> Self {
        let running = Self::spawn(sandbox, arguments);
        running.says("Watching ");
        running
    }

    /// Starts any command, and does not wait for it.
    pub fn in_background(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut running = Self::spawn(sandbox, arguments);
        running.read_stdout();
        running
    }

    fn spawn(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut command = sandbox.command(arguments);
        // Under nohup the tests ignore SIGHUP, and the command would inherit that and never see the signal.
        // SAFETY: signal(2) may be called between fork and exec, and SIG_DFL installs no handler.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            })
        };
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stderr = Arc::default();
        let readers = vec![collect(child.stderr.take().unwrap(), &stderr)];
        Self { child, stdout: Arc::default(), stderr, readers }
    }

    pub fn read_stdout(&mut self) {
        self.readers.push(collect(self.child.stdout.take().unwrap(), &self.stdout));
    }

    pub fn close_stdout(&mut self) {
        self.child.stdout = None;
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    fn so_far(&self, code: i32) -> Run {
        Run { code, stdout: self.stdout.lock().unwrap().clone(), stderr: self.stderr.lock().unwrap().clone() }
    }

    /// Waits for the text on either stream.
    pub fn says(&self, text: &str) -> &Self {
        self.says_times(text, 1)
    }

    pub fn says_times(&self, text: &str, times: usize) -> &Self {
        eventually(&format!("it says {text:?}"), || self.count(text) >= times);
        self
    }

    /// How often it has said the text so far.
    pub fn count(&self, text: &str) -> usize {
        [&self.stdout, &self.stderr].iter().map(|stream| stream.lock().unwrap().matches(text).count()).sum()
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: kill(2) touches no memory, and the id is that of our own child.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }

    pub fn terminate(self) -> Run {
        self.signal(libc::SIGTERM);
        self.ended()
    }

    pub fn ended(mut self) -> Run {
        eventually("it ends", || self.child.try_wait().unwrap().is_some());
        for reader in self.readers.drain(..) {
            reader.join().unwrap();
        }
        let status = self.child.wait().unwrap();
        self.so_far(status.code().unwrap_or(-1))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if thread::panicking() {
            eprintln!("{:.10000}", self.so_far(-1).to_string());
        }
    }
}

/// Removes the timestamp from the start of each line.
pub fn untimed(text: &str) -> String {
    text.lines().map(|line| line.split_once("Z  ").map_or(line, |(_, rest)| rest)).collect::<Vec<_>>().join("\n")
}

/// A shell snippet that waits for the file `go`, or for its sandbox to be removed.
pub const GATE: &str = r#"until [ -e go ] || [ ! -d "$HOME" ]; do sleep 0.05; done"#;
