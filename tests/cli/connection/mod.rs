//! Reaching a cluster wherever kubectl does, and nowhere else.

mod basics;
mod issuing;
mod kubeconfigs;
mod oidc;
mod tls;

use serde_json::{Value, json};

use crate::support::objects::{With, kubeconfig};
use crate::support::plane::PROGRAMS;
use crate::support::{Lab, Run, Sandbox};

const EXEC_V1: &str = "client.authentication.k8s.io/v1";

fn cluster(lab: &Lab) -> Value {
    json!({"server": lab.plane().server, "certificate-authority": lab.plane().folder.join("ca.crt")})
}

/// A user whose credential plugin is this shell script.
fn plugin(script: &str) -> Value {
    json!({"exec": {"apiVersion": EXEC_V1, "command": "sh", "args": ["-c", script], "interactiveMode": "IfAvailable"}})
}

fn credential(status: Value) -> String {
    json!({"apiVersion": EXEC_V1, "kind": "ExecCredential", "status": status}).to_string()
}

/// Either both programs connect, or both refuse and the plugin's message has this text.
type Verdict<'a> = Result<(), &'a str>;
const CONNECTS: Verdict = Ok(());

/// Runs kubectl and the plugin on the same kubeconfigs, and reports every case in which either is not as expected.
struct Comparison<'a> {
    lab: &'a Lab,
    variables: Vec<(&'static str, String)>,
    surprises: Vec<String>,
}

impl<'a> Comparison<'a> {
    fn on(lab: &'a Lab) -> Self {
        Self { lab, variables: Vec::new(), surprises: Vec::new() }
    }

    fn case(&mut self, name: &str, cluster: Value, user: Value, verdict: Verdict) {
        self.file(name, &kubeconfig(cluster, user).to_string(), "", verdict);
    }

    fn file(&mut self, name: &str, text: &str, flags: &str, verdict: Verdict) {
        let path = self.lab.write("config", text);
        let run =
            |mut command: std::process::Command| Run::of(command.env("KUBECONFIG", &path).envs(self.variables.clone()));
        let kubectl = run(self.lab.program(PROGRAMS.join("kubectl"), &format!("get --raw /api/v1/nodes {flags}")));
        let ours = run(self.lab.command(&format!("nodes {flags}")));
        let is_as_expected = match verdict {
            Ok(()) => kubectl.code == 0 && ours.code == 0,
            Err(text) => kubectl.code != 0 && ours.code == 2 && ours.stderr.contains(text),
        };
        if !is_as_expected || ours.stderr.contains(&self.lab.plane().token) || ours.stderr.contains("PRIVATE KEY") {
            self.surprises.push(format!(
                "{name}: expected {verdict:?}\n  kubectl exits {}: {}\n  the plugin exits {}: {}",
                kubectl.code,
                kubectl.stderr.trim(),
                ours.code,
                ours.stderr.trim()
            ));
        }
    }

    #[track_caller]
    fn agrees(self) {
        assert!(self.surprises.is_empty(), "\n{}", self.surprises.join("\n"));
    }
}
