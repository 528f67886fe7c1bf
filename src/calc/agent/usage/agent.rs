//! An agent whose usage is wanted.

use anyhow::Result;
use serde_json::Value;

use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::history::History;
use crate::calc::agent::installed::policies::Policies;
use crate::calc::inventory::limit_range::LimitRange;
use crate::model::pod::Pod;
use crate::model::pod_spec::Container;

pub struct Agent {
    pub namespace: String,
    pub installed: InstalledAgent,
    /// The single DaemonSet that the sizes are for. Its amounts stay wherever a config names none.
    pub original: DaemonSet,
    pub pods: Vec<Pod>,
    pub policies: Policies,
    /// Those of its namespace.
    pub limit_ranges: Vec<LimitRange>,
    pub history: History,
    /// The ControllerRevisions of its DaemonSets.
    pub revisions: Vec<Value>,
}

impl Agent {
    /// Returns `None` if all that is left of the agent is the journal of a handover. What is around it is added later.
    pub fn new(namespace: &str, installed: InstalledAgent, policies: Policies) -> Result<Option<Self>> {
        let original = match installed.original()? {
            Some(original) => Some(DaemonSet::new(original.manifest)?),
            None => installed.members.first().map(|member| member.daemon_set.clone()),
        };
        Ok(original.map(|original| Self {
            namespace: namespace.to_owned(),
            installed,
            original,
            pods: Vec::new(),
            policies,
            limit_ranges: Vec::new(),
            history: History::default(),
            revisions: Vec::new(),
        }))
    }

    pub fn name(&self) -> &str {
        &self.installed.name
    }

    /// The containers to size: the regular ones and the sidecars.
    pub fn containers(&self) -> impl Iterator<Item = &Container> {
        self.original.template.spec.lasting_containers()
    }
}
