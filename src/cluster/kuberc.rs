//! Which credential plugins the user's kuberc allows. Upstream: client-go's `allowsPlugin`, from 1.35.

use std::env;
use std::path::PathBuf;

use anyhow::Result;

use crate::error::problem;
use crate::files::documents;
use crate::files::input::Input;
use crate::model::object::Json;

/// A kubeconfig from elsewhere can name any program, so a policy that cannot be read allows none.
pub fn require_allowed(program: &str) -> Result<()> {
    let Some(file) = path().map(Input) else { return Ok(()) };
    let documents = documents::parse(&file.text()?, &file.to_string())?;
    let Some(preference) = documents.iter().find(|document| document.kind() == "Preference") else { return Ok(()) };
    let (policy, allowlist) =
        (preference.text(&["credentialPluginPolicy"]), preference.list(&["credentialPluginAllowlist"]));
    // The key was `name` in 1.35.
    let mut allowed = allowlist.iter().filter_map(|entry| entry["command"].as_str().or(entry["name"].as_str()));
    let is_the_program =
        |entry: &str| entry == program || which::which(entry).is_ok_and(|found| which::which(program) == Ok(found));
    let reason = match policy {
        "" | "AllowAll" if allowlist.is_empty() => return Ok(()),
        "Allowlist" if allowed.any(is_the_program) => return Ok(()),
        "Allowlist" => "it is not in credentialPluginAllowlist".to_owned(),
        "" | "AllowAll" => "credentialPluginAllowlist needs the credentialPluginPolicy Allowlist".to_owned(),
        other => format!("credentialPluginPolicy is {other}"),
    };
    Err(problem(
        format!("{file} does not allow the credential plugin {program}: {reason}"),
        "if you trust the plugin, add it to credentialPluginAllowlist there, under the policy Allowlist",
    ))
}

fn path() -> Option<PathBuf> {
    match env::var_os("KUBERC").filter(|path| !path.is_empty()) {
        _ if env::var("KUBECTL_KUBERC").is_ok_and(|value| value.eq_ignore_ascii_case("false")) => None,
        Some(path) => (path != "off").then(|| path.into()),
        None => env::home_dir().map(|home| home.join(".kube/kuberc")).filter(|path| path.exists()),
    }
}
