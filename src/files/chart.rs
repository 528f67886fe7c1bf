//! Renders a chart with the user's `helm`, which is never asked to reach the cluster.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

use super::documents;
use super::input::Input;
use crate::error::problem;
use crate::model::object::MASK;
use crate::net::url;

const TIME_LIMIT: Duration = Duration::from_secs(120);
/// A template that we add to our copy of the chart. Only a render knows the values of the subcharts.
const VALUES_TEMPLATE: (&str, &str) = ("nodeagent-values.yaml", r#"{"nodeagentValues": {{ toJson .Values }}}"#);
const LONGEST_COMPLAINT: usize = 600;
const SHORTEST_CREDENTIAL: usize = 6;

pub struct Chart {
    /// As the user has named it.
    pub name: String,
    /// Our copy, so that a chart from a repository is fetched once.
    folder: PathBuf,
    /// The user's files, merged. They may hold credentials, so Helm gets them on standard input.
    values: Value,
    _temporary: TempDir,
}

/// What a chart is rendered for.
pub struct Release<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    /// The cluster's, since charts test for them.
    pub api_versions: &'a [String],
    pub kubernetes_minor: Option<u32>,
}

pub struct Render {
    pub objects: Vec<Value>,
    /// All values that the templates saw. They may hold credentials.
    pub values: Value,
}

/// As Helm merges files: maps key by key, and anything else as a whole. A null stays, to remove a chart's default.
fn merge(values: &mut Value, more: &Value) {
    match (values, more) {
        (Value::Object(known), Value::Object(more)) => {
            more.iter().for_each(|(key, value)| merge(known.entry(key).or_insert(Value::Null), value));
        }
        (known, more) => *known = more.clone(),
    }
}

/// A template's error may quote a value. Short texts are no credentials, and would be found everywhere.
fn mask(complaint: String, values: &Value) -> String {
    match values {
        Value::String(text) if text.len() >= SHORTEST_CREDENTIAL => complaint.replace(text, MASK),
        Value::Array(items) => items.iter().fold(complaint, mask),
        Value::Object(fields) => fields.values().fold(complaint, mask),
        _ => complaint,
    }
}

/// Returns what `helm` prints, or its complaint.
async fn helm(arguments: Vec<OsString>, values: &Value) -> Result<Result<String, String>> {
    let program = std::env::var_os("HELM_BIN").filter(|path| !path.is_empty()).unwrap_or("helm".into());
    let mut command = tokio::process::Command::new(&program);
    // With HELM_DEBUG, Helm would print the values.
    command.args(arguments).env_remove("HELM_DEBUG").kill_on_drop(true);
    let run = async {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let stdin = child.stdin.take();
        // A Helm that fails early reads nothing, and its complaint says more than the broken pipe.
        let feed = async { stdin?.write_all(values.to_string().as_bytes()).await.ok() };
        tokio::join!(feed, child.wait_with_output()).1
    };
    let output = tokio::time::timeout(TIME_LIMIT, run).await.map_err(|_| {
        problem(
            format!("helm has not finished in {} seconds", TIME_LIMIT.as_secs()),
            "pull the chart, and pass its folder",
        )
    })?;
    let output = output.map_err(|cause| {
        problem(format!("cannot run {}: {cause}", program.display()), "install Helm, or name it in HELM_BIN")
    })?;
    if output.status.success() {
        return Ok(Ok(String::from_utf8_lossy(&output.stdout).into_owned()));
    }
    let complaint = mask(String::from_utf8_lossy(&output.stderr).into_owned(), values);
    let from_error = complaint.split_once("Error: ").map_or(&*complaint, |(_, error)| error);
    let words = Vec::from_iter(from_error.split("Use --debug").next().unwrap_or_default().split_whitespace());
    Ok(Err(console::truncate_str(&words.join(" "), LONGEST_COMPLAINT, "...").into_owned()))
}

/// A URL may have a login, or a signature in its query.
fn without_credentials(chart: &str) -> String {
    let parts = chart
        .parse::<http::Uri>()
        .ok()
        .and_then(|uri| Some(format!("{}://{}{}", uri.scheme_str()?, url::address(&uri), uri.path())));
    parts.unwrap_or_else(|| chart.to_owned())
}

fn only_entry(folder: &Path) -> Result<PathBuf> {
    Ok(fs::read_dir(folder)?.next().context("it is empty")??.path())
}

impl Chart {
    /// `name` is whatever `helm template` takes: a folder, an archive, `REPOSITORY/NAME` or a URL.
    pub async fn open(name: &str, version: Option<&str>, values: &[Input]) -> Result<Self> {
        let mut merged = json!({});
        for input in values {
            for document in documents::parse(&input.text()?, &input.to_string())? {
                if !document.is_object() {
                    return Err(problem(format!("{input} is not a map of values"), "pass a values file of the chart"));
                }
                merge(&mut merged, &document);
            }
        }
        let temporary = TempDir::new().context("cannot create a temporary folder")?;
        let (path, shown) = (Path::new(name), without_credentials(name));
        let mut archive = path.to_owned();
        if !path.is_file() {
            let verb = if path.is_dir() { "package" } else { "pull" };
            let mut arguments: Vec<OsString> = vec![verb.into(), "--destination".into(), temporary.path().into()];
            arguments.extend(version.filter(|_| !path.is_dir()).map(|version| format!("--version={version}").into()));
            helm([arguments, vec!["--".into(), name.into()]].concat(), &Value::Null).await?.map_err(|complaint| {
                // Helm quotes the URL in spellings of its own.
                let cause = if shown == name { format!(": {complaint}") } else { String::new() };
                let message = format!("helm cannot read the chart {shown}{cause}");
                problem(
                    message,
                    "pass --chart what you pass to `helm upgrade`: a folder, an archive, REPOSITORY/NAME or a URL",
                )
            })?;
            archive = only_entry(temporary.path())?;
        }
        let unpack = || {
            let unpacked = temporary.path().join("unpacked");
            tar::Archive::new(flate2::read::GzDecoder::new(File::open(&archive)?)).unpack(&unpacked)?;
            let folder = only_entry(&unpacked)?;
            fs::create_dir_all(folder.join("templates"))?;
            File::create_new(folder.join("templates").join(VALUES_TEMPLATE.0))?
                .write_all(VALUES_TEMPLATE.1.as_bytes())?;
            anyhow::Ok(folder)
        };
        let folder = unpack().map_err(|cause| {
            problem(format!("{shown} is not the archive of a chart: {cause}"), "pass the chart's folder, or its .tgz")
        })?;
        Ok(Self { name: shown, folder, values: merged, _temporary: temporary })
    }

    /// Renders it with the user's values and then with `more`. The inner error is Helm's complaint.
    pub async fn render(&self, release: &Release<'_>, more: &Value) -> Result<Result<Render, String>> {
        let mut values = self.values.clone();
        merge(&mut values, more);
        let mut arguments: Vec<OsString> = vec!["template".into(), format!("--namespace={}", release.namespace).into()];
        arguments.extend(release.kubernetes_minor.map(|minor| format!("--kube-version=1.{minor}.0").into()));
        arguments.extend(release.api_versions.iter().map(|version| format!("--api-versions={version}").into()));
        arguments.extend(["--values=-".into(), "--".into(), release.name.into(), self.folder.clone().into()]);
        let text = match helm(arguments, &values).await? {
            Ok(text) => text,
            Err(complaint) => return Ok(Err(complaint)),
        };
        // The error would quote the line, which may be a Secret's.
        let mut objects = documents::parse(&text, "the render").map_err(|_| {
            problem(format!("the render of {} is not valid YAML", self.name), "`helm template` shows it")
        })?;
        let values = objects.iter_mut().find_map(|object| object.get_mut("nodeagentValues").map(Value::take));
        Ok(Ok(Render { objects, values: values.unwrap_or_default() }))
    }
}
