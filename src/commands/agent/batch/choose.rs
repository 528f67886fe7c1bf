//! Which agents a batch is about, and the rules that each one gets: the config's, else its own, else those of its usage.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::super::measure::{Measurer, NoSize};
use super::super::read::by_namespace;
use super::super::report::LeftOut;
use super::super::{node_autoscalers, policies};
use crate::calc::agent::delivery::agents::{Choices, RenderedAgent, Renderer};
use crate::calc::agent::delivery::found::{self, AgentSource, Item};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::rules::file::ConfigFile;
use crate::calc::agent::rules::input::RulesInput;
use crate::cli::agent::BatchArgs;
use crate::commands::all_agents::{self, AllAgents};
use crate::error::problem;
use crate::model::kind;
use crate::model::object::{Json, Meta, decode};
use crate::model::query::Query;
use crate::model::words::some_of;
use crate::output;
use crate::source::Source;

/// Names that differ in more letters than this are taken to be those of different agents.
const MOST_TYPOS: usize = 2;

pub struct Chosen {
    pub observed: Observed,
    pub left_out: Vec<LeftOut>,
}

pub fn failed((namespace, name): (&str, &str), error: anyhow::Error) -> LeftOut {
    LeftOut {
        namespace: namespace.into(),
        name: name.into(),
        reason: format!("{error:#}"),
        failed: true,
        error: Some(error),
    }
}

pub fn left_alone((namespace, name): (&str, &str), reason: impl Into<String>) -> LeftOut {
    LeftOut { namespace: namespace.into(), name: name.into(), reason: reason.into(), failed: false, error: None }
}

impl Chosen {
    pub async fn read(args: &BatchArgs, source: &Source) -> Result<Self> {
        let (scope, support) = (source.scope(args.all_namespaces), policies::support(source).await?);
        let AllAgents { agents, snapshot } =
            all_agents::read(source, scope, support, vec![Query::all(kind::NODE)]).await?;
        let (mut states, mut left_out) = (Vec::new(), Vec::new());
        let daemon_sets = by_namespace(&snapshot, BTreeSet::new())?;
        for agent in agents {
            match agent {
                Ok(state) if is_selected(&state, args) => states.push(state),
                Ok(_) => {}
                Err(error) => {
                    // The error starts with the agent's namespace and name.
                    let named = error.to_string();
                    let id = named.split_once('/').unwrap_or(("", &named));
                    let labels = daemon_sets.get(id.0).into_iter().flatten().find(|object| object.name() == id.1);
                    let labels = labels.map(|object| decode::<Meta>(&object["metadata"])).transpose()?;
                    if args.selector.as_ref().zip(labels).is_none_or(|(selector, meta)| selector.matches(&meta.labels))
                    {
                        left_out.push(failed(id, error));
                    }
                }
            }
        }
        // A split's guard has not been looked for yet.
        let read_guard = async |state: &mut AgentState| {
            state.policies = policies::read_with(source, support, &state.namespace, &state.agent.name).await?;
            anyhow::Ok(())
        };
        futures::future::try_join_all(states.iter_mut().filter(|state| state.agent.is_split()).map(read_guard)).await?;
        if states.is_empty() && left_out.is_empty() {
            let labels = args.selector.as_ref().map(|labels| format!(" with the labels {labels}")).unwrap_or_default();
            return Err(match scope {
                Some(namespace) => {
                    problem(format!("the namespace {namespace} has no DaemonSet{labels}"), "-A looks in all of them")
                }
                None => problem(format!("the cluster has no DaemonSet{labels}"), "check the context and the labels"),
            });
        }
        Ok(Self { observed: Observed::new(snapshot, daemon_sets, states), left_out })
    }

    /// A config may serve several clusters, so a section without a DaemonSet is only named. But an agent whose name is
    /// nearly that of such a section is left out: the section may be meant to skip it, or to give it other sizes.
    pub fn check_sections(&mut self, config: &ConfigFile, scope: Option<&str>) {
        let daemon_sets = self.observed.namespaces.values().flat_map(|namespace| namespace.daemon_sets.iter());
        let used = BTreeSet::from_iter(
            daemon_sets.filter_map(|object| Some(config.section_of(object.namespace(), object.name())?.0)),
        );
        let is_in_scope = |key: &&String| key.split_once('/').zip(scope).is_none_or(|((own, _), scope)| own == scope);
        let unused = Vec::from_iter(config.sections.keys().filter(is_in_scope).filter(|key| !used.contains(key)));
        if !unused.is_empty() {
            output::warn(format!("these sections of the config name no DaemonSet here: {}", some_of(&unused)));
        }
        self.observed.agents.retain(|state| {
            let ((namespace, name), qualified) = (state.id(), state.qualified_name());
            let is_near =
                |key: &&&String| [name, &qualified].iter().any(|name| strsim::osa_distance(key, name) <= MOST_TYPOS);
            let mistyped = unused.iter().find(is_near).filter(|_| config.section_of(namespace, name).is_none());
            self.left_out.extend(mistyped.map(|key| {
                let hint = format!("correct the name, or give {name} a section too");
                failed(state.id(), problem(format!("the config has no section for it, but one for {key}"), hint))
            }));
            mistyped.is_none()
        });
    }

    /// Returns the agents that get sizes. The others are left out, each with its reason.
    pub async fn render(
        &mut self,
        rules: &RulesInput,
        choices: Choices<'_>,
        measurer: &Measurer<'_>,
        source: &Source,
    ) -> Result<Vec<RenderedAgent>> {
        let Self { observed, left_out } = self;
        let own_rules = &RulesInput { config: None, ..rules.clone() };
        let rules_of =
            |(namespace, name): (&str, &str)| if rules.configures(namespace, name) { rules } else { own_rules };
        let (mut configured, mut others) = (Vec::new(), Vec::new());
        for state in &observed.agents {
            if let Some(reason) = why_left_alone(state) {
                left_out.push(left_alone(state.id(), reason));
                continue;
            }
            let (read, input) = ((state, &*observed.namespaces[&state.namespace].daemon_sets), rules_of(state.id()));
            match found::one(AgentSource::Installed(state.agent.clone()), read, input) {
                Ok(items) if found::agents(&items).next().is_none() => {
                    left_out.push(left_alone(state.id(), "the config skips it"))
                }
                Ok(items) if input.config.is_some() => configured.extend(items),
                Ok(items) => others.extend(items),
                Err(error) => left_out.push(failed(state.id(), error)),
            }
        }

        let names = |items: &[Item<found::FoundAgent>]| {
            BTreeSet::from_iter(found::agents(items).map(|found| found.state.qualified_name()))
        };
        let (measured, namespaces) = (names(&others), observed.namespaces.iter());
        let daemon_sets =
            BTreeMap::from_iter(namespaces.map(|(name, parts)| (name.clone(), parts.daemon_sets.clone())));
        measurer.complete(&mut others, own_rules, source, &daemon_sets).await?;
        let without_rules = &measured - &names(&others);
        for state in observed.agents.iter().filter(|state| without_rules.contains(&state.qualified_name())) {
            left_out.push(match measurer.result(state.id()) {
                Some(Ok(result)) => left_alone(state.id(), format!("it is {}", result.summary.verdict.text())),
                Some(Err(NoSize { is_too_early: true, .. })) | None => left_alone(state.id(), TOO_LITTLE_USAGE),
                Some(Err(NoSize { cause, hint, .. })) => failed(state.id(), problem(cause, hint)),
            });
        }

        let choices =
            Choices { scales_from_zero: node_autoscalers::read(source, &[]).await?.scales_from_zero(), ..choices };
        let mut rendered = Vec::new();
        for item in configured.into_iter().chain(others) {
            let Item::Agent(found) = &item else { continue };
            let (namespace, name) = (found.state.namespace.clone(), found.state.agent.name.clone());
            match (Renderer { rules: rules_of((&namespace, &name)), nodes: &observed.nodes.nodes, choices })
                .render(vec![item])
            {
                Ok(items) => rendered.extend(
                    items
                        .into_iter()
                        .filter_map(|item| if let Item::Agent(agent) = item { Some(*agent) } else { None }),
                ),
                Err(error) => left_out.push(failed((&namespace, &name), error)),
            }
        }
        rendered.sort_by_key(|agent| (agent.namespace.clone(), agent.name().to_owned()));
        Ok(rendered)
    }
}

pub const TOO_LITTLE_USAGE: &str = "too little usage";

/// The groups of a split have labels of ours, so the original's count. A damaged one is reported once it is chosen.
fn is_selected(state: &AgentState, args: &BatchArgs) -> bool {
    let Some(selector) = &args.selector else { return true };
    let original = state.agent.original_daemon_set().unwrap_or_default();
    let mut daemon_sets = original.iter().chain(state.agent.catch_all().map(|member| &member.daemon_set));
    daemon_sets.any(|daemon_set| selector.matches(&daemon_set.meta.labels))
}

fn why_left_alone(state: &AgentState) -> Option<String> {
    let (agent, canary) = (&state.agent, some_of(state.canary()));
    if !canary.is_empty() {
        Some(format!("it has a canary on {canary}"))
    } else if agent.catch_all_record().is_some_and(|record| record.from_template) {
        Some("a template made it".into())
    } else if !state.is_sized()
        && agent.members.iter().all(|member| member.is_observed() && member.status.desired_number_scheduled == 0)
    {
        Some("it has no pods".into())
    } else {
        None
    }
}
