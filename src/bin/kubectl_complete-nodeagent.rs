//! kubectl runs a program of this name to complete `kubectl nodeagent ...`. It passes the request on to the plugin.

use std::env;
use std::process::{Command, ExitCode, Stdio};

fn main() -> ExitCode {
    let name = format!("kubectl-nodeagent{}", env::consts::EXE_SUFFIX);
    let sibling = env::current_exe().map(|path| path.with_file_name(&name)).ok().filter(|path| path.exists());
    let mut plugin = Command::new(sibling.unwrap_or_else(|| name.into()));
    // Warnings and the prompts of credential plugins are discarded, or they would break into the line being typed.
    plugin.arg("__complete").args(env::args_os().skip(1)).stdin(Stdio::null()).stderr(Stdio::null());
    if plugin.status().is_ok_and(|status| status.success()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
