//! Which method suits an agent and its cluster.

use anyhow::Result;
use serde_json::Value;

use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::managers;
use crate::calc::agent::installed::node_autoscalers::made_by_karpenter;
use crate::calc::agent::installed::policies::{BETA, Policies, STABLE, Support};
use crate::calc::agent::rules::config::Via;
use crate::error::problem;
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::words::count;

/// The server tries the policy once for each node of the cluster, which takes about 0.4 ms each time.
const MANY_NODES: usize = 1000;
const FIRST_STABLE_MINOR: u32 = 36;
/// The one owner that writes the DaemonSet only when it is told to.
pub const HELM: &str = "Helm";

/// The API version to write policies in. Without a server, the kubelets' version is the best guess.
pub fn api_version(support: Support, nodes: &[Node]) -> Result<&'static str> {
    match support {
        Support::Served(version) => Ok(version),
        Support::Unknown | Support::Forbidden
            if nodes.iter().filter_map(Node::kubelet_minor).max() >= Some(FIRST_STABLE_MINOR) =>
        {
            Ok(STABLE)
        }
        Support::Unknown | Support::Forbidden => Ok(BETA),
        Support::NotServed => Err(problem(
            "the server has no MutatingAdmissionPolicy, which needs Kubernetes 1.36, or 1.34 with \
             --feature-gates=MutatingAdmissionPolicy=true and --runtime-config=admissionregistration.k8s.io/v1beta1=true",
            "use --via split, with `post-render` under Helm; or `resize --watch`, which leaves the DaemonSet alone",
        )),
    }
}

/// The reasons why a split would serve this cluster better than a policy.
pub fn against_policy(nodes: &[Node]) -> Vec<String> {
    let mut reasons = Vec::new();
    let from_karpenter = nodes.iter().filter(|node| made_by_karpenter(node)).count();
    if from_karpenter > 0 {
        reasons.push(format!(
            "Karpenter made {}. It takes a DaemonSet's newest pod for the overhead of every new node, so a large pod can \
             rule out small instance types; --via split has no such skew",
            count(from_karpenter, "node")
        ));
    }
    if nodes.len() >= MANY_NODES {
        reasons.push(format!(
            "with {}, a policy adds about {:.1} s of the API server's time to each new pod of the agent; --via split adds none",
            count(nodes.len(), "node"),
            nodes.len() as f64 * 0.0004
        ));
    }
    reasons
}

/// Whether a policy is available here, and has no drawback.
pub fn suits_policy(support: Support, nodes: &[Node]) -> bool {
    matches!(support, Support::Served(_)) && against_policy(nodes).is_empty()
}

/// The method that suits an agent, and a sentence that says why if another tool owns it.
/// For a node group that `scales_from_zero`, cluster-autoscaler reads the DaemonSet and would not see a policy.
pub fn choose(
    agent: &InstalledAgent,
    policies: &Policies,
    nodes: &[Node],
    scales_from_zero: bool,
) -> Result<(Via, Option<String>)> {
    if policies.record()?.is_some() {
        return Ok((Via::Policy, None));
    }
    let Some(owner) = agent.catch_all().filter(|_| !agent.is_split()).and_then(|member| owner(&member.object)) else {
        return Ok((Via::Split, None));
    };
    let is_helm = owner == HELM;
    Ok(match suits_policy(policies.support, nodes) && !scales_from_zero {
        true => {
            (Via::Policy, Some(format!("It belongs to {owner}, so a policy sizes it and leaves the DaemonSet alone.")))
        }
        false if is_helm => {
            (Via::Split, Some("It belongs to Helm: after `apply`, upgrade through `post-render`.".into()))
        }
        false => (Via::Split, Some(format!("It belongs to {owner}: change its source, or use `resize --watch`."))),
    })
}

/// The tool that would fight a split of this DaemonSet.
pub fn owner(daemon_set: &Value) -> Option<String> {
    let is_controller = |owner: &&Value| owner["controller"] == true;
    let operator = daemon_set.list(&["metadata", "ownerReferences"]).iter().find(is_controller);
    managers::reconciler(daemon_set)
        .or(operator.map(|owner| format!("{} {}", owner.kind(), owner.text(&["name"]))))
        .or(managers::is_from_helm(daemon_set).then(|| HELM.to_owned()))
}
