//! Runs a credential plugin. kube would run it three times and quote its output in errors.

use std::io::IsTerminal;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use kube::config::{Cluster, ExecAuthCluster, ExecConfig, ExecInteractiveMode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::kubeconfig::file::drop_unset;
use super::kuberc;
use crate::error::problem;

/// What a plugin gets in `KUBERNETES_EXEC_INFO`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ExecCredential<'a> {
    api_version: Option<&'a str>,
    kind: &'static str,
    spec: ExecCredentialSpec,
}

#[derive(Serialize)]
struct ExecCredentialSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<ExecAuthCluster>,
    interactive: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExecCredentialStatus {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    pub expiration_timestamp: Option<String>,
}

/// The answer has a token, or a certificate with its key, or both.
pub async fn run(plugin: &ExecConfig, cluster: &Cluster) -> Result<ExecCredentialStatus> {
    let program = plugin.command.as_deref().context("the kubeconfig's exec entry has no command")?;
    kuberc::require_allowed(program)?;
    let interactive = plugin.interactive_mode != Some(ExecInteractiveMode::Never) && std::io::stdin().is_terminal();
    ensure!(
        interactive || plugin.interactive_mode != Some(ExecInteractiveMode::Always),
        "the credential plugin {program} needs a terminal on standard input"
    );
    let cluster = if plugin.provide_cluster_info { Some(ExecAuthCluster::try_from(cluster)?) } else { None };
    let spec = ExecCredentialSpec { cluster, interactive };
    let info = ExecCredential { api_version: plugin.api_version.as_deref(), kind: "ExecCredential", spec };
    let variables = plugin
        .env
        .iter()
        .flatten()
        .filter_map(|entry| Some((entry.get("name")?, entry.get("value").map_or("", String::as_str))));
    // The program is looked up on our own PATH, even if the entry gives it another.
    let started = tokio::process::Command::new(which::which(program).unwrap_or_else(|_| program.into()))
        .args(plugin.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", serde_json::to_string(&info)?)
        .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn();
    let child = started.map_err(|cause| {
        let hint = plugin.install_hint.as_deref().unwrap_or("install it, or correct the kubeconfig's exec command");
        problem(format!("cannot run the credential plugin {program}: {cause}"), hint)
    })?;
    let output = child.wait_with_output().await?;
    if !output.status.success() {
        let message = format!("the credential plugin {program} failed ({})", output.status);
        return Err(problem(message, "log in again with your cluster's provider"));
    }
    // The parser's message is not shown, because it could quote the credential.
    let mut answer: Value = serde_saphyr::from_slice(&output.stdout).unwrap_or_default();
    drop_unset(&mut answer);
    let version = plugin.api_version.as_deref().unwrap_or_default();
    ensure!(
        answer["kind"] == "ExecCredential" && answer["apiVersion"] == version,
        "the credential plugin {program} printed no ExecCredential of {version}, which the kubeconfig asks for"
    );
    let is_complete = |issued: &ExecCredentialStatus| {
        let [certificate, key] = [&issued.client_certificate_data, &issued.client_key_data].map(Option::is_some);
        certificate == key && (key || issued.token.is_some())
    };
    ExecCredentialStatus::deserialize(&answer["status"]).ok().filter(is_complete).with_context(|| {
        format!("the credential plugin {program} printed neither a token nor a certificate with its key")
    })
}
