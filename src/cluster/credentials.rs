//! Gets tokens from files and credential plugins. kube would run a plugin three times and quote its output in errors.

use std::io::IsTerminal;
use std::process::Stdio;

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use kube::config::{AuthInfo, Cluster, ExecAuthCluster, ExecConfig, ExecInteractiveMode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::problem;

/// A token file is read again after this long, because projected tokens rotate on disk.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_mins(1);

/// Returns the user with any token file or plugin replaced by the token or certificate that it gives, and the time
/// at which that expires.
pub async fn resolve(user: &AuthInfo, cluster: &Cluster) -> Result<(AuthInfo, Option<Timestamp>)> {
    let mut plain = AuthInfo { token_file: None, exec: None, ..user.clone() };
    if let Some(path) = &user.token_file {
        let token = std::fs::read_to_string(path).with_context(|| format!("cannot read the token file {path}"))?;
        plain.token = Some(token.trim().into());
        return Ok((plain, Some(Timestamp::now() + TOKEN_FILE_LIFE)));
    }
    let has_static_credential =
        user.token.is_some() || user.client_certificate.is_some() || user.client_certificate_data.is_some();
    let Some(plugin) = user.exec.as_ref().filter(|_| !has_static_credential) else { return Ok((plain, None)) };
    let issued = run_plugin(plugin, cluster).await?;
    plain.token = issued.token.map(Into::into);
    plain.client_certificate_data = issued.client_certificate_data.map(|pem| BASE64_STANDARD.encode(pem));
    plain.client_key_data = issued.client_key_data.map(|pem| BASE64_STANDARD.encode(pem).into());
    Ok((plain, issued.expiration_timestamp))
}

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
struct ExecCredentialStatus {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

async fn run_plugin(plugin: &ExecConfig, cluster: &Cluster) -> Result<ExecCredentialStatus> {
    let program = plugin.command.as_deref().context("the kubeconfig's exec entry has no command")?;
    let interactive = plugin.interactive_mode != Some(ExecInteractiveMode::Never) && std::io::stdin().is_terminal();
    ensure!(
        interactive || plugin.interactive_mode != Some(ExecInteractiveMode::Always),
        "the credential plugin {program} needs a terminal on standard input"
    );
    let cluster = if plugin.provide_cluster_info { Some(ExecAuthCluster::try_from(cluster)?) } else { None };
    let spec = ExecCredentialSpec { cluster, interactive };
    let info = ExecCredential { api_version: plugin.api_version.as_deref(), kind: "ExecCredential", spec };
    let variables = plugin.env.iter().flatten().filter_map(|entry| entry.get("name").zip(entry.get("value")));
    let started = tokio::process::Command::new(program)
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
    let answer: Value = serde_saphyr::from_slice(&output.stdout).unwrap_or_default();
    match ExecCredentialStatus::deserialize(&answer["status"]) {
        Ok(issued) if issued.token.is_some() || issued.client_key_data.is_some() => Ok(issued),
        _ => Err(anyhow!("the credential plugin {program} printed no ExecCredential with a token or a certificate")),
    }
}
