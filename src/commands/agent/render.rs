//! `render`: manifests in, manifests out.

use anyhow::Result;
use serde_json::{Value, json};

use super::given::{Given, require_unmasked};
use super::resolve::{self, Agent, Entry, Options};
use crate::calc::agent::risks;
use crate::cli::agent::RenderArgs;
use crate::files::documents;
use crate::files::input::{Input, expand_folders};
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::{self, DataFormat};
use crate::source::Source;

pub async fn run(args: &RenderArgs, source: &Source) -> Result<Outcome> {
    let given = Given::read(&args.agent, &args.sizing, source)?;
    let previous = args.previous.as_ref().map(read_previous).transpose()?;
    let options = Options { prune: args.prune, previous: previous.as_deref(), only_looks: true, ..Options::default() };
    let resolved = resolve::resolve(&given, source, &options).await?;
    if resolved.agents.is_empty() {
        output::warn("there is no DaemonSet to split; everything passes through");
    }
    let mut objects: Vec<&Value> = Vec::new();
    for entry in &resolved.layout {
        match entry {
            Entry::Other(object) => objects.push(object),
            Entry::Agent(index) => {
                let Agent { split, live, .. } = &resolved.agents[*index];
                require_unmasked(&split.original.object)?;
                risks::surge_clash(&split.original).into_iter().for_each(output::warn);
                if !live.is_empty() && !live.is_split() {
                    output::warn(format!(
                        "{} is running unsplit. Installed over it, this output leaves every node with two agents or none \
                         for a while; `kubectl nodeagent apply` hands the pods over gently",
                        split.agent
                    ));
                }
                let (groups, catch_all): (Vec<_>, Vec<_>) = split.parts.iter().partition(|part| part.group.is_some());
                objects.extend(
                    split.companions.iter().chain(catch_all.iter().chain(&groups).map(|part| &part.daemon_set.object)),
                );
            }
        }
    }
    match args.output {
        DataFormat::Json => args.output.print(&json!({"apiVersion": "v1", "kind": "List", "items": objects}))?,
        DataFormat::Yaml => output::print(&objects.iter().map(data::yaml).collect::<Result<Vec<_>>>()?.join("---\n"))?,
    }
    Ok(Outcome::Done)
}

fn read_previous(input: &Input) -> Result<Vec<Value>> {
    let files = expand_folders(std::slice::from_ref(input), false)?;
    let objects = files.iter().map(documents::objects_in).collect::<Result<Vec<_>>>()?.concat();
    if objects.is_empty() {
        output::warn(format!("{input} is empty; `> {input}` empties a file before it is read, so write to another"));
    }
    Ok(objects)
}
