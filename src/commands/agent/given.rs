//! The agent and the sizing rules as the user gave them, read and checked before the cluster is asked anything.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::calc::agent::manifest::DaemonSet;
use crate::calc::agent::settings::{Settings, with_flags};
use crate::cli::sizing::{AgentArgs, SizingArgs};
use crate::cli::values::Reference;
use crate::error::problem;
use crate::files::input::{Input, expand_folders};
use crate::files::template::{self, TemplateFile};
use crate::files::{config, demo, documents};
use crate::model::kind::{self, Kind};
use crate::model::object::{Json, MASKED_ANNOTATION};
use crate::model::words::some_of;
use crate::source::Source;

pub enum GivenAgent {
    Manifests(Vec<Value>),
    Template(TemplateFile),
    Live(String),
    None,
}

pub struct Sizing {
    config: Option<Value>,
    flags: Value,
}

pub struct Given {
    pub agent: GivenAgent,
    pub sizing: Sizing,
}

impl Sizing {
    pub fn read(args: &SizingArgs) -> Result<Self> {
        let sizing = Self { config: args.config.as_ref().map(config::read).transpose()?, flags: args.as_config() };
        sizing.settings(None)?;
        Ok(sizing)
    }

    /// `remembered` are the settings that the agent was last split with. A config file replaces them; flags add to them.
    pub fn settings(&self, remembered: Option<Value>) -> Result<Settings> {
        Settings::parse(&with_flags(self.config.clone().or(remembered).unwrap_or_else(|| json!({})), &self.flags))
    }
}

impl Given {
    pub fn read(agent: &AgentArgs, sizing: &SizingArgs, source: &Source) -> Result<Self> {
        let agent = match (&agent.live, &agent.template) {
            (Some(reference), _) => GivenAgent::Live(daemon_set_name(reference)?.to_owned()),
            (_, Some(file)) => GivenAgent::Template(TemplateFile::read(file)?),
            _ if !agent.filename.is_empty() => {
                GivenAgent::Manifests(manifests(&expand_folders(&agent.filename, agent.recursive)?)?)
            }
            _ if source.is_demo => GivenAgent::Live(demo::AGENT.into()),
            _ => GivenAgent::None,
        };
        Ok(Self { agent, sizing: Sizing::read(sizing)? })
    }

    /// For `--watch`.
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
    for file in files {
        for object in documents::objects_in(file)? {
            require_unmasked(&object).with_context(|| file.to_string())?;
            if kind::DAEMON_SET.describes(&object) {
                DaemonSet::checked(object.clone()).with_context(|| file.to_string())?;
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

pub fn require_unmasked(object: &Value) -> Result<()> {
    match object.annotation(MASKED_ANNOTATION) {
        Some(_) => Err(problem(
            format!("{} comes from a snapshot, with its env values and args masked", object.reference()),
            "give its real manifest with -f, or use the live cluster",
        )),
        None => Ok(()),
    }
}
