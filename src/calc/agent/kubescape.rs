//! The config, names and template variables of kubescape's node-agent autoscaler, for its users to switch as they are.

use anyhow::Result;
use serde_json::{Value, json};

use super::family::Family;
use super::grouping::{Group, GroupKey};
use super::manifest::{self, REQUIRED_AFFINITY};
use super::names;
use super::record::{Previous, Record};
use super::settings::Settings;
use super::sizing::Size;
use super::split::{Inputs, Split};
use super::templated::{Scene, spelled};
use crate::error::problem;
use crate::model::node::Node;
use crate::model::object::{Json, drop_nulls};
use crate::model::quantity::Quantity;
use crate::model::resources::Resources;
use crate::model::selector::{Operator, Requirement};

pub const AGENT: &str = "node-agent";
pub const GROUP_LABEL: &str = "kubescape.io/node-group";
const MANAGED_BY: (&str, &str) = ("kubescape.io/managed-by", "operator-autoscaler");
const LONGEST_SUFFIX: usize = 50;

pub fn made_by_operator(object: &Value) -> bool {
    object.label(MANAGED_BY.0) == Some(MANAGED_BY.1)
}

/// The operator's config.json in our format, or nothing if it is another file.
pub fn settings(config: &Value) -> Option<Value> {
    let own = config.get("nodeAgentAutoscaler")?;
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let percent = |key: &str, default: u8| match own.at(&["resourcePercentages", key]) {
        Value::Null => format!("{default}%"),
        given => format!("{}%", text(given)),
    };
    // The operator gives this one as a fraction. Anything else is passed on, to be refused with the rest.
    let fraction = &own["goMemLimitPercentage"];
    let go_mem_limit = match text(fraction).parse::<Quantity>().map(|share| share.millionths("units")) {
        Ok(millionths) => format!("{}.{:04}%", millionths / 10_000, millionths % 10_000).into(),
        Err(_) => fraction.clone(),
    };
    let mut settings = json!({
        "groupBy": own["nodeGroupLabel"],
        "requests": {"cpu": percent("requestCPU", 2), "memory": percent("requestMemory", 2)},
        "limits": {"cpu": percent("limitCPU", 5), "memory": percent("limitMemory", 5)},
        "min": own["minResources"],
        "max": own["maxResources"],
        "goMemLimit": go_mem_limit,
        "kubescape": {
            "defaultNodeGroup": own["defaultNodeGroup"],
            "seLinuxType": own["seLinuxType"],
            "bottlerocketAutoDetect": own["bottlerocketAutoDetect"],
        },
    });
    drop_nulls(&mut settings);
    Some(settings)
}

/// Empty if nodes without the label get no agent.
fn default_group(settings: &Settings) -> &str {
    settings.source.at(&["kubescape", "defaultNodeGroup"]).as_str().unwrap_or("default")
}

fn name(value: &str, attempt: Option<usize>) -> String {
    let slug = names::slug(value);
    let slug = if slug.is_empty() { "default" } else { &slug };
    // The operator's names would pass 63 characters with a hash; ours stay within.
    match attempt {
        None => format!("{AGENT}-{}", names::cut(slug, LONGEST_SUFFIX)),
        Some(0) => format!("{AGENT}-{}-{}", names::cut(slug, LONGEST_SUFFIX - 5), names::digest(value, 6)),
        later => names::suffixed(AGENT, value, later),
    }
}

pub fn catch_all_name(settings: &Settings) -> String {
    name(default_group(settings), None)
}

pub fn names(inputs: &Inputs, groups: &[Group]) -> Vec<String> {
    let keys: Vec<&GroupKey> = groups.iter().map(|group| &group.key).collect();
    names::assign(&keys, inputs.given_names(), &[catch_all_name(inputs.settings)], |key, attempt| {
        name(&key.label(), attempt)
    })
}

/// The operator's DaemonSets as earlier groups, so that they keep their names.
pub fn operators_groups(family: &Family, settings: &Settings) -> Vec<Previous> {
    let made =
        family.members.iter().filter(|member| member.record.is_none() && member.name() != catch_all_name(settings));
    let groups = made.filter_map(|member| {
        let group = Some(GroupKey::Value(member.object.label(GROUP_LABEL)?.to_owned()));
        Some(Previous {
            name: member.name().to_owned(),
            record: Record { group, group_by: settings.grouping.label.clone(), ..Record::default() },
        })
    });
    groups.collect()
}

pub fn variables(settings: &Settings, scene: &Scene, sizes: &[Size]) -> Value {
    let own = &settings.source["kubescape"];
    let detects = own["bottlerocketAutoDetect"] != false;
    let bottlerocket =
        detects && scene.nodes.iter().any(|node| node.info.os_image.to_lowercase().contains("bottlerocket"));
    let side = |resources: &Resources| {
        let amounts = spelled(resources);
        json!({"CPU": amounts.text(&["cpu"]), "Memory": amounts.text(&["memory"])})
    };
    let size = sizes.first();
    let default = Some(default_group(settings)).filter(|name| !name.is_empty()).unwrap_or("default");
    json!({
        "Name": scene.name,
        "NodeGroupLabel": scene.group.map_or(default.to_owned(), GroupKey::label),
        "NodeGroupLabelKey": settings.grouping.label,
        "IsDefaultGroup": scene.group.is_none(),
        "Resources": size.map(|size| json!({"Requests": side(&size.resources.requests), "Limits": side(&size.resources.limits)})),
        "GoMemLimit": size.and_then(|size| size.go_mem_limit.as_deref()).unwrap_or("off"),
        "SELinuxType": if bottlerocket { "super_t" } else { own["seLinuxType"].as_str().unwrap_or("spc_t") },
    })
}

/// From "the nodes without the label" to all nodes, for the catch-all to be narrowed like any other.
pub fn widen_default_group(object: &mut Value, settings: &Settings) -> Result<()> {
    let label = &settings.grouping.label;
    if !settings.grouping.bands.is_empty() {
        return Err(problem(
            "a kubescape template selects nodes by one value, so it cannot have bands",
            "leave out --bands",
        ));
    }
    let unlabelled = json!(Requirement::new::<&str>(label, Operator::DoesNotExist, []));
    let terms =
        object.make(&REQUIRED_AFFINITY[..5]).pointer_mut(&format!("/{}/nodeSelectorTerms", REQUIRED_AFFINITY[5]));
    for term in terms.and_then(Value::as_array_mut).into_iter().flatten() {
        // `widen` takes the last requirement of each term.
        if let Some(Value::Array(requirements)) = term.get_mut("matchExpressions") {
            requirements.sort_by_key(|requirement| *requirement == unlabelled);
        }
    }
    drop_nulls(object);
    manifest::widen(object, label, 1);
    if default_group(settings).is_empty() {
        manifest::narrow(object, &[vec![Requirement::new::<&str>(label, Operator::Exists, [])]]);
    }
    Ok(())
}

/// The template aims each DaemonSet itself, and may do it wrong.
pub fn check_targeting(split: &Split, nodes: &[Node]) -> Result<()> {
    for node in nodes {
        let mut running = split.parts.iter().map(|part| &part.daemon_set).filter(|daemon_set| daemon_set.may_run(node));
        if let (Some(one), Some(other)) = (running.next(), running.next()) {
            return Err(problem(
                format!("the template puts both {} and {} on node {}", one.name(), other.name(), node.name),
                "select each group's nodes with {{ .NodeGroupLabelKey }}: \"{{ .NodeGroupLabel }}\"",
            ));
        }
    }
    Ok(())
}
