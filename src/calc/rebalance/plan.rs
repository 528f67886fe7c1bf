//! The plan, as it is shown and as `-o json` prints it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::selector::Selector;
use crate::model::words::count;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadPlan {
    pub namespace: String,
    /// `Deployment`, or `ReplicaSet` for one that no Deployment owns.
    pub kind: &'static str,
    pub name: String,
    pub replica_set: String,
    #[serde(skip)]
    pub replica_set_uid: String,
    #[serde(skip)]
    pub selector: Selector,
    #[serde(skip)]
    pub cooldown_key: String,
    pub replicas: usize,
    pub usable_nodes: usize,
    /// The number of usable nodes without a replica, before and after the moves.
    #[serde(skip)]
    pub empty_nodes: [usize; 2],
    /// The number of replicas on each node.
    pub before: BTreeMap<String, usize>,
    pub after: BTreeMap<String, usize>,
    pub moves: Vec<Move>,
    /// Why there are no moves, or no more.
    pub reason: Option<String>,
    /// The eviction that was considered next and would not help.
    pub rejected: Option<Box<Move>>,
}

impl std::fmt::Display for WorkloadPlan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "evict {} of {} in {}", count(self.moves.len(), "pod"), self.reference(), self.namespace)
    }
}

impl WorkloadPlan {
    /// `deployment/web`.
    pub fn reference(&self) -> String {
        format!("{}/{}", self.kind.to_lowercase(), self.name)
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Move {
    pub pod: String,
    #[serde(skip)]
    pub uid: String,
    pub from: String,
    /// The nodes where the replacement may land, up to a limit. Later moves assume that it lands on the first.
    pub targets: Vec<String>,
    pub target_count: usize,
}
