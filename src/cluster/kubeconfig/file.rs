//! Reads one kubeconfig file as kubectl does. No error quotes the file, since it holds tokens and keys.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use kube::config::Kubeconfig;
use serde_json::Value;

use crate::error::problem;
use crate::files::documents;
use crate::files::input::Input;

pub fn read(path: &Path) -> Result<Kubeconfig> {
    let invalid = |place: String, what: &str| {
        let hint = "correct the file; kubectl reads it the same way";
        problem(format!("{}{place}: {what}", path.display()), hint)
    };
    let absolute = std::path::absolute(path).with_context(|| format!("cannot read the kubeconfig {path:?}"))?;
    let text = Input(absolute.clone()).text()?;
    let documents = documents::parse(&text, "").map_err(|error| {
        let message = format!("{error:#}");
        let after = message.split("line ").skip(1);
        let line =
            after.filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok()).next();
        invalid(line.map(|line| format!(", line {line}")).unwrap_or_default(), "not a valid kubeconfig")
    })?;
    // kubectl uses only the first document.
    let Some(mut document) = documents.into_iter().next() else { return Ok(Kubeconfig::default()) };
    drop_unset(&mut document);
    fill_in_names(&mut document);
    let mut config: Kubeconfig = serde_path_to_error::deserialize(document).map_err(|error| {
        invalid(format!(", at {}", error.path()), "not valid in a kubeconfig; text may need quotes")
    })?;
    let (kind, version) = (config.kind.take(), config.api_version.take());
    if kind.is_some_and(|kind| kind != "Config") || version.is_some_and(|version| version != "v1") {
        return Err(invalid(String::new(), "not a kubeconfig, which has `apiVersion: v1` and `kind: Config`"));
    }
    for (list, names) in [
        ("clusters", Vec::from_iter(config.clusters.iter().map(|entry| &entry.name))),
        ("users", Vec::from_iter(config.auth_infos.iter().map(|entry| &entry.name))),
        ("contexts", Vec::from_iter(config.contexts.iter().map(|entry| &entry.name))),
    ] {
        let mut seen = HashSet::new();
        if let Some(name) = names.into_iter().find(|name| !seen.insert(*name)) {
            return Err(invalid(String::new(), &format!("two {list} are named {name:?}")));
        }
    }
    resolve_paths(&mut config, absolute.parent().unwrap_or(&absolute));
    Ok(config)
}

/// Removes the fields that are null or empty text, since Go cannot tell them from missing ones.
pub fn drop_unset(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|key, field| {
            // An extension is passed on to a credential plugin as it is.
            if key == "extension" {
                return true;
            }
            drop_unset(field);
            if let Some(extensions) = field.as_array_mut().filter(|_| key == "extensions") {
                extensions.retain(|entry| entry.get("name").and(entry.get("extension")).is_some());
            }
            !field.is_null() && field != ""
        }),
        Value::Array(items) => {
            items.retain(|item| !item.is_null());
            items.iter_mut().for_each(drop_unset);
        }
        _ => {}
    }
}

/// Adds the empty names that kube's types require and kubectl does not.
fn fill_in_names(document: &mut Value) {
    let fill_in = |object: Option<&mut Value>, key: &str| {
        object.and_then(Value::as_object_mut).map(|object| object.entry(key).or_insert("".into()));
    };
    for list in ["clusters", "users", "contexts"] {
        for entry in document.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            fill_in(entry.get_mut("context"), "cluster");
            fill_in(entry.pointer_mut("/user/auth-provider"), "name");
            fill_in(Some(entry), "name");
        }
    }
}

/// A relative path starts from the kubeconfig's folder. A plugin's bare name is looked up on the `PATH` instead.
fn resolve_paths(config: &mut Kubeconfig, folder: &Path) {
    let clusters = config.clusters.iter_mut().filter_map(|entry| entry.cluster.as_mut());
    let users = config.auth_infos.iter_mut().filter_map(|entry| entry.auth_info.as_mut());
    let of_users = users.flat_map(|user| {
        let command = user.exec.as_mut().and_then(|plugin| plugin.command.as_mut());
        let command = command.filter(|command| command.contains(std::path::MAIN_SEPARATOR));
        [user.client_certificate.as_mut(), user.client_key.as_mut(), user.token_file.as_mut(), command]
    });
    for path in clusters.map(|cluster| cluster.certificate_authority.as_mut()).chain(of_users).flatten() {
        if Path::new(path).is_relative() {
            *path = joined(folder, Path::new(path)).display().to_string();
        }
    }
}

/// As in Go, `..` takes off the name before it, even if that is a symbolic link.
fn joined(folder: &Path, relative: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for component in folder.components().chain(relative.components()) {
        match component {
            Component::ParentDir => drop(path.pop()),
            other => path.push(other),
        }
    }
    path
}
