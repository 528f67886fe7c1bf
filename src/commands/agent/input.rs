//! The agent and the sizing rules as the user gave them. They are checked before the cluster is asked anything.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::calc::agent::delivery::found::namespace_of;
use crate::calc::agent::delivery::split::template::{Template, probe};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::rules::input::RulesInput;
use crate::cli::sizing::{AgentArgs, SizingArgs};
use crate::cli::values::Reference;
use crate::error::{closest, problem};
use crate::files::input::{Input, expand_folders};
use crate::files::template::{self, TemplateFile};
use crate::files::{config, demo, documents};
use crate::model::kind::{self, Kind};
use crate::model::object::{Json, MASKED_ANNOTATION};
use crate::model::words::some_of;
use crate::source::Source;

pub enum Manifest {
    Objects(Vec<Value>),
    Template(TemplateFile),
    /// That of the DaemonSet with this name in the cluster.
    Live(String),
}

pub struct AgentInput {
    /// `None` if the user named no agent, which only `groups` allows.
    pub manifest: Option<Manifest>,
    pub rules: RulesInput,
}

pub fn read_rules(args: &SizingArgs) -> Result<RulesInput> {
    let config = args.config.as_ref().map(config::read).transpose()?;
    let input = RulesInput { config, flags: args.as_config(), ..RulesInput::default() };
    input.top_level()?;
    Ok(input)
}

impl AgentInput {
    pub fn read(agent: &AgentArgs, sizing: &SizingArgs, source: &Source) -> Result<Self> {
        let manifest = if let Some(reference) = &agent.live {
            Some(Manifest::Live(daemon_set_name(reference)?.to_owned()))
        } else if let Some(file) = &agent.template {
            Some(Manifest::Template(TemplateFile::read(file)?))
        } else if !agent.filename.is_empty() {
            Some(Manifest::Objects(manifests(&expand_folders(&agent.filename, agent.recursive)?)?))
        } else {
            source.is_demo.then(|| Manifest::Live(demo::AGENT.into()))
        };
        let implied_preset = match &manifest {
            Some(Manifest::Template(template)) => template.dialect().preset(),
            _ => None,
        };
        let rules =
            RulesInput { via: agent.via, starts_afresh: !agent.keep_rules, implied_preset, ..read_rules(sizing)? };
        Ok(Self { manifest, rules })
    }

    pub fn require_manifest(&self) -> Result<&Manifest> {
        self.manifest.as_ref().ok_or_else(|| {
            problem(
                "no agent is given",
                "pass -f FILE, daemonset/NAME or --template FILE; `apply` and `diff` also take -A",
            )
        })
    }

    /// The namespaces that the agents are in.
    pub fn namespaces(&self, source: &Source) -> Result<BTreeSet<String>> {
        let of_object = |object: &Value| match (&source.chosen_namespace, namespace_of(object, source.namespace())) {
            (Some(chosen), namespace) if chosen != namespace => {
                let message = format!("{} is in the namespace {namespace}, but -n says {chosen}", object.reference());
                Err(problem(message, "leave out -n"))
            }
            (_, namespace) => Ok(namespace.to_owned()),
        };
        match self.require_manifest()? {
            Manifest::Objects(objects) => {
                objects.iter().filter(|object| kind::DAEMON_SET.describes(object)).map(of_object).collect()
            }
            Manifest::Template(template) => {
                Ok([of_object(&probe(template, &self.rules.top_level()?)?.1.object)?].into())
            }
            Manifest::Live(_) => Ok([source.namespace().to_owned()].into()),
        }
    }

    /// The files that `--watch` follows.
    pub fn files(agent: &AgentArgs, sizing: &SizingArgs) -> Vec<Input> {
        let template = agent.template.iter().filter(|file| !template::is_built_in(file));
        agent.filename.iter().chain(template).chain(&sizing.config).cloned().collect()
    }
}

pub fn daemon_set_name(reference: &Reference) -> Result<&str> {
    match &reference.kind {
        Some(kind) if Kind::typed(kind) != Some(kind::DAEMON_SET) => Err(problem(
            format!("{kind}/{} is not a DaemonSet", reference.name),
            "write daemonset/NAME, or -f FILE for a file",
        )),
        _ => Ok(&reference.name),
    }
}

fn manifests(files: &[Input]) -> Result<Vec<Value>> {
    let mut objects = Vec::new();
    for (file, found) in files.iter().zip(documents::objects_in(files)?) {
        for object in found {
            require_unmasked(&object).with_context(|| file.to_string())?;
            if kind::DAEMON_SET.describes(&object) {
                DaemonSet::checked(object.clone()).with_context(|| file.to_string())?;
            } else {
                refuse_mistyped(&object).with_context(|| file.to_string())?;
            }
            objects.push(object);
        }
    }
    if objects.is_empty() {
        let names = some_of(files.iter().map(Input::to_string));
        return Err(problem(
            format!("{names} holds no objects"),
            "check the file, or the command that should have written it",
        ));
    }
    Ok(objects)
}

/// Such an object would pass through unsized, and the server would refuse it later. Other API groups have DaemonSets too.
fn refuse_mistyped(object: &Value) -> Result<()> {
    let (api_version, name) = (object.text(&["apiVersion"]), object.kind());
    let is_built_in_group = ["", "apps", "extensions"].contains(&kind::group_of(api_version).to_lowercase().as_str());
    if is_built_in_group && closest(name, ["DaemonSet"]).is_some() && Kind::built_in(api_version, name).is_none() {
        let message = format!("{} has the kind {name} of {api_version}, which no server has", object.name());
        return Err(problem(message, "write `apiVersion: apps/v1` and `kind: DaemonSet`"));
    }
    Ok(())
}

pub fn require_unmasked(object: &Value) -> Result<()> {
    match object.annotation(MASKED_ANNOTATION) {
        Some(_) => Err(problem(
            format!("{} comes from a snapshot, with its env values and args masked", object.reference()),
            "give its real manifest with -f, or use the live cluster",
        )),
        None => Ok(()),
    }
}
