//! Chooses the server and the user from kubeconfig files and connection flags, by kubectl's rules.

pub mod file;
pub mod save;
mod validation;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use kube::config::{AuthInfo, Cluster, Context, Kubeconfig};

use super::options::ConnectionArgs;
use crate::error::{closest, hint, problem};
use crate::output;

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub struct Target {
    pub context: String,
    pub namespace: String,
    pub cluster: Cluster,
    pub user: AuthInfo,
    pub files: Vec<PathBuf>,
}

pub fn resolve(flags: &ConnectionArgs) -> Result<Target> {
    let flags = &flags.clone().without_empty();
    let mut target = select(&load(flags)?, flags)?;
    if target.cluster.server.is_none() && flags.server.is_none() {
        target = in_cluster().ok_or_else(|| {
            problem(
                "no cluster is configured",
                "set KUBECONFIG or pass --context; to work without a cluster, pass --snapshot FILE or --demo",
            )
        })?;
    }
    override_cluster(&mut target.cluster, flags);
    override_user(&mut target.user, flags)?;
    validation::check(&target.cluster, &target.user, &target.context)?;
    Ok(target)
}

/// The kubeconfig files, in order of precedence.
fn paths(flags: &ConnectionArgs) -> Vec<PathBuf> {
    if let Some(path) = flags.kubeconfig.clone().filter(|path| !path.as_os_str().is_empty()) {
        return vec![path];
    }
    let paths: Vec<PathBuf> = match env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => env::split_paths(&list).collect(),
        None => env::home_dir().map(|home| home.join(".kube/config")).into_iter().collect(),
    };
    paths.into_iter().filter(|path| path.exists()).collect()
}

/// Merges the kubeconfig files. The first file to define a name wins.
pub fn load(flags: &ConnectionArgs) -> Result<Kubeconfig> {
    paths(flags).iter().try_fold(Kubeconfig::default(), |merged, path| Ok(merged.merge(file::read(path)?)?))
}

fn select(config: &Kubeconfig, flags: &ConnectionArgs) -> Result<Target> {
    let name = flags.context.as_ref().or(config.current_context.as_ref());
    let context: Context = find("context", name, config.contexts.iter().map(|entry| (&entry.name, &entry.context)))?;
    let clusters = config.clusters.iter().map(|entry| (&entry.name, &entry.cluster));
    let cluster = match find("cluster", flags.cluster.as_ref().or(Some(&context.cluster)), clusters) {
        Err(_) if flags.cluster.is_none() && flags.server.is_some() => Cluster::default(),
        found => found?,
    };
    let users = config.auth_infos.iter().map(|entry| (&entry.name, &entry.auth_info));
    let user = match find("user", flags.user.as_ref().or(context.user.as_ref()), users) {
        // Only a user that a flag names must exist. Other flags, or a proxy, may supply the credentials.
        Err(missing) if flags.user.is_none() => {
            if flags.token.is_none() && flags.client_certificate.is_none() {
                output::warn(missing.to_string());
            }
            AuthInfo::default()
        }
        found => found?,
    };
    Ok(Target {
        context: name.cloned().unwrap_or_else(|| "<none>".into()),
        cluster,
        user,
        files: paths(flags),
        namespace: context.namespace.unwrap_or_else(|| "default".into()),
    })
}

fn find<'a, T: Clone + Default + 'a>(
    what: &str,
    name: Option<&String>,
    entries: impl Iterator<Item = (&'a String, &'a Option<T>)> + Clone,
) -> Result<T> {
    let Some(name) = name.filter(|name| !name.is_empty()) else { return Ok(T::default()) };
    if let Some((_, entry)) = entries.clone().find(|(entry_name, _)| *entry_name == name) {
        return Ok(entry.clone().unwrap_or_default());
    }
    let hint = match closest(name, entries.map(|(entry_name, _)| entry_name.as_str())) {
        Some(meant) => format!("did you mean {meant:?}?"),
        None => format!("{} lists them", hint::kubectl(&["config", &format!("get-{what}s")])),
    };
    Err(problem(format!("the kubeconfig has no {what} named {name:?}"), hint))
}

fn in_cluster() -> Option<Target> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let (host, port) = (variable("KUBERNETES_SERVICE_HOST")?, variable("KUBERNETES_SERVICE_PORT")?);
    let host = if host.contains(':') { format!("[{host}]") } else { host };
    let file = |name: &str| Some(format!("{SERVICE_ACCOUNT}/{name}")).filter(|path| Path::new(path).exists());
    let namespace = variable("POD_NAMESPACE").or_else(|| std::fs::read_to_string(file("namespace")?).ok());
    Some(Target {
        context: "in-cluster".into(),
        files: Vec::new(),
        namespace: namespace.map_or_else(|| "default".into(), |name| name.trim().to_owned()),
        cluster: Cluster {
            server: Some(format!("https://{host}:{port}")),
            certificate_authority: file("ca.crt"),
            ..Cluster::default()
        },
        user: AuthInfo { token_file: Some(file("token")?), ..AuthInfo::default() },
    })
}

fn override_cluster(cluster: &mut Cluster, flags: &ConnectionArgs) {
    if flags.certificate_authority.is_some() || flags.insecure_skip_tls_verify {
        cluster.certificate_authority = flags.certificate_authority.clone();
        cluster.certificate_authority_data = None;
        cluster.insecure_skip_tls_verify = Some(flags.insecure_skip_tls_verify);
    }
    if flags.server.is_some() || flags.tls_server_name.is_some() {
        cluster.tls_server_name = flags.tls_server_name.clone();
    }
    if flags.server.is_some() {
        cluster.server = flags.server.clone();
    }
    if flags.disable_compression {
        cluster.disable_compression = Some(true);
    }
}

fn override_user(user: &mut AuthInfo, flags: &ConnectionArgs) -> Result<()> {
    if let Some(token) = &flags.token {
        (user.token, user.token_file) = (Some(token.as_str().into()), None);
    }
    if flags.client_certificate.is_some() {
        (user.client_certificate, user.client_certificate_data) = (flags.client_certificate.clone(), None);
    }
    if flags.client_key.is_some() {
        (user.client_key, user.client_key_data) = (flags.client_key.clone(), None);
    }
    user.username = flags.username.clone().or(user.username.take());
    user.password = flags.password.as_deref().map(Into::into).or(user.password.take());
    user.impersonate = flags.as_user.clone().or(user.impersonate.take());
    user.impersonate_uid = flags.as_uid.clone().or(user.impersonate_uid.take());
    if !flags.as_group.is_empty() {
        user.impersonate_groups = Some(flags.as_group.clone());
    }
    for pair in &flags.as_user_extra {
        let Some((key, value)) = pair.split_once('=') else { bail!("--as-user-extra takes KEY=VALUE, not {pair:?}") };
        user.impersonate_user_extra.get_or_insert_default().entry(key.into()).or_default().push(value.into());
    }
    Ok(())
}
