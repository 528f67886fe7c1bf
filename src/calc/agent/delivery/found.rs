//! Finds the agents in the user's input, each with what is stored of it. Nothing is sized yet.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use super::split::template::{self, Template};
use crate::calc::agent::installed::agent::{InstalledAgent, agent_of};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::manifest;
use crate::calc::agent::installed::policies::{Policies, Purpose, STABLE};
use crate::calc::agent::installed::record::{NamedRecord, PolicyRecord, Record, Stored};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::rules::config::Config;
use crate::calc::agent::rules::input::RulesInput;
use crate::calc::agent::rules::resolved::Rules;
use crate::error::problem;
use crate::model::kind;
use crate::model::object::{Json, MASKED_ANNOTATION};

/// Where the agents' manifests come from.
pub enum AgentSource<'a> {
    /// Any objects. Each DaemonSet among them is an agent, or part of an earlier render of one.
    Manifests(&'a [Value]),
    Template(&'a dyn Template),
    /// An agent in the default namespace, which is rendered from its stored original.
    Installed(InstalledAgent),
}

/// One item of the input or of the output, in the order of the input.
pub enum Item<A> {
    Agent(Box<A>),
    /// An object that passes through unchanged.
    Other(Value),
    /// A DaemonSet that is left alone. It passes through too.
    Skipped(Value),
}

pub enum Manifest<'a> {
    Plain(Box<DaemonSet>),
    Template(&'a dyn Template),
}

pub struct FoundAgent<'a> {
    pub state: AgentState,
    pub manifest: Manifest<'a>,
    /// The rules that it was last sized by.
    pub stored: Option<Rules>,
    /// The records of its last split, and that of its last policy.
    pub records: Vec<NamedRecord>,
    pub policy: Option<PolicyRecord>,
    /// What `--previous` holds of it, if that was given.
    pub previous: Option<InstalledAgent>,
    /// The section that its usage gives, if it has no rules.
    pub measured: Option<Config>,
}

impl FoundAgent<'_> {
    /// The item for an agent that is left alone.
    pub fn skipped<A>(&self) -> Item<A> {
        Item::Skipped(match &self.manifest {
            Manifest::Plain(manifest) => manifest.object.clone(),
            Manifest::Template(_) => serde_json::json!({"metadata": {"name": self.state.agent.name}}),
        })
    }
}

pub struct Finder<'a> {
    pub rules: &'a RulesInput,
    /// The DaemonSets in the cluster, by namespace. Their groups keep their names and sizes.
    pub daemon_sets: &'a BTreeMap<String, Vec<Value>>,
    /// The agents' policies in the cluster, by namespace and name.
    pub policies: &'a BTreeMap<(String, String), Policies>,
    /// The objects of `--previous`, whose groups and rules count in place of the cluster's.
    pub previous: Option<&'a [Value]>,
    /// The namespace of a DaemonSet that names none.
    pub default_namespace: &'a str,
}

/// Finds one agent that has been read already. `daemon_sets` are those of its namespace.
pub fn one<'a>(
    source: AgentSource<'a>,
    (state, daemon_sets): (&AgentState, &[Value]),
    rules: &RulesInput,
) -> Result<Vec<Item<FoundAgent<'a>>>> {
    let AgentState { namespace, agent, policies, .. } = state;
    let daemon_sets = &[(namespace.clone(), daemon_sets.to_vec())].into();
    let policies = &[((namespace.clone(), agent.name.clone()), policies.clone())].into();
    Finder { rules, daemon_sets, policies, previous: None, default_namespace: namespace }.find(source)
}

pub fn agents<A>(items: &[Item<A>]) -> impl Iterator<Item = &A> {
    items.iter().filter_map(|item| if let Item::Agent(agent) = item { Some(&**agent) } else { None })
}

pub fn namespace_of<'a>(object: &'a Value, default: &'a str) -> &'a str {
    if object.namespace().is_empty() { default } else { object.namespace() }
}

impl Finder<'_> {
    pub fn find<'a>(&self, source: AgentSource<'a>) -> Result<Vec<Item<FoundAgent<'a>>>> {
        let found = match source {
            AgentSource::Manifests(objects) => return self.in_manifests(objects),
            AgentSource::Installed(agent) if self.skips(self.default_namespace, &agent.name)? => {
                return Ok(agent
                    .members
                    .iter()
                    .map(|member| Item::Skipped(manifest::cleaned(&member.object)))
                    .collect());
            }
            AgentSource::Template(template) => self.of_template(template)?,
            AgentSource::Installed(agent) => self.of_installed(agent)?,
        };
        Ok(vec![Item::Agent(found.into())])
    }

    fn in_manifests<'a>(&self, objects: &[Value]) -> Result<Vec<Item<FoundAgent<'a>>>> {
        let mut items = Vec::new();
        for object in objects {
            if !kind::DAEMON_SET.describes(object) {
                items.push(Item::Other(object.clone()));
                continue;
            }
            let (namespace, name) = (namespace_of(object, self.default_namespace), agent_of(object)?);
            if self.skips(namespace, &name)? {
                self.require_not_rendered(object, namespace, &name)?;
                items.push(Item::Skipped(object.clone()));
                continue;
            }
            let installed = InstalledAgent::find(&name, self.daemon_sets_in(namespace))?;
            let Some(record) = Record::read(object)? else {
                let mut found =
                    self.agent(namespace, plain(manifest::cleaned(object))?, installed.records(), installed)?;
                found.follow_policy_among(objects)?;
                items.push(Item::Agent(found.into()));
                continue;
            };
            // The object comes from an earlier render, which is made again from its catch-all.
            let earlier = self.find_among(objects, namespace, &name)?;
            match earlier.catch_all().zip(earlier.catch_all_record()) {
                Some((catch_all, stored)) if !stored.from_template => {
                    if record.group.is_none() {
                        let records = if earlier.members.len() > 1 { earlier.records() } else { installed.records() };
                        let found = self.agent(namespace, plain(catch_all.unsplit()?)?, records, installed)?;
                        items.push(Item::Agent(FoundAgent { stored: Some(stored.rules), ..found }.into()));
                    }
                }
                // Without the catch-all or the template, nothing says what the object was made from.
                _ => items.push(Item::Other(object.clone())),
            }
        }
        Ok(items)
    }

    /// Merging the plain manifest of a split agent would put two on each node. That of one whose policy is in Git would
    /// take its sizes away.
    fn require_not_rendered(&self, object: &Value, namespace: &str, name: &str) -> Result<()> {
        let Some(previous) = self.previous.filter(|_| object.annotation(Record::ANNOTATION).is_none()) else {
            return Ok(());
        };
        let (installed, [policy, _]) = (
            InstalledAgent::find(name, self.daemon_sets_in(namespace))?,
            Purpose::Size.objects(STABLE, namespace, name),
        );
        let is_split = match installed.is_empty() {
            true => self.find_among(previous, namespace, name)?.is_split(),
            false => installed.is_split(),
        };
        if is_split || previous.iter().any(|other| other.name() == policy.name()) {
            let message =
                format!("the config leaves {name} alone, but it is sized, and its plain manifest would undo that");
            return Err(problem(
                message,
                "give it a section; or, to end its sizing, `revert` it and commit its manifest",
            ));
        }
        Ok(())
    }

    fn of_template<'a>(&self, template: &'a dyn Template) -> Result<FoundAgent<'a>> {
        let (name, probed) = template::probe(template, &self.rules.top_level()?)?;
        let namespace = namespace_of(&probed.object, self.default_namespace);
        let rules = self.rules.for_agent(namespace, &name, None)?;
        if rules.config.skip {
            return Err(problem(
                format!("the config skips {name}, so its template gives nothing"),
                "give it a section",
            ));
        }
        let (installed, records) = template.dialect().find_installed(&name, self.daemon_sets_in(namespace), &rules)?;
        self.agent(namespace, Manifest::Template(template), records, installed)
    }

    fn of_installed<'a>(&self, installed: InstalledAgent) -> Result<FoundAgent<'a>> {
        if installed.catch_all_record().is_some_and(|record| record.from_template) {
            let message = format!("{} was made from a template", installed.name);
            return Err(problem(message, "pass that template with --template"));
        }
        let Some(mut original) = installed.original()?.map(|original| original.manifest) else {
            let message = format!("the catch-all of {} is gone, and the original with it", installed.name);
            return Err(problem(message, "give its manifest with -f"));
        };
        // If a snapshot has masked the catch-all, it has masked the stored original too.
        if let Some(masked) = installed.catch_all().and_then(|member| member.object.annotation(MASKED_ANNOTATION)) {
            *original.make(&["metadata", "annotations", MASKED_ANNOTATION]) = masked.into();
        }
        let found = self.agent(self.default_namespace, plain(original)?, installed.records(), installed)?;
        let running = found.state.agent.stored_rules(&found.state.policies)?;
        Ok(FoundAgent { stored: running.or(found.stored), ..found })
    }

    /// `records` are those of the last split. `--previous` replaces them, and the stored rules if it has any.
    fn agent<'a>(
        &self,
        namespace: &str,
        manifest: Manifest<'a>,
        records: Vec<NamedRecord>,
        agent: InstalledAgent,
    ) -> Result<FoundAgent<'a>> {
        let policies = self.policies.get(&(namespace.to_owned(), agent.name.clone())).cloned().unwrap_or_default();
        let (stored, policy) = (agent.stored_rules(&policies)?, policies.record()?);
        let state = AgentState { namespace: namespace.to_owned(), agent, policies, ..AgentState::default() };
        let mut found = FoundAgent { state, manifest, stored, records, policy, previous: None, measured: None };
        if let Some(objects) = self.previous {
            let previous = self.find_among(objects, namespace, &found.state.agent.name)?;
            found.records = previous.records();
            found.stored = previous.catch_all_record().map(|record| record.rules).or(found.stored);
            found.previous = Some(previous);
            found.follow_policy_among(objects)?;
        }
        Ok(found)
    }

    fn skips(&self, namespace: &str, agent: &str) -> Result<bool> {
        Ok(self.rules.for_agent(namespace, agent, None)?.config.skip)
    }

    fn daemon_sets_in(&self, namespace: &str) -> &[Value] {
        self.daemon_sets.get(namespace).map_or(&[], Vec::as_slice)
    }

    /// Finds an agent in manifests, which may be of any kind and namespace.
    fn find_among(&self, objects: &[Value], namespace: &str, agent: &str) -> Result<InstalledAgent> {
        let daemon_sets = objects.iter().filter(|object| kind::DAEMON_SET.describes(object));
        InstalledAgent::find(
            agent,
            daemon_sets.filter(|object| namespace_of(object, self.default_namespace) == namespace),
        )
    }
}

impl FoundAgent<'_> {
    /// The stored rules, with what this run adds to them.
    pub fn take_rules(&mut self, input: &RulesInput) -> Result<Rules> {
        let (stored, (namespace, name)) = (self.stored.take(), self.state.id());
        let Manifest::Plain(manifest) = &self.manifest else { return input.for_agent(namespace, name, stored) };
        let earlier_default = match &self.policy {
            Some(policy) => policy.default_container.clone(),
            None => {
                self.state.agent.catch_all().map(|member| member.container_names.default.clone()).unwrap_or_default()
            }
        };
        input.for_manifest((namespace, name), stored, (&manifest.container_names, &earlier_default))
    }

    /// If the objects hold an earlier render of the agent's policy, that is what it was last sized by.
    fn follow_policy_among(&mut self, objects: &[Value]) -> Result<()> {
        let [policy, _] = Purpose::Size.objects(STABLE, &self.state.namespace, &self.state.agent.name);
        let rendered = objects.iter().find(|object| (object.kind(), object.name()) == (policy.kind(), policy.name()));
        if let Some(record) = rendered.map(PolicyRecord::read).transpose()?.flatten() {
            (self.stored, self.policy) = (Some(record.rules.clone()), Some(record));
        }
        Ok(())
    }
}

fn plain<'a>(object: Value) -> Result<Manifest<'a>> {
    Ok(Manifest::Plain(DaemonSet::new(object)?.into()))
}
