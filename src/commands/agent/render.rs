//! `render`: manifests in, manifests out.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::fit::require_fit;
use super::input::{AgentInput, require_unmasked};
use super::measure::{self, Measurer};
use super::read::{RenderOptions, read_and_render};
use crate::calc::agent::delivery::agents::{Choices, RenderedAgent};
use crate::calc::agent::delivery::found::{Item, agents};
use crate::calc::agent::delivery::merging::{APPLY_FIRST, Mark};
use crate::calc::agent::delivery::method::{ByPolicy, Delivery, OneSize};
use crate::calc::agent::delivery::policy::advice;
use crate::calc::agent::delivery::sync_waves;
use crate::calc::agent::installed::policies::{Policies, Purpose, STABLE, Support};
use crate::calc::agent::installed::record::{PolicyRecord, Stored};
use crate::calc::agent::plan::gate::objects::surge_cannot_finish;
use crate::calc::agent::plan::wanted::{ApplyOptions, Command, Wanted};
use crate::calc::agent::review::{Review, warnings};
use crate::calc::agent::rules::grouping::GroupKey;
use crate::cli::agent::RenderArgs;
use crate::files::documents;
use crate::files::input::{Input, expand_folders};
use crate::model::node::Node;
use crate::model::words::some_of;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::{self, DataFormat};
use crate::source::Source;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct List<'a> {
    api_version: &'static str,
    items: &'a [Value],
    kind: &'static str,
}

pub async fn run(args: &RenderArgs, source: &Source) -> Result<Outcome> {
    let input = AgentInput::read(&args.agent, &args.sizing, source)?;
    let previous = args.previous.as_ref().map(read_previous).transpose()?;
    let measurer = Measurer::new(&args.measure, measure::Purpose::Print);
    let options = RenderOptions {
        choices: Choices { prune: args.prune, ..Choices::default() },
        measurer: Some(&measurer),
        previous: previous.as_deref(),
        are_daemon_sets_optional: true,
        ..Default::default()
    };
    let (items, observed) = read_and_render(&input, source, &options).await?;
    if items.iter().all(|item| matches!(item, Item::Other(_))) {
        output::warn("there is no DaemonSet to split; everything passes through");
    }
    // The input may be an earlier render, whose policies the new ones replace.
    let by_policy = agents(&items).filter(|agent| agent.delivery.method().sizes_at_admission());
    let replaced = by_policy.flat_map(|agent| {
        [Purpose::Size, Purpose::Fallback].map(|purpose| purpose.objects(STABLE, &agent.namespace, agent.name()))
    });
    let replaced = Policies { objects: replaced.flatten().collect(), ..Policies::default() };
    let mut objects = Vec::new();
    for item in &items {
        match item {
            Item::Other(object) if replaced.find(object).is_some() => {}
            Item::Other(object) | Item::Skipped(object) => objects.push(object.clone()),
            Item::Agent(agent) => {
                // A policy is compared with the manifest, which says nothing new once the pods have its sizes.
                if agent.mark == Mark::New || !agent.delivery.method().sizes_at_admission() {
                    warnings::of_render(agent, &Review::of_render(agent, &observed.nodes))
                        .iter()
                        .for_each(output::warn);
                }
                objects.extend(objects_of(agent, &observed.nodes.nodes, !args.agent.filename.is_empty())?)
            }
        }
    }
    let running = agents(&items).filter(|agent| !agent.installed.is_empty() && !agent.passes_through());
    let options = ApplyOptions { prune: args.prune, guard: Some(false), ..ApplyOptions::default() };
    let wanted = Vec::from_iter(running.map(|agent| Wanted::rendered(Command::SetResources, agent, options.clone())));
    require_fit(source, &wanted, observed, args.force).await?;
    match args.output {
        DataFormat::Json => args.output.print(&List { api_version: "v1", items: &objects, kind: "List" })?,
        DataFormat::Yaml => output::print(&data::yaml_documents(&objects)?)?,
    }
    Ok(Outcome::Done)
}

/// What to install for an agent. Under a policy, its DaemonSet is among that only if it `is_from_file`.
pub fn objects_of(agent: &RenderedAgent, nodes: &[Node], is_from_file: bool) -> Result<Vec<Value>> {
    let installed = &agent.installed;
    let split = match &agent.delivery {
        Delivery::OneSize(OneSize::Rendered(split)) | Delivery::Split(split) => split,
        Delivery::Policy(by_policy) => return with_policy(agent, by_policy, nodes, is_from_file),
        // These change what runs, and have nothing to install.
        Delivery::OneSize(OneSize::Original | OneSize::Patched { .. }) | Delivery::InPlace(_) => return Ok(Vec::new()),
    };
    require_unmasked(&split.original.object)?;
    surge_cannot_finish(&split.original, &split.agent).into_iter().for_each(output::warn);
    if !agent.withheld.is_empty() {
        if agent.passes_through() {
            output::warn(format!(
                "{} passes through, since a sync cannot split it. To size it, {APPLY_FIRST}",
                split.agent
            ));
            return Ok(vec![split.original.object.clone()]);
        }
        output::warn(format!(
            "{} has no group for {} yet, since a sync cannot move running pods to one. To add it, {APPLY_FIRST}",
            split.agent,
            some_of(agent.withheld.iter().map(GroupKey::label))
        ));
    }
    if !installed.is_empty() && !installed.is_split() && split.rendered.len() > 1 {
        output::warn(format!(
            "{} is running unsplit. Installed over it, this output leaves every node with two agents or none for a \
             while; `apply` hands the pods over gently",
            split.agent
        ));
    }
    // The catch-all comes before the groups, so that it has given up its nodes before one of them takes them.
    let (groups, catch_all): (Vec<_>, Vec<_>) = split.rendered.iter().partition(|rendered| rendered.group.is_some());
    let mut daemon_sets =
        Vec::from_iter(catch_all.into_iter().chain(groups).map(|rendered| rendered.daemon_set.object.clone()));
    sync_waves::one_group_at_a_time(&mut daemon_sets);
    Ok([split.companions.clone(), daemon_sets].concat())
}

fn with_policy(agent: &RenderedAgent, by_policy: &ByPolicy, nodes: &[Node], is_from_file: bool) -> Result<Vec<Value>> {
    let (name, manifest) = (agent.name(), &agent.manifest);
    advice::against_policy(nodes).into_iter().for_each(output::warn);
    let api_version = advice::api_version(agent.policies.support, nodes)?;
    if agent.policies.support == Support::Unknown {
        output::note(format!("No server was asked, so the policies are written as {api_version}."));
    }
    if agent.installed.is_split() {
        output::warn(format!("{name} is split now; only `apply --via policy` ends that gently"));
    }
    let mut objects = by_policy.policy.objects(api_version, &agent.namespace, manifest)?;
    sync_waves::before(&manifest.object, &mut objects);
    let record = objects.first().map(PolicyRecord::read).transpose()?.flatten();
    if agent.mark == Mark::New && (!is_from_file || manifest.strategy.is_on_delete()) {
        let reason = match is_from_file {
            true => "its update strategy is OnDelete",
            false => "this output lacks its DaemonSet, which -f adds",
        };
        output::warn(format!("merging this restarts no pod of {name}, since {reason}; `apply` then resizes them"));
    }
    objects.extend(is_from_file.then(|| agent.mark.put_on(&manifest.object, record.map(|record| record.digest))));
    Ok(objects)
}

pub fn read_previous(input: &Input) -> Result<Vec<Value>> {
    let files = expand_folders(std::slice::from_ref(input), false)?;
    let objects = Vec::from_iter(documents::objects_in(&files)?.into_iter().flatten());
    if objects.is_empty() && !input.is_stdin() {
        output::warn(format!("{input} is empty; `> {input}` empties a file before it is read, so write to another"));
    }
    Ok(objects)
}
