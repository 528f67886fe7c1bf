//! An access key from the standard variables, or from a profile of the aliyun command line.

use anyhow::Result;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::error::problem;
use crate::files::input::Input;
use crate::model::object::Json;

const PREFIXES: [&str; 3] = ["ALIBABA_CLOUD_", "ALIBABACLOUD_", "ALICLOUD_"];
const HOW: &str = "set ALIBABA_CLOUD_ACCESS_KEY_ID and ALIBABA_CLOUD_ACCESS_KEY_SECRET, or run `aliyun configure`";

pub struct Credentials {
    pub key_id: SecretString,
    pub secret: SecretString,
    pub token: Option<SecretString>,
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn setting(name: &str) -> Option<String> {
    PREFIXES.iter().find_map(|prefix| variable(&format!("{prefix}{name}")))
}

/// Returns the credentials and the default region. A profile that is named by flag wins over the variables.
pub fn resolve(chosen_profile: Option<&str>) -> Result<(Credentials, Option<String>)> {
    let region = setting("REGION_ID");
    for prefix in PREFIXES.iter().filter(|_| chosen_profile.is_none()) {
        let parts = ["ACCESS_KEY_ID", "ACCESS_KEY_SECRET", "SECURITY_TOKEN"];
        let parts = parts.map(|name| variable(&format!("{prefix}{name}")).unwrap_or_default());
        if parts[..2].iter().any(|part| !part.is_empty()) {
            return Ok((
                Credentials::new(parts.each_ref().map(String::as_str), &format!("{prefix}ACCESS_KEY_*"))?,
                region,
            ));
        }
    }
    let profile = profile(chosen_profile.map(str::to_owned).or_else(|| setting("PROFILE")))?;
    let origin = format!("the aliyun profile {:?}", profile.text(&["name"]));
    let token = match profile.text(&["mode"]) {
        "AK" | "" => "",
        "StsToken" => profile.text(&["sts_token"]),
        mode => {
            let hint = "use an AK or StsToken profile, or pipe `aliyun ecs DescribeInstances --pager` to --instances -";
            return Err(problem(format!("{origin} has the mode {mode}, which is not supported"), hint));
        }
    };
    let parts = [profile.text(&["access_key_id"]), profile.text(&["access_key_secret"]), token];
    let profile_region = profile["region_id"].as_str().filter(|region| !region.is_empty()).map(str::to_owned);
    Ok((Credentials::new(parts, &origin)?, region.or(profile_region)))
}

fn profile(name: Option<String>) -> Result<Value> {
    let path = std::env::home_dir().map(|home| home.join(".aliyun").join("config.json")).filter(|path| path.exists());
    let file = Input(path.ok_or_else(|| problem("no credentials for Alibaba Cloud", HOW))?);
    let config: Value = serde_json::from_str(&file.text()?)
        .map_err(|error| problem(format!("{file} is not valid JSON at line {}", error.line()), HOW))?;
    let name = name.as_deref().or(config.at(&["current"]).as_str()).unwrap_or("default");
    let found = config.list(&["profiles"]).iter().find(|profile| profile.text(&["name"]) == name);
    found.cloned().ok_or_else(|| problem(format!("{file} has no profile {name:?}"), "see `aliyun configure list`"))
}

impl Credentials {
    fn new(parts: [&str; 3], origin: &str) -> Result<Self> {
        let [key_id, secret, token] = parts.map(str::trim);
        if key_id.is_empty() || secret.is_empty() {
            return Err(problem(format!("{origin}: the access key needs both its ID and its secret"), HOW));
        }
        if !key_id.chars().chain(token.chars()).all(|c| c.is_ascii_graphic()) {
            return Err(problem(format!("{origin}: the key's ID or token holds a stray character"), "copy it again"));
        }
        Ok(Self { key_id: key_id.into(), secret: secret.into(), token: (!token.is_empty()).then(|| token.into()) })
    }

    pub fn appear_in(&self, text: &str) -> bool {
        [&self.key_id, &self.secret].into_iter().chain(&self.token).any(|part| text.contains(part.expose_secret()))
    }
}
