//! The config and the template dialect of kubescape's node-agent autoscaler, so that its users can keep their files.
//!
//! Only the code that reads files imports this. The core knows it as a [`Dialect`].

use anyhow::Result;
use serde_json::{Value, json};

use super::render::{Split, SplitInput};
use super::template::{Dialect, Target};
use crate::calc::agent::installed::affinity::{self, REQUIRED_AFFINITY};
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::record::{NamedRecord, Record};
use crate::calc::agent::installed::{managers, names};
use crate::calc::agent::rules::config::Preset;
use crate::calc::agent::rules::grouping::GroupKey;
use crate::calc::agent::rules::groups::Group;
use crate::calc::agent::rules::resolved::Rules;
use crate::calc::agent::rules::size::Size;
use crate::error::problem;
use crate::model::node::Node;
use crate::model::object::{Json, drop_nulls};
use crate::model::quantity::Quantity;
use crate::model::resources::{CPU, MEMORY, Resources};
use crate::model::selector::{Operator, Requirement};

const AGENT: &str = "node-agent";
const GROUP_LABEL: &str = "kubescape.io/node-group";
const MAX_SUFFIX_LENGTH: usize = 50;

/// Translates the operator's config.json to our format. Returns `None` for any other file.
pub fn translate_config(operator_config: &Value) -> Option<Value> {
    let autoscaler = operator_config.get("nodeAgentAutoscaler")?;
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let percent = |key: &str, default: u8| match autoscaler.at(&["resourcePercentages", key]) {
        Value::Null => format!("{default}%"),
        given => format!("{}%", text(given)),
    };
    // The operator gives this one as a fraction. Anything else is passed on, to be refused with the rest.
    let fraction = &autoscaler["goMemLimitPercentage"];
    let go_mem_limit = match text(fraction).parse::<Quantity>().map(|share| share.millionths("units")) {
        Ok(millionths) => format!("{}.{:04}%", millionths / 10_000, millionths % 10_000).into(),
        Err(_) => fraction.clone(),
    };
    let mut config = json!({
        "preset": Preset::Kubescape,
        "groupBy": autoscaler["nodeGroupLabel"],
        "requests": {"cpu": percent("requestCPU", 2), "memory": percent("requestMemory", 2)},
        "limits": {"cpu": percent("limitCPU", 5), "memory": percent("limitMemory", 5)},
        "min": autoscaler["minResources"],
        "max": autoscaler["maxResources"],
        "goMemLimit": go_mem_limit,
        "kubescape": {
            "defaultNodeGroup": autoscaler["defaultNodeGroup"],
            "seLinuxType": autoscaler["seLinuxType"],
            "bottlerocketAutoDetect": autoscaler["bottlerocketAutoDetect"],
        },
    });
    drop_nulls(&mut config);
    Some(config)
}

/// The group of the nodes that lack the label. If it is empty, they get no agent.
fn default_group(rules: &Rules) -> &str {
    rules.config.kubescape["defaultNodeGroup"].as_str().unwrap_or("default")
}

fn name(value: &str, attempt: Option<usize>) -> String {
    let slug = names::slug(value);
    let slug = if slug.is_empty() { "default" } else { &slug };
    // With a hash, the operator's names can be longer than 63 characters. Ours are shortened to fit.
    match attempt {
        None => format!("{AGENT}-{}", names::cut(slug, MAX_SUFFIX_LENGTH)),
        Some(0) => format!("{AGENT}-{}-{}", names::cut(slug, MAX_SUFFIX_LENGTH - 5), names::short_hash(value, 6)),
        later => names::suffixed(AGENT, value, later),
    }
}

/// The template names each DaemonSet and selects its nodes by itself.
pub struct KubescapeDialect;

impl Dialect for KubescapeDialect {
    fn preset(&self) -> Option<Preset> {
        Some(Preset::Kubescape)
    }

    fn variables(&self, rules: &Rules, target: &Target, sizes: &[Size]) -> Value {
        let section = &rules.config.kubescape;
        let is_bottlerocket = section["bottlerocketAutoDetect"] != false
            && target.nodes.iter().any(|node| node.info.os_image.to_lowercase().contains("bottlerocket"));
        let spelled = |resources: &Resources| {
            let text =
                |resource| resources.get(resource).map(|quantity| quantity.to_text(resource)).unwrap_or_default();
            json!({"CPU": text(CPU), "Memory": text(MEMORY)})
        };
        let size = sizes.first();
        let resources = size.map(|size| &size.resources);
        let default = Some(default_group(rules)).filter(|name| !name.is_empty()).unwrap_or("default");
        json!({
            "Name": target.name,
            "NodeGroupLabel": target.group.map_or(default.to_owned(), GroupKey::label),
            "NodeGroupLabelKey": rules.grouping.label,
            "IsDefaultGroup": target.group.is_none(),
            "Resources": resources.map(|sized| json!({"Requests": spelled(&sized.requests), "Limits": spelled(&sized.limits)})),
            "GoMemLimit": size.and_then(|size| size.go_mem_limit.as_deref()).unwrap_or("off"),
            "SELinuxType": if is_bottlerocket { "super_t" } else { section["seLinuxType"].as_str().unwrap_or("spc_t") },
        })
    }

    fn agent_name<'a>(&self, _: &'a DaemonSet) -> &'a str {
        AGENT
    }

    fn catch_all_name(&self, rules: &Rules) -> String {
        name(default_group(rules), None)
    }

    fn group_names(&self, input: &SplitInput, _: &str, groups: &[Group]) -> Vec<String> {
        let keys: Vec<&GroupKey> = groups.iter().map(|group| &group.key).collect();
        let reserved = [self.catch_all_name(input.rules)];
        names::assign(&keys, input.previous_names(), &reserved, |key, attempt| name(&key.label(), attempt))
    }

    fn restrict_to_group(&self, _: &SplitInput, _: &mut Value, _: &str, _: &GroupKey) {}

    /// The template's default group selects the nodes that lack the label. That requirement is removed here.
    fn widen_catch_all(&self, rules: &Rules, object: &mut Value) -> Result<()> {
        let label = &rules.grouping.label;
        if !rules.grouping.bands.is_empty() {
            let message = "a kubescape template selects nodes by one value, so it cannot have bands";
            return Err(problem(message, "leave out --bands"));
        }
        let unlabelled = json!(Requirement::new::<&str>(label, Operator::DoesNotExist, []));
        let node_affinity = object.make(&REQUIRED_AFFINITY[..5]);
        let terms = node_affinity.pointer_mut(&format!("/{}/nodeSelectorTerms", REQUIRED_AFFINITY[5]));
        for term in terms.and_then(Value::as_array_mut).into_iter().flatten() {
            // `widen` removes the last requirement of each term, so this one is moved there.
            if let Some(Value::Array(requirements)) = term.get_mut("matchExpressions") {
                requirements.sort_by_key(|requirement| *requirement == unlabelled);
            }
        }
        drop_nulls(object);
        affinity::widen(object, label, 1);
        if default_group(rules).is_empty() {
            affinity::narrow(object, &[vec![Requirement::new::<&str>(label, Operator::Exists, [])]]);
        }
        Ok(())
    }

    fn check(&self, split: &Split, nodes: &[Node]) -> Result<()> {
        for node in nodes {
            let daemon_sets = split.rendered.iter().map(|rendered| &rendered.daemon_set);
            let mut running = daemon_sets.filter(|daemon_set| daemon_set.may_run(node));
            if let (Some(one), Some(other)) = (running.next(), running.next()) {
                return Err(problem(
                    format!("the template puts both {} and {} on node {}", one.name(), other.name(), node.name),
                    "select each group's nodes with {{ .NodeGroupLabelKey }}: \"{{ .NodeGroupLabel }}\"",
                ));
            }
        }
        Ok(())
    }

    /// The operator's DaemonSets count as earlier groups, so that they keep their names.
    fn find_installed(
        &self,
        agent: &str,
        daemon_sets: &[Value],
        rules: &Rules,
    ) -> Result<(InstalledAgent, Vec<NamedRecord>)> {
        let installed =
            InstalledAgent::find_with_predecessors(agent, daemon_sets, Some(managers::is_from_kubescape_operator))?;
        let mut records = installed.records();
        for member in &installed.members {
            if member.record.is_none()
                && member.name() != self.catch_all_name(rules)
                && let Some(value) = member.object.label(GROUP_LABEL)
            {
                let (group, group_by) = (Some(GroupKey::Value(value.to_owned())), rules.grouping.label.clone());
                records.push(NamedRecord {
                    name: member.name().to_owned(),
                    record: Record { group, group_by, ..Record::default() },
                    text: None,
                });
            }
        }
        Ok((installed, records))
    }
}
