//! Reads what shows of Karpenter and cluster-autoscaler. Neither needs to be there, or to be readable.

use anyhow::{Context, Result};

use crate::calc::agent::installed::node_autoscalers::{KARPENTER_PODS, NodeAutoscalers, STATUS, made_by_karpenter};
use crate::model::kind;
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::source::Source;

/// Karpenter is looked for only if it has made one of the `nodes`.
pub async fn read(source: &Source, nodes: &[Node]) -> Result<NodeAutoscalers> {
    let pods = async {
        if !nodes.iter().any(made_by_karpenter) {
            return Ok(Vec::new());
        }
        let labels = KARPENTER_PODS.parse().map_err(anyhow::Error::msg)?;
        anyhow::Ok(source.read(&[Query::all(kind::POD).labelled(labels).active().optional()]).await?.pods)
    };
    let status = async {
        let Some(cluster) = source.live() else { return Ok(None) };
        match cluster.get(&kind::CONFIG_MAP, STATUS.0, STATUS.1).await {
            Err(error) if error.is_forbidden_or_not_found() => Ok(None),
            found => found.context("cannot read the status of cluster-autoscaler"),
        }
    };
    let (pods, status) = tokio::try_join!(pods, status)?;
    Ok(NodeAutoscalers::new(&pods, status.unwrap_or_default().text(&["data", "status"])))
}
