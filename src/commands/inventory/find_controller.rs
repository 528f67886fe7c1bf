//! `find-controller`: the chain of controllers above an object.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::owners;
use crate::calc::mask::mask;
use crate::calc::owners::{Chain, Link, State};
use crate::cli::inventory::{ChainFormat, FindControllerArgs};
use crate::error::problem;
use crate::model::object::Json;
use crate::model::workload::pod_spec_path;
use crate::outcome::Outcome;
use crate::output::data::DataFormat;
use crate::output::{self, style};
use crate::source::Source;

#[derive(Serialize)]
struct Report<'a> {
    /// The object itself, then each controller.
    items: &'a [Link],
    root: &'a Link,
    #[serde(skip_serializing_if = "Option::is_none")]
    container: Option<&'a Value>,
}

pub async fn run(args: &FindControllerArgs, source: &Source) -> Result<Outcome> {
    let (_, object) = owners::get(source, &args.object).await?;
    let chain = owners::chain(source, object).await?;
    if let Some(doubt) = &chain.doubt {
        output::warn(format!("{doubt}; the chain ends there"));
    }
    if source.live().is_none() && chain.root().state == State::Missing {
        output::note("It may only be missing from the snapshot; `snapshot --include KIND` saves more kinds.");
    }
    if let Some(node) = chain.static_pod_node() {
        output::note(format!("This is a static pod: the kubelet runs it from a file on the node {node}."));
    }
    let mut container = args.container.as_deref().map(|name| container_definition(&chain, name)).transpose()?;
    if !args.no_mask && container.as_mut().is_some_and(mask) {
        output::note("Env values, args and commands are masked; --no-mask shows them.");
    }
    let report = Report { items: chain.links(), root: chain.root(), container: container.as_ref() };
    match (args.output, report.container) {
        (Some(ChainFormat::Name), _) => output::line(chain.root().reference()),
        (Some(ChainFormat::Json), _) => DataFormat::Json.print(&report),
        (Some(ChainFormat::Yaml), _) => DataFormat::Yaml.print(&report),
        (None, None) => output::print(&tree(&chain)),
        (None, Some(container)) => {
            output::print(&(tree(&chain) + "\n"))?;
            DataFormat::Yaml.print(container)
        }
    }?;
    Ok(Outcome::Done)
}

/// Returns the container from the highest owner that defines it. That is not always the root: an injected sidecar is
/// only in the pod, and an operator's resource may have no pod template.
fn container_definition(chain: &Chain, name: &str) -> Result<Value> {
    for link in chain.links().iter().rev() {
        if let Some(container) = containers(&link.object).find(|container| container.text(&["name"]) == name) {
            if !std::ptr::eq(link, chain.root()) {
                let (root, found_in) = (chain.root().reference(), link.reference());
                output::warn(format!("{root} shows no container {name}; this is the one in {found_in}"));
            }
            return Ok(container.clone());
        }
    }
    let first = &chain.links()[0];
    let names: Vec<&str> = containers(&first.object).map(|container| container.text(&["name"])).collect();
    let hint =
        if names.is_empty() { "name a pod or a workload".into() } else { format!("it has {}", names.join(", ")) };
    Err(problem(format!("{} has no container {name:?}", first.reference()), hint))
}

fn containers(object: &Value) -> impl Iterator<Item = &Value> {
    let spec = pod_spec_path(object).map(|path| object.at(path));
    spec.into_iter()
        .flat_map(|spec| ["containers", "initContainers", "ephemeralContainers"].map(|list| spec.list(&[list])))
        .flatten()
}

fn tree(chain: &Chain) -> String {
    let line = |(depth, link): (usize, &Link)| {
        let branch = if depth == 0 { String::new() } else { format!("{}└─ ", "   ".repeat(depth - 1)) };
        let remark = match link.state {
            State::Found if link.other_owners.is_empty() => String::new(),
            State::Found => format!(" (owned but not controlled by {})", link.other_owners.join(", ")),
            State::Missing => " (not found)".into(),
            State::Recreated => " (recreated)".into(),
            State::Forbidden => " (forbidden)".into(),
            State::UnknownKind => " (unknown kind)".into(),
        };
        let name = style::paint(if depth == 0 { style::STRONG } else { style::PLAIN }, &link.reference());
        format!("{}{name}{}\n", style::paint(style::FAINT, &branch), style::paint(style::CAUTION, &remark))
    };
    chain.links().iter().rev().enumerate().map(line).collect()
}
