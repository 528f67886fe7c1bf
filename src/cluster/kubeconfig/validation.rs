//! The settings that kubectl refuses, because they contradict each other or lack a part.

use anyhow::Result;
use kube::config::{AuthInfo, Cluster, ExecConfig};

use crate::error::problem;

const EXEC_V1: &str = "client.authentication.k8s.io/v1";
const EXEC_V1_BETA: &str = "client.authentication.k8s.io/v1beta1";

/// Whether the settings have a fault, what it is, and how to mend it.
type Rule = (bool, &'static str, &'static str);

pub fn check(cluster: &Cluster, user: &AuthInfo, context: &str) -> Result<()> {
    let mut rules = Vec::from(for_any_server(cluster, user));
    rules.extend(user.exec.iter().flat_map(for_plugin));
    // Over plain HTTP, kubectl looks no further at certificates and credentials.
    if cluster.server.as_ref().is_some_and(|server| server.to_lowercase().starts_with("https://")) {
        rules.extend(for_https(cluster, user));
    }
    match rules.into_iter().find(|(is_broken, ..)| *is_broken) {
        Some((_, fault, hint)) => Err(problem(format!("cannot use context {context}: {fault}"), hint)),
        None => Ok(()),
    }
}

fn for_any_server(cluster: &Cluster, user: &AuthInfo) -> [Rule; 6] {
    let has_certificate = user.client_certificate.is_some() || user.client_certificate_data.is_some();
    let impersonates_more = user.impersonate_uid.is_some()
        || user.impersonate_groups.as_ref().is_some_and(|groups| !groups.is_empty())
        || user.impersonate_user_extra.as_ref().is_some_and(|extra| !extra.is_empty());
    let one = "remove one of them";
    [
        (
            cluster.certificate_authority.is_some() && cluster.certificate_authority_data.is_some(),
            "both certificate-authority and certificate-authority-data are set",
            one,
        ),
        (
            user.client_certificate.is_some() && user.client_certificate_data.is_some(),
            "both client-certificate and client-certificate-data are set",
            one,
        ),
        (
            has_certificate && user.client_key.is_some() && user.client_key_data.is_some(),
            "both client-key and client-key-data are set",
            one,
        ),
        (
            user.token.is_some() && (user.username.is_some() || user.password.is_some()),
            "both a token and a username or password are set",
            one,
        ),
        (user.exec.is_some() && user.auth_provider.is_some(), "both exec and auth-provider are set", one),
        (
            impersonates_more && user.impersonate.is_none(),
            "a group, a UID or an extra is impersonated, but no user",
            "add --as USER",
        ),
    ]
}

fn for_plugin(plugin: &ExecConfig) -> [Rule; 4] {
    let version = plugin.api_version.as_deref().unwrap_or_default();
    [
        (plugin.command.is_none(), "the exec entry has no command", "add it, or remove the entry"),
        (
            ![EXEC_V1, EXEC_V1_BETA].contains(&version),
            "the exec entry's apiVersion is missing or no longer supported",
            "set it to client.authentication.k8s.io/v1beta1, or have your provider's tool write the kubeconfig anew",
        ),
        (
            version == EXEC_V1 && plugin.interactive_mode.is_none(),
            "the exec entry has no interactiveMode, which version v1 requires",
            "add `interactiveMode: IfAvailable`",
        ),
        (
            plugin.env.iter().flatten().any(|variable| !variable.contains_key("name")),
            "a variable of the exec entry has no name",
            "name it, or remove it",
        ),
    ]
}

fn for_https(cluster: &Cluster, user: &AuthInfo) -> [Rule; 2] {
    let has_authority = cluster.certificate_authority.is_some() || cluster.certificate_authority_data.is_some();
    [
        (
            has_authority && cluster.insecure_skip_tls_verify == Some(true),
            "both a certificate authority and insecure-skip-tls-verify are set",
            "remove insecure-skip-tls-verify to have the server verified",
        ),
        (
            user.auth_provider.as_ref().is_some_and(|provider| provider.name != "oidc"),
            "its auth-provider is not oidc, the only one that kubectl still has",
            "use a credential plugin, such as gke-gcloud-auth-plugin or kubelogin",
        ),
    ]
}
