//! What a command needs to read. A live cluster and a file answer the same queries.

use std::str::FromStr;

use super::kind::{self, Kind};
use super::node::Node;
use super::object::Meta;
use super::pod::Pod;
use super::selector::{Labels, Selector};

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub kind: Kind,
    /// None means all namespaces.
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub labels: Selector,
    /// For pods, keep only those that are bound to this node.
    pub node: Option<String>,
    /// For pods, leave out those that have finished.
    pub active_only: bool,
    /// If the server refuses it, the snapshot says so and the command goes on.
    pub optional: bool,
    pub fields: FieldSelector,
    /// For kinds other than nodes and pods, keep only each object's identity and owners.
    pub metadata_only: bool,
    /// For nodes and pods, allow a long list to come from the server's cache, which can be a moment behind.
    pub cached: bool,
}

impl Query {
    pub fn all(kind: Kind) -> Self {
        Self {
            kind,
            namespace: None,
            name: None,
            labels: Selector::default(),
            node: None,
            active_only: false,
            optional: false,
            fields: FieldSelector::default(),
            metadata_only: false,
            cached: false,
        }
    }

    pub fn within<'a>(self, namespace: impl Into<Option<&'a str>>) -> Self {
        Self { namespace: namespace.into().filter(|_| self.kind.namespaced).map(str::to_owned), ..self }
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    pub fn labelled(self, labels: Selector) -> Self {
        Self { labels, ..self }
    }

    pub fn active(self) -> Self {
        Self { active_only: true, ..self }
    }

    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    pub fn with_fields(self, fields: FieldSelector) -> Self {
        Self { fields, ..self }
    }

    pub fn cached(self) -> Self {
        Self { cached: true, ..self }
    }

    pub fn metadata_only(self) -> Self {
        Self { metadata_only: true, ..self }
    }

    pub fn field_selector(&self) -> String {
        let escape = |value: &str| value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        let parts = [
            self.name.as_deref().map(|name| format!("metadata.name={}", escape(name))),
            self.node.as_deref().map(|node| format!("spec.nodeName={}", escape(node))),
            self.active_only.then(|| "status.phase!=Succeeded,status.phase!=Failed".to_owned()),
        ];
        let typed = self
            .fields
            .0
            .iter()
            .map(|test| format!("{}{}={}", test.field, if test.equal { "" } else { "!" }, escape(&test.value)));
        parts.into_iter().flatten().chain(typed).collect::<Vec<_>>().join(",")
    }

    /// An object that was saved without a namespace, such as a manifest, is in whichever one is asked for.
    pub fn admits(&self, meta: &Meta) -> bool {
        let namespace = self.namespace.as_ref().filter(|_| meta.namespace.is_empty()).unwrap_or(&meta.namespace);
        self.admits_identity(namespace, &meta.name, &meta.labels)
    }

    pub fn admits_pod(&self, pod: &Pod) -> bool {
        self.admits_identity(&pod.namespace, &pod.name, &pod.labels)
            && self.node.as_deref().is_none_or(|node| pod.node_name() == Some(node))
            && (!self.active_only || pod.is_active())
            && self.fields.admits(|field| pod_field(pod, field))
    }

    pub fn admits_node(&self, node: &Node) -> bool {
        self.admits_identity("", &node.name, &node.labels) && self.fields.admits(|field| node_field(node, field))
    }

    /// Returns the first field in the selector that only a server can test.
    pub fn server_only_field(&self) -> Option<&str> {
        let known = |field: &str| {
            identity_field("", "", field).is_some()
                || self.kind == kind::POD && pod_field(&Pod::default(), field).is_some()
                || self.kind == kind::NODE && node_field(&Node::default(), field).is_some()
        };
        self.fields.0.iter().map(|test| test.field.as_str()).find(|field| !known(field))
    }

    fn admits_identity(&self, namespace: &str, name: &str, labels: &Labels) -> bool {
        self.namespace.as_deref().is_none_or(|wanted| wanted == namespace)
            && self.name.as_deref().is_none_or(|wanted| wanted == name)
            && self.labels.matches(labels)
            && self.fields.admits(|field| identity_field(namespace, name, field))
    }
}

/// What follows `--field-selector`. The default selects everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FieldSelector(Vec<FieldTest>);

#[derive(Clone, Debug, PartialEq)]
struct FieldTest {
    field: String,
    equal: bool,
    value: String,
}

impl FieldSelector {
    pub fn tests(&self, field: &str) -> bool {
        self.0.iter().any(|test| test.field == field)
    }

    /// Tests the fields that `value_of` knows, and ignores the others.
    fn admits(&self, value_of: impl Fn(&str) -> Option<String>) -> bool {
        self.0.iter().all(|test| value_of(&test.field).is_none_or(|value| (value == test.value) == test.equal))
    }
}

impl FromStr for FieldSelector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let test = |part: &str| {
            let (field, value) = part.split_once('=')?;
            let (field, equal) = field.strip_suffix('!').map_or((field, true), |field| (field, false));
            let (field, value) = (field.trim(), value.strip_prefix('=').unwrap_or(value).trim());
            let is_path = !field.is_empty() && field.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
            is_path.then(|| FieldTest { field: field.to_owned(), equal, value: value.to_owned() })
        };
        let tests = text.split(',').filter(|part| !part.is_empty()).map(|part| {
            test(part).ok_or_else(|| format!("{part:?} is not a field selector; write field=value or field!=value"))
        });
        tests.collect::<Result<_, _>>().map(Self)
    }
}

fn identity_field(namespace: &str, name: &str, field: &str) -> Option<String> {
    match field {
        "metadata.name" => Some(name.to_owned()),
        "metadata.namespace" => Some(namespace.to_owned()),
        _ => None,
    }
}

/// Upstream: `pod.ToSelectableFields`.
fn pod_field(pod: &Pod, field: &str) -> Option<String> {
    Some(match field {
        "spec.nodeName" => pod.node_name().unwrap_or_default().to_owned(),
        "spec.schedulerName" => pod.spec.scheduler_name.clone(),
        "spec.hostNetwork" => pod.spec.host_network.to_string(),
        "status.phase" => format!("{:?}", pod.phase),
        "status.nominatedNodeName" => pod.nominated_node.as_deref().cloned().unwrap_or_default(),
        _ => return None,
    })
}

fn node_field(node: &Node, field: &str) -> Option<String> {
    (field == "spec.unschedulable").then(|| node.unschedulable.to_string())
}
