//! A request as a value, so that it can be sent again.

use std::fmt::Write;

use http::{HeaderMap, Method};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::model::kind::Kind;
use crate::model::object::FIELD_MANAGER;

pub const JSON: &str = "application/json";

/// All but what RFC 3986 calls unreserved.
pub const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A collection, an object or a subresource. Every name in it is escaped.
#[derive(Clone, Debug)]
pub struct Path(String);

impl Path {
    /// A fixed path such as `/version`.
    pub fn fixed(path: &'static str) -> Self {
        Self(path.to_owned())
    }

    pub fn of_version(api_version: &str) -> Self {
        let root = Self::fixed(if api_version.contains('/') { "/apis" } else { "/api" });
        api_version.split('/').fold(root, Self::join)
    }

    /// The namespace is ignored for a kind that has none.
    pub fn collection<'a>(kind: &Kind, namespace: impl Into<Option<&'a str>>) -> Self {
        let root = Self::of_version(&kind.api_version);
        match namespace.into().filter(|_| kind.namespaced) {
            Some(namespace) => root.join("namespaces").join(namespace),
            None => root,
        }
        .join(&kind.plural)
    }

    pub fn object(kind: &Kind, namespace: &str, name: &str) -> Self {
        Self::collection(kind, namespace).join(name)
    }

    pub fn join(mut self, segment: &str) -> Self {
        // These would name the collection or its parent instead of an object.
        let segment = if matches!(segment, "" | "." | "..") { "<invalid>" } else { segment };
        let _ = write!(self.0, "/{}", utf8_percent_encode(segment, RESERVED));
        self
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Patch {
    Apply { force: bool },
    Json,
    Merge,
    Strategic,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub(super) method: Method,
    path: Path,
    parameters: Vec<(&'static str, String)>,
    pub(super) accept: &'static str,
    pub(super) headers: HeaderMap,
    pub(super) body: Option<(&'static str, String)>,
    /// Whether it may be sent again when nobody knows if the first one arrived.
    pub(super) is_idempotent: bool,
    /// The body of a watch may be silent for long, so `--request-timeout` covers only the headers.
    pub(super) is_watch: bool,
    pub(super) retries: bool,
    pub(super) shows_warnings: bool,
}

impl Request {
    fn new(method: Method, path: Path, body: Option<(&'static str, &Value)>, is_idempotent: bool) -> Self {
        let body = body.map(|(content_type, body)| (content_type, body.to_string()));
        Self {
            method,
            path,
            parameters: Vec::new(),
            accept: JSON,
            headers: HeaderMap::new(),
            body,
            is_idempotent,
            is_watch: false,
            retries: true,
            shows_warnings: true,
        }
    }

    pub fn get(path: Path) -> Self {
        Self::new(Method::GET, path, None, true)
    }

    pub fn create(path: Path, object: &Value) -> Self {
        Self::new(Method::POST, path, Some((JSON, object)), false).with("fieldManager", FIELD_MANAGER)
    }

    pub fn patch(path: Path, patch: Patch, body: &Value) -> Self {
        let content_type = match patch {
            Patch::Apply { .. } => "application/apply-patch+yaml",
            Patch::Json => "application/json-patch+json",
            Patch::Merge => "application/merge-patch+json",
            Patch::Strategic => "application/strategic-merge-patch+json",
        };
        let request = Self::new(Method::PATCH, path, Some((content_type, body)), true);
        let force = if matches!(patch, Patch::Apply { force: true }) { "true" } else { "" };
        request.with("fieldManager", FIELD_MANAGER).with("force", force)
    }

    /// `options` is a DeleteOptions. With a UID precondition it is safe to repeat.
    pub fn delete(path: Path, options: &Value) -> Self {
        Self::new(Method::DELETE, path, Some((JSON, options)), options["preconditions"]["uid"].is_string())
    }

    /// Adds a query parameter, unless its value is empty.
    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.parameters.extend(Some((name, value.to_string())).filter(|(_, value)| !value.is_empty()));
        self
    }

    /// Writes under this field manager in place of ours.
    pub fn by_manager(mut self, manager: &str) -> Self {
        self.parameters.retain(|(name, _)| *name != "fieldManager");
        self.with("fieldManager", manager)
    }

    pub fn dry_run(mut self, dry_run: bool) -> Self {
        if !dry_run {
            return self;
        }
        // The server ignores the parameter on a delete that has a body.
        if let Some((_, options)) = self.body.as_mut().filter(|_| self.method == Method::DELETE) {
            let mut parsed: Value = serde_json::from_str(options).unwrap_or_default();
            parsed["dryRun"] = serde_json::json!(["All"]);
            *options = parsed.to_string();
        }
        Self { is_idempotent: true, ..self.with("dryRun", "All") }
    }

    /// These headers are for a Service behind the API server's proxy.
    pub fn with_headers(self, headers: HeaderMap) -> Self {
        Self { headers, ..self }
    }

    pub fn accepting(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    pub fn watch(self) -> Self {
        Self { is_watch: true, ..self.with("watch", true) }
    }

    /// For a request whose failure is itself the answer, or whose caller has a retry rule of its own.
    pub fn once(self) -> Self {
        Self { retries: false, ..self }
    }

    /// For a request whose warnings the user can do nothing about.
    pub fn without_warnings(self) -> Self {
        Self { shows_warnings: false, ..self }
    }

    pub fn uri(&self) -> String {
        let mut uri = self.path.0.clone();
        for (index, (name, value)) in self.parameters.iter().enumerate() {
            let _ =
                write!(uri, "{}{name}={}", if index == 0 { '?' } else { '&' }, utf8_percent_encode(value, RESERVED));
        }
        uri
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kind;

    #[test]
    fn names_and_selectors_stay_text_in_a_url() {
        let request = Request::get(Path::object(&kind::POD, "..", "a/b?c")).with("labelSelector", "a=b&watch=1");
        assert_eq!(request.uri(), "/api/v1/namespaces/%3Cinvalid%3E/pods/a%2Fb%3Fc?labelSelector=a%3Db%26watch%3D1");
    }
}
