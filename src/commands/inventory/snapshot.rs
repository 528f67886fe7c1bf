//! `snapshot`: save what the other commands read.

use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use serde_json::Value;

use super::metrics::{self, NODE_METRICS};
use super::set_resources::AUTOSCALER;
use crate::calc::agent::installed::policies::Support;
use crate::calc::agent::usage::stored;
use crate::calc::mask::mask_and_mark;
use crate::cli::inventory::SnapshotArgs;
use crate::cluster::Cluster;
use crate::commands::usage;
use crate::error::{hint, problem};
use crate::files::snapshot::SnapshotFiles;
use crate::files::snapshot::header::Header;
use crate::files::snapshot::write::{Part, check_writable, replace_file, write_list};
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::words::count;
use crate::model::workload;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::DataFormat;
use crate::source::{Backend, Source};

/// The kinds that are saved besides the workloads.
const KINDS: [Kind; 12] = [
    kind::NODE,
    kind::POD,
    kind::NAMESPACE,
    kind::LIMIT_RANGE,
    kind::RESOURCE_QUOTA,
    kind::PRIORITY_CLASS,
    kind::DISRUPTION_BUDGET,
    kind::SERVICE,
    kind::VOLUME,
    kind::VOLUME_CLAIM,
    kind::CSI_NODE,
    AUTOSCALER,
];

pub async fn run(args: &SnapshotArgs, source: &Source) -> Result<Outcome> {
    let file = Some(args.file.as_path()).filter(|file| *file != Path::new("-"));
    if let Some(file) = file {
        check_writable(file)?;
    }
    let named_yaml = args.file.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
    let format = args.output.unwrap_or(if named_yaml { DataFormat::Yaml } else { DataFormat::Json });
    let namespace = source.chosen_namespace.as_deref().filter(|_| !args.all_namespaces);
    let queries = queries(args, source, namespace).await?;

    let mut header = Header { namespaces: Vec::from_iter(namespace.map(str::to_owned)), ..Header::default() };
    let history = &args.history;
    let mut agent_usage = Part::default();
    if args.usage || history.source_kind()?.is_some() {
        let found =
            usage::read(source, namespace, &[], Support::Unknown, history).await.context("nothing was saved")?;
        found.errors.iter().for_each(|error| output::warn(format!("{error:#}, so its usage is left out")));
        for (agent, used) in found.agents {
            agent_usage.add(&stored::to_object(&agent.namespace, agent.name(), &used), format)?;
        }
    }
    let found = match &source.backend {
        Backend::Live(cluster) => try_join_all(queries.iter().map(|query| list(cluster, query, format))).await?,
        Backend::Files(files) => copy(files, &queries, format, &mut header)?,
    };
    let refused = queries.iter().zip(&found).filter(|(_, part)| part.is_none()).map(|(query, _)| &query.kind);
    let (names, plurals): (Vec<_>, Vec<_>) = refused.map(|kind| (kind.name.to_string(), kind.plural.clone())).unzip();
    if found.iter().take(2).all(Option::is_none) {
        let doctor = hint::nodeagent_live(&["doctor", "snapshot"]);
        let hint = format!("pass -n with a namespace that you may read; {doctor} lists what you lack");
        return Err(problem("you may list neither nodes nor pods, so nothing was saved", hint));
    }
    if !names.is_empty() {
        output::warn(format!("you may not list {}, so they are missing", plurals.join(", ")));
    }
    header.refused = names;
    header.from_dump &= !source.is_demo;
    let mut parts: Vec<Part> = found.into_iter().flatten().collect();
    let mut node_usage = Part::default();
    for item in metrics::list(source, &Query::all(NODE_METRICS)).await.unwrap_or_default() {
        add(&mut node_usage, item, format)?;
    }
    parts.extend([node_usage, agent_usage]);

    let objects = count(parts.iter().map(|part| part.count).sum(), "object");
    match file {
        Some(file) => {
            replace_file(file, |out| write_list(out, &header, parts, format))?;
            output::note(format!("Saved {objects} to {}, with env values, args and commands masked.", file.display()));
        }
        None => match write_list(&mut io::stdout().lock(), &header, parts, format) {
            Err(error)
                if error.downcast_ref::<io::Error>().is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe) => {}
            written => written.context("cannot write to standard output")?,
        },
    }
    Ok(Outcome::Done)
}

/// Returns a query for each kind to save. The first two are for nodes and pods.
async fn queries(args: &SnapshotArgs, source: &Source, namespace: Option<&str>) -> Result<Vec<Query>> {
    let of = |kind| Query::all(kind).within(namespace);
    let mut queries: Vec<Query> = KINDS.into_iter().chain(workload::KINDS).map(|kind| of(kind).optional()).collect();
    for typed in &args.include {
        let kind = source.kind_typed(typed).await?;
        if kind == kind::SECRET {
            return Err(problem("Secrets are never saved", "leave them out of --include"));
        }
        if kind == kind::CONFIG_MAP {
            output::warn(
                "in the data of ConfigMaps, only what is named like a credential is masked; check the file before you share it",
            );
        }
        if kind != NODE_METRICS && queries.iter().all(|query| query.kind != kind) {
            queries.push(of(kind));
        }
    }
    Ok(queries)
}

/// Returns None if the server refuses an optional query.
async fn list(cluster: &Cluster, query: &Query, format: DataFormat) -> Result<Option<Part>> {
    match cluster.gather(query, |part, object| add(part, object, format)).await {
        Ok((part, _)) => Ok(Some(part)),
        Err(error) if query.optional && error.is_forbidden_or_not_found() => Ok(None),
        Err(error) => Err(error).with_context(|| format!("nothing was saved: cannot list {}", query.kind.plural)),
    }
}

fn copy(
    files: &SnapshotFiles,
    queries: &[Query],
    format: DataFormat,
    header: &mut Header,
) -> Result<Vec<Option<Part>>> {
    let mut parts: Vec<Part> = queries.iter().map(|_| Part::default()).collect();
    let contents = files.each(&queries.iter().map(|query| &query.kind).collect::<Vec<_>>(), |index, object| {
        let in_scope =
            queries[index].namespace.as_deref().is_none_or(|namespace| [namespace, ""].contains(&object.namespace()));
        if in_scope { add(&mut parts[index], object, format) } else { Ok(()) }
    })?;
    header.from_dump = contents.is_dump();
    match (contents.namespaces(), header.namespaces.first()) {
        (Some(saved), None) => header.namespaces = saved.into_iter().map(str::to_owned).collect(),
        (Some(saved), Some(asked)) if !saved.contains(&asked.as_str()) => {
            let message = format!("the snapshot holds only the namespace {}, so nothing was saved", saved.join(", "));
            return Err(problem(message, "leave out -n"));
        }
        _ => {}
    }
    Ok(queries.iter().zip(parts).map(|(query, part)| (!contents.was_refused(&query.kind)).then_some(part)).collect())
}

fn add(part: &mut Part, mut object: Value, format: DataFormat) -> Result<()> {
    object.take_at(&["metadata", "managedFields"]);
    mask_and_mark(&mut object);
    part.add(&object, format)
}
