//! `post-render`: the filter that keeps a split agent split through Helm and kustomize.

use anyhow::{Context, Result};
use serde_json::Value;

use super::input::{AgentInput, Manifest, read_rules};
use super::read::{RenderOptions, read_and_render};
use super::render::{objects_of, read_previous};
use crate::calc::agent::delivery::found::Item;
use crate::calc::agent::delivery::split::post_render::{is_identity_key, reproduce};
use crate::calc::agent::delivery::sync_waves;
use crate::calc::agent::installed::agent::{InstalledAgent, agent_of};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::managers;
use crate::calc::agent::installed::manifest::remove_metadata;
use crate::calc::agent::installed::record::AGENT_LABEL;
use crate::calc::agent::rules::file::ConfigFile;
use crate::calc::agent::rules::input::RulesInput;
use crate::cli::agent::PostRenderArgs;
use crate::error::problem;
use crate::files::documents;
use crate::model::kind;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::words::{count, some_of};
use crate::outcome::Outcome;
use crate::output;
use crate::output::data;
use crate::source::{Source, SourceArgs};

/// Helm passes none of its flags on to a post-renderer, but it does pass on the variables that it reads itself.
pub fn complete_source(args: &PostRenderArgs, source: &mut SourceArgs) {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    source.namespace = source.namespace.take().or(variable("HELM_NAMESPACE"));
    source.connection.context = source.connection.context.take().or(variable("HELM_KUBECONTEXT"));
    if source.snapshot.is_empty() && !source.demo {
        source.snapshot.extend(args.previous.clone());
    }
}

pub async fn run(args: &PostRenderArgs, source: &Source) -> Result<Outcome> {
    let mut rules = read_rules(&args.sizing)?;
    let (origin, text) = (args.filename.to_string(), args.filename.text()?);
    let list = documents::parse(&text, &origin)?.into_iter().find(|document| document.kind() == "ResourceList");
    let objects = match &list {
        Some(list) => {
            rules.config = rules.config.or(function_config(list)?);
            list.list(&["items"]).to_vec()
        }
        None => documents::objects(&text, &origin)?,
    };
    output::note(match source.live() {
        Some(cluster) => format!("post-render reads the context {} ({}).", cluster.context(), cluster.address()),
        None => "post-render reads only files.".to_owned(),
    });
    let previous = args.previous.as_ref().map(read_previous).transpose()?;
    let mut items = Vec::new();
    for object in objects {
        // What has been rendered already passes through, so the filter can run twice.
        let is_rendered = object.label(AGENT_LABEL).is_some();
        if !kind::DAEMON_SET.describes(&object) || is_rendered || managers::is_helm_hook(&object) {
            items.push(object);
            continue;
        }
        DaemonSet::checked(object.clone()).with_context(|| origin.clone())?;
        let mut rendered = render(&object, &rules, previous.as_deref(), source).await?;
        keep_identity(&object, &mut rendered);
        items.extend(rendered);
    }
    match list {
        Some(mut list) => {
            *list.make(&["items"]) = items.into();
            output::print(&data::yaml_documents(&[list])?)?;
        }
        None => output::print(&data::yaml_documents(&items)?)?,
    }
    Ok(Outcome::Done)
}

/// The sizing rules in kustomize's `functionConfig`: its `spec`, or the key `config` of a ConfigMap.
fn function_config(list: &Value) -> Result<Option<ConfigFile>> {
    let config = match list["functionConfig"].at(&["data", "config"]).as_str() {
        Some(text) => documents::parse(text, "functionConfig")?.pop(),
        None => list["functionConfig"].get("spec").cloned(),
    };
    config.map(|config| ConfigFile::read(&config).context("functionConfig")).transpose()
}

/// kustomize finds an object again by its annotations. Only the one that has its name keeps them.
fn keep_identity(object: &Value, rendered: &mut [Value]) {
    let annotations = object.at(&["metadata", "annotations"]).as_object().into_iter().flatten();
    let identity: Vec<_> = annotations.filter(|(key, _)| is_identity_key(key)).collect();
    for rendered in rendered.iter_mut().filter(|_| !identity.is_empty()) {
        remove_metadata(rendered, is_identity_key);
        if kind::DAEMON_SET.describes(rendered) && rendered.name() == object.name() {
            identity
                .iter()
                .for_each(|(key, value)| *rendered.make(&["metadata", "annotations", key]) = (*value).clone());
        }
    }
}

async fn render(object: &Value, rules: &RulesInput, previous: Option<&[Value]>, source: &Source) -> Result<Vec<Value>> {
    let name = object.name();
    let (namespace, installed) = find(object, previous, source).await?;
    if installed.is_split() {
        let mut rendered = reproduce(object, &installed).with_context(|| name.to_owned())?;
        sync_waves::one_group_at_a_time(&mut rendered);
        let groups = count(rendered.len() - 1, "group");
        output::note(format!("{name} keeps its {groups} and its stored rules. Only `apply` changes those."));
        return Ok(rendered);
    }
    if !installed.is_empty() {
        output::note(format!("{name} runs unsplit in {namespace}, and passes through. `apply` can size it."));
        return Ok(vec![object.clone()]);
    }
    // Helm shows nothing of what we print, and an agent that is not installed has no usage.
    if !rules.names_sizes() {
        output::note(format!("{name} is not installed in {namespace}, and passes through, since no rules are given."));
        return Ok(vec![object.clone()]);
    }
    let input = AgentInput { manifest: Some(Manifest::Objects(vec![object.clone()])), rules: rules.clone() };
    let (items, observed) = read_and_render(&input, source, &RenderOptions::default()).await?;
    match &items[..] {
        [Item::Agent(agent)] if agent.delivery.daemon_sets().is_some() => {
            output::note(format!("{name} is not installed in {namespace} yet, so it is sized as by `render`."));
            objects_of(agent, &observed.nodes.nodes, true)
        }
        // A policy that is part of this release would be missing from the next one, and Helm would delete it.
        [Item::Agent(_)] => {
            output::note(format!("{name} passes through. `apply --via policy` installs its policy."));
            Ok(vec![object.clone()])
        }
        _ => Ok(vec![object.clone()]),
    }
}

/// The agent as it is installed, and its namespace.
///
/// Many charts leave the namespace to Helm's `-n`, which does not reach us. Passing a split agent through for lack of
/// it would put two agents on every node, so every namespace is searched then.
async fn find(object: &Value, previous: Option<&[Value]>, source: &Source) -> Result<(String, InstalledAgent)> {
    let name = object.name();
    let stated =
        Some(object.namespace()).filter(|namespace| !namespace.is_empty()).or(source.chosen_namespace.as_deref());
    let daemon_sets = match previous {
        Some(objects) => objects.iter().filter(|object| kind::DAEMON_SET.describes(object)).cloned().collect(),
        None => {
            let listed = source.read(&[Query::all(kind::DAEMON_SET).within(stated).optional()]).await?;
            if listed.was_refused(&kind::DAEMON_SET) {
                let place = stated.unwrap_or("all namespaces");
                let hint = "pass the release's namespace with -n or HELM_NAMESPACE, as a user who may";
                return Err(problem(
                    format!("you may not list DaemonSets in {place}, so {name} cannot be found"),
                    hint,
                ));
            }
            listed.all::<Value>(&kind::DAEMON_SET)?
        }
    };
    // A DaemonSet of this name that selects other pods is another release's.
    let selector = |object: &Value| object.at(&["spec", "selector"]).clone();
    let foreign = daemon_sets.iter().filter(|other| other.name() == name && selector(other) != selector(object));
    let foreign: Vec<&str> =
        foreign.map(Json::namespace).filter(|found| !["", source.namespace()].contains(found)).collect();
    let is_here = |other: &&Value| match stated {
        Some(namespace) => [namespace, ""].contains(&other.namespace()),
        None => !foreign.contains(&other.namespace()),
    };
    let members = || {
        daemon_sets
            .iter()
            .filter(is_here)
            .filter(|other| agent_of(other).map_or(other.name() == name, |agent| agent == name))
    };
    let mut namespaces: Vec<&str> = members().map(Json::namespace).filter(|namespace| !namespace.is_empty()).collect();
    namespaces.dedup();
    if namespaces.len() > 1 {
        let message = format!("the manifest of {name} names no namespace, and it runs in {}", some_of(namespaces));
        return Err(problem(message, "pass the release's namespace with -n or HELM_NAMESPACE"));
    }
    let namespace = namespaces.first().copied().or(stated).unwrap_or(source.namespace());
    Ok((namespace.to_owned(), InstalledAgent::find(name, members())?))
}
