//! Tokens from files and credential plugins. kube would run a plugin three times and quote its output in errors.

use std::io::IsTerminal;
use std::process::Stdio;

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use kube::config::{AuthInfo, Cluster, ExecAuthCluster, ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::problem;

/// Projected tokens rotate on disk.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_mins(1);

/// The user with a plain token or certificate in place of any file or plugin, and when to ask again.
pub async fn resolve(user: &AuthInfo, cluster: &Cluster) -> Result<(AuthInfo, Option<Timestamp>)> {
    let mut plain = AuthInfo { token_file: None, exec: None, ..user.clone() };
    if let Some(path) = &user.token_file {
        let token = std::fs::read_to_string(path).with_context(|| format!("cannot read the token file {path}"))?;
        plain.token = Some(token.trim().into());
        return Ok((plain, Some(Timestamp::now() + TOKEN_FILE_LIFE)));
    }
    let has_own = user.token.is_some() || user.client_certificate.is_some() || user.client_certificate_data.is_some();
    let Some(plugin) = user.exec.as_ref().filter(|_| !has_own) else { return Ok((plain, None)) };
    let issued = run_plugin(plugin, cluster).await?;
    plain.token = issued.token.map(Into::into);
    plain.client_certificate_data = issued.client_certificate_data.map(|pem| BASE64_STANDARD.encode(pem));
    plain.client_key_data = issued.client_key_data.map(|pem| BASE64_STANDARD.encode(pem).into());
    Ok((plain, issued.expiration_timestamp))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issued {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

async fn run_plugin(plugin: &ExecConfig, cluster: &Cluster) -> Result<Issued> {
    let program = plugin.command.as_deref().context("the kubeconfig's exec entry has no command")?;
    let interactive = plugin.interactive_mode != Some(ExecInteractiveMode::Never) && std::io::stdin().is_terminal();
    ensure!(
        interactive || plugin.interactive_mode != Some(ExecInteractiveMode::Always),
        "the credential plugin {program} needs a terminal on standard input"
    );
    let mut info =
        json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": interactive}});
    if plugin.provide_cluster_info {
        info["spec"]["cluster"] = json!(ExecAuthCluster::try_from(cluster)?);
    }
    let variables = plugin.env.iter().flatten().filter_map(|entry| entry.get("name").zip(entry.get("value")));
    let started = tokio::process::Command::new(program)
        .args(plugin.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", info.to_string())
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
    let answer: Option<Value> = serde_saphyr::from_slice(&output.stdout).ok();
    answer
        .and_then(|answer| Issued::deserialize(&answer["status"]).ok())
        .filter(|issued| issued.token.is_some() || issued.client_key_data.is_some())
        .ok_or_else(|| {
            anyhow!("the credential plugin {program} printed no ExecCredential with a token or a certificate")
        })
}
