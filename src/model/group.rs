//! API groups, and the names that tell kinds of different groups apart.

/// Kubernetes' own groups under `k8s.io`. Its other groups have no dot, and a custom group must have one.
const OWN_GROUPS: [&str; 17] = [
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "authentication",
    "authorization",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "internal.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
];

/// Returns `apps` for `apps/v1`, and an empty string for the core group.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Whether an API version is not one of Kubernetes' own. Its kinds may then have the names of other kinds.
pub fn is_custom(api_version: &str) -> bool {
    let group = group_of(api_version);
    group.contains('.') && !group.strip_suffix(".k8s.io").is_some_and(|name| OWN_GROUPS.contains(&name))
}

/// Returns a name that kubectl resolves to this very object: `daemonset/name` for a kind of Kubernetes itself, and
/// `daemonset.apps.kruise.io/name` for any other.
pub fn reference(api_version: &str, kind: &str, name: &str) -> String {
    let kind = kind.to_lowercase();
    if is_custom(api_version) { format!("{kind}.{}/{name}", group_of(api_version)) } else { format!("{kind}/{name}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_custom_kind_is_named_with_its_group() {
        for (api_version, kind, expected) in [
            ("v1", "Pod", "pod/a"),
            ("apps/v1", "DaemonSet", "daemonset/a"),
            ("rbac.authorization.k8s.io/v1", "Role", "role/a"),
            ("apps.kruise.io/v1alpha1", "DaemonSet", "daemonset.apps.kruise.io/a"),
            ("gateway.networking.k8s.io/v1", "Gateway", "gateway.gateway.networking.k8s.io/a"),
        ] {
            assert_eq!(reference(api_version, kind, "a"), expected);
        }
    }
}
