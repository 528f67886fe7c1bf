//! `render`: manifests in, manifests out.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::input::{AgentInput, require_unmasked};
use super::read::{RenderOptions, read_and_render};
use crate::calc::render::agents::{Item, RenderedAgent};
use crate::calc::rollout::risks;
use crate::cli::agent::RenderArgs;
use crate::files::documents;
use crate::files::input::{Input, expand_folders};
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::{self, DataFormat};
use crate::source::Source;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct List<'a> {
    api_version: &'static str,
    items: &'a [&'a Value],
    kind: &'static str,
}

pub async fn run(args: &RenderArgs, source: &Source) -> Result<Outcome> {
    let input = AgentInput::read(&args.agent, &args.sizing, source)?;
    let previous = args.previous.as_ref().map(read_previous).transpose()?;
    let options = RenderOptions {
        prune: args.prune,
        previous: previous.as_deref(),
        are_daemon_sets_optional: true,
        ..Default::default()
    };
    let render = read_and_render(&input, source, &options).await?;
    if render.items.iter().all(|item| matches!(item, Item::Other(_))) {
        output::warn("there is no DaemonSet to split; everything passes through");
    }
    let mut objects: Vec<&Value> = Vec::new();
    for item in &render.items {
        match item {
            Item::Other(object) | Item::Skipped(object) => objects.push(object),
            Item::Agent(agent) => objects.extend(objects_of(agent)?),
        }
    }
    match args.output {
        DataFormat::Json => args.output.print(&List { api_version: "v1", items: &objects, kind: "List" })?,
        DataFormat::Yaml => output::print(&objects.iter().map(data::yaml).collect::<Result<Vec<_>>>()?.join("---\n"))?,
    }
    Ok(Outcome::Done)
}

/// The companions come first and then the catch-all, so that it has given up its nodes before a group takes them.
fn objects_of(RenderedAgent { split, installed, .. }: &RenderedAgent) -> Result<Vec<&Value>> {
    require_unmasked(&split.original.object)?;
    risks::surge_cannot_finish(&split.original, &split.agent).into_iter().for_each(output::warn);
    if !installed.is_empty() && !installed.is_split() && split.rendered.len() > 1 {
        output::warn(format!(
            "{} is running unsplit. Installed over it, this output leaves every node with two agents or none for a \
             while; `kubectl nodeagent apply` hands the pods over gently",
            split.agent
        ));
    }
    let (groups, catch_all): (Vec<_>, Vec<_>) = split.rendered.iter().partition(|rendered| rendered.group.is_some());
    let daemon_sets = catch_all.into_iter().chain(groups).map(|rendered| &rendered.daemon_set.object);
    Ok(split.companions.iter().chain(daemon_sets).collect())
}

fn read_previous(input: &Input) -> Result<Vec<Value>> {
    let files = expand_folders(std::slice::from_ref(input), false)?;
    let objects = files.iter().map(documents::objects_in).collect::<Result<Vec<_>>>()?.concat();
    if objects.is_empty() {
        output::warn(format!("{input} is empty; `> {input}` empties a file before it is read, so write to another"));
    }
    Ok(objects)
}
