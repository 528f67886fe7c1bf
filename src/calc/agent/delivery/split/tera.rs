//! Our own template dialect. The template describes one DaemonSet, and we give it its name and its nodes.

use anyhow::Result;
use serde_json::{Value, json};

use super::render::{Split, SplitInput};
use super::template::{Dialect, Target};
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::names;
use crate::calc::agent::installed::record::NamedRecord;
use crate::calc::agent::rules::config::Preset;
use crate::calc::agent::rules::grouping::GroupKey;
use crate::calc::agent::rules::groups::Group;
use crate::calc::agent::rules::resolved::Rules;
use crate::calc::agent::rules::size::Size;
use crate::model::node::Node;
use crate::model::object::Json;

pub struct TeraDialect;

impl Dialect for TeraDialect {
    fn preset(&self) -> Option<Preset> {
        None
    }

    fn variables(&self, rules: &Rules, target: &Target, sizes: &[Size]) -> Value {
        let of_container = |Size { resources, go_mem_limit, .. }: &Size| json!({"requests": resources.requests, "limits": resources.limits, "go_mem_limit": go_mem_limit});
        let suffix = match target.name.strip_prefix(target.agent) {
            Some(suffix) => suffix.to_owned(),
            // The name was too long, and the agent's part of it was shortened.
            None => format!("-{}", names::short_hash(target.name, 8)),
        };
        let mut variables = sizes.first().map(of_container).unwrap_or_default();
        *variables.make(&["containers"]) = sizes.iter().map(|size| (&size.container, of_container(size))).collect();
        variables["group"] = json!({
            "name": target.group.map(GroupKey::label).unwrap_or_default(),
            "label": rules.grouping.label,
            "suffix": suffix,
            "catch_all": target.group.is_none(),
            "allocatable": target.allocatable,
        });
        variables
    }

    fn agent_name<'a>(&self, catch_all: &'a DaemonSet) -> &'a str {
        catch_all.name()
    }

    fn catch_all_name(&self, _: &Rules) -> String {
        String::new()
    }

    fn group_names(&self, input: &SplitInput, agent: &str, groups: &[Group]) -> Vec<String> {
        input.group_names(agent, groups)
    }

    fn restrict_to_group(&self, input: &SplitInput, object: &mut Value, name: &str, key: &GroupKey) {
        input.restrict_to_group(object, name, key);
    }

    fn widen_catch_all(&self, _: &Rules, _: &mut Value) -> Result<()> {
        Ok(())
    }

    fn check(&self, _: &Split, _: &[Node]) -> Result<()> {
        Ok(())
    }

    fn find_installed(
        &self,
        agent: &str,
        daemon_sets: &[Value],
        _: &Rules,
    ) -> Result<(InstalledAgent, Vec<NamedRecord>)> {
        let installed = InstalledAgent::find(agent, daemon_sets)?;
        let records = installed.records();
        Ok((installed, records))
    }
}
