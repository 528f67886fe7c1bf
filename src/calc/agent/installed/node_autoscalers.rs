//! The autoscalers that add nodes. Each estimates what the DaemonSets will take of a node that does not exist yet.

use crate::calc::agent::rules::groups::KARPENTER_POOL;
use crate::model::node::Node;
use crate::model::pod::Pod;

/// The namespace and the name of the ConfigMap in which cluster-autoscaler lists its node groups.
pub const STATUS: (&str, &str) = ("kube-system", "cluster-autoscaler-status");
pub const KARPENTER_PODS: &str = "app.kubernetes.io/name=karpenter";
/// From this version on, Karpenter counts only the DaemonSets that fit each instance type.
const FIRST_TO_COUNT_BY_TYPE: (u32, u32) = (1, 14);

#[derive(Clone, Debug, Default)]
pub struct NodeAutoscalers {
    /// The major and the minor version, if a pod of Karpenter shows them.
    pub karpenter_version: Option<(u32, u32)>,
    /// The node groups of cluster-autoscaler whose least size is zero.
    pub groups_from_zero: Vec<String>,
}

impl NodeAutoscalers {
    /// `status` is the text of [`STATUS`].
    pub fn new(karpenter_pods: &[Pod], status: &str) -> Self {
        let images = karpenter_pods.iter().flat_map(|pod| pod.spec.containers.first());
        let karpenter_version = images.filter_map(|container| version_of(&container.image)).min();
        Self { karpenter_version, groups_from_zero: groups_from_zero(status) }
    }

    pub fn scales_from_zero(&self) -> bool {
        !self.groups_from_zero.is_empty()
    }

    /// Whether Karpenter adds up all the DaemonSets that could run in a NodePool.
    pub fn sums_groups(&self) -> bool {
        self.karpenter_version.is_some_and(|version| version < FIRST_TO_COUNT_BY_TYPE)
    }

    /// The only label by which a split does not mislead Karpenter, if there is only one.
    pub fn required_grouping(&self) -> Option<String> {
        self.sums_groups().then(|| KARPENTER_POOL.to_owned())
    }
}

pub fn made_by_karpenter(node: &Node) -> bool {
    node.label(KARPENTER_POOL).is_some()
}

fn version_of(image: &str) -> Option<(u32, u32)> {
    let (_, tag) = image.split('@').next()?.rsplit_once(':')?;
    let mut numbers = tag.trim_start_matches('v').split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

/// The status is YAML from version 1.30 on, and was text for people before. Both give a group's name, then its bounds.
fn groups_from_zero(status: &str) -> Vec<String> {
    let (mut name, mut found) = (None, Vec::new());
    for line in status.lines().map(|line| line.trim().trim_start_matches("- ")) {
        if let Some(named) = line.strip_prefix("name:").or(line.strip_prefix("Name:")) {
            name = Some(named.trim().trim_matches(['"', '\'']));
        } else if line == "minSize: 0" || line.contains("(minSize=0,") {
            found.extend(name.take().map(str::to_owned));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_groups_that_can_be_empty_are_found_in_both_formats() {
        let yaml = "nodeGroups:\n- name: base\n  health:\n    minSize: 2\n- name: gpu\n  health:\n    minSize: 0\n";
        let text = "NodeGroups:\n  Name:  gpu\n  Health: Healthy (cloudProviderTarget=0 (minSize=0, maxSize=4))\n\n  \
                    Name:  base\n  Health: Healthy (cloudProviderTarget=10 (minSize=10, maxSize=20))\n";
        assert_eq!([yaml, text].map(groups_from_zero), [["gpu"]; 2]);
        assert_eq!(groups_from_zero(""), [""; 0]);
    }

    #[test]
    fn a_version_is_read_from_the_tag() {
        for (image, version) in [
            ("registry.example/karpenter/controller:1.6.2@sha256:00ff", Some((1, 6))),
            ("registry.example:5000/controller:v0.37.0", Some((0, 37))),
            ("registry.example:5000/controller", None),
            ("controller@sha256:1234", None),
        ] {
            assert_eq!(version_of(image), version, "{image}");
        }
    }
}
