//! A blocking client with which tests set up and inspect a cluster.

use std::path::Path;
use std::sync::LazyLock;

use bytes::Bytes;
use http_body_util::BodyExt;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub const MERGE: &str = "application/merge-patch+json";

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());

#[derive(Clone)]
pub struct Api(kube::Client);

/// An answer whose body is still arriving. Iterating gives its chunks.
pub struct Answer {
    pub head: http::response::Parts,
    body: kube::client::Body,
}

impl Iterator for Answer {
    type Item = Bytes;

    fn next(&mut self) -> Option<Bytes> {
        RUNTIME.block_on(self.body.frame())?.ok()?.into_data().ok()
    }
}

/// Returns the path at which the object is created. Its kind must have a regular plural.
pub fn collection_of(object: &Value) -> String {
    let version = object["apiVersion"].as_str().unwrap();
    let root = if version == "v1" { "api" } else { "apis" };
    let scope = object["metadata"]["namespace"].as_str().map(|name| format!("/namespaces/{name}")).unwrap_or_default();
    let kind = object["kind"].as_str().unwrap().to_lowercase();
    format!("/{root}/{version}{scope}/{kind}{}", if kind.ends_with('s') { "es" } else { "s" })
        .replace("policys", "policies")
}

pub fn path_of(object: &Value) -> String {
    format!("{}/{}", collection_of(object), object["metadata"]["name"].as_str().unwrap())
}

impl Api {
    pub fn new(kubeconfig: &Path) -> Self {
        let _runtime = RUNTIME.enter();
        let mut config = kube::Config::try_from(kube::config::Kubeconfig::read_from(kubeconfig).unwrap()).unwrap();
        (config.default_retry, config.disable_compression, config.proxy_url) = (false, true, None);
        Self(config.try_into().unwrap())
    }

    pub fn send(&self, request: http::Request<Vec<u8>>) -> Result<Answer, String> {
        let response = RUNTIME.block_on(self.0.send(request.map(Into::into))).map_err(|error| error.to_string())?;
        let (head, body) = response.into_parts();
        Ok(Answer { head, body })
    }

    pub fn try_call(&self, method: &str, path: &str, content_type: &str, body: &Value) -> Result<Value, String> {
        let request = http::Request::builder().method(method).uri(path).header("content-type", content_type);
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let answer = self.send(request.header("user-agent", "tests").body(body).unwrap())?;
        let (status, body) = (answer.head.status, answer.collect::<Vec<_>>().concat());
        if !status.is_success() {
            return Err(format!("{method} {path}: {status}: {}", String::from_utf8_lossy(&body)));
        }
        Ok(serde_json::from_slice(&body).unwrap_or_default())
    }

    pub fn try_get(&self, path: &str) -> Result<Value, String> {
        self.try_call("GET", path, "application/json", &Value::Null)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.try_get(path).unwrap()
    }

    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        self.get(path)["items"].as_array().cloned().unwrap_or_default()
    }

    #[track_caller]
    pub fn create(&self, object: &Value) -> Value {
        self.try_call("POST", &collection_of(object), "application/json", object).unwrap()
    }

    /// Applies a JSON merge patch.
    #[track_caller]
    pub fn patch(&self, path: &str, patch: &Value) -> Value {
        self.try_call("PATCH", path, MERGE, patch).unwrap()
    }

    /// Deletes an object or a whole collection, with no grace period.
    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.try_call("DELETE", path, "application/json", &json!({"gracePeriodSeconds": 0})).unwrap();
    }

    /// Yields an ADDED event for each existing object, then each change, until the server closes the watch.
    pub fn watch(&self, path: &str) -> impl Iterator<Item = Value> + use<> {
        let list = self.try_get(path).unwrap_or_default();
        let existing = list["items"].as_array().cloned().unwrap_or_default().into_iter();
        let changes = self.changes_since(path, list["metadata"]["resourceVersion"].as_str().unwrap_or("0"));
        existing.map(|object| json!({"type": "ADDED", "object": object})).chain(changes)
    }

    fn changes_since(&self, path: &str, version: &str) -> impl Iterator<Item = Value> + use<> {
        let request =
            http::Request::get(format!("{path}?watch=true&resourceVersion={version}")).body(Vec::new()).unwrap();
        let mut bytes =
            self.send(request).ok().filter(|answer| answer.head.status.is_success()).into_iter().flatten().flatten();
        std::iter::from_fn(move || {
            serde_json::from_slice(&bytes.by_ref().take_while(|byte| *byte != b'\n').collect::<Vec<u8>>()).ok()
        })
    }
}
