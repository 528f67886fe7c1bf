//! Rendering, as one function of the user's objects, the nodes and the rules.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde_json::Value;

use super::method::{ByPolicy, Delivery, OneSize};
use super::split::render::{self, Split, SplitInput};
use super::split::template::{self, Template};
use crate::calc::agent::installed::agent::{InstalledAgent, agent_of};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::manifest;
use crate::calc::agent::installed::policies::Policies;
use crate::calc::agent::installed::record::{NamedRecord, Record, Stored};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::rules::config::Via;
use crate::calc::agent::rules::resolved::{Rules, RulesInput};
use crate::error::problem;
use crate::model::kind;
use crate::model::node::Node;
use crate::model::object::{Json, MASKED_ANNOTATION};
use crate::model::words::some_of;

/// Where the agents' manifests come from.
pub enum AgentSource<'a> {
    /// Any objects. Each DaemonSet among them is an agent, or part of an earlier render of one.
    Manifests(&'a [Value]),
    Template(&'a dyn Template),
    /// An agent in the default namespace, which is rendered from its stored original.
    Installed(InstalledAgent),
}

pub struct RenderInput<'a> {
    pub rules: &'a RulesInput,
    pub nodes: &'a [Node],
    /// The DaemonSets in the cluster, by namespace. Their groups keep their names and sizes.
    pub daemon_sets: &'a BTreeMap<String, Vec<Value>>,
    /// The agents' policies in the cluster, by namespace and name.
    pub policies: &'a BTreeMap<(String, String), Policies>,
    /// The objects of `--previous`, whose groups count in place of the cluster's.
    pub previous: Option<&'a [Value]>,
    /// The namespace of a DaemonSet that names none.
    pub default_namespace: &'a str,
    pub prune: bool,
    /// The groups of a canary. If there are none, every group is rendered.
    pub only_groups: &'a [String],
}

/// One item of the output, in the order of the input.
pub enum Item {
    Agent(Box<RenderedAgent>),
    /// An object that passes through unchanged.
    Other(Value),
    /// A DaemonSet that the config skips. It passes through too.
    Skipped(Value),
}

pub struct RenderedAgent {
    pub namespace: String,
    /// The one DaemonSet that the sizes were calculated from.
    pub manifest: DaemonSet,
    pub delivery: Delivery,
    pub policies: Policies,
    pub installed: InstalledAgent,
    pub rules: Rules,
    /// Whether this run gave sizing flags or a config.
    pub are_rules_given: bool,
    /// Whether the running agent has stored rules that this render does not follow, and that no config replaces.
    pub drops_stored_rules: bool,
    /// The records of the split that this one follows.
    pub previous: Vec<NamedRecord>,
}

impl RenderedAgent {
    pub fn name(&self) -> &str {
        &self.installed.name
    }

    pub fn is_from_template(&self) -> bool {
        self.delivery.daemon_sets().is_some_and(|split| split.from_template)
    }

    /// What was read of the agent for the render.
    pub fn state(&self) -> AgentState {
        let (namespace, agent, policies) = (self.namespace.clone(), self.installed.clone(), self.policies.clone());
        AgentState { namespace, agent, policies, ..AgentState::default() }
    }
}

pub fn render(source: AgentSource, input: &RenderInput) -> Result<Vec<Item>> {
    let items = match source {
        AgentSource::Manifests(objects) => input.render_manifests(objects)?,
        AgentSource::Template(template) => vec![input.render_template(template)?],
        AgentSource::Installed(agent) if input.skips(input.default_namespace, &agent.name)? => {
            agent.members.iter().map(|member| Item::Skipped(manifest::cleaned(&member.object))).collect()
        }
        AgentSource::Installed(agent) => vec![input.render_installed(agent)?],
    };
    let mut names = BTreeSet::new();
    for agent in agents(&items) {
        let groups = agent.delivery.daemon_sets().into_iter().flat_map(|split| split.rendered.iter().rev().skip(1));
        for name in [agent.name()].into_iter().chain(groups.map(|rendered| rendered.daemon_set.name())) {
            if !names.insert((&agent.namespace, name)) {
                let message = format!("two DaemonSets would be named {name}");
                return Err(problem(message, "give each agent once, or rename one"));
            }
        }
    }
    Ok(items)
}

/// Renders one agent that has been read already. `daemon_sets` are those of its namespace.
pub fn render_one(
    source: AgentSource,
    (state, daemon_sets): (&AgentState, &[Value]),
    rules: &RulesInput,
    nodes: &[Node],
    (prune, only_groups): (bool, &[String]),
) -> Result<Vec<Item>> {
    let AgentState { namespace, agent, policies, .. } = state;
    let daemon_sets = &[(namespace.clone(), daemon_sets.to_vec())].into();
    let policies = &[((namespace.clone(), agent.name.clone()), policies.clone())].into();
    let (previous, default_namespace) = (None, namespace);
    render(
        source,
        &RenderInput { rules, nodes, daemon_sets, policies, previous, default_namespace, prune, only_groups },
    )
}

pub fn agents(items: &[Item]) -> impl Iterator<Item = &RenderedAgent> {
    items.iter().filter_map(|item| if let Item::Agent(agent) = item { Some(&**agent) } else { None })
}

/// Says which DaemonSets the config skips, if any.
pub fn skipped(items: &[Item]) -> Option<String> {
    let names = some_of(
        items.iter().filter_map(|item| if let Item::Skipped(object) = item { Some(object.name()) } else { None }),
    );
    (!names.is_empty()).then(|| format!("The config leaves {names} alone."))
}

pub fn namespace_of<'a>(object: &'a Value, default: &'a str) -> &'a str {
    if object.namespace().is_empty() { default } else { object.namespace() }
}

#[derive(Clone, Copy)]
enum Manifest<'a> {
    Plain(&'a DaemonSet),
    Template(&'a dyn Template),
}

impl RenderInput<'_> {
    fn render_manifests(&self, objects: &[Value]) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for object in objects {
            if !kind::DAEMON_SET.describes(object) {
                items.push(Item::Other(object.clone()));
                continue;
            }
            let (namespace, name) = (namespace_of(object, self.default_namespace), agent_of(object)?);
            if self.skips(namespace, &name)? {
                items.push(Item::Skipped(object.clone()));
                continue;
            }
            let installed = InstalledAgent::find(&name, self.daemon_sets_in(namespace))?;
            let Some(record) = Record::read(object)? else {
                let stored = installed.stored_rules(&self.policies_of(namespace, &name))?;
                items.push(self.render_manifest(
                    namespace,
                    manifest::cleaned(object),
                    stored.filter(|_| self.rules.keeps_stored),
                    installed.records(),
                    installed,
                )?);
                continue;
            };
            // The object comes from an earlier render, which is made again from its catch-all.
            let earlier = self.find_among(objects, namespace, &name)?;
            match earlier.catch_all().zip(earlier.catch_all_record()) {
                Some((catch_all, stored)) if !stored.from_template => {
                    if record.group.is_none() {
                        let records = if earlier.members.len() > 1 { earlier.records() } else { installed.records() };
                        items.push(self.render_manifest(
                            namespace,
                            catch_all.unsplit()?,
                            Some(stored.rules),
                            records,
                            installed,
                        )?);
                    }
                }
                // Without the catch-all or the template, nothing says what the object was made from.
                _ => items.push(Item::Other(object.clone())),
            }
        }
        Ok(items)
    }

    fn render_template(&self, template: &dyn Template) -> Result<Item> {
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
        self.deliver(namespace, rules, records, installed, Manifest::Template(template))
    }

    fn render_installed(&self, installed: InstalledAgent) -> Result<Item> {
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
        let stored_rules = installed.stored_rules(&self.policies_of(self.default_namespace, &installed.name))?;
        self.render_manifest(self.default_namespace, original, stored_rules, installed.records(), installed)
    }

    fn render_manifest(
        &self,
        namespace: &str,
        original: Value,
        stored_rules: Option<Rules>,
        records: Vec<NamedRecord>,
        installed: InstalledAgent,
    ) -> Result<Item> {
        let (original, rules) =
            (DaemonSet::new(original)?, self.rules.for_agent(namespace, &installed.name, stored_rules)?);
        self.deliver(namespace, rules, records, installed, Manifest::Plain(&original))
    }

    /// `records` are those of the last split. `--previous` replaces them.
    fn deliver(
        &self,
        namespace: &str,
        rules: Rules,
        records: Vec<NamedRecord>,
        installed: InstalledAgent,
        source: Manifest,
    ) -> Result<Item> {
        let previous = match self.previous {
            Some(objects) => self.find_among(objects, namespace, &installed.name)?.records(),
            None => records,
        };
        let input = SplitInput { rules: &rules, nodes: self.nodes, previous: &previous, prune: self.prune };
        let policies = self.policies_of(namespace, &installed.name);
        let via = rules.config.via.unwrap_or(if policies.record()?.is_some() { Via::Policy } else { Via::Split });
        let named = || installed.name.clone();
        let (manifest, delivery) = match (via, source) {
            (Via::Policy, Manifest::Template(_)) => {
                return Err(problem("a policy cannot render a template", "leave out --template, or use --via split"));
            }
            (Via::Policy, Manifest::Plain(manifest)) => (
                manifest.clone(),
                Delivery::Policy(ByPolicy::new(&rules, manifest, self.nodes).with_context(named)?.into()),
            ),
            (Via::Split, Manifest::Plain(manifest)) => {
                self.as_daemon_sets(render::split(manifest, &input).with_context(named)?, &installed, &input)?
            }
            (Via::Split, Manifest::Template(template)) => self.as_daemon_sets(
                template::split(template, &input, namespace).with_context(named)?,
                &installed,
                &input,
            )?,
        };
        let drops_stored_rules = match installed.stored_rules(&policies)? {
            Some(stored) if self.rules.config.is_none() && matches!(source, Manifest::Plain(_)) => {
                let if_kept = self.rules.for_agent(namespace, &installed.name, Some(stored))?;
                !if_kept.says_the_same_as(&rules)
            }
            _ => false,
        };
        let (namespace, are_rules_given) = (namespace.to_owned(), self.rules.is_given());
        let agent = RenderedAgent {
            namespace,
            manifest,
            delivery,
            policies,
            installed,
            rules,
            are_rules_given,
            drops_stored_rules,
            previous,
        };
        Ok(Item::Agent(agent.into()))
    }

    /// Returns the manifest of the split, and its delivery.
    fn as_daemon_sets(
        &self,
        mut split: Split,
        installed: &InstalledAgent,
        input: &SplitInput,
    ) -> Result<(DaemonSet, Delivery)> {
        let manifest = split.original.clone();
        if !self.only_groups.is_empty() {
            // The catch-all keeps the manifest that runs. A template's stored original may be older than the template.
            let running = match installed.catch_all() {
                Some(catch_all) if split.from_template && catch_all.record.is_some() => Some(catch_all.unsplit()?),
                _ => installed.original()?.map(|original| original.manifest),
            };
            let running = running.map(DaemonSet::new).transpose()?;
            split.limit_to(self.only_groups, running.as_ref().unwrap_or(&manifest), input)?;
        }
        Ok(match input.rules.config.is_split() {
            true => (manifest, Delivery::Split(split.into())),
            false => (manifest, Delivery::OneSize(OneSize::Rendered(split.into()))),
        })
    }

    fn policies_of(&self, namespace: &str, agent: &str) -> Policies {
        self.policies.get(&(namespace.to_owned(), agent.to_owned())).cloned().unwrap_or_default()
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
