//! Kinds of object, and where the API serves them.

use std::borrow::Cow;

use serde_json::Value;

pub use super::group::group_of;
use super::object::Json;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind {
    /// Such as `v1` or `apps/v1`.
    pub api_version: Cow<'static, str>,
    /// Such as `DaemonSet`.
    pub name: Cow<'static, str>,
    /// Such as `daemonsets`.
    pub plural: Cow<'static, str>,
    pub namespaced: bool,
}

macro_rules! built_in_kinds {
    ($($constant:ident = $type:ty, $namespaced:literal, $short:literal;)*) => {
        $(pub const $constant: Kind = Kind::of::<$type>($namespaced);)*
/// The kinds that are known without asking a server, each with kubectl's short name.
        static BUILT_IN: &[(Kind, &str)] = &[$(($constant, $short)),*];
    };
}

use k8s_openapi::api::{apps, batch, coordination, core, policy, scheduling, storage};

built_in_kinds! {
    NODE = core::v1::Node, false, "no";
    POD = core::v1::Pod, true, "po";
    NAMESPACE = core::v1::Namespace, false, "ns";
    SERVICE = core::v1::Service, true, "svc";
    CONFIG_MAP = core::v1::ConfigMap, true, "cm";
    SECRET = core::v1::Secret, true, "";
    EVENT = core::v1::Event, true, "ev";
    LIMIT_RANGE = core::v1::LimitRange, true, "limits";
    RESOURCE_QUOTA = core::v1::ResourceQuota, true, "quota";
    VOLUME = core::v1::PersistentVolume, false, "pv";
    VOLUME_CLAIM = core::v1::PersistentVolumeClaim, true, "pvc";
    REPLICATION_CONTROLLER = core::v1::ReplicationController, true, "rc";
    DAEMON_SET = apps::v1::DaemonSet, true, "ds";
    DEPLOYMENT = apps::v1::Deployment, true, "deploy";
    REPLICA_SET = apps::v1::ReplicaSet, true, "rs";
    STATEFUL_SET = apps::v1::StatefulSet, true, "sts";
    CONTROLLER_REVISION = apps::v1::ControllerRevision, true, "";
    JOB = batch::v1::Job, true, "";
    CRON_JOB = batch::v1::CronJob, true, "cj";
    DISRUPTION_BUDGET = policy::v1::PodDisruptionBudget, true, "pdb";
    PRIORITY_CLASS = scheduling::v1::PriorityClass, false, "pc";
    LEASE = coordination::v1::Lease, true, "";
    CSI_NODE = storage::v1::CSINode, false, "";
}

impl Kind {
    pub const fn of<R: k8s_openapi::Resource>(namespaced: bool) -> Self {
        Self {
            api_version: Cow::Borrowed(R::API_VERSION),
            name: Cow::Borrowed(R::KIND),
            plural: Cow::Borrowed(R::URL_PATH_SEGMENT),
            namespaced,
        }
    }

    /// Finds a built-in kind by what a user types, such as `ds`, `DaemonSet` or `daemonsets.apps`.
    pub fn typed(text: &str) -> Option<Self> {
        BUILT_IN.iter().find(|(kind, short)| kind.answers_to(text, &[short])).map(|(kind, _)| kind.clone())
    }

    /// Finds a built-in kind by the `apiVersion` and `kind` of an object or an owner reference.
    pub fn built_in(api_version: &str, name: &str) -> Option<Self> {
        BUILT_IN.iter().map(|(kind, _)| kind).find(|kind| kind.is(api_version, name)).cloned()
    }

    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    /// Compares the group and the kind. The version is ignored, because each version serves the same objects.
    pub fn is(&self, api_version: &str, name: &str) -> bool {
        self.name == name && self.group() == group_of(api_version)
    }

    pub fn describes(&self, object: &Value) -> bool {
        self.is(object.text(&["apiVersion"]), object.kind())
    }

    /// Whether a user who typed `text` could mean this kind.
    pub fn answers_to(&self, text: &str, short_names: &[&str]) -> bool {
        let text = text.to_lowercase();
        let (name, qualifier) = text.split_once('.').unwrap_or((&text, ""));
        let versioned = self.api_version.rsplit('/').collect::<Vec<_>>().join(".");
        let named = name == self.plural || name.eq_ignore_ascii_case(&self.name) || short_names.contains(&name);
        named && !name.is_empty() && ["", self.group(), &versioned].contains(&qualifier)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_are_found_as_kubectl_spells_them() {
        for text in ["ds", "DaemonSet", "daemonsets", "daemonset.apps", "daemonsets.v1.apps"] {
            assert_eq!(Kind::typed(text), Some(DAEMON_SET), "{text}");
        }
        for text in ["", "daemonsets.apps.kruise.io", "daemon"] {
            assert_eq!(Kind::typed(text), None, "{text}");
        }
    }
}
