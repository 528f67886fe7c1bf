//! The admission policies that an agent may have: two that size its pods, or one that guards its split.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::names;
use super::record::{AGENT_LABEL, NAMESPACE_LABEL, PolicyRecord, Stored};
use crate::model::kind::Kind;
use crate::model::object::Json;

pub const STABLE: &str = "admissionregistration.k8s.io/v1";
pub const BETA: &str = "admissionregistration.k8s.io/v1beta1";
pub const MUTATING_POLICY: &str = "MutatingAdmissionPolicy";

/// What a policy is for. Each has a binding of the same name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// It gives each new pod the size for its node. It holds the record.
    Size,
    /// It gives a pod its written size back if a LimitRange forbids the other.
    Fallback,
    /// It refuses writes that would undo a split.
    Guard,
}

impl Purpose {
    fn prefix(self) -> &'static str {
        match self {
            Self::Size => "nodeagent-size.",
            Self::Fallback => "nodeagent-fallback.",
            Self::Guard => "nodeagent-guard.",
        }
    }

    pub fn of(object: &Value) -> Option<Self> {
        [Self::Size, Self::Fallback, Self::Guard]
            .into_iter()
            .find(|purpose| object.name().starts_with(purpose.prefix()))
    }

    /// The policy and its binding, each with nothing but its identity. `api_version` is that of mutating policies.
    pub fn objects(self, api_version: &str, namespace: &str, agent: &str) -> [Value; 2] {
        let (api_version, kind) =
            if self == Self::Guard { (STABLE, "ValidatingAdmissionPolicy") } else { (api_version, MUTATING_POLICY) };
        let agent = names::agent_label(agent);
        let labels = json!({AGENT_LABEL: agent, NAMESPACE_LABEL: namespace});
        let metadata = json!({"name": format!("{}{namespace}.{agent}", self.prefix()), "labels": labels});
        [kind.to_owned(), format!("{kind}Binding")]
            .map(|kind| json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}))
    }
}

pub fn is_binding(object: &Value) -> bool {
    object.kind().ends_with("Binding")
}

/// The kind of a policy or of a binding.
pub fn kind_of(object: &Value) -> Kind {
    let plural = format!("{}s", object.kind().to_lowercase()).replace("policys", "policies");
    let (api_version, name) = (object.text(&["apiVersion"]).to_owned(), object.kind().to_owned());
    Kind { api_version: api_version.into(), name: name.into(), plural: plural.into(), namespaced: false }
}

/// Whether the server has MutatingAdmissionPolicies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Support {
    /// With this API version.
    Served(&'static str),
    NotServed,
    /// The user may not ask.
    Forbidden,
    /// There is no server to ask.
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Policies {
    pub support: Support,
    /// The agent's policies and bindings in the cluster.
    pub objects: Vec<Value>,
    /// The server may have a policy that sizes the agent, and the user may not read it.
    pub is_unknown: bool,
}

impl Policies {
    pub fn with_purpose(&self, purpose: Purpose) -> impl Iterator<Item = &Value> {
        self.objects.iter().filter(move |object| Purpose::of(object) == Some(purpose))
    }

    /// The policy that sizes the agent.
    pub fn sizing(&self) -> Option<&Value> {
        self.with_purpose(Purpose::Size).find(|object| !is_binding(object))
    }

    /// Whether that policy, or anything that came with it, is there.
    pub fn has_sizing_objects(&self) -> bool {
        self.objects.iter().any(|object| Purpose::of(object) != Some(Purpose::Guard))
    }

    /// When that policy was last written.
    pub fn sizing_written(&self) -> Option<Timestamp> {
        let entries = self.sizing()?.list(&["metadata", "managedFields"]);
        entries.iter().filter_map(|entry| entry.text(&["time"]).parse().ok()).max()
    }

    /// `None` unless a policy sizes the agent.
    pub fn record(&self) -> Result<Option<PolicyRecord>> {
        Ok(self.sizing().map(PolicyRecord::read).transpose()?.flatten())
    }

    /// The live object that has this one's kind and name.
    pub fn find(&self, object: &Value) -> Option<&Value> {
        self.objects.iter().find(|live| (live.kind(), live.name()) == (object.kind(), object.name()))
    }
}
