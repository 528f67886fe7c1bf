//! What a command needs to read. A live cluster and a file answer it alike.

use super::kind::Kind;
use super::object::Meta;
use super::pod::Pod;
use super::selector::{Labels, Selector};

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub kind: Kind,
    /// All namespaces if none.
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub labels: Selector,
    /// Pods only: those bound to this node.
    pub node: Option<String>,
    /// Pods only: leave out those that have finished.
    pub active_only: bool,
    /// If the server refuses it, the snapshot says so and the command goes on.
    pub optional: bool,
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

    pub fn field_selector(&self) -> String {
        let escape = |value: &str| value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        let parts = [
            self.name.as_deref().map(|name| format!("metadata.name={}", escape(name))),
            self.node.as_deref().map(|node| format!("spec.nodeName={}", escape(node))),
            self.active_only.then(|| "status.phase!=Succeeded,status.phase!=Failed".to_owned()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(",")
    }

    pub fn admits(&self, meta: &Meta) -> bool {
        self.admits_identity(&meta.namespace, &meta.name, &meta.labels)
    }

    pub fn admits_pod(&self, pod: &Pod) -> bool {
        self.admits_identity(&pod.namespace, &pod.name, &pod.labels)
            && self.node.as_deref().is_none_or(|node| pod.node_name() == Some(node))
            && (!self.active_only || pod.is_active())
    }

    fn admits_identity(&self, namespace: &str, name: &str, labels: &Labels) -> bool {
        self.namespace.as_deref().is_none_or(|own| own == namespace)
            && self.name.as_deref().is_none_or(|own| own == name)
            && self.labels.matches(labels)
    }
}
