//! Hides the places where objects hold credentials.

use serde_json::{Map, Value};

use super::agent::installed::record::{Original, Stored};
use crate::model::object::{Json, MASK, MASKED_ANNOTATION};

/// Holds a manifest as JSON text, which commands must still be able to read.
const ORIGINAL_ANNOTATION: &str = Original::ANNOTATION;
/// Parts of the annotation keys under which kubectl, kapp, Rancher and operators keep a copy of the object.
const COPY_ANNOTATIONS: [&str; 4] = ["last-applied", "/original", "cattle.io/applied", "last-config"];

/// How the names of credentials end, once their case and their separators are left out.
const CREDENTIAL_ENDINGS: [&str; 19] = [
    "password",
    "passwd",
    "passphrase",
    "token",
    "secret",
    "credential",
    "credentials",
    "authorization",
    "apikey",
    "appkey",
    "accesskey",
    "secretkey",
    "privatekey",
    "licensekey",
    "accountkey",
    "authkey",
    "privkey",
    "secretkeybase",
    "communitystring",
];
/// These end many other words, so they count only as the last word of a name.
const CREDENTIAL_WORDS: [&str; 6] = ["pass", "pwd", "auth", "sig", "signature", "dsn"];
/// Text that holds one of these is a credential as a whole: the address of a webhook, a login to MySQL, or a header.
const CREDENTIAL_MARKS: [&str; 5] = ["hooks.slack.com/", "/api/webhooks/", "webhook.office.com/", "@tcp(", "Bearer "];

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// Every place in which a credential may be, whatever its name.
    Anywhere,
    /// Only what is named or written like a credential, so that the rest can be reviewed.
    Evident,
}

/// Masks env values, args, commands, probe headers, mount options, termination messages, named credentials and the
/// passwords in URLs wherever they nest, copies of the object in its annotations, and the data of a Secret.
/// Says whether there was any.
pub fn mask(object: &mut Value) -> bool {
    Reach::Anywhere.mask(object)
}

/// Masks the evident credentials of an object before and after a change, and marks those that differ.
pub fn mask_for_diff(sides: &mut [Option<Value>; 2]) {
    let plain = sides.clone();
    for object in sides.iter_mut().flatten() {
        Reach::Evident.mask(object);
    }
    if let ([Some(before), Some(after)], [_, Some(shown)]) = (&plain, sides) {
        mark_changes(before, after, shown);
    }
}

fn mark_changes(before: &Value, after: &Value, shown: &mut Value) {
    match shown {
        Value::String(text) if before != after && after != text.as_str() => text.push_str(" (changed)"),
        Value::Array(items) => {
            items.iter_mut().enumerate().for_each(|(index, item)| mark_changes(&before[index], &after[index], item))
        }
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, field)| mark_changes(&before[key], &after[key], field))
        }
        _ => {}
    }
}

/// Masks the object and, if that changed it, marks it as unfit to be applied.
pub fn mask_and_mark(object: &mut Value) {
    if mask(object) {
        *object.make(&["metadata", "annotations", MASKED_ANNOTATION]) = "true".into();
    }
}

impl Reach {
    fn mask(self, object: &mut Value) -> bool {
        let mut masked = false;
        let is_secret = object.kind() == "Secret";
        if is_secret || object.kind() == "ConfigMap" {
            for key in ["data", "stringData"] {
                masked |= match object.get_mut(key) {
                    Some(data) if is_secret => hide(data),
                    Some(Value::Object(files)) => any_of(files.values_mut(), hide_if_it_assigns_a_credential),
                    _ => false,
                };
            }
        }
        self.within(object) | masked
    }

    fn within(self, value: &mut Value) -> bool {
        let is_anywhere = self == Self::Anywhere;
        match value {
            Value::String(text) if CREDENTIAL_MARKS.iter().any(|mark| text.contains(mark)) => hide(value),
            Value::String(text) => hide_url_passwords(text),
            Value::Array(items) => any_of(items, |item| self.within(item)),
            Value::Object(fields) => any_of(fields, |(key, field)| match (key.as_str(), field) {
                // A label named `command` is no command, and selectors must go on matching.
                ("labels" | "matchLabels" | "nodeSelector" | "selector" | "managedFields", _) => false,
                ("annotations", Value::Object(annotations)) => self.annotations(annotations),
                ("args" | "command" | "mountOptions" | "volumeAttributes", field) if is_anywhere => hide(field),
                ("args" | "command", Value::Array(words)) => hide_credential_arguments(words),
                ("flexVolume", field) => field.get_mut("options").is_some_and(hide),
                // It can be the end of the container's log.
                ("terminated", field) => field.get_mut("message").is_some_and(hide),
                (key, field) if field.is_string() && names_credential(key) => hide(field),
                ("env" | "extraEnv" | "envVars" | "httpHeaders", Value::Array(entries)) => {
                    any_of(entries, |entry| self.entry(entry))
                }
                ("env", field) if is_anywhere => hide(field),
                (_, field) => self.within(field),
            }),
            _ => false,
        }
    }

    /// An env variable or a header.
    fn entry(self, entry: &mut Value) -> bool {
        let is_hidden = self == Self::Anywhere || names_credential(entry.text(&["name"]));
        let value = if entry.is_object() { entry.get_mut("value") } else { Some(entry) };
        value.is_some_and(|value| {
            if is_hidden { hide(value) } else { hide_if_it_assigns_a_credential(value) | self.within(value) }
        })
    }

    fn annotations(self, annotations: &mut Map<String, Value>) -> bool {
        any_of(annotations, |(key, value)| {
            let manifest = value.as_str().filter(|text| text.starts_with(['{', '[']));
            let is_copy = COPY_ANNOTATIONS.iter().any(|part| key.contains(part));
            // Charts keep the digest of a Secret under such a key.
            let is_named = names_credential(key) && !key.starts_with("checksum/");
            match manifest.and_then(|text| serde_json::from_str::<Value>(text).ok()) {
                Some(mut manifest) if key == ORIGINAL_ANNOTATION || !is_copy && !is_named => {
                    let masked = self.mask(&mut manifest);
                    if masked {
                        *value = manifest.to_string().into();
                    }
                    masked
                }
                _ if is_copy || is_named => hide(value),
                _ => hide_if_it_assigns_a_credential(value) | self.within(value),
            }
        })
    }
}

fn names_credential(key: &str) -> bool {
    let letters = || key.bytes().rev().filter(|byte| !b"-_.".contains(byte)).map(|byte| byte.to_ascii_lowercase());
    let is_credential_word = |last: &str| CREDENTIAL_WORDS.iter().any(|word| last.eq_ignore_ascii_case(word));
    CREDENTIAL_ENDINGS.iter().any(|ending| letters().take(ending.len()).eq(ending.bytes().rev()))
        || key.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().is_some_and(is_credential_word)
}

/// For text in a format that we do not know, such as `password: x` or `host=db;Password=x`.
fn hide_if_it_assigns_a_credential(value: &mut Value) -> bool {
    let text = value.as_str().unwrap_or_default();
    let mut keys = text.match_indices([':', '=']).map(|(end, _)| text[..end].trim_end_matches([' ', '"', '\'', '\\']));
    keys.any(names_credential) && hide(value)
}

/// `--password=x`, and the word after `--password`.
fn hide_credential_arguments(words: &mut [Value]) -> bool {
    let mut follows_flag = false;
    any_of(words, |word| {
        let is_flag =
            word.as_str().is_some_and(|text| text.starts_with('-') && !text.contains('=') && names_credential(text));
        match std::mem::replace(&mut follows_flag, is_flag) {
            true => hide(word),
            false => hide_if_it_assigns_a_credential(word) | Reach::Evident.within(word),
        }
    })
}

/// Hides the password of each `scheme://user:password@host`, and a whole URL whose query has a credential.
fn hide_url_passwords(text: &mut String) -> bool {
    if !text.contains("://") {
        return false;
    }
    let hide_in = |rest: &str| {
        let (url, after) = rest.split_at(rest.find(|c: char| c.is_whitespace() || c == '"').unwrap_or(rest.len()));
        let mut parameters = url.split(['?', '&', ';']).skip(1).filter_map(|parameter| parameter.split_once('='));
        let login = url.rsplit_once('@').and_then(|(login, host)| Some((login.split_once(':')?, host)));
        match login {
            _ if parameters.any(|(key, _)| names_credential(key)) => format!("{MASK}{after}"),
            // What looks like a login in `docker://registry:5000/image@sha256:...` is a host and a path.
            Some(((user, _), host)) if !user.contains('/') && !host.starts_with("sha256:") => {
                format!("{user}:{MASK}@{host}{after}")
            }
            // A login without a password is a token, unless it is Git's usual user.
            _ => match url.split_once('@').filter(|(user, _)| !user.contains('/') && *user != "git") {
                Some((_, host)) => format!("{MASK}@{host}{after}"),
                None => rest.to_owned(),
            },
        }
    };
    let mut parts = text.split("://");
    let hidden = Vec::from_iter(parts.next().map(str::to_owned).into_iter().chain(parts.map(hide_in))).join("://");
    std::mem::replace(text, hidden) != *text
}

/// Replaces every text and keeps the shape.
fn hide(value: &mut Value) -> bool {
    match value {
        Value::String(text) if !text.is_empty() => {
            MASK.clone_into(text);
            true
        }
        Value::Array(items) => any_of(items, hide),
        Value::Object(fields) => any_of(fields.values_mut(), hide),
        _ => false,
    }
}

/// Unlike `Iterator::any`, visits every item.
fn any_of<T>(items: impl IntoIterator<Item = T>, visit: impl FnMut(T) -> bool) -> bool {
    items.into_iter().map(visit).filter(|masked| *masked).count() > 0
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::object::LAST_APPLIED_ANNOTATION;

    fn container() -> Value {
        json!({
            "name": "app", "command": ["hunter2"], "args": ["--password", "hunter2"],
            "env": [{"name": "A", "value": "hunter2"}, {"name": "B", "valueFrom": {"secretKeyRef": {"name": "s"}}}],
            "livenessProbe": {"exec": {"command": ["hunter2"]}, "httpGet": {"httpHeaders": [{"name": "X", "value": "hunter2"}]}},
        })
    }

    #[test]
    fn no_hiding_place_keeps_a_password() {
        let spec = json!({"containers": [container()], "ephemeralContainers": [container()]});
        for (case, mut object) in [
            ("a pod", json!({"spec": spec})),
            ("a CronJob", json!({"spec": {"jobTemplate": {"spec": {"template": {"spec": spec}}}}})),
            ("a custom resource", json!({"spec": {"workers": [{"env": {"A": "hunter2"}}, {"env": ["A=hunter2"]}]}})),
            ("a Secret", json!({"kind": "Secret", "data": {"a": "hunter2"}, "stringData": {"b": "hunter2"}})),
            ("last applied", json!({"metadata": {"annotations": {LAST_APPLIED_ANNOTATION: r#"{"a": "hunter2"}"#}}})),
            ("any annotation with a spec", json!({"metadata": {"annotations": {"x.io/spec": spec.to_string()}}})),
            (
                "a crash",
                json!({"status": {"containerStatuses": [{"lastState": {"terminated": {"message": "hunter2"}}}]}}),
            ),
            (
                "a mount",
                json!({"spec": {"mountOptions": ["password=hunter2"], "csi": {"volumeAttributes": {"a": "hunter2"}}}}),
            ),
            ("a FlexVolume", json!({"spec": {"flexVolume": {"options": {"a": "hunter2"}}}})),
            ("a check", json!({"metadata": {"annotations": {"x.io/db.instances": r#"[{"password": "hunter2"}]"#}}})),
            (
                "named so",
                json!({"metadata": {"annotations": {"x.io/api-key": "hunter2"}}, "spec": {"authToken": "hunter2"}}),
            ),
            ("a client secret", json!({"metadata": {"annotations": {"x.io/client-secret": "hunter2"}}})),
            ("named JSON", json!({"metadata": {"annotations": {"x.io/credentials": r#"{"a": "hunter2"}"#}}})),
            (
                "a URL",
                json!({"metadata": {"annotations": {"x.io/db.checks": r#"{"a": [{"dsn": "postgres://u:hunter2@db"}]}"#}}}),
            ),
            ("a URL in a field", json!({"spec": {"urls": ["see http://a/b and amqp://:hu/n@hunter2@mq:5672/x"]}})),
            ("a token as the user", json!({"spec": {"url": "https://hunter2@git.example/a"}})),
            ("a signature", json!({"spec": {"url": "https://a.example/c?sv=1&sig=hunter2"}})),
            ("a webhook", json!({"spec": {"url": "https://hooks.slack.com/services/T0/B0/hunter2"}})),
            ("MySQL", json!({"metadata": {"annotations": {"x.io/db": "me:hunter2@tcp(db:3306)/x"}}})),
            (
                "short names",
                json!({"metadata": {"annotations": {"x.io/db-pass": "hunter2", "x.io/a": "Server=db;Pwd=hunter2"}}}),
            ),
            ("SNMP", json!({"spec": {"community_string": "hunter2", "authKey": "hunter2", "X-Who": "Bearer hunter2"}})),
            ("a query", json!({"spec": {"url": "https://a.example/in?v=1&api_key=hunter2"}})),
            ("YAML", json!({"metadata": {"annotations": {"x.io/config": "host: db\npassword: hunter2"}}})),
            ("a file", json!({"kind": "ConfigMap", "data": {"db.ini": "Server=db;Password = hunter2"}})),
            ("a broken original", json!({"metadata": {"annotations": {ORIGINAL_ANNOTATION: "{hunter2"}}})),
        ] {
            mask_and_mark(&mut object);
            assert!(!object.to_string().contains("hunter2"), "{case}: {object}");
            assert_eq!(object.annotation(MASKED_ANNOTATION), Some("true"), "{case}");
        }
    }

    #[test]
    fn a_diff_hides_only_evident_credentials_and_says_that_they_change() {
        let pod = |password: &str, level: &str| {
            let env = json!([{"name": "DB_PASSWORD", "value": password}, {"name": "LEVEL", "value": level}, {"name": "API_KEY", "value": "k"}]);
            Some(json!({"env": env, "args": ["--token", "t", "--api-key=k", "--port=1"]}))
        };
        let mut sides = [pod("old", "info"), pod("new", "debug")];
        mask_for_diff(&mut sides);
        let after = sides[1].take().unwrap();
        let values = Value::from_iter(after.list(&["env"]).iter().map(|entry| entry["value"].clone()));
        assert_eq!(values, json!([format!("{MASK} (changed)"), "debug", MASK]));
        assert_eq!(after["args"], json!(["--token", MASK, MASK, "--port=1"]));
    }

    #[test]
    fn the_stored_original_stays_a_manifest() {
        let mut object = json!({"metadata": {"annotations": {ORIGINAL_ANNOTATION: container().to_string()}}});
        assert!(mask(&mut object));
        let original: Value = serde_json::from_str(object.annotation(ORIGINAL_ANNOTATION).unwrap()).unwrap();
        assert_eq!(original["env"], json!([{"name": "A", "value": MASK}, container()["env"][1]]));
    }

    #[test]
    fn an_object_with_nothing_to_hide_is_left_alone() {
        let plain = json!({"metadata": {"labels": {"env": "prod"}}, "spec": {"selector": {"command": "x"}, "args": [], "secretName": "a", "bypass": "a", "imageID": "docker://host:5000/a@sha256:0", "repository": "ssh://git@host/a"}});
        let mut object = plain.clone();
        mask_and_mark(&mut object);
        assert_eq!(object, plain);
    }
}
